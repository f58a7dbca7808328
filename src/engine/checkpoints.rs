//! Having checkpoints made around agents' calls and around checks, and showing the rules what they find.

use super::{Engine, Work};
use crate::{
    claude,
    error::Result,
    files,
    model::{AgentName, Caller, CommandResult, Reach, ToolCall, TreeName},
    team::Team,
    tree::{Calls, Committers, Coverage, SharedStore, Tree},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

/// A worktree, or else the user's own folder.
type Area = Option<TreeName>;

/// Each part is opened when it is first needed. Until a tree has been, no call is open in it.
#[derive(Default)]
pub struct Checkpoints {
    store: Option<SharedStore>,
    coverages: BTreeMap<Area, Arc<Coverage>>,
    trees: BTreeMap<Area, Arc<Tree>>,
    committers: Arc<Committers>,
}

impl Engine {
    /// The boards have their own history, and Claude Code writes its local settings while a call waits for approval.
    fn coverage(&mut self, area: &Area) -> Arc<Coverage> {
        if let Some(known) = self.checkpoints.coverages.get(area) {
            return known.clone();
        }
        let (config, root) = (self.config().clone(), self.team().folder_in(area.as_ref()));
        let absolute = |path: &Path| root.join(path);
        let left_out = [
            &*config.whiteboard,
            &config.discussions,
            claude::LOCAL_SETTINGS.as_ref(),
            &files::resolve(&self.project.state),
        ]
        .map(absolute);
        let forced = config.own_files.iter().map(|path| absolute(path)).filter(|path| path.is_file()).collect();
        let may_edit = Box::new(move |agent: &AgentName, path: &Path| config.policy(agent).may_edit(path));
        let coverage = Arc::new(Coverage::new(&root, left_out.into(), forced, may_edit));
        self.checkpoints.coverages.insert(area.clone(), coverage.clone());
        coverage
    }

    /// The team has changed.
    pub(super) fn renew_coverages(&mut self) {
        self.checkpoints.coverages.clear();
        for (area, tree) in self.checkpoints.trees.clone() {
            tree.set_coverage(self.coverage(&area));
        }
    }

    pub(super) fn open_store(&mut self) -> Result<SharedStore> {
        let open = || SharedStore::open(&self.project.checkpoints(), self.team().changes().last_id());
        let store = self.checkpoints.store.clone().map_or_else(open, Ok)?;
        Ok(self.checkpoints.store.insert(store).clone())
    }

    pub(super) fn open_tree(&mut self, area: &Area) -> Result<Arc<Tree>> {
        if let Some(tree) = self.checkpoints.trees.get(area) {
            return Ok(tree.clone());
        }
        let tree = Arc::new(Tree::new(
            self.open_store()?,
            area.clone(),
            self.coverage(area),
            self.project.open_calls(area.as_ref().map(TreeName::as_str)),
        ));
        self.checkpoints.trees.insert(area.clone(), tree.clone());
        Ok(tree)
    }

    /// The tree, if checkpoints are to be made and can be.
    fn tree(&mut self, area: &Area) -> Option<Arc<Tree>> {
        if !self.config().checkpoints || self.team().run().started().is_none() || self.project.has_gone() {
            return None;
        }
        let opened = self.open_tree(area);
        self.take_outcome(opened, false)
    }

    /// Where the agents work. A worktree that is missing, or is being moved, is left out.
    fn areas(&self) -> BTreeSet<Area> {
        let is_still = |agent: &&AgentName| !self.team().is_tree_busy(agent) && self.team().folder_of(agent).exists();
        self.config().agents().filter(is_still).map(|agent| self.team().tree_of(agent)).collect()
    }

    pub(super) fn with_calls(&self, agent: &AgentName, change: impl FnOnce(&mut Calls)) {
        if let Some(tree) = self.checkpoints.trees.get(&self.team().tree_of(agent)) {
            change(&mut tree.calls());
        }
    }

    /// The user's own folder and every tree that has calls open, if any has. After a crash, that is read from the disk.
    pub(super) fn trees_with_calls(&mut self) -> Option<(Arc<Tree>, Vec<Arc<Tree>>)> {
        if self.boards.is_unseen() {
            for area in self.areas() {
                if Calls::load(self.project.open_calls(area.as_ref().map(TreeName::as_str))).has_left_over() {
                    self.tree(&area);
                }
            }
        }
        let calling: Vec<_> =
            self.checkpoints.trees.values().filter(|tree| !tree.calls().is_empty()).cloned().collect();
        if calling.is_empty() { None } else { Some((self.tree(&None)?, calling)) }
    }

    /// teamctl has written one of the user's files for them. If this fails, the next checkpoint sees the edit.
    pub(super) fn record_users_edit(&mut self, file: &str) {
        if let Some(tree) = self.checkpoints.trees.get(&None) {
            let _ = tree.record_users_edit(&self.project.root.join(file));
            self.take_changes();
        }
    }

    /// Shows the rules the changes that they have not seen.
    pub(super) fn take_changes(&mut self) {
        let Some(store) = &self.checkpoints.store else { return };
        match store.changes_after(self.team().changes().last_id()) {
            Ok(changes) => self.ledger.observe().see_changes(changes),
            Err(error) => self.ledger.observe().set_checkpoint_problem(Some(error)),
        }
    }

    /// Only a checkpoint that `is_whole` shows that an earlier failure is over.
    pub(super) fn take_outcome<T>(&mut self, outcome: Result<T>, is_whole: bool) -> Option<T> {
        if (is_whole || outcome.is_err()) && !self.project.has_gone() {
            self.ledger.observe().set_checkpoint_problem(outcome.as_ref().err().cloned());
        }
        outcome.ok()
    }

    fn checkpointing<T: Send + 'static>(
        is_whole: bool,
        make: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Work<Option<T>> {
        Work::slow(make, move |engine, outcome| {
            let made = engine.take_outcome(outcome, is_whole);
            engine.take_changes();
            Work::Done(made)
        })
    }

    /// Returns `None` if there are no checkpoints, or this one has failed.
    pub(super) fn with_tree<T: Send + 'static>(
        &mut self,
        area: &Area,
        is_whole: bool,
        make: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
    ) -> Work<Option<T>> {
        self.tree(area).map_or(Work::Done(None), |tree| Self::checkpointing(is_whole, move || make(&tree)))
    }

    fn with_all_trees(&mut self, make: fn(&Tree) -> Result<()>) -> Work<()> {
        let trees: Vec<_> = self.areas().iter().filter_map(|area| self.tree(area)).collect();
        if trees.is_empty() {
            return Work::Done(());
        }
        Self::checkpointing(false, move || trees.iter().try_for_each(|tree| make(tree))).map(self, |_, _| ())
    }

    /// Sees what has changed, wherever that takes no waiting for another scan.
    pub(super) fn glance_at_all(&mut self) -> Work<()> {
        self.with_all_trees(|tree| tree.checkpoint(&[Reach::Reading]))
    }

    /// Sees what the agent's open calls have done so far.
    pub(super) fn checkpoint_calls_of(&mut self, agent: &AgentName) -> Work<()> {
        let area = self.team().tree_of(agent);
        let reaches = self.checkpoints.trees.get(&area).map(|tree| tree.calls().reaches_of(agent)).unwrap_or_default();
        if reaches.is_empty() {
            return Work::Done(());
        }
        self.with_tree(&area, false, move |tree| tree.checkpoint(&reaches)).map(self, |_, _| ())
    }

    /// The checkpoint after `up`, which also drops what the rules have forgotten.
    pub fn first_scan(&mut self) -> Work<Option<()>> {
        let (first_kept, has_worktrees) = (self.team().changes().first_id(), self.team().site().is_some());
        if !self.config().checkpoints {
            self.ledger.observe().set_checkpoint_problem(None);
        }
        self.with_tree(&None, true, move |tree| {
            tree.prune(first_kept)?;
            if has_worktrees { Ok(()) } else { tree.scan().map(drop) }
        })
    }

    /// The checkpoint when the team has stopped. It does not wait for a first one, before which no command has run.
    pub fn last_scan(&mut self) -> Work<()> {
        self.with_all_trees(|tree| {
            let reach = if tree.calls().is_empty() { Reach::Reading } else { Reach::Anywhere };
            tree.checkpoint(&[reach])?;
            tree.calls().forget_all();
            Ok(())
        })
    }

    /// Gives the call with all that the guard needs to know, and says whether there is a checkpoint from before it.
    pub(super) fn before_call(&mut self, agent: &AgentName, mut call: ToolCall) -> Work<(ToolCall, bool)> {
        let area = self.team().tree_of(agent);
        let (coverage, committers, agent) = (self.coverage(&area), self.checkpoints.committers.clone(), agent.clone());
        let (tree, is_whole) = (self.tree(&area), call.reach == Reach::Anywhere);
        let prepare = move || {
            coverage.complete(&mut call, &agent, &committers);
            let outcome = tree.map(|tree| tree.checkpoint(std::slice::from_ref(&call.reach)));
            (call, outcome)
        };
        Work::slow(prepare, move |engine, (call, outcome)| {
            let made = outcome.and_then(|outcome| engine.take_outcome(outcome, is_whole));
            engine.take_changes();
            Work::Done((call, made.is_some()))
        })
    }

    /// Makes the last checkpoint of these callers' calls.
    pub(super) fn close_calls(&mut self, is_over: impl Fn(&Team, &Caller) -> bool) -> Work<()> {
        let begin =
            |tree: &Arc<Tree>| Some((tree.clone(), tree.calls().begin_closing(|caller| is_over(self.team(), caller))?));
        let closings: Vec<_> = self.checkpoints.trees.values().filter_map(begin).collect();
        if closings.is_empty() {
            return Work::Done(());
        }
        self.look_at_boards(true);
        let close = move || closings.into_iter().map(|(tree, closing)| tree.close(closing)).fold(Ok(()), Result::and);
        Self::checkpointing(false, close).map(self, |_, _| ())
    }

    /// The calls whose end no hook will report, as after Esc or a crash.
    pub fn close_abandoned_calls(&mut self) -> Work<()> {
        self.close_calls(|team, caller| !team.may_be_calling(caller))
    }

    /// The user is about to answer the agent's dialog. What they have edited while it was open is kept as theirs.
    pub fn before_answer(&mut self, agent: &AgentName) -> Work<()> {
        self.with_calls(agent, |calls| calls.set_blocked(agent, true));
        self.look_at_boards(true);
        let agent = agent.clone();
        self.checkpoint_calls_of(&agent)
            .map(self, move |engine, ()| engine.with_calls(&agent, |calls| calls.set_blocked(&agent, false)))
    }

    /// Returns whether the commands have to be run.
    pub fn begin_check(&mut self) -> Work<bool> {
        self.with_tree(&None, true, Tree::scan).map(self, |engine, tree| engine.ledger.observe().check_begins(tree))
    }

    pub fn end_check(&mut self, results: Vec<CommandResult>) -> Work<()> {
        self.with_tree(&None, true, Tree::scan)
            .map(self, |engine, tree| engine.ledger.observe().check_ended(results, tree))
    }
}
