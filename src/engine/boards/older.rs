//! A file that has gone back to an older version. It must not undo what the team has done since.
//!
//! A whiteboard that was saved from an old copy is merged. Where there is no telling what the user wants, the file is
//! held: the last good copy stays in force, and nothing is written, until they choose.

use super::{BoardEditor, Boards, git};
use crate::{
    board::{Discussions, Whiteboard},
    engine::journal::AttemptError,
    error::Error,
    files,
    model::{Actor, Answer, BoardFile, Refusal, Topic, TopicId},
    team::OldCopy,
};
use std::path::Path;

pub const CHOICE: &str =
    "`teamctl board restore` writes back what is in force; `teamctl board accept` takes the file as it is";

impl BoardEditor<'_> {
    /// Why this text, which the file now has, is to be held.
    pub(super) fn why_hold(&self, file: BoardFile, text: &str) -> Option<Error> {
        let config = self.team.config();
        let name = config.file(file);
        self.team.copies().text(file).filter(|copy| *copy != text)?;
        let (loses_something, lost_decision) = match file {
            BoardFile::Whiteboard => (self.team.would_undo(self.boards.whiteboard.edited(text.into()).entries()), None),
            BoardFile::Discussions => losses(&self.boards.discussions, &self.boards.discussions.edited(text.into())),
        };
        let cause = match lost_decision {
            _ if loses_something && git::has_put_back(&config.root, name, text) => {
                format!("git has replaced {} with a version that would undo what the team has done", name.display())
            }
            Some(topic) => {
                format!("{} has lost the latest decision on topic {topic}, as an old copy would", name.display())
            }
            None => return None,
        };
        Some(Error::new(cause, CHOICE))
    }

    /// The whiteboard with what an old copy has undone put right, if it is one.
    pub(super) fn merged(&self, last_good: &Whiteboard) -> Option<Whiteboard> {
        let Boards { whiteboard, discussions, .. } = &*self.boards;
        let reworked = (whiteboard.sections() != last_good.sections()).then_some(whiteboard.text.as_str());
        let OldCopy { missing, returned } =
            self.team.as_old_copy(whiteboard.entries(), reworked, |id| discussions.topic(id))?;
        let cleared = returned.iter().try_fold(Whiteboard::clone(whiteboard), |board, line| board.retire(line))?;
        cleared.with_items_of(last_good, &missing, self.team.config().language)
    }

    /// Writes the last good copy over each file that is held. What a file had is saved in `backups` first.
    pub fn restore(&mut self, backups: &Path) -> Result<Answer, AttemptError> {
        let held = self.held()?;
        for (file, text) in &held {
            files::write(&backups.join(self.team.config().file(*file).file_name().unwrap_or_default()), text)?;
            files::make_folder_for(&self.path(*file))?;
            let in_force = self.boards.text(*file).to_owned();
            self.write(*file, &in_force)?;
        }
        self.settle_choice()?;
        Ok(Answer::Restored { backups: backups.display().to_string() })
    }

    /// Takes each file that is held as it is.
    pub fn accept(&mut self) -> Result<Answer, AttemptError> {
        for (file, text) in self.held()? {
            self.boards.accept(self.team.config(), file, text)?;
            let disk = self.boards.disk(file);
            disk.held = None;
            disk.problem = None;
        }
        self.settle_choice()?;
        Ok(Answer::Accepted)
    }

    fn held(&self) -> Result<Vec<(BoardFile, String)>, Refusal> {
        let text = |file: BoardFile| Some((file, self.boards.disk[file as usize].held.as_deref()?.to_owned()));
        let held: Vec<_> = BoardFile::BOTH.into_iter().filter_map(text).collect();
        if held.is_empty() { Err(Refusal::NothingHeld) } else { Ok(held) }
    }

    fn settle_choice(&mut self) -> Result<(), AttemptError> {
        for file in BoardFile::BOTH {
            self.team.set_stray_text(file, None);
        }
        let problem = self.boards.problem();
        if problem.is_none() && !self.boards.disk(BoardFile::Whiteboard).absent {
            self.finish_decisions()?;
        }
        self.team.set_board_problem(problem);
        self.show_team(&Actor::User);
        Ok(())
    }
}

/// Whether `new` lacks a topic or a remark of `old`, and a topic that it has without that topic's latest decision.
fn losses(old: &Discussions, new: &Discussions) -> (bool, Option<TopicId>) {
    let is_kept = |topic: &Topic| {
        new.topic(topic.id).is_some_and(|now| topic.remarks.iter().all(|remark| now.remarks.contains(remark)))
    };
    let has_gone_back = |topic: &&Topic| {
        let is_earlier =
            |now: &Topic| now.decisions().count() < topic.decisions().count() && now.decision() != topic.decision();
        new.topic(topic.id)
            .is_some_and(|now| is_earlier(now) && now.decisions().zip(topic.decisions()).all(|(now, then)| now == then))
    };
    (!old.topics().all(is_kept), old.topics().find(has_gone_back).map(|topic| topic.id))
}
