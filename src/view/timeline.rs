//! Who was in which state when, worked out from the log.

use crate::model::{AgentName, AgentState, LogEntry, LogKind, Time};
use serde::Serialize;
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

/// What one cell of an agent's line shows. When several fall into a cell, the later in this list is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sign {
    Idle,
    Working,
    #[strum(to_string = "waiting for you")]
    Blocked,
    Stuck,
    Decided,
    Compacted,
}

impl Sign {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Idle => "·",
            Self::Working => "█",
            Self::Blocked => "!",
            Self::Stuck => "?",
            Self::Decided => "◆",
            Self::Compacted => "C",
        }
    }
}

/// A stretch of the log, cut into cells of equal length.
pub struct Timeline {
    cells: BTreeMap<AgentName, Vec<Option<Sign>>>,
    width: usize,
}

impl Timeline {
    pub fn new<'a>(log: impl IntoIterator<Item = &'a LogEntry> + Clone, start: Time, end: Time, width: usize) -> Self {
        let length = end.duration_since(start).as_secs_f64().max(1.0);
        let cell =
            |time: Time| ((time.duration_since(start).as_secs_f64() / length * width as f64) as usize).min(width - 1);
        let states = spells(log.clone(), end).into_iter().filter_map(|spell| {
            let sign = match spell.state {
                AgentState::Idle => Sign::Idle,
                AgentState::Working => Sign::Working,
                AgentState::Blocked => Sign::Blocked,
                AgentState::Stalled | AgentState::Limited | AgentState::Error => Sign::Stuck,
                AgentState::Starting | AgentState::Stopped => return None,
            };
            Some((spell.agent, cell(spell.from)..=cell(spell.to), sign))
        });
        let events = log.into_iter().filter_map(|entry| {
            let sign = match entry.kind {
                LogKind::Decision | LogKind::Revision => Sign::Decided,
                LogKind::Compaction => Sign::Compacted,
                _ => return None,
            };
            Some((entry.from.agent()?.clone(), cell(entry.at)..=cell(entry.at), sign))
        });
        let mut cells = BTreeMap::new();
        for (agent, range, sign) in states.chain(events) {
            let line = cells.entry(agent).or_insert_with(|| vec![None; width]);
            range.for_each(|at| line[at] = line[at].max(Some(sign)));
        }
        Self { cells, width }
    }

    pub fn of(&self, agent: &AgentName) -> Vec<Option<Sign>> {
        self.cells.get(agent).cloned().unwrap_or(vec![None; self.width])
    }
}
