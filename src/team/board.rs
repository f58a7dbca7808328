//! The board. Every announcement comes from comparing what the file says with what it said, so a hand edit is news
//! like any other.

use super::{Ruling, Team, input::accept_line, operations::Outcome, state::entries::EntryChanges};
use crate::{
    error::Error,
    model::{Actor, Answer, BoardEdit, BoardFile, BoardLine, LogEvent, MessageBody, Refusal, op},
};
use std::collections::BTreeSet;

impl Team {
    pub fn set_board_problem(&mut self, problem: Option<Error>) {
        self.copies.set_problem(problem);
    }

    /// Takes in the whiteboard as `by` has left it. What it has when the team first sees it is no news.
    pub fn see_whiteboard<'a>(&mut self, text: &str, lines: impl Iterator<Item = &'a BoardLine>, by: &Actor) {
        let is_news = self.copies.text(BoardFile::Whiteboard).is_some();
        let before = self.entries.revision();
        self.copies.replace(BoardFile::Whiteboard, text);
        let Some(changes) = self.entries.update(lines) else { return };
        self.mark_changed();
        if is_news {
            self.announce_entries(&changes, by);
        }
        let revision = self.entries.revision();
        // An agent's own change is no news to it.
        if let Some(author) = by.agent().filter(|author| is_news && self.saved.get(author).revision() == before) {
            self.saved.edit(author).set_revision(revision);
        }
        // An agent that is not running will start with a briefing, and needs no news.
        let listeners = self.agents.iter().filter(|(_, agent)| agent.startup.has_begun());
        let heard_by_all = listeners.map(|(name, _)| self.saved.get(name).revision()).min();
        self.entries.forget_retired(heard_by_all.unwrap_or(revision));
    }

    fn announce_entries(&mut self, EntryChanges { added, removed }: &EntryChanges, by: &Actor) {
        let decided: BTreeSet<_> = added.iter().filter_map(|line| line.topic).collect();
        let (replaced, retired): (Vec<_>, Vec<_>) =
            removed.iter().partition(|entry| entry.line.topic.is_some_and(|topic| decided.contains(&topic)));
        for entry in retired {
            self.record_change(by, None, LogEvent::Retired(entry.clone()));
        }
        for line in added {
            match line.topic {
                Some(topic) => {
                    let replaces = replaced.iter().any(|entry| entry.line.topic == Some(topic));
                    self.announce_decision(topic, line, replaces, by);
                }
                None => self.record_change(by, None, LogEvent::Posted(line.text.clone())),
            }
        }
    }

    pub(super) fn board_add(&self, actor: &Actor, asked: &op::BoardAdd) -> Ruling {
        let text = accept_line("text", &asked.text)?;
        if let Some(entry) = self.entries.with_text(&text) {
            return Err(Refusal::AlreadyPosted { entry: entry.id });
        }
        let edit = BoardEdit::Add { tag: self.tag(actor), text };
        Ok(Outcome::after_edit(edit, Answer::Added { entry: self.entries.next_id() }))
    }

    pub(super) fn board_retire(&self, asked: &op::BoardRetire) -> Ruling {
        let entry = self.entries.get(asked.entry)?;
        Ok(Outcome::after_edit(BoardEdit::Retire(entry.line.clone()), Answer::Retired { entry: entry.id }))
    }

    pub(super) fn board_propose(&mut self, actor: &Actor, asked: &op::BoardPropose) -> Ruling {
        let text = accept_line("text", &asked.text)?;
        self.mail(actor, &Actor::Agent(self.lead()), MessageBody::Proposal { text }, true);
        Ok(Answer::Proposed.into())
    }

    /// Takes on the constraints in team.toml, and returns the edits that bring the board in line with them.
    /// One that was posted and has since been retired stays retired.
    pub fn adopt_constraints(&mut self) -> Vec<BoardEdit> {
        let (wanted, posted) = (&self.config.constraints, self.run.constraints());
        let dropped =
            posted.iter().filter(|text| !wanted.contains(text)).filter_map(|text| self.entries.with_text(text));
        let mut edits: Vec<_> = dropped.map(|entry| BoardEdit::Retire(entry.line.clone())).collect();
        for text in wanted.iter().filter(|text| !posted.contains(text) && self.entries.with_text(text).is_none()) {
            let add = BoardEdit::Add { tag: self.tag(&Actor::Agent(self.lead())), text: text.clone() };
            if !edits.contains(&add) {
                edits.push(add);
            }
        }
        self.run.set_constraints(wanted.clone());
        self.mark_changed();
        edits
    }
}
