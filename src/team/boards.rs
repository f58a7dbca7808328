//! The board's entries. Every announcement comes from comparing what the file says with what it said,
//! so a hand edit is news like any other.

use super::{Ruling, Team, accept_line};
use crate::model::{Actor, Answer, BoardEdit, BoardLine, Entry, EntryId, LogKind, MessageBody, Refusal, Subject};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The entries that are not among the lines, and the lines that are not among the entries. The two run in much the
/// same order, so they are walked side by side, and only what is out of step is set aside until its match comes.
fn differences<'a, 'b>(
    entries: impl Iterator<Item = &'a Entry>,
    lines: impl Iterator<Item = &'b BoardLine>,
) -> (Vec<EntryId>, Vec<&'b BoardLine>) {
    let (mut entries, mut lines) = (entries.peekable(), lines.enumerate().peekable());
    let (mut gone, mut come) = (HashMap::<&BoardLine, Vec<_>>::new(), HashMap::<&BoardLine, Vec<_>>::new());
    loop {
        match (entries.peek(), lines.peek()) {
            (None, None) => break,
            (Some(entry), Some((_, line))) if entry.line == **line => drop((entries.next(), lines.next())),
            (Some(entry), _) if come.get_mut(&entry.line).and_then(Vec::pop).is_some() => drop(entries.next()),
            (_, Some((_, line))) if gone.get_mut(line).and_then(Vec::pop).is_some() => drop(lines.next()),
            _ => {
                entries.next().into_iter().for_each(|entry| gone.entry(&entry.line).or_default().push(entry.id));
                lines.next().into_iter().for_each(|(at, line)| come.entry(line).or_default().push((at, line)));
            }
        }
    }
    let gone: BTreeSet<_> = gone.into_values().flatten().collect();
    let come: BTreeMap<_, _> = come.into_values().flatten().collect();
    (gone.into_iter().collect(), come.into_values().collect())
}

