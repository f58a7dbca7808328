//! The changes to the project's files: which run and task each belongs to, and which have been undone.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    error::Error,
    model::{AgentName, Change, ChangeId, CommitId, FileChange, FileChangeKind, FileList, Refusal, RunId, TaskId},
    team::Ruling,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// Changes can be shown and undone for this many runs before the current one.
pub const EARLIER_RUNS_KEPT: u64 = 5;

#[derive(Clone, Default)]
pub struct Changes {
    all: Table<ChangeId, Change>,
    /// Those of this run that are stray.
    strays: Single<BTreeSet<ChangeId>>,
    last_id: Single<ChangeId>,
    /// Why checkpoints cannot be made just now.
    problem: Option<Error>,
}

impl Stored for Changes {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("change", &mut self.all), ("strays", &mut self.strays), ("last_change", &mut self.last_id)]
    }
}

impl Changes {
    pub fn last_id(&self) -> ChangeId {
        *self.last_id.get()
    }

    /// No earlier change is kept.
    pub fn first_id(&self) -> ChangeId {
        self.all.values().next().map_or(self.last_id().next(), |change| change.id)
    }

    pub fn get(&self, id: ChangeId) -> Ruling<&Change> {
        self.all.get(&id).ok_or(Refusal::NoSuchChange { change: id })
    }

    pub fn since(&self, mark: ChangeId) -> impl DoubleEndedIterator<Item = &Change> {
        self.all.range(mark.next()..).map(Arc::as_ref)
    }

    pub fn of_run(&self, run: RunId) -> impl DoubleEndedIterator<Item = &Change> {
        self.all.values().filter(move |change| change.run == run)
    }

    /// What the agent has changed in this run, and has not reported.
    pub fn unclaimed<'a>(&'a self, run: RunId, agent: &'a AgentName) -> impl Iterator<Item = &'a Change> {
        self.of_run(run).filter(|change| change.task.is_none() && change.blame.authors().contains(agent))
    }

    /// This run's stray changes that have not been undone.
    pub fn strays(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.strays.get().iter().filter_map(|id| self.all.get(id)).filter(|change| change.is_standing_work())
    }

    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    pub fn set_problem(&mut self, problem: Option<Error>) {
        self.problem = problem;
    }

    pub fn add(&mut self, change: Change) {
        self.last_id.set(change.id);
        if change.blame.is_stray() {
            self.strays.edit().insert(change.id);
        }
        for undone in &change.blame.undoes {
            self.set_undone(*undone, Some(change.id));
        }
        self.all.insert(change.id, change);
    }

    /// What an undo took back is in effect again once that undo is undone, and so on.
    fn set_undone(&mut self, id: ChangeId, by: Option<ChangeId>) {
        let mut pending = vec![(id, by)];
        while let Some((id, by)) = pending.pop() {
            let Some(change) = self.all.get_mut(&id) else { continue };
            change.undone_by = by;
            pending.extend(change.blame.undoes.iter().map(|earlier| (*earlier, by.is_none().then_some(id))));
        }
    }

    /// Gives the task what its owner has changed. Returns whether there was anything.
    pub fn claim(&mut self, run: RunId, owner: &AgentName, task: TaskId) -> bool {
        let ids: Vec<_> = self.unclaimed(run, owner).map(|change| change.id).collect();
        for id in &ids {
            self.all.edit(id).task = Some(task);
        }
        !ids.is_empty()
    }

    /// What the agent has made in its worktree has left it, as this task's work.
    pub fn mark_left_tree(&mut self, run: RunId, owner: &AgentName, task: TaskId) {
        let is_there = |change: &&Change| change.tree == Some(owner.into()) && !change.is_settled;
        for id in self.of_run(run).filter(is_there).map(|change| change.id).collect::<Vec<_>>() {
            let change = self.all.edit(&id);
            change.is_settled = true;
            change.task = change.task.or(Some(task));
        }
    }

    pub fn has_commit(&self, commit: &CommitId) -> bool {
        self.all.values().rev().any(|change| change.commit.as_ref() == Some(commit))
    }

    /// The worktrees have been put away.
    pub fn close_run(&mut self) {
        let in_trees: Vec<_> = self
            .all
            .values()
            .filter(|change| change.tree.is_some() && !change.is_settled)
            .map(|change| change.id)
            .collect();
        in_trees.iter().for_each(|id| self.all.edit(id).is_settled = true);
        self.strays.set(BTreeSet::new());
    }

    pub fn forget_runs_before(&mut self, first_kept: RunId) {
        self.all.retain(|_, change| change.run >= first_kept);
    }
}

/// The files that some changes come to. One that was added and then removed is not among them.
pub fn files_of<'a>(changes: impl Iterator<Item = &'a Change>) -> FileList {
    let (mut files, mut unnamed) = (BTreeMap::<&str, &FileChange>::new(), 0);
    for change in changes {
        unnamed += change.file_count - change.files.len();
        for file in &change.files {
            let first = *files.entry(&file.path).or_insert(file);
            if (first.kind, file.kind) == (FileChangeKind::Added, FileChangeKind::Deleted) {
                files.remove(file.path.as_str());
            }
        }
    }
    FileList::of(files.into_values(), unnamed)
}
