//! API errors: waiting out a limit, backing off from a failing server, and knowing when only the user can help.

use super::{
    Team,
    live::{RunningAgent, Trouble},
};
use crate::model::{AgentName, Failure};
use std::time::Duration;

/// The first wait, unless `stall_after` is shorter, and the number of attempts. Each wait is twice the last.
const SERVER: (Duration, u32) = (Duration::from_secs(5), 6);
const LIMIT: (Duration, u32) = (Duration::from_secs(30), 14);
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);
/// On a subscription, Claude Code carries on by itself at the reset. It is given the time to, so that it is told once.
const AFTER_RESET: Duration = Duration::from_secs(60);
/// Agents that all tried again at once would hit a rate limit again.
const STAGGER: Duration = Duration::from_secs(3);

fn policy(failure: Failure) -> Option<(Duration, u32)> {
    match failure {
        Failure::Server => Some(SERVER),
        Failure::Limit => Some(LIMIT),
        Failure::Login | Failure::Other => None,
    }
}

impl Team {
    pub(super) fn turn_failed(&mut self, agent: &AgentName, failure: Failure, words: String) {
        let at = self.now;
        let live = self.live(agent);
        live.api_failures += 1;
        live.session.trouble = Some(Trouble { failure, words, at, retrying: false });
        self.cut_turn_short(agent);
    }

    /// The agents share a login, so if it works for one, it is worth another try for the rest.
    pub(super) fn turn_succeeded(&mut self, agent: &AgentName) {
        if std::mem::take(&mut self.live(agent).api_failures) > 0 {
            self.retry_all(|failure| failure == Failure::Login);
        }
    }

    pub(super) fn retry_all(&mut self, wanted: impl Fn(Failure) -> bool) {
        let troubled = self
            .live
            .iter()
            .filter(|(_, live)| live.session.trouble.as_ref().is_some_and(|trouble| wanted(trouble.failure)));
        for agent in troubled.map(|(agent, _)| agent.clone()).collect::<Vec<_>>() {
            self.retry(&agent);
        }
    }

    fn retry(&mut self, agent: &AgentName) {
        self.live(agent).session.trouble.iter_mut().for_each(|trouble| trouble.retrying = true);
        self.carry_on(agent);
    }

    pub(super) fn trouble_needs_user(&self, agent: &AgentName) -> bool {
        let RunningAgent { session, api_failures, .. } = &self.live[agent];
        let hopeless = |trouble: &Trouble| {
            !trouble.retrying && policy(trouble.failure).is_none_or(|(_, attempts)| *api_failures >= attempts)
        };
        session.trouble.as_ref().is_some_and(hopeless)
    }

    pub(super) fn advance_trouble(&mut self, agent: &AgentName) {
        // The message that was to be the retry may have been undone.
        if self.live[agent].session.trouble.is_some() && !self.has_waking_mail(&agent.into()) {
            self.live(agent).session.trouble.iter_mut().for_each(|trouble| trouble.retrying = false);
        }
        let RunningAgent { session, api_failures, .. } = &self.live[agent];
        let Some(&Trouble { failure, at, retrying: false, .. }) = session.trouble.as_ref() else { return };
        let Some((first_wait, _)) = policy(failure).filter(|_| !self.trouble_needs_user(agent)) else { return };
        let time = match session.resets_at.filter(|reset| failure == Failure::Limit && *reset > at.wall) {
            // Worked out anew each time, since the wall clock runs on while the machine sleeps.
            Some(reset) => {
                self.now.awake
                    + (reset + AFTER_RESET).duration_since(self.now.wall).try_into().unwrap_or(Duration::ZERO)
            }
            None => {
                at.awake
                    + (first_wait.min(self.config.stall_after) * 2_u32.pow(api_failures.saturating_sub(1)))
                        .min(LONGEST_WAIT)
            }
        };
        if self.due(time.max(self.next_retry)) {
            self.next_retry = self.now.awake + STAGGER.min(self.config.stall_after);
            self.retry(agent);
        }
    }
}
