//! Writing to the two files, and finishing a half-made decision.

use super::{BoardEditor, Boards, Disk};
use crate::{
    board::{self, Discussions, Whiteboard},
    engine::journal::AttemptError,
    error::{Error, Result},
    model::{Actor, BoardEdit, BoardFile},
};
use std::rc::Rc;

impl BoardEditor<'_> {
    pub fn apply(&mut self, edit: &BoardEdit, by: &Actor) -> Result<(), AttemptError> {
        let needed: &[_] = match edit {
            BoardEdit::Add { .. } | BoardEdit::Replace { .. } | BoardEdit::Retire(_) => &[BoardFile::Whiteboard],
            BoardEdit::Open { .. } | BoardEdit::Say { .. } => &[BoardFile::Discussions],
            BoardEdit::Decide { .. } => &BoardFile::BOTH,
        };
        let goal = self.team.run().goal().map(String::from);
        for file in needed {
            self.require_usable(*file)?;
            self.create(*file, goal.as_deref())?;
        }
        let Boards { whiteboard, discussions, .. } = self.boards.clone();
        let language = self.team.config().language;
        match edit {
            BoardEdit::Add { tag, text } => self.put_whiteboard(whiteboard.add(tag, text, language))?,
            BoardEdit::Replace { old, tag, text } => self.put_whiteboard(whiteboard.replace(old, tag, text))?,
            BoardEdit::Retire(line) => self.put_whiteboard(whiteboard.retire(line))?,
            BoardEdit::Open { topic, question } => {
                self.put_discussions(discussions.open(*topic, question, language))?
            }
            BoardEdit::Say { topic, tag, text } => self.put_discussions(discussions.say(*topic, tag, text))?,
            BoardEdit::Decide { topic, question, decision, reason } => {
                let decide = |discussions: &Discussions| discussions.decide(*topic, decision, reason, language);
                self.put_discussions(match question {
                    Some(question) => discussions.open(*topic, question, language).as_ref().and_then(decide),
                    None => decide(&discussions),
                })?;
                let finished = self.finish_decisions();
                if let Err(AttemptError::Failed(error)) = finished {
                    // The discussions are the record, so the decision stands. Every later look tries to post it.
                    self.files.keep();
                    let hint = format!("{}. The decision is recorded, and will be posted then", error.hint);
                    return Err(Error { hint, ..error }.into());
                }
                if finished.is_err() {
                    // Someone has just saved a file. Their version may have the decision, so it is not made again.
                    self.files.keep();
                    self.show_team(by);
                    self.look(true);
                    return Ok(());
                }
            }
        }
        self.show_team(by);
        Ok(())
    }

    /// The second and third writes of a decision, for each one that has no mark.
    pub(super) fn finish_decisions(&mut self) -> Result<(), AttemptError> {
        let Boards { whiteboard, discussions, .. } = self.boards.clone();
        let lines = whiteboard.decisions();
        // On a board that was kept by hand until now, a topic's line stays in its author's words.
        let kept_by_hand = self.team.copies().text(BoardFile::Whiteboard).is_none();
        let mut to_post = Vec::new();
        let mut to_mark = Vec::new();
        for (topic, _, marked) in discussions.decided() {
            let (line, decision) = (lines.get(&topic.id).copied(), topic.decision().unwrap_or_default());
            // People put a revision above the mark that is already there, or change a decision in place.
            let was_decision =
                |line| topic.decisions().any(|earlier| earlier == line) || self.team.was_decision(topic.id, line);
            let outdated = line.is_some_and(|line| line != decision && was_decision(line));
            if outdated || !(marked || (kept_by_hand && line.is_some())) {
                to_post.push((topic.id, decision.to_owned()));
            }
            to_mark.extend((!marked).then_some(topic.id));
        }
        let language = self.team.config().language;
        if !to_post.is_empty() {
            self.put_whiteboard(whiteboard.post(&to_post, language))?;
        }
        if !to_mark.is_empty() {
            self.put_discussions(Some(discussions.mark(&to_mark, language)))?;
        }
        Ok(())
    }

    pub(super) fn require_usable(&mut self, file: BoardFile) -> Result<()> {
        self.boards.disk(file).problem.clone().map_or(Ok(()), Err)
    }

    pub(super) fn put_whiteboard(&mut self, new: Option<Whiteboard>) -> Result<(), AttemptError> {
        let new = new.ok_or_else(|| self.no_place(BoardFile::Whiteboard))?;
        if new.text != self.boards.whiteboard.text {
            self.write(BoardFile::Whiteboard, &new.text)?;
            self.boards.whiteboard = Rc::new(new);
        }
        Ok(())
    }

    fn put_discussions(&mut self, new: Option<Discussions>) -> Result<(), AttemptError> {
        let new = new.ok_or_else(|| self.no_place(BoardFile::Discussions))?;
        self.write(BoardFile::Discussions, &new.text)?;
        self.boards.discussions = Rc::new(new);
        Ok(())
    }

    pub(super) fn write(&mut self, file: BoardFile, text: &str) -> Result<(), AttemptError> {
        let path = self.path(file);
        if text.len() as u64 > board::FILE_LIMIT {
            let cause = format!("{} would be over the limit of {} bytes", path.display(), board::FILE_LIMIT);
            return Err(Error::new(cause, "move old text to another file, or end the run with `teamctl finish`").into());
        }
        let stamp = self.files.replace(&path, text, self.boards.disk(file).stamp.unwrap_or_default())?;
        *self.boards.disk(file) = Disk { stamp, ..Disk::default() };
        Ok(())
    }

    fn no_place(&self, file: BoardFile) -> Error {
        let cause =
            format!("there is no place in {} where this would be read back", self.team.config().file(file).display());
        Error::new(cause, "close any open code fence or comment in it")
    }
}
