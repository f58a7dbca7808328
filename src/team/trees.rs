//! Where each agent works, and keeping its worktree ready for it.

use super::{
    Effect, Team,
    agenda::{Due, Step},
};
use crate::{
    error::Error,
    guard::{Fence, Policy},
    model::{
        Actor, AgentName, Change, LogEvent, MessageBody, RunId, SavedWork, Setback, Site, TreeName, TreeOrder,
        TreeReport, TreeWish,
    },
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

impl Team {
    /// Where the work of this run is, if it has worktrees.
    pub fn site(&self) -> Option<&Site> {
        self.workspace.site(self.run_id()).filter(|_| self.run.started().is_some())
    }

    pub fn site_of(&self, run: RunId) -> Option<&Site> {
        self.workspace.site(run)
    }

    /// Before `bring_up` begins a run.
    pub fn set_site(&mut self, site: Site) {
        self.workspace.set_site(self.run_id().next(), site);
    }

    pub fn tree_of(&self, agent: &AgentName) -> Option<TreeName> {
        self.site()?;
        // A process stays in the tree that it was launched in, though its role may have changed.
        let config = self.agents.get(agent).and_then(|agent| agent.process.launched_with()).unwrap_or(&self.config);
        let writes = config.role_of(agent).is_none_or(|role| !role.writes.is_empty());
        Some(if writes { agent.into() } else { TreeName::shared() })
    }

    pub(super) fn own_tree_of(&self, agent: &AgentName) -> Option<TreeName> {
        self.tree_of(agent).filter(|tree| *tree != TreeName::shared())
    }

    pub(super) fn tree_failure(&self, agent: &AgentName) -> Option<&Error> {
        self.workspace.failure_of(&self.tree_of(agent)?)
    }

    /// It is the agent's for the whole run, and its ports go by it.
    pub fn number_of(&self, agent: &AgentName) -> u16 {
        self.saved.get(agent).number()
    }

    /// The project's root, as the agent has it.
    pub fn folder_of(&self, agent: &AgentName) -> PathBuf {
        self.folder_in(self.tree_of(agent).as_ref())
    }

    /// The project's root in a worktree of the latest run's, or else in the user's checkout.
    pub fn folder_in(&self, tree: Option<&TreeName>) -> PathBuf {
        self.site_of(self.run_id()).zip(tree).map_or(self.config.root.clone(), |(site, tree)| site.folder(tree))
    }

    pub(super) fn policy(&self, agent: &AgentName) -> Policy<'_> {
        let policy = self.config.policy(agent);
        let Some((site, tree)) = self.site().zip(self.tree_of(agent)) else { return policy };
        let checkout = self.config.root.ancestors().nth(site.prefix.iter().count()).unwrap_or(&self.config.root);
        let fence = Fence {
            own: site.tree(&tree),
            is_alone: tree.agent().is_some(),
            others: [checkout.into(), site.trees.clone()],
        };
        Policy { root: site.folder(&tree), fence: Some(fence), ..policy }
    }

    /// Its tree is being moved, so a call has to wait.
    pub fn is_tree_busy(&self, agent: &AgentName) -> bool {
        self.tree_of(agent).is_some_and(|tree| self.workspace.step_of(&tree).is_some())
    }

    pub(super) fn is_tree_ready(&self, agent: &AgentName) -> bool {
        self.tree_of(agent).is_none_or(|tree| self.workspace.is_ready(&tree))
    }

    pub(super) fn want_tree(&mut self, agent: &AgentName, wish: TreeWish) {
        if let Some(tree) = self.tree_of(agent) {
            self.workspace.wish(&tree, wish);
        }
    }

    /// The agent's folder is not there. Its process has to start again, in a new one.
    pub fn tree_has_gone(&mut self, agent: &AgentName) {
        self.want_tree(agent, TreeWish::default());
    }

    fn users_of(&self, tree: &TreeName) -> Vec<AgentName> {
        let is_here = |agent: &&AgentName| self.config.has_agent(agent) || !self.agents[*agent].process.is_stopped();
        self.agents.keys().filter(is_here).filter(|agent| self.tree_of(agent).as_ref() == Some(tree)).cloned().collect()
    }

    fn has_landing(&self, tree: &TreeName) -> bool {
        self.workspace.queue().iter().any(|landing| TreeName::from(&landing.owner) == *tree)
    }

    pub(super) fn next_tree_step(&self) -> Option<Due<Step>> {
        if !self.running || self.site().is_none() {
            return None;
        }
        let is_unused = |tree: &&TreeName| {
            self.users_of(tree).is_empty() && !self.has_landing(tree) && !self.workspace.is_landing()
        };
        let unused = self.workspace.in_use().filter(|tree| self.workspace.step_of(tree).is_none()).find(is_unused);
        // An agent's files are not moved under a call of its own, or while they are being landed.
        let is_still = |tree: &TreeName| {
            let is_calling = tree
                .agent()
                .and_then(|agent| self.agents.get(&agent))
                .is_some_and(|agent| agent.turns.is_running_tool());
            !is_calling && !self.workspace.is_being_landed(tree)
        };
        let wished = self.workspace.waiting_wishes().map(|(tree, _)| tree).find(|tree| is_still(tree));
        let step = unused.cloned().map(Step::RetireTree).or(wished.cloned().map(Step::PrepareTree));
        step.map(|step| (Duration::ZERO, step))
    }

    pub(super) fn prepare_tree(&mut self, name: TreeName) {
        let wish = self.workspace.waiting_wishes().find(|(tree, _)| **tree == name).map(|(_, wish)| wish.clone());
        let task = name.agent().and_then(|agent| self.tasks.open().find(|task| task.owner == agent));
        let under = task.map(|task| self.tasks.handed_over_to(task)).unwrap_or_default();
        let order = TreeOrder {
            name: name.clone(),
            wish: wish.unwrap_or_default(),
            under: under.into_iter().map(|(_, commit)| commit).collect(),
            resumed: task.and_then(|task| Some((task.id, task.handed.clone()?))),
        };
        self.workspace.begin_tree(&name);
        self.effects.push(Effect::PrepareTree(order));
    }

    pub(super) fn retire_tree(&mut self, name: TreeName) {
        self.workspace.begin_tree(&name);
        self.effects.push(Effect::RetireTree(name));
    }

    /// A slow step has begun in this tree. `is_setup` has it logged too.
    pub fn tree_step(&mut self, name: &TreeName, words: String, is_setup: bool) {
        if is_setup {
            self.record(Actor::Teamctl, None, LogEvent::TreeStep { tree: name.clone(), words: words.clone() });
        }
        self.workspace.set_step(name, words);
    }

    pub fn tree_prepared(&mut self, order: &TreeOrder, report: Result<TreeReport, Error>) {
        self.workspace.end_tree(&order.name, report.as_ref().err().cloned());
        let TreeReport { was_lost, saved, shelved, conflicts } = match report {
            Ok(report) => report,
            Err(error) => return self.record(Actor::Teamctl, None, LogEvent::TreeFailed(error.cause)),
        };
        if let Some((task, _)) = order.resumed.as_ref().filter(|_| order.wish.sync) {
            self.tasks.take_back_handed(*task);
        }
        if let Some((task, commit)) = order.wish.shelve.zip(shelved) {
            self.keep_for_reopening(task, commit);
        }
        saved.into_iter().for_each(|saved| self.announce_saved(saved));
        for agent in self.users_of(&order.name) {
            if was_lost && !self.agents[&agent].process.is_stopped() {
                self.start(&agent);
            }
            if was_lost && order.name.agent().is_some() {
                self.prompt(&agent, MessageBody::TreeLost);
            }
            let has_been_told =
                self.tasks.unfinished_of(&agent).any(|task| matches!(task.setback, Some(Setback::Conflict { .. })));
            if !conflicts.is_empty() && !has_been_told {
                self.tell(&Actor::Teamctl, &agent, MessageBody::TreeConflicts { files: conflicts.clone() }, false);
            }
        }
    }

    pub fn tree_retired(&mut self, name: &TreeName, saved: Option<SavedWork>) {
        self.workspace.end_retiring(name);
        saved.into_iter().for_each(|saved| self.announce_saved(saved));
    }

    fn announce_saved(&mut self, saved: SavedWork) {
        self.workspace.add_saved(saved.clone());
        let body = MessageBody::WorkSaved { saved };
        self.mail(&Actor::Teamctl, &Actor::User, body.clone(), false);
        // One of them may have its task by now.
        let at_work = self.tasks.open().map(|task| task.owner.clone());
        for agent in BTreeSet::from_iter(at_work.chain([self.lead()])) {
            self.tell(&Actor::Teamctl, &agent, body.clone(), false);
        }
    }

    pub fn saved_work(&self) -> &[SavedWork] {
        self.workspace.saved()
    }

    /// Two agents that change one file are heading for a conflict, and each is told once.
    pub(super) fn announce_overlaps(&mut self, change: &Change) {
        let Some(agent) = change.tree.as_ref().and_then(TreeName::agent).filter(|_| change.blame.is_work()) else {
            return;
        };
        let is_unlanded =
            |other: &&Change| other.is_standing_work() && other.commit.is_none() && other.tree != change.tree;
        let mut shared = BTreeMap::<AgentName, BTreeSet<String>>::new();
        for other in self.changes.of_run(change.run).filter(is_unlanded) {
            let both = other.files.iter().filter(|file| change.files.iter().any(|own| own.path == file.path));
            if let Some(owner) = other.tree.as_ref().and_then(TreeName::agent) {
                shared.entry(owner).or_default().extend(both.map(|file| file.path.clone()));
            }
        }
        for (other, paths) in shared {
            for (to, about) in [(&agent, &other), (&other, &agent)] {
                let files = self.workspace.note_overlaps(to, about, &paths);
                if !files.is_empty() {
                    self.tell(&Actor::Teamctl, to, MessageBody::SameFiles { other: about.clone(), files }, false);
                }
            }
        }
    }
}
