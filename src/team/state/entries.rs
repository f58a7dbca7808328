//! The board's entries, their numbers, and how the board differs from an earlier revision.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    model::{BoardLine, Entry, EntryId, News, Refusal, Revision, Top, op::Subject},
    team::Ruling,
};
use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Arc,
};

#[derive(Clone, Default)]
pub struct Entries {
    current: Table<EntryId, Entry>,
    /// Entries that have left the board, by the revision that took them, until every agent has heard.
    retired: Table<(Revision, EntryId), Entry>,
    last_id: Single<EntryId>,
    revision: Single<Revision>,
}

/// What one revision did.
pub struct EntryChanges {
    pub added: Vec<BoardLine>,
    pub removed: Vec<Entry>,
}

impl Stored for Entries {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![
            ("entry", &mut self.current),
            ("retired", &mut self.retired),
            ("last_entry", &mut self.last_id),
            ("revision", &mut self.revision),
        ]
    }
}

impl Entries {
    pub fn revision(&self) -> Revision {
        *self.revision.get()
    }

    /// The number that the next entry will have.
    pub fn next_id(&self) -> EntryId {
        self.last_id.get().next()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.current.values()
    }

    pub fn get(&self, id: EntryId) -> Ruling<&Entry> {
        self.current.get(&id).ok_or(Refusal::NoSuch { what: Subject::Board, id: id.0 })
    }

    pub fn with_text(&self, text: &str) -> Option<&Entry> {
        self.all().find(|entry| entry.line.text == text)
    }

    /// Makes the entries match these lines. If that changes anything, it is a new revision.
    pub fn update<'a>(&mut self, lines: impl Iterator<Item = &'a BoardLine>) -> Option<EntryChanges> {
        let (gone, come) = differences(self.all(), lines);
        if gone.is_empty() && come.is_empty() {
            return None;
        }
        let revision = self.revision().next();
        self.revision.set(revision);
        let mut removed = Vec::new();
        for id in gone {
            let Some(entry) = self.current.remove(&id) else { continue };
            self.retired.insert((revision, id), entry.clone());
            removed.push(entry);
        }
        for line in &come {
            let id = self.next_id();
            self.last_id.set(id);
            self.current.insert(id, Entry { id, line: (*line).clone(), revision });
        }
        Some(EntryChanges { added: come.into_iter().cloned().collect(), removed })
    }

    /// No news will be asked for since a revision before this one.
    pub fn forget_retired(&mut self, heard_by_all: Revision) {
        self.retired.retain(|(taken, _), _| *taken > heard_by_all);
    }

    /// How the board differs now from revision `known`.
    pub fn news(&self, known: Revision) -> Option<News> {
        if known >= self.revision() {
            return None;
        }
        let gone = self.retired.range((known.next(), EntryId(0))..).map(Arc::as_ref);
        let gone: Vec<_> = gone.filter(|entry| entry.revision <= known).collect();
        // Numbers and revisions rise together, so the new entries are the last ones.
        let new: Vec<_> = self.all().rev().take_while(|entry| entry.revision > known).collect();
        let topics = |entries: &[&Entry]| entries.iter().filter_map(|entry| entry.line.topic).collect::<BTreeSet<_>>();
        let replaced = &topics(&gone) & &topics(&new);
        let is_replaced = |entry: &&Entry| entry.line.topic.is_some_and(|topic| replaced.contains(&topic));
        (!gone.is_empty() || !new.is_empty()).then(|| News {
            revision: self.revision(),
            revised: Top::of(new.iter().copied().filter(is_replaced)),
            added: Top::of(new.iter().copied().filter(|entry| !is_replaced(entry))),
            removed: Top::of(gone.iter().copied().filter(|entry| !is_replaced(entry))),
        })
    }

    /// The entries for a briefing: the constraints, which hold for the whole run, then decisions, then the rest.
    /// The newer, the more it matters.
    pub fn by_importance(&self, constraints: &[String]) -> Top<Entry> {
        let is_constraint = |entry: &&Entry| constraints.contains(&entry.line.text);
        let others = |decisions| {
            self.all().rev().filter(move |entry| entry.line.topic.is_some() == decisions && !is_constraint(entry))
        };
        Top::of(self.all().filter(is_constraint).chain(others(true)).chain(others(false)))
    }

    pub fn close_run(&mut self) {
        self.current.clear();
        self.retired.clear();
        self.last_id.set(EntryId::default());
        self.revision.set(Revision::default());
    }
}

/// The entries that are not among the lines, and the lines that are not among the entries.
/// Of entries that say the same, the oldest are the ones that stay.
fn differences<'a, 'b>(
    entries: impl Iterator<Item = &'a Entry>,
    lines: impl Iterator<Item = &'b BoardLine>,
) -> (Vec<EntryId>, Vec<&'b BoardLine>) {
    let mut unmatched = HashMap::<&BoardLine, VecDeque<EntryId>>::new();
    for entry in entries {
        unmatched.entry(&entry.line).or_default().push_back(entry.id);
    }
    let mut come = Vec::new();
    for line in lines {
        let matched = unmatched.get_mut(line).and_then(VecDeque::pop_front);
        if matched.is_none() {
            come.push(line);
        }
    }
    let mut gone: Vec<_> = unmatched.into_values().flatten().collect();
    gone.sort();
    (gone, come)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(n: u8) -> BoardLine {
        BoardLine { tag: String::new(), text: n.to_string(), topic: None }
    }

    #[test]
    fn only_what_has_really_come_or_gone_differs_however_the_lines_are_moved_or_repeated() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut entries = Entries::default();
        let mut old = Vec::new();
        for _ in 0..2000 {
            let new: Vec<_> = (0..random.usize(..9)).map(|_| line(random.u8(..6))).collect();
            let changes = entries.update(new.iter()).unwrap_or(EntryChanges { added: vec![], removed: vec![] });
            for line in old.iter().chain(&new) {
                let count = |board: &[BoardLine]| board.iter().filter(|found| *found == line).count();
                let removed = changes.removed.iter().filter(|entry| entry.line == *line).count();
                assert_eq!(removed, count(&old).saturating_sub(count(&new)));
                assert_eq!(count(&changes.added), count(&new).saturating_sub(count(&old)));
            }
            old = new;
        }
    }

    #[test]
    fn an_entry_that_came_and_went_is_no_news_to_one_who_never_knew_it() {
        let mut entries = Entries::default();
        entries.update([line(1)].iter());
        entries.update([].iter());
        assert_eq!(entries.news(Revision(0)), None);
        assert_eq!(entries.news(Revision(1)).unwrap().removed.total, 1);
    }
}
