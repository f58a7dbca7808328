//! The board's entries, their numbers, and how the board differs from an earlier revision.

use super::{
    old_copy::Difference,
    table::{Rows, Single, Stored, Table},
};
use crate::{
    model::{BoardLine, Entry, EntryId, News, Refusal, Revision, Top, op::Subject},
    team::Ruling,
};
use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Arc,
};

/// This many retired entries are kept after every agent has heard, so that an old copy of the file is known by them.
const RETIRED_KEPT: usize = 1000;

#[derive(Clone, Default)]
pub struct Entries {
    current: Table<EntryId, Entry>,
    /// Entries that have left the board, by the revision that took them.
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
    pub fn update<'a>(
        &mut self,
        lines: impl Iterator<Item = &'a BoardLine>,
        is_users: impl Fn(&BoardLine) -> bool,
    ) -> Option<EntryChanges> {
        let (gone, come) = differences(self.all(), lines);
        if gone.is_empty() && come.is_empty() {
            return None;
        }
        self.begin_revision();
        let revision = self.revision();
        let mut removed = Vec::new();
        for id in gone {
            let Some(entry) = self.current.remove(&id) else { continue };
            self.retired.insert((revision, id), entry.clone());
            removed.push(entry);
        }
        for line in &come {
            let id = self.next_id();
            self.last_id.set(id);
            self.current.insert(id, Entry { id, line: (*line).clone(), revision, by_user: is_users(line) });
        }
        Some(EntryChanges { added: come.into_iter().cloned().collect(), removed })
    }

    pub fn begin_revision(&mut self) {
        self.revision.set(self.revision().next());
    }

    /// How a file with these lines differs from the board.
    pub fn difference<'a>(&'a self, lines: impl Iterator<Item = &'a BoardLine>) -> Difference<'a> {
        let (gone, come) = differences(self.all(), lines);
        let retired: HashMap<_, _> = self.retired.values().map(|entry| (&entry.line, entry.revision)).collect();
        Difference {
            newest_kept: self
                .all()
                .rev()
                .find(|entry| gone.binary_search(&entry.id).is_err())
                .map(|entry| entry.revision),
            gone: gone.iter().filter_map(|id| self.current.get(id)).collect(),
            come: come.into_iter().map(|line| (line, retired.get(line).copied())).collect(),
        }
    }

    /// No news will be asked for since a revision before this one.
    pub fn forget_retired(&mut self, heard_by_all: Revision) {
        let oldest_kept = self.retired.iter().nth_back(RETIRED_KEPT).map(|((taken, _), _)| *taken);
        self.retired.retain(|(taken, _), _| *taken > heard_by_all.min(oldest_kept.unwrap_or_default()));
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
            ..News::default()
        })
    }

    /// The entries for a briefing: those that are `pinned`, and the others with decisions first. The newer an entry, the
    /// more it matters, but team.toml's constraints come before the user's entries.
    pub fn by_importance(&self, pinned: impl Fn(&Entry) -> bool) -> (Top<Entry>, Top<Entry>) {
        let (pinned, others): (Vec<_>, Vec<_>) = self.all().partition(|entry| pinned(entry));
        let newest =
            |decisions| others.iter().copied().rev().filter(move |entry| entry.line.topic.is_some() == decisions);
        let (users, constraints): (Vec<_>, Vec<_>) = pinned.into_iter().partition(|entry| entry.by_user);
        (Top::of(constraints.into_iter().chain(users.into_iter().rev())), Top::of(newest(true).chain(newest(false))))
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
    // Most changes are near the end.
    let (mut entries, mut lines) = (entries.peekable(), lines.peekable());
    while entries.peek().zip(lines.peek()).is_some_and(|(entry, line)| entry.line == **line) {
        entries.next();
        lines.next();
    }
    let mut unmatched = foldhash::HashMap::<&BoardLine, VecDeque<EntryId>>::default();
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
            let changes =
                entries.update(new.iter(), |_| false).unwrap_or(EntryChanges { added: vec![], removed: vec![] });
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
        entries.update([line(1)].iter(), |_| false);
        entries.update([].iter(), |_| false);
        assert_eq!(entries.news(Revision(0)), None);
        assert_eq!(entries.news(Revision(1)).unwrap().removed.total, 1);
    }
}
