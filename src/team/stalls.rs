//! An agent that makes no progress: noticing it, and what is tried in turn.

use super::{
    Team,
    agenda::{AgentStep, Due},
    state::{
        agent::{
            RunningAgent,
            stall::{Awaited, Owed, Rung, SilenceStep},
            turns::Conclusion,
        },
        rounds::RoundStep,
    },
};
use crate::{
    model::{
        Actor, AgentName, LogEvent, MessageBody, Pause, TaskId, ToolBatch,
        op::{self, Op},
    },
    text,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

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
}
