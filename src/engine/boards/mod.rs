//! The two files on disk, and noticing what has changed in them.

mod borrowed;
mod edit;
pub(super) mod git;
mod older;
mod seed;
mod stray;

use super::journal::{AttemptError, FileJournal};
use crate::{
    board::{self, Discussions, Whiteboard},
    briefing::Renderer,
    config::Config,
    error::{Error, Place, Result},
    files::{self, Stamp},
    model::{Actor, BoardFile},
    team::Team,
};
use std::{path::PathBuf, rc::Rc};

/// The last good text of each file, parsed.
#[derive(Clone, Default)]
pub struct Boards {
    whiteboard: Rc<Whiteboard>,
    discussions: Rc<Discussions>,
    disk: [Disk; 2],
    /// A decision could not be finished. Freeing the disk changes no stamp, so every look tries again.
    unfinished: bool,
}

#[derive(Clone, Default)]
struct Disk {
    /// `None` until the file has been looked at.
    stamp: Option<Stamp>,
    /// It is missing or empty.
    absent: bool,
    /// Why the file is not what is being served.
    problem: Option<Error>,
    /// What the file has, if that is an older version or nothing, and the user has yet to choose.
    held: Option<Rc<str>>,
}

/// All that a change to the boards touches. In a transaction, these are its copies.
pub struct BoardEditor<'a> {
    pub boards: &'a mut Boards,
    pub team: &'a mut Team,
    pub files: &'a mut FileJournal,
    pub renderer: &'a Renderer,
}

impl Boards {
    /// The boards as the team last saw them. The next look at the files finds whatever has changed since.
    pub fn recall(team: &mut Team) -> Self {
        let copy = |file| team.copies().text(file).unwrap_or_default().to_owned();
        let whiteboard = Rc::new(Whiteboard::parse(copy(BoardFile::Whiteboard)));
        let discussions = Rc::new(Discussions::parse(copy(BoardFile::Discussions)));
        team.recall_topics(discussions.topics());
        team.recall_prose(whiteboard.sections());
        Self { whiteboard, discussions, ..Self::default() }
    }

    fn text(&self, file: BoardFile) -> &str {
        match file {
            BoardFile::Whiteboard => &self.whiteboard.text,
            BoardFile::Discussions => &self.discussions.text,
        }
    }

    pub fn is_unseen(&self) -> bool {
        self.disk.iter().all(|disk| disk.stamp.is_none())
    }

    pub fn is_held(&self, file: BoardFile) -> bool {
        self.disk[file as usize].held.is_some()
    }

    fn problem(&self) -> Option<Error> {
        self.disk.iter().find_map(|disk| disk.problem.clone())
    }

    fn disk(&mut self, file: BoardFile) -> &mut Disk {
        &mut self.disk[file as usize]
    }

    /// Takes the text that the file has, unless it is a whiteboard with a slip that hides entries.
    fn accept(&mut self, config: &Config, file: BoardFile, text: String) -> Result<()> {
        match file {
            _ if text == self.text(file) => {}
            BoardFile::Whiteboard => self.whiteboard = Rc::new(successor(config, &self.whiteboard, text)?),
            BoardFile::Discussions => self.discussions = Rc::new(self.discussions.edited(text)),
        }
        Ok(())
    }
}

/// The file's text, unless it is missing or empty.
pub(super) fn read(config: &Config, file: BoardFile) -> Result<Option<String>> {
    let name = config.file(file);
    let text = files::read(&config.root.join(name), board::FILE_LIMIT)?;
    if text
        .as_ref()
        .is_some_and(|text| text.split(['\n', '\r']).filter(|line| !line.is_empty()).nth(board::LINE_LIMIT).is_some())
    {
        let cause = format!("{} has more than {} lines, which is the limit", name.display(), board::LINE_LIMIT);
        return Err(Error::new(cause, "move what is no longer needed to another file"));
    }
    match text.as_deref().and_then(board::conflict) {
        Some(line) => Err(Error::new(
            format!("{} has a merge conflict at line {line}", name.display()),
            "resolve it, and save the file",
        )),
        None => Ok(text.filter(|text| !text.trim_start_matches('\u{feff}').trim().is_empty())),
    }
}

