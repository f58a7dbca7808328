//! A team in which everyone is idle, though the goal is not done.

use super::{
    Team,
    state::{
        agent::{RunningAgent, stall::Awaited},
        progress::Standstill,
    },
};
use crate::model::{Actor, AgentName, Debt, MessageBody};
use std::time::Duration;

impl Team {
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
}
