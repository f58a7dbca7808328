//! Having checkpoints made around agents' calls and around checks, and showing the rules what they find.

use super::{Engine, Work};
use crate::{
    claude,
    config::Config,
    error::Result,
    model::{AgentName, Caller, CommandResult, Reach, ToolCall, TreeId},
    project::Project,
    team::Team,
    tree::{Calls, Closing, Committers, Coverage, SharedStore, Tree},
};
use std::{path::Path, sync::Arc};

pub struct Checkpoints {
    coverage: Arc<Coverage>,
    committers: Arc<Committers>,
    /// Opened when it is first needed.
    opened: Option<(SharedStore, Arc<Tree>)>,
}

impl Checkpoints {
    pub fn new(project: &Project, config: &Arc<Config>) -> Self {
        Self { coverage: coverage(project, config), committers: Arc::default(), opened: None }
    }

    pub fn adopt(&mut self, project: &Project, config: &Arc<Config>) {
        self.coverage = coverage(project, config);
        if let Some((_, tree)) = &self.opened {
            tree.set_coverage(self.coverage.clone());
        }
    }

    /// If the store has not been opened, no call is open either.
    pub fn tree(&self) -> Option<&Arc<Tree>> {
        self.opened.as_ref().map(|(_, tree)| tree)
    }

    pub fn with_calls(&self, change: impl FnOnce(&mut Calls)) {
        if let Some(tree) = self.tree() {
            change(&mut tree.calls());
        }
    }
}

/// The boards have their own history, and Claude Code writes its local settings while a call waits for approval.
fn coverage(project: &Project, config: &Arc<Config>) -> Arc<Coverage> {
    let absolute = |path: &Path| config.root.join(path);
    let left_out =
        [&*config.whiteboard, &config.discussions, claude::LOCAL_SETTINGS.as_ref(), &project.state].map(absolute);
    let forced = config.own_files.iter().map(|path| absolute(path)).filter(|path| path.is_file()).collect();
    let team = config.clone();
    let may_edit = Box::new(move |agent: &AgentName, path: &Path| team.policy(agent).may_edit(path));
    Arc::new(Coverage::new(&config.root, left_out.into(), forced, may_edit))
}

impl Engine {
    pub(super) fn open_store(&mut self) -> Result<(SharedStore, Arc<Tree>)> {
        if let Some(opened) = &self.checkpoints.opened {
            return Ok(opened.clone());
        }
        let store = SharedStore::open(&self.project.checkpoints(), self.team().changes().last_id())?;
        let tree = Tree::new(store.clone(), "", self.checkpoints.coverage.clone(), self.project.open_calls());
        Ok(self.checkpoints.opened.insert((store, Arc::new(tree))).clone())
    }

    /// The tree, if checkpoints are to be made and can be.
    pub(super) fn tree(&mut self) -> Option<Arc<Tree>> {
        if !self.config().checkpoints || self.team().run().started().is_none() || self.project.has_gone() {
            return None;
        }
        let opened = self.open_store().map(|(_, tree)| tree);
        self.take_outcome(opened, false)
    }

    /// Shows the rules the changes that they have not seen.
    pub(super) fn take_changes(&mut self) {
        let Some((store, _)) = &self.checkpoints.opened else { return };
        match store.changes_after(self.team().changes().last_id()) {
            Ok(changes) => self.ledger.observe().see_changes(changes),
            Err(error) => self.ledger.observe().set_checkpoint_problem(Some(error)),
        }
    }

    /// Only a checkpoint that `is_whole` shows that an earlier failure is over.
    fn take_outcome<T>(&mut self, outcome: Result<T>, is_whole: bool) -> Option<T> {
        if (is_whole || outcome.is_err()) && !self.project.has_gone() {
            self.ledger.observe().set_checkpoint_problem(outcome.as_ref().err().cloned());
        }
        outcome.ok()
    }

