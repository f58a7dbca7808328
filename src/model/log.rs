//! The record of what happened.

use super::{Actor, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogKind {
    /// Written by the user or an agent.
    Message,
    /// Written by teamctl for an agent or the user.
    Notice,
    /// The text is the agent's new state.
    State,
    /// Something about the team or a process.
    Event,
    Compaction,
    Rebrief,
    Stall,
    Refusal,
    Entry,
    Topic,
    Opinion,
    Decision,
    Revision,
    Task,
    Reopened,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub at: Time,
    pub kind: LogKind,
    pub from: Actor,
    pub to: Option<Actor>,
    pub text: String,
}

impl LogEntry {
    /// `pm → fe`, or `pm`.
    pub fn parties(&self) -> String {
        match &self.to {
            Some(to) => format!("{} → {to}", self.from),
            None => self.from.to_string(),
        }
    }
}
