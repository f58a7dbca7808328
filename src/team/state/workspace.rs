//! A run's worktrees and its merge queue: what is wanted of each, and what is under way.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    error::Error,
    model::{AgentName, CommitId, Landing, RunId, SavedWork, Site, TaskId, TreeName, TreeWish},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// How often a landing that only waits for the user to leave the branch is tried again.
const BRANCH_RETRY: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Workspace {
    /// Kept after `finish`, so that the run can still be shown and undone.
    sites: Table<RunId, Site>,
    /// A wish stays until it has been carried out, so that it outlasts a crash.
    wishes: Table<TreeName, TreeWish>,
    queue: Single<Vec<Landing>>,
    /// The trees that have been made, and not put away.
    in_use: Single<BTreeSet<TreeName>>,
    saved: Single<Vec<SavedWork>>,
    trees: BTreeMap<TreeName, TreeState>,
    landing: LandingState,
    /// The tree that the last landing took its work from. Its task may have left the queue since.
    source: Option<TreeName>,
    /// Who has been told that whom else has changed which file.
    overlaps: BTreeSet<(AgentName, AgentName, String)>,
}

#[derive(Clone)]
enum TreeState {
    /// With what is being done, and the wish that has come meanwhile.
    Busy {
        step: String,
        later: Option<TreeWish>,
    },
    Failed(Error),
}

#[derive(Clone, Default)]
enum LandingState {
    #[default]
    Idle,
    /// With what is being done.
    Running(String),
    Stuck {
        problem: Error,
        retry_at: Option<Duration>,
    },
    /// It is being tried again, and the user need not hear twice.
    Retrying(Error),
}

impl Stored for Workspace {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![
            ("site", &mut self.sites),
            ("tree_wish", &mut self.wishes),
            ("merge_queue", &mut self.queue),
            ("trees_in_use", &mut self.in_use),
            ("saved_work", &mut self.saved),
        ]
    }
}

impl Workspace {
    pub fn site(&self, run: RunId) -> Option<&Site> {
        self.sites.get(&run)
    }

    pub fn set_site(&mut self, run: RunId, site: Site) {
        self.sites.insert(run, site);
    }

    pub fn set_tip(&mut self, run: RunId, tip: CommitId) {
        self.sites.get_mut(&run).into_iter().for_each(|site| site.tip = tip.clone());
    }

    pub fn in_use(&self) -> impl Iterator<Item = &TreeName> {
        self.in_use.get().iter()
    }

    pub fn saved(&self) -> &[SavedWork] {
        self.saved.get()
    }

    pub fn add_saved(&mut self, saved: SavedWork) {
        self.saved.edit().retain(|earlier| earlier.of != saved.of);
        self.saved.edit().push(saved);
    }

    /// A tree that has failed is tried again.
    pub fn wish(&mut self, name: &TreeName, wish: TreeWish) {
        let add_to = |known: &mut TreeWish| {
            *known = TreeWish {
                shelve: known.shelve.or(wish.shelve),
                release: known.release || wish.release,
                sync: known.sync || wish.sync,
            }
        };
        add_to(self.wishes.edit(name));
        self.in_use.edit().insert(name.clone());
        match self.trees.get_mut(name) {
            Some(TreeState::Busy { later, .. }) => add_to(later.get_or_insert_default()),
            _ => drop(self.trees.remove(name)),
        }
    }

    /// The wishes that nothing is being done about.
    pub fn waiting_wishes(&self) -> impl Iterator<Item = (&TreeName, &TreeWish)> {
        self.wishes.iter().filter(|(name, _)| !self.trees.contains_key(*name))
    }

    /// Nothing is wanted of it, and nothing is wrong with it.
    pub fn is_ready(&self, name: &TreeName) -> bool {
        self.wishes.get(name).is_none() && !self.trees.contains_key(name)
    }

    /// It still has the work of a task that has been cancelled or handed over.
    pub fn has_other_work(&self, name: &TreeName) -> bool {
        self.wishes.get(name).is_some_and(|wish| wish.shelve.is_some() || wish.release)
    }

    pub fn step_of(&self, name: &TreeName) -> Option<&str> {
        if let TreeState::Busy { step, .. } = self.trees.get(name)? { Some(step) } else { None }
    }

    pub fn failure_of(&self, name: &TreeName) -> Option<&Error> {
        if let TreeState::Failed(error) = self.trees.get(name)? { Some(error) } else { None }
    }

    pub fn begin_tree(&mut self, name: &TreeName) {
        self.trees.insert(name.clone(), TreeState::Busy { step: String::new(), later: None });
    }

    pub fn set_step(&mut self, name: &TreeName, words: String) {
        match (self.trees.get_mut(name), &mut self.landing) {
            (Some(TreeState::Busy { step, .. }), _) => *step = words,
            (_, LandingState::Idle | LandingState::Stuck { .. }) => {}
            (_, landing) => *landing = LandingState::Running(words),
        }
    }

