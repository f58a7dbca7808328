//! The record of what happened.

use super::{Actor, AgentName, AgentState, Time};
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
    /// A supervisor has started.
    Up,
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

/// A stretch of time that an agent spent in one state.
#[derive(Clone, Debug, PartialEq)]
pub struct Spell {
    pub agent: AgentName,
    pub state: AgentState,
    pub from: Time,
    pub to: Time,
}

/// Every agent's spells, in the order that they began. Those that the log leaves open end at `now`.
pub fn spells<'a>(log: impl IntoIterator<Item = &'a LogEntry>, now: Time) -> Vec<Spell> {
    let (mut spells, mut open, mut last) = (Vec::<Spell>::new(), std::collections::BTreeMap::new(), now);
    for entry in log {
        match (entry.kind, entry.from.agent().zip(entry.text.parse().ok())) {
            // A supervisor that was killed logged no end, and the team has been down since its last entry.
            (LogKind::Up, _) => std::mem::take(&mut open).into_values().for_each(|at: usize| spells[at].to = last),
            (LogKind::State, Some((agent, state))) => {
                open.insert(agent, spells.len()).inspect(|at| spells[*at].to = entry.at);
                spells.push(Spell { agent: agent.clone(), state, from: entry.at, to: now });
                last = entry.at;
            }
            _ if entry.from.agent().is_some() => last = entry.at,
            _ => {}
        }
    }
    spells
}
