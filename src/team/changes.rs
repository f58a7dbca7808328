//! Changes to the project's files: taking one in, and who hears of it.

use super::{Changes, RunningAgent, Team, state::changes::EARLIER_RUNS_KEPT};
use crate::{
    error::Error,
    model::{Actor, AgentName, Caller, Change, LogEvent, MessageBody, RunId},
};
use std::collections::BTreeSet;

impl Team {
    /// The run that has begun, or else the last one.
    pub fn run_id(&self) -> RunId {
        RunId(self.history.runs().count() as u64 + u64::from(self.run.started().is_some()))
    }

    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// Takes in what the checkpoints have found since the last change that it knows.
    pub fn see_changes(&mut self, changes: Vec<Change>) {
        for change in changes {
            // A revert is on the branch of the run that it takes something from.
            let reverted =
                change.commit.as_ref().and(change.blame.undoes.first()).and_then(|id| self.changes.get(*id).ok());
            let change = Change { run: reverted.map_or(self.run_id(), |reverted| reverted.run), ..change };
            self.announce_overlaps(&change);
            self.changes.add(change.clone());
            if change.blame.is_stray() {
                self.announce_stray(&change);
            } else if !change.blame.is_undo() {
                let by = change.blame.writers.first().map_or(Actor::Teamctl, Actor::from);
                self.record(by, None, LogEvent::Changed(change.clone()));
            }
            if change.blame.is_work() && change.commit.is_none() {
                let writers = self.agents.iter_mut().filter(|(name, _)| change.blame.writers.contains(name));
                for (_, writer) in writers {
                    writer.stall.mark_editing();
                }
            }
        }
    }

    /// The agents whose scope has one of the files.
    pub(super) fn owners_of(&self, change: &Change) -> Vec<AgentName> {
        let owns = |agent: &&AgentName| {
            let policy = self.config.policy(agent);
            change.files.iter().any(|file| policy.may_edit(file.path.as_ref()))
        };
        self.config.agents().filter(owns).cloned().collect()
    }

    fn announce_stray(&mut self, change: &Change) {
        let (by, owners, lead) = (&change.blame.by, self.owners_of(change), self.lead());
        for agent in by {
            self.record(agent, None, LogEvent::Changed(change.clone()));
            let body = MessageBody::OwnStray { change: change.id, files: change.file_list(), owners: owners.clone() };
            self.tell(&Actor::Teamctl, agent, body, false);
        }
        // In a tree of the agent's own, it can hurt nobody: it will not land.
        let is_harmless = change.tree.as_ref().is_some_and(|tree| tree.agent().is_some());
        let others: BTreeSet<_> =
            owners.iter().chain([&lead]).filter(|agent| !by.contains(agent) && !is_harmless).collect();
        for agent in others {
            let body = MessageBody::Stray { change: change.id, by: by.clone(), files: change.file_list() };
            // A file that has only been added can wait, and is often a test's leftover.
            self.tell(&Actor::Teamctl, agent, body, *agent == lead && change.overwrites);
        }
    }

    /// A subagent can be sent no message, so it is shown the next such notice that waits for its parent.
    pub(super) fn stray_to_explain(&mut self, name: &AgentName) -> Option<MessageBody> {
        let explained = self.agents[name].awareness.last_stray_explained();
        let (change, body) = self.mailboxes.quiet(&name.into()).find_map(|message| match message.body {
            MessageBody::OwnStray { change, .. } if change > explained => Some((change, message.body.clone())),
            _ => None,
        })?;
        self.agent_mut(name).awareness.mark_stray_explained(change);
        Some(body)
    }

    /// The agents go on without checkpoints, and so are told.
    pub fn set_checkpoint_problem(&mut self, problem: Option<Error>) {
        match (self.changes.problem(), &problem) {
            (None, Some(error)) => {
                self.record(Actor::Teamctl, None, LogEvent::CheckpointFailed(error.cause.clone()));
                for agent in self.config.clone().agents() {
                    self.tell(&Actor::Teamctl, agent, MessageBody::NoCheckpoints, false);
                }
            }
            (Some(_), None) => {
                self.record(Actor::Teamctl, None, LogEvent::CheckpointsWork);
                for agent in self.config.agents() {
                    self.mailboxes.withdraw_quiet(&agent.into(), |body| *body == MessageBody::NoCheckpoints);
                }
            }
            _ => {}
        }
        self.changes.set_problem(problem);
    }

    /// Whether a call that the agent or a subagent has made may still be running.
    pub fn may_be_calling(&self, caller: &Caller) -> bool {
        self.agents.get(&caller.agent).is_some_and(|RunningAgent { turns, .. }| match caller.subagent {
            Some(_) => turns.is_busy(),
            None => turns.is_in_turn(),
        })
    }

    /// At the start of a run. With `is_short_of_room`, only the last run is kept.
    pub fn forget_old_runs(&mut self, is_short_of_room: bool) {
        let kept = if is_short_of_room { 1 } else { EARLIER_RUNS_KEPT };
        let first_kept = RunId(self.run_id().0.saturating_sub(kept)).max(self.history.first_kept());
        self.history.set_first_kept(first_kept);
        self.changes.forget_runs_before(first_kept);
        self.checks.forget_runs_before(first_kept);
        self.workspace.forget_runs_before(first_kept);
    }
}