impl Team {
    /// Takes in the board's entries. `by` made the change; `None` means that they were there before the team.
    pub fn see_entries<'a>(&mut self, lines: impl Iterator<Item = &'a BoardLine>, by: Option<&Actor>) {
        let (removed, added) = differences(self.saved.entries.values(), lines);
        if added.is_empty() && removed.is_empty() {
            return;
        }
        self.changes += 1;
        let before = self.saved.counters.revision;
        let revision = self.saved.counters.edit().revision.bump();
        let removed: Vec<_> = removed.iter().filter_map(|id| self.saved.entries.remove(id)).collect();
        for line in &added {
            let id = self.saved.counters.edit().entry.bump();
            self.saved.entries.insert(id, Entry { id, line: (*line).clone(), revision });
        }
        if let Some(by) = by {
            self.announce_entries(&added, &removed, by);
        }
        // An agent's own change is no news to it.
        if let Some(author) = by.and_then(Actor::agent).filter(|author| self.saved.seat(author).revision == before) {
            self.saved.seats.edit(author).revision = revision;
        }
        for entry in removed {
            self.saved.retired.insert((revision, entry.id), entry);
        }
        // An agent that is not running will start with a briefing, and needs no news.
        let listeners = self.live.iter().filter(|(_, live)| live.session.began);
        let heard_by_all = listeners.map(|(agent, _)| self.saved.seat(agent).revision).min().unwrap_or(revision);
        self.saved.retired.retain(|(taken, _), _| *taken > heard_by_all);
    }

    fn announce_entries(&mut self, added: &[&BoardLine], removed: &[Entry], by: &Actor) {
        let replaced = |old: &Entry, new: &BoardLine| new.topic.is_some() && old.line.topic == new.topic;
        for old in removed.iter().filter(|old| old.line.topic.is_none() || !added.iter().any(|new| replaced(old, new)))
        {
            self.changed(LogKind::Entry, by, None, format!("retired entry {}: {}", old.id, old.line.text));
        }
        for line in added {
            let Some(topic) = line.topic else {
                self.changed(LogKind::Entry, by, None, format!("posted: {}", line.text));
                continue;
            };
            let ask = self.saved.asks.edit(&topic);
            ask.superseded.take_if(|old| old != line.first_line());
            // The line has been away, or has gained a note. It is news, but no new decision.
            if ask.announced.replace(line.first_line().into()).is_some_and(|known| known == line.first_line()) {
                self.changed(LogKind::Entry, by, None, format!("posted again: {}", line.text));
                continue;
            }
            let revised = removed.iter().any(|old| replaced(old, line))
                || self.topics.get(&topic).is_some_and(|topic| topic.decisions().count() > 1);
            let (kind, verb) = if revised { (LogKind::Revision, "revised") } else { (LogKind::Decision, "decided") };
            self.changed(kind, by, None, format!("{verb} topic {topic}: {}", line.text));
            self.announce_decision(topic, revised, by);
        }
    }

    pub(super) fn board_add(&mut self, actor: &Actor, given: &str) -> Ruling {
        let text = accept_line("text", given)?;
        if let Some(entry) = self.saved.entries.values().find(|entry| entry.line.text == text) {
            return Err(Refusal::AlreadyPosted { entry: entry.id });
        }
        let entry = EntryId(self.saved.counters.entry.0 + 1);
        Ok(Answer::Added { entry }.after(BoardEdit::Add { tag: self.tag(actor), text }))
    }

    pub(super) fn board_retire(&mut self, id: EntryId) -> Ruling {
        let entry = self.saved.entries.get(&id).ok_or(Refusal::NoSuch { what: Subject::Board, id: id.0 })?;
        Ok(Answer::Retired { entry: id }.after(BoardEdit::Retire(entry.line.clone())))
    }

    pub(super) fn board_propose(&mut self, actor: &Actor, given: &str) -> Ruling {
        self.mail(actor, &self.lead(), MessageBody::Proposal { text: accept_line("text", given)? }, true);
        Ok(Answer::Proposed.into())
    }

    /// The edits that bring the board in line with the constraints in team.toml.
    /// One that was posted and has since been retired stays retired.
    pub fn constraint_edits(&mut self) -> Vec<BoardEdit> {
        let wanted = self.config.constraints.clone();
        let posted = std::mem::replace(&mut self.saved.run.edit().constraints, wanted.clone());
        let on_board = |text: &String| self.saved.entries.values().find(|entry| entry.line.text == *text);
        let dropped = posted.iter().filter(|text| !wanted.contains(text)).filter_map(on_board);
        let mut edits: Vec<_> = dropped.map(|entry| BoardEdit::Retire(entry.line.clone())).collect();
        for text in wanted.iter().filter(|text| !posted.contains(text) && on_board(text).is_none()) {
            let add = BoardEdit::Add { tag: self.tag(&self.lead()), text: text.clone() };
            if !edits.contains(&add) {
                edits.push(add);
            }
        }
        edits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Revision;

    #[test]
    fn only_what_has_really_come_or_gone_differs_however_the_lines_are_moved_or_repeated() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut board = || -> Vec<_> {
                let line = |n: u8| BoardLine { tag: String::new(), text: n.to_string(), topic: None };
                (0..random.usize(..9)).map(|_| line(random.u8(..6))).collect()
            };
            let (old, new) = (board(), board());
            let entry =
                |(id, line): (u64, &BoardLine)| Entry { id: EntryId(id), line: line.clone(), revision: Revision(1) };
            let entries: Vec<_> = (0..).zip(&old).map(entry).collect();
            let (gone, come) = differences(entries.iter(), new.iter());
            for line in old.iter().chain(&new) {
                let [before, after] = [&old, &new].map(|board| board.iter().filter(|found| *found == line).count());
                assert_eq!(gone.iter().filter(|id| old[id.0 as usize] == *line).count(), before.saturating_sub(after));
                assert_eq!(come.iter().filter(|found| **found == line).count(), after.saturating_sub(before));
            }
        }
    }
}