    pub fn end_tree(&mut self, name: &TreeName, failure: Option<Error>) {
        let later = if let Some(TreeState::Busy { later, .. }) = self.trees.remove(name) { later } else { None };
        match (failure, later) {
            (Some(error), _) => drop(self.trees.insert(name.clone(), TreeState::Failed(error))),
            (None, Some(later)) => self.wishes.insert(name.clone(), later),
            (None, None) => drop(self.wishes.remove(name)),
        }
    }

    /// It stays in use if it has been wished for meanwhile.
    pub fn end_retiring(&mut self, name: &TreeName) {
        self.end_tree(name, None);
        if self.wishes.get(name).is_none() {
            self.in_use.edit().remove(name);
        }
    }

    pub fn queue(&self) -> &[Landing] {
        self.queue.get()
    }

    pub fn is_queued(&self, task: TaskId) -> bool {
        self.queue().iter().any(|landing| landing.task == task)
    }

    pub fn is_landing(&self) -> bool {
        matches!(self.landing, LandingState::Running(_) | LandingState::Retrying(_))
    }

    pub fn landing_step(&self) -> Option<&str> {
        if let LandingState::Running(step) = &self.landing { Some(step) } else { None }
    }

    pub fn landing_problem(&self) -> Option<&Error> {
        match &self.landing {
            LandingState::Stuck { problem, .. } | LandingState::Retrying(problem) => Some(problem),
            LandingState::Idle | LandingState::Running(_) => None,
        }
    }

    /// When the first in the queue may be tried.
    pub fn next_landing(&self) -> Option<Duration> {
        match self.landing {
            _ if self.queue().is_empty() => None,
            LandingState::Idle => Some(Duration::ZERO),
            LandingState::Stuck { retry_at, .. } => retry_at,
            LandingState::Running(_) | LandingState::Retrying(_) => None,
        }
    }

    pub fn enqueue(&mut self, landing: Landing) {
        self.queue.edit().push(landing);
    }

    /// Takes the task out of the queue. A landing of it that is under way then moves no branch.
    pub fn withdraw(&mut self, task: TaskId) {
        let was_first = self.queue().first().is_some_and(|landing| landing.task == task);
        if self.is_queued(task) {
            self.queue.edit().retain(|landing| landing.task != task);
        }
        // What has kept it from landing need not keep the next.
        if was_first && !self.is_landing() {
            self.landing = LandingState::Idle;
        }
    }

    pub fn is_being_landed(&self, name: &TreeName) -> bool {
        self.is_landing() && self.source.as_ref() == Some(name)
    }

    pub fn begin_landing(&mut self, source: TreeName) {
        self.source = Some(source);
        self.landing =
            self.landing_problem().cloned().map_or(LandingState::Running(String::new()), LandingState::Retrying);
    }

    pub fn end_landing(&mut self) {
        self.landing = LandingState::Idle;
    }

    pub fn mark_stuck(&mut self, now: Duration, problem: Error, retries_by_itself: bool) {
        self.landing = LandingState::Stuck { problem, retry_at: retries_by_itself.then_some(now + BRANCH_RETRY) };
    }

    /// The user may have put right what was wrong.
    pub fn retry(&mut self) {
        self.trees.retain(|_, state| matches!(state, TreeState::Busy { .. }));
        if !self.is_landing() {
            self.landing = LandingState::Idle;
        }
    }

    /// Returns those of the paths that are news to the agent.
    pub fn note_overlaps(&mut self, agent: &AgentName, other: &AgentName, paths: &BTreeSet<String>) -> Vec<String> {
        let key = |path: &String| (agent.clone(), other.clone(), path.clone());
        let news = paths.iter().filter(|path| !self.overlaps.contains(&key(path))).cloned().collect();
        self.overlaps.extend(paths.iter().map(key));
        news
    }

    pub fn forget_overlaps_of(&mut self, agent: &AgentName) {
        self.overlaps.retain(|(one, other, _)| one != agent && other != agent);
    }

    pub fn close_run(&mut self) {
        self.wishes.clear();
        self.queue.set(Vec::new());
        self.in_use.set(BTreeSet::new());
        self.saved.set(Vec::new());
    }

    pub fn forget_runs_before(&mut self, first_kept: RunId) {
        self.sites.retain(|run, _| *run >= first_kept);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Actor;

    #[test]
    fn a_landing_that_is_stuck_holds_up_the_queue_only_while_it_is_in_it() {
        let mut workspace = Workspace::default();
        for task in [1, 2, 3].map(TaskId) {
            let (owner, role) = ("dev".into(), "dev".into());
            workspace.enqueue(Landing {
                task,
                owner,
                role,
                by: Actor::User,
                summary: String::new(),
                hands_over: false,
            });
        }
        workspace.mark_stuck(Duration::ZERO, Error::new("setup has failed", ""), false);
        workspace.withdraw(TaskId(3));
        assert_eq!(workspace.next_landing(), None);
        workspace.withdraw(TaskId(1));
        assert_eq!((workspace.next_landing(), workspace.landing_problem()), (Some(Duration::ZERO), None));
    }
}
