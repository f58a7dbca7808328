//! Who was in which state when, worked out from the log.

use crate::model::{AgentName, AgentState, LogEntry, LogKind, Time};
use std::collections::BTreeMap;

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
    let mut spells = Vec::<Spell>::new();
    // For each agent, where its latest spell is in `spells`.
    let mut open = BTreeMap::<&AgentName, usize>::new();
    let mut last_sign_of_life = now;
    for entry in log {
        // A supervisor that was killed logged no end, and the team has been down since its last entry.
        if entry.kind == LogKind::Up {
            for at in open.values() {
                spells[*at].to = last_sign_of_life;
            }
            open.clear();
        }
        let Some(agent) = entry.from.agent() else { continue };
        last_sign_of_life = entry.at;
        let Some(state) = entry.state else { continue };
        if let Some(at) = open.get(agent) {
            spells[*at].to = entry.at;
        }
        open.insert(agent, spells.len());
        spells.push(Spell { agent: agent.clone(), state, from: entry.at, to: now });
    }
    spells
}
