//! The runs of `verify`: those that are called for, the one that is under way, and what came of the earlier ones.

use super::table::{Rows, Single, Stored, Table};
use crate::model::{
    Blame, Change, ChangeId, Check, CheckReason, CommandResult, FileChange, FileChangeKind, RunId, TreeId,
};
use std::{collections::BTreeSet, sync::Arc};

/// Results are remembered for this many trees.
const TREES_KEPT: usize = 20;
/// A goal's check is made this often at most, if the files keep changing under it.
const ATTEMPTS: u32 = 3;

#[derive(Clone, Default)]
pub struct Checks {
    /// A reason stays here until its check has ended, so that it outlasts a crash.
    wanted: Single<Vec<CheckReason>>,
    done: Table<(RunId, usize), Check>,
    known: Single<Vec<(TreeId, Vec<CommandResult>)>>,
    running: Option<Running>,
    /// The files that changed during the last check, with no agent's doing.
    last_written: BTreeSet<String>,
    attempts: u32,
}

#[derive(Clone)]
struct Running {
    /// It answers this many of `wanted`, from the first on.
    reasons: usize,
    /// The last change before it.
    mark: ChangeId,
    is_doubted: bool,
}

impl Stored for Checks {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("wanted_checks", &mut self.wanted), ("check", &mut self.done), ("checked_trees", &mut self.known)]
    }
}

impl Checks {
    pub fn is_wanted(&self) -> bool {
        !self.wanted.get().is_empty()
    }

    pub fn is_wanted_for(&self, reason: CheckReason) -> bool {
        self.wanted.get().contains(&reason)
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn is_due(&self) -> bool {
        self.is_wanted() && self.running.is_none()
    }

    /// The last change before the check that is under way.
    pub fn mark(&self) -> Option<ChangeId> {
        self.running.as_ref().map(|running| running.mark)
    }

    pub fn of_run(&self, run: RunId) -> impl DoubleEndedIterator<Item = &Check> {
        self.done.range((run, 0)..(run.next(), 0)).map(Arc::as_ref)
    }

    pub fn want(&mut self, reason: CheckReason) {
        self.wanted.edit().push(reason);
    }

    /// It answers what has been asked for until now.
    pub fn start(&mut self) {
        let reasons = self.wanted.get().len();
        self.running = Some(Running { reasons, mark: ChangeId::default(), is_doubted: false });
    }

    /// The files that it is going to run on have been seen. Returns the results if they have been checked before.
    pub fn set_tree(
        &mut self,
        tree: Option<TreeId>,
        mark: ChangeId,
        commands: &[String],
    ) -> Option<Vec<CommandResult>> {
        self.running.as_mut()?.mark = mark;
        let known = self.known.get().iter().find(|(known, results)| Some(*known) == tree && are_of(results, commands));
        known.map(|(_, results)| results.clone())
    }

    /// Forgets the failed results, since something outside the project may have changed, such as a package.
    pub fn doubt_failures(&mut self) {
        let is_green = |(_, results): &(TreeId, Vec<CommandResult>)| results.iter().all(CommandResult::is_green);
        if !self.known.get().iter().all(is_green) {
            self.known.edit().retain(is_green);
        }
        if let Some(running) = &mut self.running {
            running.is_doubted = true;
        }
    }

    /// Remembers a check's results if they still hold after these changes, which were made while it ran, and returns
    /// whether they do. They do if the check is known by now to write those files itself.
    pub fn take_results(&mut self, changes: &[Change], results: &[CommandResult], tree_after: Option<TreeId>) -> bool {
        let files = || changes.iter().flat_map(|change| &change.files);
        let is_nobodys = changes.iter().all(|change| change.blame == Blame::default());
        let is_its_own = |file: &FileChange| match file.kind {
            FileChangeKind::Added => !self.last_written.is_empty(),
            FileChangeKind::Modified | FileChangeKind::Deleted => self.last_written.contains(&file.path),
        };
        let holds = is_nobodys && files().all(is_its_own);
        self.last_written = files().filter(|_| is_nobodys).map(|file| file.path.clone()).collect();
        let is_doubted = self.running.as_ref().is_none_or(|running| running.is_doubted);
        if let Some(tree) = tree_after.filter(|_| holds && (!is_doubted || results.iter().all(CommandResult::is_green)))
        {
            self.remember(tree, results);
        }
        holds
    }

    pub fn remember(&mut self, tree: TreeId, results: &[CommandResult]) {
        let known = self.known.edit();
        known.insert(0, (tree, results.into()));
        known.truncate(TREES_KEPT);
    }

    pub fn passed(&self, tree: TreeId, commands: &[String]) -> Option<Vec<CommandResult>> {
        let has_passed = |(known, results): &&(TreeId, Vec<CommandResult>)| {
            *known == tree && are_of(results, commands) && results.iter().all(CommandResult::is_green)
        };
        self.known.get().iter().find(has_passed).map(|(_, results)| results.clone())
    }

    /// The check is over. Returns what it has answered.
    pub fn end(&mut self) -> Vec<CheckReason> {
        let count = self.running.take().map_or(0, |running| running.reasons).min(self.wanted.get().len());
        let mut reasons = Vec::new();
        for reason in self.wanted.edit().drain(..count) {
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        reasons
    }

    /// The check is over, and has answered nothing.
    pub fn abandon(&mut self) {
        self.running = None;
    }

    pub fn keep(&mut self, run: RunId, check: Check) {
        self.done.insert((run, self.of_run(run).count()), check);
    }

    pub fn want_goal(&mut self) {
        self.attempts = 1;
        self.want(CheckReason::Goal);
    }

    /// Returns false if it has been tried often enough.
    pub fn want_goal_again(&mut self) -> bool {
        self.attempts += 1;
        if self.attempts <= ATTEMPTS {
            self.want(CheckReason::Goal);
        }
        self.attempts <= ATTEMPTS
    }

    pub fn close_run(&mut self) {
        self.wanted.set(Vec::new());
        self.known.set(Vec::new());
    }

    pub fn forget_runs_before(&mut self, first_kept: RunId) {
        self.done.retain(|(run, _), _| *run >= first_kept);
    }
}

pub fn are_of(results: &[CommandResult], commands: &[String]) -> bool {
    results.iter().map(|result| &result.command).eq(commands)
}
