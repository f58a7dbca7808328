//! The board. Every announcement comes from comparing what the file says with what it said, so a hand edit is news
//! like any other.

use super::{
    Ruling, StrayText, Team,
    input::accept_line,
    operations::Outcome,
    state::{entries::EntryChanges, old_copy::OldCopy},
};
use crate::{
    error::Error,
    model::{
        Actor, Answer, BoardEdit, BoardFile, BoardLine, Entry, EntryId, LogEvent, MessageBody, Refusal, Revision,
        Section, Topic, TopicId, op,
    },
};
use std::collections::BTreeSet;

impl Team {
    pub fn set_board_problem(&mut self, problem: Option<Error>) {
        self.copies.set_problem(problem);
    }

    /// Takes in the text of the last good copy, which is stored only as a whole.
    pub fn recall_prose(&mut self, sections: Vec<Section>) {
        self.prose.recall(sections);
    }

    /// Whether a whiteboard with these lines lacks an entry, or brings back one that was retired.
    pub fn would_undo<'a>(&'a self, lines: impl Iterator<Item = &'a BoardLine>) -> bool {
        let difference = self.entries.difference(lines);
        !difference.gone.is_empty() || difference.come.iter().any(|(_, since)| since.is_some())
    }

    /// What a whiteboard with these lines has undone, if it was saved from an old copy.
    pub fn as_old_copy<'a>(
        &'a self,
        lines: impl Iterator<Item = &'a BoardLine>,
        reworked: Option<&str>,
        topic: impl Fn(TopicId) -> Option<&'a Topic>,
    ) -> Option<OldCopy> {
        self.copies.text(BoardFile::Whiteboard)?;
        self.entries.difference(lines).as_old_copy(reworked, topic)
    }

    pub fn set_own_text(&mut self, file: BoardFile, text: &str) {
        self.copies.set_own_text(file, text);
    }

    pub fn set_stray_text(&mut self, file: BoardFile, stray: Option<StrayText>) {
        self.copies.set_stray(file, stray);
    }

    pub fn note_merged_old_copy(&mut self) {
        self.record(Actor::Teamctl, None, LogEvent::MergedOldCopy);
    }

    /// Takes in the whiteboard as `by` has left it. What it has when the team first sees it is no news.
    pub fn see_whiteboard<'a>(
        &mut self,
        text: &str,
        lines: impl Iterator<Item = &'a BoardLine>,
        sections: Vec<Section>,
        by: &Actor,
    ) {
        let is_news = self.copies.text(BoardFile::Whiteboard).is_some();
        let before = self.entries.revision();
        self.copies.replace(BoardFile::Whiteboard, text);
        // Of a board that was there before the team, the tags are all that tells who wrote what.
        let is_users = |line: &BoardLine| match is_news {
            true => *by == Actor::User,
            false => line.topic.is_none() && self.config.find_role(&line.tag).is_none(),
        };
        let changes = self.entries.update(lines, is_users);
        if let Some(changes) = changes.as_ref().filter(|_| is_news) {
            self.announce_entries(changes, by);
        }
        if **self.prose.sections() != sections {
            self.see_prose(sections, before, is_news.then_some(by));
        }
        if self.entries.revision() == before {
            return;
        }
        self.mark_changed();
        if is_news {
            self.tell_lead_of_board_change(by);
        }
        let revision = self.entries.revision();
        // An agent's own change is no news to it.
        if let Some(author) = by.agent().filter(|author| is_news && self.saved.get(author).revision() == before) {
            self.saved.edit(author).set_revision(revision);
        }
        // An agent that will begin its next turn with a briefing needs no news.
        let listeners =
            self.agents.iter().filter(|(_, agent)| agent.startup.has_begun() && !agent.awareness.needs_briefing());
        let heard_by_all = listeners.map(|(name, _)| self.saved.get(name).revision()).min();
        self.entries.forget_retired(heard_by_all.unwrap_or(revision));
        self.prose.forget_earlier(heard_by_all.unwrap_or(revision));
    }

    /// `before` is the revision before this version of the file.
    fn see_prose(&mut self, sections: Vec<Section>, before: Revision, by: Option<&Actor>) {
        if self.entries.revision() == before {
            self.entries.begin_revision();
        }
        self.prose.replace(self.entries.revision(), sections);
        let (added, removed) = self.prose.news(before);
        let headings = BTreeSet::from_iter(added.into_iter().chain(removed).map(|section| section.heading));
        if let Some(by) = by.filter(|_| !headings.is_empty()) {
            self.record_progress(by, None, LogEvent::ProseChanged(headings.into_iter().collect()));
        }
    }

    /// Whether only the user may take the entry off the board.
    pub(super) fn is_protected(&self, entry: &Entry) -> bool {
        entry.by_user || entry.line.tag == self.tag(&Actor::User) || self.run.constraints().contains(&entry.line.text)
    }

    fn entry_to_remove(&self, actor: &Actor, id: EntryId) -> Ruling<&Entry> {
        let entry = self.entries.get(id)?;
        if *actor != Actor::User && self.is_protected(entry) {
            Err(Refusal::Protected { entry: id })
        } else {
            Ok(entry)
        }
    }

    /// The news itself comes with the lead's request, so one message that waits serves for any number of changes.
    fn tell_lead_of_board_change(&mut self, by: &Actor) {
        let lead = self.lead();
        let is_queued =
            self.mailboxes.waking(&Actor::from(&lead)).any(|message| message.body == MessageBody::UserChangedBoard);
        // Before a run, there is no work that could be out of line.
        if *by == Actor::User && self.run.started().is_some() && !is_queued {
            self.tell(by, &lead, MessageBody::UserChangedBoard, true);
        }
    }

    fn announce_entries(&mut self, EntryChanges { added, removed }: &EntryChanges, by: &Actor) {
        let decided: BTreeSet<_> = added.iter().filter_map(|line| line.topic).collect();
        let (replaced, retired): (Vec<_>, Vec<_>) =
            removed.iter().partition(|entry| entry.line.topic.is_some_and(|topic| decided.contains(&topic)));
        for entry in retired {
            self.record_progress(by, None, LogEvent::Retired(entry.clone()));
        }
        for line in added {
            match line.topic {
                Some(topic) => {
                    let replaces = replaced.iter().any(|entry| entry.line.topic == Some(topic));
                    self.announce_decision(topic, line, replaces, by);
                }
                None => self.record_progress(by, None, LogEvent::Posted(line.text.clone())),
            }
        }
    }

    pub(super) fn board_add(&self, actor: &Actor, asked: &op::BoardAdd) -> Ruling {
        let text = accept_line("text", &asked.text)?;
        if let Some(entry) = self.entries.with_text(&text) {
            return Err(Refusal::AlreadyPosted { entry: entry.id });
        }
        let tag = self.tag(actor);
        let edit = match asked.replaces.map(|id| self.entries.get(id)).transpose()? {
            Some(Entry { id, line: BoardLine { topic: Some(topic), .. }, .. }) => {
                return Err(Refusal::IsDecision { entry: *id, topic: *topic });
            }
            Some(old) => BoardEdit::Replace { old: self.entry_to_remove(actor, old.id)?.line.clone(), tag, text },
            None => BoardEdit::Add { tag, text },
        };
        Ok(Outcome::after_edit(edit, Answer::Added { entry: self.entries.next_id() }))
    }

    pub(super) fn board_retire(&self, actor: &Actor, asked: &op::BoardRetire) -> Ruling {
        let entry = self.entry_to_remove(actor, asked.entry)?;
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
