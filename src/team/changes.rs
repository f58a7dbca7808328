//! Changes to the project's files: who hears of one, which of them a task or a run has, and who may undo what.

use super::{
    Changes, Outcome, Ruling, RunningAgent, Team,
    state::changes::{EARLIER_RUNS_KEPT, files_of},
};
use crate::{
    error::Error,
    model::{
        Actor, AgentName, Answer, Blame, Caller, Change, ChangeId, Check, CheckReason, FileList, InboxBatch, LogEvent,
        Message, MessageBody, Refusal, RunId, Selection, Task, TaskId, TaskState, Undone, op,
    },
    view::Review,
};
use std::collections::BTreeSet;

/// A report may bring its diff if it names no more files than this, and is among the first few in its batch.
const FEW_FILES: usize = 8;
const MOST_DIFFS: usize = 4;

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
            for writer in change.blame.writers.iter().filter(|_| change.blame.is_work() && change.commit.is_none()) {
                self.agents.get_mut(writer).into_iter().for_each(|agent| agent.stall.mark_editing());
            }
        }
    }

    /// The agents whose scope has one of the files.
    fn owners_of(&self, change: &Change) -> Vec<AgentName> {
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

    /// An unfinished task has what its owner has not reported yet, too.
    fn changes_of_task(&self, task: &Task) -> Vec<&Change> {
        let is_unreported = |change: &Change| {
            let is_in_own_tree = change.tree == Some((&task.owner).into()) && !change.is_settled;
            let is_owners = is_in_own_tree || change.blame.authors().contains(&task.owner);
            task.state == TaskState::Open && change.task.is_none() && is_owners
        };
        self.changes
            .of_run(self.run_id())
            .filter(|change| change.task == Some(task.id) || is_unreported(change))
            .collect()
    }

    pub(super) fn files_of_task(&self, task: &Task) -> FileList {
        files_of(self.changes_of_task(task).into_iter().filter(|change| change.is_standing_work()))
    }

    pub fn review(&self, what: Selection) -> Ruling<Review> {
        let mut review = Review { run: self.run_id(), ..Review::default() };
        let changes = match what {
            Selection::Change(id) => {
                let change = self.changes.get(id)?;
                review.run = change.run;
                review.add_to_diff(change);
                vec![change]
            }
            Selection::Task(id) => {
                let task = self.tasks.of_latest_run(id, self.run.started().is_some())?;
                let changes = self.changes_of_task(task);
                let is_for_it = |check: &&Check| check.reasons.contains(&CheckReason::Task(id));
                review.checks = self.checks.of_run(review.run).filter(is_for_it).cloned().collect();
                review.task = Some(task.clone());
                // What an agent has undone was never its work. What the user has undone can still be read.
                let by_agent = |undo| self.changes.get(undo).is_ok_and(|undo| !undo.blame.by.is_empty());
                // All that is in a worktree lands, whoever has put it there.
                let would_land = |change: &Change| change.tree.is_some() && !change.blame.is_undo();
                let was_work = |change: &&&Change| {
                    (change.blame.is_work() || would_land(change)) && !change.undone_by.is_some_and(by_agent)
                };
                let has_landed = changes.iter().any(|change| change.commit.is_some());
                changes
                    .iter()
                    .filter(was_work)
                    .filter(|change| !(has_landed && change.is_settled))
                    .for_each(|change| review.add_to_diff(change));
                changes
            }
            Selection::Run(run) => {
                review.run = run.unwrap_or(review.run);
                if run.is_some_and(|run| run > self.run_id() || run < self.history.first_kept()) {
                    return Err(Refusal::NoSuchRun { run: review.run });
                }
                let changes: Vec<_> = self.changes.of_run(review.run).collect();
                review.checks = self.checks.of_run(review.run).cloned().collect();
                review.is_whole_branch = self.site_of(review.run).is_some();
                let is_diffed = |change: &&&Change| change.is_standing_work() && !review.is_whole_branch;
                review.diffed = changes.iter().filter(is_diffed).map(|change| change.id).collect();
                changes
            }
        };
        review.is_current_run = review.run == self.run_id() && self.run.started().is_some();
        Ok(Review {
            changes: changes.into_iter().cloned().collect(),
            site: self.site_of(review.run).cloned(),
            ..review
        })
    }

    /// For each report in the batch that names only a few files, what its diff is made of.
    pub fn reviews_for(&self, batch: &InboxBatch) -> Vec<(TaskId, Review)> {
        let review = |message: &Message| match &message.body {
            MessageBody::TaskDone { task, files, .. } if (1..=FEW_FILES).contains(&files.paths.len()) => {
                Some((*task, self.review(Selection::Task(*task)).ok()?))
            }
            _ => None,
        };
        batch.messages.iter().filter_map(review).take(MOST_DIFFS).collect()
    }

    /// The run's checks, and its last few changes.
    pub fn latest_changes(&self, most: usize) -> Review {
        let run = self.run_id();
        let mut changes: Vec<_> = self.changes.of_run(run).rev().take(most).cloned().collect();
        changes.reverse();
        Review { run, changes, checks: self.checks.of_run(run).cloned().collect(), ..Review::default() }
    }

    pub(super) fn undo(&self, actor: &Actor, &op::Undo { what, dry_run }: &op::Undo) -> Ruling {
        let mut changes = self.review(what)?.changes;
        match (what, changes.first().and_then(|change| change.undone_by)) {
            (Selection::Change(change), Some(by)) => return Err(Refusal::AlreadyUndone { change, by }),
            (Selection::Change(change), None) if changes[0].is_settled => {
                return Err(Refusal::Settled { change, task: changes[0].task });
            }
            (Selection::Change(_), None) => {}
            (Selection::Task(_) | Selection::Run(_), _) => changes.retain(Change::is_standing_work),
        }
        let may_undo = |Change { blame, commit, .. }: &Change| match actor.agent() {
            None => true,
            Some(agent) if *agent == self.config.lead => !blame.by.is_empty(),
            Some(agent) => blame.by.contains(agent) && commit.is_none(),
        };
        if let Some(others) = changes.iter().find(|change| !may_undo(change)) {
            return Err(Refusal::NotOwnChange { change: others.id, by: others.blame.by.clone() });
        }
        if changes.is_empty() {
            return Ok(Answer::Undone { undone: Undone::default(), dry_run }.into());
        }
        let by = Vec::from_iter(actor.agent().cloned());
        let undoes = changes.iter().map(|change| change.id).collect();
        Ok(Outcome::Undo { blame: Blame { writers: by.clone(), by, undoes }, dry_run })
    }

    /// `by` has made this change, which is an undo. Nobody is woken: they might only do the work again.
    pub fn announce_undo(&mut self, by: &Actor, id: ChangeId) {
        let Ok(undo) = self.changes.get(id).cloned() else { return };
        self.record_change(by, None, LogEvent::Changed(undo.clone()));
        match &undo.commit {
            Some(commit) if self.site().is_some() && undo.run == self.run_id() => self.branch_moved(commit.clone()),
            Some(commit) => self.workspace.set_tip(undo.run, commit.clone()),
            None => {}
        }
        let undone: Vec<_> = undo.blame.undoes.iter().filter_map(|id| self.changes.get(*id).ok()).collect();
        let tasks = Vec::from_iter(BTreeSet::from_iter(undone.iter().filter_map(|change| change.task)));
        let authors = undone.iter().flat_map(|change| change.blame.authors()).cloned();
        let concerned: BTreeSet<_> = authors.chain(self.owners_of(&undo)).chain([self.lead()]).collect();
        let is_overtaken = |body: &MessageBody| match body {
            MessageBody::Stray { change, .. } | MessageBody::OwnStray { change, .. } => {
                undo.blame.undoes.contains(change)
            }
            _ => false,
        };
        for agent in concerned.iter().filter(|_| self.run.started().is_some()).cloned().collect::<Vec<_>>() {
            self.mailboxes.withdraw_quiet(&Actor::from(&agent), is_overtaken);
            let changes = undo.blame.undoes.clone();
            self.tell(
                by,
                &agent,
                MessageBody::Undone { changes, tasks: tasks.clone(), files: undo.file_list() },
                false,
            );
        }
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