    /// Returns `None` if there are no checkpoints, or this one has failed.
    pub(super) fn with_tree<T: Send + 'static>(
        &mut self,
        is_whole: bool,
        make: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
    ) -> Work<Option<T>> {
        let Some(tree) = self.tree() else { return Work::Done(None) };
        Work::slow(
            move || make(&tree),
            move |engine, outcome| {
                let made = engine.take_outcome(outcome, is_whole);
                engine.take_changes();
                Work::Done(made)
            },
        )
    }

    pub(super) fn checkpoint(&mut self, reaches: Vec<Reach>) -> Work<Option<()>> {
        if reaches.is_empty() {
            return Work::Done(None);
        }
        self.with_tree(reaches.contains(&Reach::Anywhere), move |tree| tree.checkpoint(&reaches))
    }

    /// A checkpoint of every file.
    pub fn scan(&mut self) -> Work<Option<TreeId>> {
        self.with_tree(true, Tree::scan)
    }

    /// The checkpoint after `up`, which also drops what the rules have forgotten.
    pub fn first_scan(&mut self) -> Work<Option<TreeId>> {
        let first_kept = self.team().changes().first_id();
        if !self.config().checkpoints {
            self.ledger.observe().set_checkpoint_problem(None);
        }
        self.with_tree(true, move |tree| tree.prune_and_scan(first_kept))
    }

    /// The checkpoint when the team has stopped. It does not wait for a first one, before which no command has run.
    pub fn last_scan(&mut self) -> Work<Option<()>> {
        let has_calls = self.checkpoints.tree().is_some_and(|tree| !tree.calls().is_empty());
        self.with_tree(false, move |tree| {
            tree.checkpoint(&[if has_calls { Reach::Anywhere } else { Reach::Reading }])?;
            tree.calls().forget_all();
            Ok(())
        })
    }

    /// Gives the call with all that the guard needs to know, and says whether there is a checkpoint from before it.
    pub(super) fn before_call(&mut self, agent: &AgentName, mut call: ToolCall) -> Work<(ToolCall, bool)> {
        let Checkpoints { coverage, committers, .. } = &self.checkpoints;
        let (coverage, committers, agent) = (coverage.clone(), committers.clone(), agent.clone());
        let (tree, is_whole) = (self.tree(), call.reach == Reach::Anywhere);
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
        let Some(tree) = self.checkpoints.tree().cloned() else { return Work::Done(()) };
        let closing: Option<Closing> = tree.calls().begin_closing(|caller| is_over(self.team(), caller));
        let Some(closing) = closing else { return Work::Done(()) };
        self.look_at_boards(true);
        Work::slow(
            move || tree.close(closing),
            |engine, outcome| {
                engine.take_outcome(outcome, false);
                engine.take_changes();
                Work::Done(())
            },
        )
    }

    /// The calls whose end no hook will report, as after Esc or a crash.
    pub fn close_abandoned_calls(&mut self) -> Work<()> {
        self.close_calls(|team, caller| !team.may_be_calling(caller))
    }

    /// The user is about to answer the agent's dialog. What they have edited while it was open is kept as theirs.
    pub fn before_answer(&mut self, agent: &AgentName) -> Work<()> {
        self.checkpoints.with_calls(|calls| calls.set_blocked(agent, true));
        self.look_at_boards(true);
        let reaches = self.checkpoints.tree().map(|tree| tree.calls().reaches_of(agent)).unwrap_or_default();
        let agent = agent.clone();
        self.checkpoint(reaches)
            .map(self, move |engine, _| engine.checkpoints.with_calls(|calls| calls.set_blocked(&agent, false)))
    }

    /// Returns whether the commands have to be run.
    pub fn begin_check(&mut self) -> Work<bool> {
        self.scan().map(self, |engine, tree| engine.ledger.observe().check_begins(tree))
    }

    pub fn end_check(&mut self, results: Vec<CommandResult>) -> Work<()> {
        self.scan().map(self, |engine, tree| engine.ledger.observe().check_ended(results, tree))
    }
}
