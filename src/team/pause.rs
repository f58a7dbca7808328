//! Pausing the whole team: by hand, at the budget, or when agents only keep waking each other.

use super::{
    HookDecision, Ruling, Team,
    agenda::{Due, Step},
};
use crate::model::{Actor, AgentName, Answer, LogEvent, MessageBody, Need, Pause, Refusal};
use std::time::Duration;

/// How many requests an agent may have made that its transcript does not have yet.
const REQUESTS_UNSEEN: f64 = 8.0;

impl Team {
    pub(super) fn pause(&mut self, why: Pause) {
        self.run.pause(why);
        let by = if why == Pause::Asked { Actor::User } else { Actor::Teamctl };
        self.record(by, None, LogEvent::Paused(Need::Paused { why, budget_usd: self.config.budget_usd }));
    }

    pub(super) fn resume(&mut self) {
        let now = self.now.awake;
        self.run.unpause();
        self.record(Actor::User, None, LogEvent::Resumed);
        self.progress.mark(now);
        self.rounds.forget();
        for name in self.agents.keys().cloned().collect::<Vec<_>>() {
            let agent = self.agent_mut(&name);
            agent.stall.excuse_until(now);
            let is_halted = agent.startup.has_begun() && !agent.turns.is_in_turn() && agent.trouble.error().is_none();
            if is_halted && self.saved.get(&name).is_mid_turn() {
                self.take_up_turn(&name);
            }
        }
    }

    pub(super) fn pause_for_user(&mut self) -> Ruling {
        self.require_running()?;
        if self.run.paused().is_none() {
            self.pause(Pause::Asked);
        }
        Ok(Answer::Paused.into())
    }

    pub(super) fn resume_for_user(&mut self) -> Ruling {
        self.require_running()?;
        if self.is_over_budget() {
            return Err(Refusal::OverBudget { cost_usd: self.saved.cost_usd(), budget_usd: self.config.budget_usd });
        }
        if self.run.paused().is_some() {
            self.resume();
        }
        self.retry_all(|_| true);
        self.workspace.retry();
        Ok(Answer::Resumed.into())
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.config.budget_usd.is_some_and(|budget| self.saved.cost_usd() >= budget)
    }

    /// Whether a few more of the agent's requests might use up what is left.
    pub fn is_near_budget(&self, name: &AgentName) -> bool {
        let Some(left) = self.config.budget_usd.map(|budget| budget - self.saved.cost_usd()) else { return false };
        self.run.paused().is_none()
            && self.saved.get(name).dearest_request().is_none_or(|usd| left < usd * REQUESTS_UNSEEN)
    }

    /// While the team is paused, a prompt that nobody sent waits as a message.
    pub(super) fn hold_own_prompt(&mut self, name: &AgentName, text: String) -> HookDecision {
        if self.run.paused().is_none() {
            return HookDecision::Pass;
        }
        self.tell(&Actor::Teamctl, name, MessageBody::HeldPrompt { text }, true);
        HookDecision::Refuse(Refusal::Paused)
    }

    pub(super) fn next_budget_step(&self) -> Option<Due<Step>> {
        match (self.is_over_budget(), self.run.paused()) {
            (true, None) => Some((Duration::ZERO, Step::PauseAtBudget)),
            (false, Some(Pause::Budget)) => Some((Duration::ZERO, Step::ResumeWithinBudget)),
            _ => None,
        }
    }

    /// One agent is waking another.
    pub(super) fn count_hop(&mut self, from: &AgentName, to: &AgentName) {
        if self.progress.is_chatter(from) && self.run.paused().is_none() {
            self.pause(Pause::Chatter);
        }
        self.progress.count_hop(from, to);
    }
}
