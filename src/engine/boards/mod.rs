//! The two files on disk, and noticing what has changed in them.

mod edit;
mod seed;

use super::{AttemptError, Engine};
use crate::{
    board::{self, Discussions, Whiteboard},
    config::Config,
    error::{Error, Place, Result},
    files::{self, Stamp},
    model::{Actor, BoardFile, Op, Subject},
};
use std::path::PathBuf;

/// The last good text of each file.
#[derive(Default)]
pub struct Boards {
    whiteboard: Whiteboard,
    discussions: Discussions,
    disk: [Disk; 2],
    /// A decision could not be finished. Freeing the disk changes no stamp, so every look tries again.
    unfinished: bool,
}

#[derive(Default)]
struct Disk {
    /// `None` until the file has been looked at.
    stamp: Option<Stamp>,
    /// It is missing or empty.
    absent: bool,
    /// Why the file is not what is being served.
    problem: Option<Error>,
    /// The text that the team was last shown, if it has been replaced since.
    shown: Option<String>,
}

impl Boards {
    pub(super) fn text(&self, file: BoardFile) -> &str {
        if file == BoardFile::Whiteboard { &self.whiteboard.text } else { &self.discussions.text }
    }

    fn set(&mut self, file: BoardFile, text: String) {
        match file {
            _ if text == self.text(file) => {}
            BoardFile::Whiteboard => self.set_whiteboard(self.whiteboard.edited(text)),
            BoardFile::Discussions => self.set_discussions(self.discussions.edited(text)),
        }
    }

    fn set_whiteboard(&mut self, new: Whiteboard) {
        self.disk[BoardFile::Whiteboard as usize]
            .shown
            .get_or_insert(std::mem::replace(&mut self.whiteboard, new).text);
    }

    fn set_discussions(&mut self, new: Discussions) {
        self.disk[BoardFile::Discussions as usize]
            .shown
            .get_or_insert(std::mem::replace(&mut self.discussions, new).text);
    }
}

/// The file's text, unless it is missing or empty.
pub(super) fn read(config: &Config, file: BoardFile) -> Result<Option<String>> {
    let name = config.file(file);
    let text = files::read(&config.root.join(name), board::FILE_LIMIT)?;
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

impl Engine {
    /// Goes back to the stored copies, so that the next look at the files finds whatever has changed since.
    pub(super) fn recall_boards(&mut self) {
        for file in BoardFile::BOTH {
            self.boards.set(file, self.team.saved.copies.text(file));
        }
        self.boards.disk = Default::default();
        self.team.see_topics(self.boards.discussions.topics(), None);
    }

    /// Takes in hand edits before an operation.
    pub(super) fn sync_boards(&mut self, op: &Op) {
        match op {
            Op::Up(_) => {}
            // Looking at the status of a team that is down changes no file.
            Op::Read { what: Subject::Team, .. } => self.look_at_boards(self.team.is_running()),
            _ => self.look_at_boards(true),
        }
    }

    /// Costs two `stat` calls if neither file has changed.
    pub(super) fn look_at_boards(&mut self, repair: bool) {
        let mut any = std::mem::take(&mut self.boards.unfinished);
        for file in BoardFile::BOTH {
            let stamp = Some(Stamp::of(&self.path(file)));
            if self.boards.disk[file as usize].stamp == stamp {
                continue;
            }
            any = true;
            let found = read(self.config(), file);
            let absent = found == Ok(None);
            let problem = match found {
                Ok(Some(text)) if file == BoardFile::Whiteboard && text != self.boards.text(file) => {
                    successor(self.config(), &self.boards.whiteboard, text)
                        .map(|new| self.boards.set_whiteboard(new))
                        .err()
                }
                Ok(Some(text)) => {
                    self.boards.set(file, text);
                    None
                }
                Ok(None) => self.team.saved.copies.has(file).then(|| {
                    let cause = format!("{} is missing or empty", self.config().file(file).display());
                    Error::new(cause, "restore it, or run `teamctl up` to write the last good copy back")
                }),
                Err(error) => Some(error),
            };
            let disk = &mut self.boards.disk[file as usize];
            (disk.stamp, disk.absent, disk.problem) = (stamp, absent, problem);
        }
        if !any {
            return;
        }
        self.team.board_problem = self.boards.disk.iter().find_map(|disk| disk.problem.clone());
        let can_repair =
            repair && self.team.board_problem.is_none() && !self.boards.disk[BoardFile::Whiteboard as usize].absent;
        if can_repair && let Err(AttemptError::Error(error)) = self.finish_decisions() {
            let cause = format!("a decision is not on the board: {}", error.cause);
            (self.team.board_problem, self.boards.unfinished) = (Some(Error { cause, ..error }), true);
        }
        self.show_boards(&Actor::User);
    }

    /// Shows the team each file that has changed.
    fn show_boards(&mut self, by: &Actor) {
        for file in [BoardFile::Discussions, BoardFile::Whiteboard] {
            if let Some(old) = self.boards.disk[file as usize].shown.take() {
                let by = self.team.saved.copies.has(file).then_some(by);
                self.team.saved.copies.replace(file, &old, self.boards.text(file));
                match file {
                    BoardFile::Whiteboard => self.team.see_entries(self.boards.whiteboard.entries(), by),
                    BoardFile::Discussions => self.team.see_topics(self.boards.discussions.topics(), by),
                }
            }
        }
    }

    fn path(&self, file: BoardFile) -> PathBuf {
        self.project.root.join(self.config().file(file))
    }
}
