//! Writing to the two files, and finishing a half-made decision.

use super::Boards;
use crate::{
    board,
    board::{Discussions, Whiteboard},
    engine::{AttemptError, Engine},
    error::Error,
    files,
    files::Stamp,
    model::{Actor, BoardEdit, BoardFile},
};

impl Engine {
    pub(super) fn write(&mut self, file: BoardFile, text: &str) -> Result<(), AttemptError> {
        let path = self.path(file);
        if text.len() as u64 > board::FILE_LIMIT {
            let cause = format!("{} would be over the limit of {} bytes", path.display(), board::FILE_LIMIT);
            return Err(Error::new(cause, "move old text to another file, or end the run with `teamctl finish`").into());
        }
        let disk = &mut self.boards.disk[file as usize];
        if !files::replace(&path, text, disk.stamp.unwrap_or_default())? {
            return Err(AttemptError::FileChanged);
        }
        // The stamp is taken before the check, so an edit that comes between the two is still noticed later.
        let stamp = Stamp::of(&path);
        let intact = std::fs::read(&path).is_ok_and(|found| found == text.as_bytes());
        (disk.stamp, disk.absent, disk.problem) = (intact.then_some(stamp), false, None);
        Ok(())
    }

    fn no_place(&self, file: BoardFile) -> AttemptError {
        let cause =
            format!("there is no place in {} where this would be read back", self.config().file(file).display());
        Error::new(cause, "close any open code fence or comment in it").into()
    }

    pub(super) fn put_whiteboard(&mut self, new: Option<Whiteboard>) -> Result<(), AttemptError> {
        let new = new.ok_or_else(|| self.no_place(BoardFile::Whiteboard))?;
        if new.text != self.boards.whiteboard.text {
            self.write(BoardFile::Whiteboard, &new.text)?;
            self.boards.set_whiteboard(new);
        }
        Ok(())
    }

    fn put_discussions(&mut self, new: Option<Discussions>) -> Result<(), AttemptError> {
        let new = new.ok_or_else(|| self.no_place(BoardFile::Discussions))?;
        self.write(BoardFile::Discussions, &new.text)?;
        self.boards.set_discussions(new);
        Ok(())
    }

    /// The second and third writes of a decision, for each one that has no mark.
    pub(super) fn finish_decisions(&mut self) -> Result<(), AttemptError> {
        let Boards { whiteboard, discussions, .. } = &self.boards;
        let lines = whiteboard.decisions();
        // On a board that was kept by hand until now, a topic's line stays in its author's words.
        let kept_by_hand = !self.team.saved.copies.has(BoardFile::Whiteboard);
        let (mut to_post, mut to_mark) = (Vec::new(), Vec::new());
        for (topic, _, marked) in discussions.decided() {
            let (line, decision) = (lines.get(&topic.id).copied(), topic.decision().unwrap_or_default());
            // People put a revision above the mark that is already there.
            let outdated = line.is_some_and(|line| line != decision && self.team.was_decision(topic.id, line));
            if outdated || !(marked || (kept_by_hand && line.is_some())) {
                to_post.push((topic.id, decision.to_owned()));
            }
            to_mark.extend((!marked).then_some(topic.id));
        }
        let language = self.config().language;
        if !to_post.is_empty() {
            self.put_whiteboard(whiteboard.post(&to_post, language))?;
        }
        if !to_mark.is_empty() {
            self.put_discussions(Some(self.boards.discussions.mark(&to_mark, language)))?;
        }
        Ok(())
    }

    pub(in crate::engine) fn edit_boards(&mut self, edit: &BoardEdit, by: &Actor) -> Result<(), AttemptError> {
        let needed: &[_] = match edit {
            BoardEdit::Add { .. } | BoardEdit::Retire(_) => &[BoardFile::Whiteboard],
            BoardEdit::Open { .. } | BoardEdit::Say { .. } => &[BoardFile::Discussions],
            BoardEdit::Decide { .. } => &[BoardFile::Whiteboard, BoardFile::Discussions],
        };
        for file in needed {
            self.boards.disk[*file as usize].problem.clone().map_or(Ok(()), Err)?;
            self.create(*file, self.team.saved.run.goal.clone().as_deref())?;
        }
        let Boards { whiteboard, discussions, .. } = &self.boards;
        let language = self.config().language;
        match edit {
            BoardEdit::Add { tag, text } => self.put_whiteboard(whiteboard.add(tag, text, language))?,
            BoardEdit::Retire(line) => self.put_whiteboard(whiteboard.retire(line))?,
            BoardEdit::Open { topic, question } => {
                self.put_discussions(discussions.open(*topic, question, language))?
            }
            BoardEdit::Say { topic, tag, text } => self.put_discussions(discussions.say(*topic, tag, text))?,
            BoardEdit::Decide { topic, decision, reason } => {
                self.put_discussions(discussions.decide(*topic, decision, reason, language))?;
                // The decision is recorded, so starting over would record it twice. The next look finishes it.
                if let Err(AttemptError::Error(error)) = self.finish_decisions() {
                    return Err(Error {
                        hint: format!("{}. The decision is recorded, and will be posted then", error.hint),
                        ..error
                    }
                    .into());
                }
            }
        }
        self.show_boards(by);
        Ok(())
    }
}
