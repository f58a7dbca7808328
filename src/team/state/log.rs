//! The log entries that are not stored yet.

use crate::model::{AgentName, AgentState, LogEvent, PendingLogEntry, Time};
use std::collections::{BTreeMap, VecDeque};

/// While the disk is full, this many are kept for when it is not, and older ones are dropped.
const UNSTORED_LIMIT: usize = 10_000;

#[derive(Clone, Default)]
pub struct Log {
    unstored: VecDeque<PendingLogEntry>,
    /// The state that was last logged for each agent.
    states: BTreeMap<AgentName, AgentState>,
}

impl Log {
    pub fn unstored(&self) -> impl ExactSizeIterator<Item = &PendingLogEntry> {
        self.unstored.iter()
    }

    pub fn mark_stored(&mut self) {
        self.unstored.clear();
    }

    pub fn add(&mut self, entry: PendingLogEntry) {
        if self.unstored.len() == UNSTORED_LIMIT {
            self.unstored.pop_front();
        }
        self.unstored.push_back(entry);
    }

    /// Adds an entry if the agent's state has changed.
    pub fn note_state(&mut self, at: Time, agent: &AgentName, state: AgentState) {
        if self.states.get(agent).copied().unwrap_or_default() != state {
            self.states.insert(agent.clone(), state);
            self.add(PendingLogEntry { at, from: agent.into(), to: None, event: LogEvent::State(state) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::AgentState::{Idle, Stopped};

    #[test]
    fn only_a_change_of_state_is_logged() {
        let mut log = Log::default();
        for state in [Stopped, Idle, Idle, Stopped] {
            log.note_state(Time::default(), &"fe".into(), state);
        }
        assert!(log.unstored().map(|entry| &entry.event).eq(&[Idle, Stopped].map(LogEvent::State)));
    }
}
