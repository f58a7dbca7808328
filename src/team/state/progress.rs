//! Whether the team as a whole is getting anywhere. It can fail to in two ways: everyone is idle with the goal not
//! done, or agents only keep waking each other.

use crate::model::{AgentName, CHATTER_LIMIT};
use std::{collections::BTreeMap, time::Duration};

/// How long everyone must be idle, unless `stall_after` is shorter.
const PATIENCE: Duration = Duration::from_secs(60);
/// Once the lead has had its chance, only long enough for a hook that is on its way.
const LAST_CALL: Duration = Duration::from_secs(1);
/// A background job is expected to wake its agent, but a dev server never will.
const BACKGROUND_PATIENCE: Duration = Duration::from_mins(30);

/// All that has happened since the last progress.
#[derive(Clone, Default)]
pub struct Progress {
    /// When that was.
    at: Duration,
    standstill: Standstill,
    /// For each agent, the length of the longest chain of messages that has led to it.
    hops: BTreeMap<AgentName, u32>,
}

/// What has been done about everyone's being idle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Standstill {
    #[default]
    Nothing,
    LeadWoken,
    /// It is the user's to deal with. `notified` says whether they have heard, of it or of a message that stands for it.
    LeftToUser {
        notified: bool,
    },
}

impl Progress {
    /// A task, a topic, the board or a file has changed, or the user has spoken.
    pub fn mark(&mut self, now: Duration) {
        *self = Self { at: now, ..Self::default() };
    }

    pub fn standstill(&self) -> Standstill {
        self.standstill
    }

    /// When the next thing is to be done about a team that has been idle since `last_active`.
    pub fn standstill_deadline(
        &self,
        last_active: Duration,
        in_background: bool,
        stall_after: Duration,
    ) -> Option<Duration> {
        let patience = match self.standstill {
            Standstill::LeftToUser { .. } => return None,
            _ if in_background => BACKGROUND_PATIENCE,
            Standstill::Nothing => PATIENCE.min(stall_after),
            Standstill::LeadWoken => LAST_CALL,
        };
        Some(self.at.max(last_active) + patience)
    }

    pub fn escalate(&mut self, to: Standstill) {
        self.standstill = to;
    }

    /// One agent is waking another.
    pub fn count_hop(&mut self, from: &AgentName, to: &AgentName) {
        let chain = (self.hops_to(from) + 1).max(self.hops_to(to));
        self.hops.insert(to.clone(), chain);
    }

    /// Whether a message from this agent makes a chain too long.
    pub fn is_chatter(&self, from: &AgentName) -> bool {
        self.hops_to(from) >= CHATTER_LIMIT
    }

    fn hops_to(&self, agent: &AgentName) -> u32 {
        self.hops.get(agent).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_messages_is_chatter_until_there_is_progress_and_a_burst_is_not() {
        let (mut progress, fe, qa) = (Progress::default(), "fe".into(), "qa".into());
        (0..100).for_each(|_| progress.count_hop(&fe, &qa));
        assert!(!progress.is_chatter(&qa));
        for _ in 0..10 {
            progress.count_hop(&qa, &fe);
            progress.count_hop(&fe, &qa);
        }
        assert!(progress.is_chatter(&qa));
        progress.mark(Duration::ZERO);
        assert!(!progress.is_chatter(&qa));
    }
}
