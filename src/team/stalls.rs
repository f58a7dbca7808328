//! Keeping the work moving: an agent that makes no progress, a team that is at a standstill, and API errors.

use super::{
    Team,
    agenda::{AgentStep, Due},
    state::{
        agent::{
            RunningAgent,
            stall::{Awaited, Owed, Rung, SilenceStep},
            turns::Conclusion,
        },
        progress::Standstill,
        rounds::RoundStep,
    },
};
use crate::{
    model::{
        Actor, AgentName, Debt, Failure, LogEvent, MessageBody, Pause, TaskId, ToolBatch,
        op::{self, Op},
    },
    text,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

/// Agents that all tried again at once would hit a rate limit again. They go this far apart, or `stall_after`.
const STAGGER: Duration = Duration::from_secs(3);

pub(super) enum StallStep {
    Climb,
    /// It has a reason to be idle.
    Excuse,
    /// It owes nothing, and nothing is on its way to it.
    LeaveLadder,
}

impl Team {
    pub(super) fn refresh_owed(&mut self) {
        let mut owed: BTreeMap<&AgentName, Owed> = BTreeMap::new();
        for task in self.tasks.open().filter(|task| !self.workspace.is_queued(task.id)) {
            owed.entry(&task.owner).or_default().tasks.push(task.id);
        }
        for (topic, waiting_for) in self.topics.pending() {
            let lead = waiting_for.is_empty().then_some(&self.config.lead);
            for name in waiting_for.iter().chain(lead) {
                owed.entry(name).or_default().topics.push(topic);
            }
        }
        for (name, agent) in &mut self.agents {
            agent.stall.set_owed(self.now.awake, owed.get(name).cloned().unwrap_or_default());
        }
    }

    pub(super) fn watch_afresh(&mut self, name: &AgentName) {
        let now = self.now.awake;
        self.agent_mut(name).stall.start_afresh(now);
    }

    /// Whatever was tried before the user's word, it is worth trying again after it.
    pub(super) fn user_stepped_in(&mut self, name: &AgentName) {
        self.watch_afresh(name);
        self.rounds.forget();
        self.checks.doubt_failures();
        self.progress.mark(self.now.awake);
    }

    /// Unlike an answer to an ask, the user's message or prompt begins a turn, which takes the place of a retry.
    pub(super) fn user_prompted(&mut self, name: &AgentName) {
        self.user_stepped_in(name);
        self.agent_mut(name).trouble.mark_retrying();
    }

    /// Notes what an agent's operation says about why it may be idle next.
    pub(super) fn note_operation(&mut self, name: &AgentName, op: &Op) {
        let is_attended = !self.config.is_left_alone;
        let agent = self.agent_mut(name);
        match op {
            Op::Read(_) | Op::Review(_) => return,
            Op::Send(op::Send { to, fyi: false, .. }) if text::fold(to) == "user" && !is_attended => {}
            Op::Send(op::Send { to, fyi: false, .. }) if text::fold(to) == "user" => {
                agent.stall.begin_waiting(Awaited::User)
            }
            Op::Send(op::Send { fyi: false, .. }) | Op::TopicOpen(_) => agent.stall.begin_waiting(Awaited::Teammate),
            Op::TaskDone(_) | Op::GoalDone(_) => agent.turns.mark_concluded(Conclusion::Work),
            Op::Retro(_) => agent.turns.mark_concluded(Conclusion::Retrospective),
            _ => {}
        }
        agent.turns.mark_spoke();
    }

    pub(super) fn watch_tools(&mut self, name: &AgentName, batch: &ToolBatch) {
        let now = self.now.awake;
        if self.agents[name].stall.has_progressed(batch) {
            self.rounds.forget();
            self.agent_mut(name).stall.leave_ladder();
            self.progress.mark(self.now.awake);
        }
        self.agent_mut(name).stall.tools_ended(now, batch);
    }

    /// An agent has reopened a task that had been reported.
    pub(super) fn count_round(&mut self, task: TaskId, owner: &AgentName) {
        match self.rounds.count(task) {
            Some(RoundStep::Warn) => {
                self.record(owner, None, LogEvent::Stalled { looping: true });
                for agent in BTreeSet::from([self.lead(), owner.clone()]) {
                    self.prompt(&agent, MessageBody::Circling { task });
                }
            }
            Some(RoundStep::Pause) if self.run.paused().is_none() => self.pause(Pause::Circling(task)),
            _ => {}
        }
    }

    /// A teammate is ending its turn. If it owes work and has told nobody anything, nobody would know.
    pub(super) fn watch_silence(&mut self, name: &AgentName, left_a_job: bool) {
        let RunningAgent { turns, stall, askers, .. } = &self.agents[name];
        let (Owed { tasks, topics }, words) = (stall.owed().clone(), stall.last_words().to_owned());
        let lead = self.lead();
        if *name == lead || stall.owed().is_empty() || !turns.is_silent() || self.finishing.is_some() {
            return;
        }
        let lead_has_words = words.is_empty() || askers.has(&Actor::from(&lead));
        let will_go_on = left_a_job || stall.awaits().is_some() || self.mailboxes.has_waking(&name.into());
        let step = if will_go_on { None } else { self.agent_mut(name).stall.count_silence() };
        if step == Some(SilenceStep::TellLead) {
            return self.prompt(&lead, MessageBody::TeammateSilent { agent: name.clone(), tasks, words });
        }
        // They may be its whole answer, which it will not give again.
        if !lead_has_words {
            self.mail(&name.into(), &Actor::from(&lead), MessageBody::Unreported { words }, false);
        }
        if step == Some(SilenceStep::Remind) {
            self.prompt(name, MessageBody::Reminder { tasks, topics });
        }
    }

    pub(super) fn next_stall_step(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let agent @ RunningAgent { process, turns, trouble, stall, .. } = &self.agents[name];
        if stall.is_halted() {
            return None;
        }
        let others_owe = || {
            !self.workspace.queue().is_empty()
                || self.agents.iter().any(|(other, agent)| other != name && !agent.stall.owed().is_empty())
        };
        let may_rest =
            stall.owed().is_empty() || stall.awaits().is_some() || (*name == self.config.lead && others_owe());
        // A turn is owed too: one that never ends would otherwise hold the team up unseen.
        if may_rest && !turns.is_in_turn() {
            let is_free = stall.is_on_ladder() && stall.owed().is_empty() && !self.mailboxes.has_waking(&name.into());
            let step =
                if is_free { StallStep::LeaveLadder } else { stall.is_stalled().then_some(StallStep::Excuse)? };
            return Some((Duration::ZERO, AgentStep::Stall(step)));
        }
        let in_background = turns.is_busy() && !turns.is_in_turn();
        let is_held_up = turns.is_blocked() || trouble.error().is_some() || turns.is_running_tool() || in_background;
        if !agent.is_ready() || !process.is_staying() || is_held_up || !self.is_tree_ready(name) {
            return None;
        }
        Some((stall.deadline(turns.last_active(), self.config.stall_after)?, AgentStep::Stall(StallStep::Climb)))
    }

    pub(super) fn take_stall_step(&mut self, name: &AgentName, step: StallStep) {
        match step {
            StallStep::Climb => self.climb_ladder(name),
            StallStep::Excuse => self.agent_mut(name).stall.mark_not_stalled(),
            StallStep::LeaveLadder => self.agent_mut(name).stall.leave_ladder(),
        }
    }

    fn climb_ladder(&mut self, name: &AgentName) {
        let (now, is_lead) = (self.now.awake, *name == self.config.lead);
        let stall = &self.agents[name].stall;
        let (looping, words) = (stall.is_looping(), stall.last_words().to_owned());
        if !stall.is_stalled() {
            self.record(name, None, LogEvent::Stalled { looping });
        }
        let rung = self.agent_mut(name).stall.climb(now, is_lead);
        match rung {
            Rung::Rebrief => self.prompt(name, MessageBody::Stalled { looping }),
            Rung::TellLead => self.prompt(&self.lead(), MessageBody::TeammateStalled { agent: name.clone(), words }),
            // It is among the team's needs from now on.
            Rung::TellUser => {}
        }
    }

    /// Nobody is in a turn or about to be, and no check or landing is to come.
    pub(super) fn is_all_idle(&self) -> bool {
        !self.checks.is_wanted()
            && self.workspace.queue().is_empty()
            && self.agents.iter().all(|(name, agent)| {
                let RunningAgent { process, turns, trouble, .. } = agent;
                let at_rest =
                    process.is_staying() && !turns.is_in_turn() && !turns.is_blocked() && trouble.error().is_none();
                process.is_stopped() || (agent.is_ready() && at_rest && !self.mailboxes.has_waking(&name.into()))
            })
    }

    /// Everyone is idle, and the goal is not done.
    pub(super) fn is_at_a_standstill(&self) -> bool {
        let is_owing = self.tasks.unfinished().next().is_some()
            || self.agents.values().any(|agent| !agent.stall.owed().is_empty());
        (is_owing || self.run.has_unmet_goal()) && self.finishing.is_none() && self.is_all_idle()
    }

    pub(super) fn standstill_deadline(&self) -> Option<Duration> {
        let last_active = self.agents.values().map(|agent| agent.turns.last_active()).max()?;
        let in_background = self.agents.values().any(|agent| agent.turns.is_busy());
        self.progress
            .standstill_deadline(last_active, in_background, self.config.stall_after)
            .filter(|_| self.is_at_a_standstill())
    }

    /// The lead is woken once. If that changes nothing, the user gets its last words.
    pub(super) fn escalate_standstill(&mut self) {
        let RunningAgent { process, stall, .. } = &self.agents[&self.config.lead];
        let asked_user = stall.awaits() == Some(Awaited::User);
        let words = stall.last_words().to_owned();
        if asked_user || process.is_stopped() {
            self.progress.escalate(Standstill::LeftToUser { notified: asked_user });
        } else if self.progress.standstill() == Standstill::Nothing {
            self.progress.escalate(Standstill::LeadWoken);
            self.prompt(&self.lead(), MessageBody::AllIdle { debts: self.debts() });
        } else if words.is_empty() {
            self.progress.escalate(Standstill::LeftToUser { notified: false });
        } else {
            self.progress.escalate(Standstill::LeftToUser { notified: true });
            self.mail(&Actor::Agent(self.lead()), &Actor::User, MessageBody::Standstill { words }, true);
        }
    }

    fn debts(&self) -> Vec<Debt> {
        let debt = |name: &AgentName| Debt {
            agent: name.clone(),
            // Those that wait are listed too: what they wait for may have been cancelled.
            tasks: self.tasks.unfinished_of(name).map(|task| task.id).collect(),
            topics: self.agents[name].stall.owed().topics.clone(),
            stopped: self.agents[name].process.is_stopped(),
        };
        self.config.agents().map(debt).filter(|debt| !debt.tasks.is_empty() || !debt.topics.is_empty()).collect()
    }

    pub(super) fn next_error_retry(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let at = self.agents[name].trouble.next_retry(self.now, self.config.stall_after)?;
        let not_before = self.last_retry.map(|last| last + STAGGER.min(self.config.stall_after));
        Some((at.max(not_before.unwrap_or_default()), AgentStep::RetryAfterError))
    }

    /// Has the agent try again, and the next one wait a moment.
    pub(super) fn retry_in_turn(&mut self, name: &AgentName) {
        self.last_retry = Some(self.now.awake);
        self.retry(name);
    }

    /// The agents share a login, so if it works for one, it is worth another try for the rest.
    pub(super) fn turn_succeeded(&mut self, name: &AgentName) {
        if self.agents[name].trouble.has_been_failing() {
            self.agent_mut(name).trouble.request_succeeded();
            self.retry_all(|failure| failure == Failure::Login);
        }
    }

    pub(super) fn retry_all(&mut self, wanted: impl Fn(Failure) -> bool) {
        let is_wanted = |agent: &RunningAgent| agent.trouble.error().is_some_and(|(failure, _)| wanted(failure));
        let names: Vec<_> =
            self.agents.iter().filter(|(_, agent)| is_wanted(agent)).map(|(name, _)| name.clone()).collect();
        for name in names {
            self.retry(&name);
        }
    }

    fn retry(&mut self, name: &AgentName) {
        self.agent_mut(name).trouble.mark_retrying();
        self.carry_on(name);
    }
}