/// The whiteboard that this text is. A slip that hides entries of `old` must not pass for their being retired.
pub(super) fn successor(config: &Config, old: &Whiteboard, text: String) -> Result<Whiteboard> {
    let new = old.edited(text);
    let Some((at, why)) = new.hides(old) else { return Ok(new) };
    let Place { file, line, .. } = Place::new(config.whiteboard.display(), &new.text, at..at);
    let hint = "put that right and save the file; to retire entries, delete their lines";
    Err(Error::new(format!("{file}:{line}: {why}"), hint))
}

impl BoardEditor<'_> {
    /// Takes in edits that were made by hand. Costs two `stat` calls if neither file has changed.
    pub fn look(&mut self, repair: bool) {
        let stamps = BoardFile::BOTH.map(|file| (file, Some(Stamp::of(&self.path(file)))));
        let changed: Vec<_> =
            stamps.into_iter().filter(|(file, stamp)| self.boards.disk[*file as usize].stamp != *stamp).collect();
        if changed.is_empty() && !self.boards.unfinished {
            return;
        }
        let last_good = self.boards.whiteboard.clone();
        for (file, stamp) in changed {
            let disk = self.read_again(file);
            *self.boards.disk(file) = Disk { stamp, ..disk };
        }
        if !Rc::ptr_eq(&last_good, &self.boards.whiteboard) {
            self.merge_old_copy(last_good, repair);
        }
        let mut problem = self.boards.problem();
        self.boards.unfinished = false;
        if repair && problem.is_none() && !self.boards.disk(BoardFile::Whiteboard).absent {
            let finished = self.finish_decisions();
            if let Err(AttemptError::Failed(error)) = finished {
                problem = Some(Error { cause: format!("a decision is not on the board: {}", error.cause), ..error });
                self.boards.unfinished = true;
            }
        }
        self.team.set_board_problem(problem);
        self.show_team(&Actor::User);
    }

    /// The team is never shown an old copy. If the file cannot be put right now, it is read again at the next look.
    fn merge_old_copy(&mut self, last_good: Rc<Whiteboard>, repair: bool) {
        let Some(merged) = self.merged(&last_good) else { return };
        let written = repair.then(|| self.put_whiteboard(Some(merged)));
        if let Some(Ok(())) = written {
            return self.team.note_merged_old_copy();
        }
        self.boards.whiteboard = last_good;
        let disk = self.boards.disk(BoardFile::Whiteboard);
        disk.stamp = None;
        if let Some(Err(AttemptError::Failed(error))) = written {
            disk.problem = Some(error);
        }
    }

    fn read_again(&mut self, file: BoardFile) -> Disk {
        let config = self.team.config().clone();
        let held = |problem, text: &str| Disk { problem: Some(problem), held: Some(text.into()), ..Disk::default() };
        match read(&config, file) {
            Ok(Some(text)) => match self.why_hold_stray(file, &text).or_else(|| self.why_hold(file, &text)) {
                Some(problem) => held(problem, &text),
                None => {
                    let problem = self.boards.accept(&config, file, text.clone()).err();
                    if problem.is_none() {
                        self.keep_own_text(file, &text);
                    }
                    Disk { problem, ..Disk::default() }
                }
            },
            Ok(None) if self.boards.text(file).is_empty() => Disk { absent: true, ..Disk::default() },
            Ok(None) => {
                let missing = Error::new(format!("{} is missing or empty", config.file(file).display()), older::CHOICE);
                let problem = self.why_hold_stray(file, "").unwrap_or(missing);
                Disk { absent: true, ..held(problem, "") }
            }
            Err(error) => Disk { problem: Some(error), ..Disk::default() },
        }
    }

    /// Shows the team each file that differs from its copy. The topics come first, since a decision's line cites one.
    fn show_team(&mut self, by: &Actor) {
        let Boards { whiteboard, discussions, .. } = &*self.boards;
        if self.team.copies().text(BoardFile::Discussions).unwrap_or_default() != discussions.text {
            self.team.see_discussions(&discussions.text, discussions.topics(), by);
        }
        if self.team.copies().text(BoardFile::Whiteboard).unwrap_or_default() != whiteboard.text {
            self.team.see_whiteboard(&whiteboard.text, whiteboard.entries(), whiteboard.sections(), by);
        }
    }

    fn path(&self, file: BoardFile) -> PathBuf {
        self.team.config().root.join(self.team.config().file(file))
    }
}
