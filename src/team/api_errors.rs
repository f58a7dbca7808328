//! Having an agent try again after an API error.

use super::{
    Team,
    agenda::{AgentStep, Due},
    state::agent::RunningAgent,
};
use crate::model::{AgentName, Failure};
use std::time::Duration;

/// Agents that all tried again at once would hit a rate limit again. They go this far apart, or `stall_after`.
const STAGGER: Duration = Duration::from_secs(3);

impl Team {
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
