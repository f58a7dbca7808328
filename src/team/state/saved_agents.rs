//! What is kept of each agent between its processes: its conversation, what it knows of the board, and its cost.

use super::{
    cost::Cost,
    table::{Rows, Stored, Table},
};
use crate::model::{AgentName, Beginning, ProcessId, Revision, Spending, Time, Usage};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

#[derive(Clone, Default)]
pub struct SavedAgents(Table<AgentName, SavedAgent>);

impl Stored for SavedAgents {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("agent", &mut self.0)]
    }
}

impl SavedAgents {
    pub fn get(&self, agent: &AgentName) -> &SavedAgent {
        static NEW: LazyLock<SavedAgent> = LazyLock::new(SavedAgent::default);
        self.0.get(agent).unwrap_or(&NEW)
    }

    pub fn edit(&mut self, agent: &AgentName) -> &mut SavedAgent {
        self.0.edit(agent)
    }

    /// Every agent that has been launched in this run, whether or not it is still in the team.
    pub fn names(&self) -> impl Iterator<Item = &AgentName> {
        self.0.iter().map(|(name, _)| name)
    }

    /// The processes that are on record as running.
    pub fn processes(&self) -> impl Iterator<Item = (&AgentName, ProcessId)> {
        self.0.iter().filter_map(|(name, agent)| Some((name, agent.process?)))
    }

    pub fn cost_usd(&self) -> f64 {
        self.0.values().fold(0.0, |sum, agent| sum + agent.cost_usd())
    }

    /// Gives it a number that no other agent of the run has had.
    pub fn number(&mut self, agent: &AgentName) {
        if self.get(agent).number == 0 {
            let last = self.0.values().map(SavedAgent::number).max().unwrap_or_default();
            self.edit(agent).number = last.saturating_add(1);
        }
    }

    pub fn close_run(&mut self) {
        self.0.clear();
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedAgent {
    conversation: Option<String>,
    /// The conversation has been saved. One with no turn yet has not.
    resumable: bool,
    process: Option<ProcessId>,
    /// It has begun a turn and not come to the end of it.
    mid_turn: bool,
    /// The board revision that it has been told.
    revision: Revision,
    #[serde(flatten)]
    cost: Cost,
    /// Calls that were denied with nobody asked.
    denials: usize,
    context_percent: Option<u8>,
    took_part: bool,
    /// From 1. It has none until it is first started.
    number: u16,
}

impl SavedAgent {
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    pub fn resumable_conversation(&self) -> Option<&str> {
        self.conversation().filter(|_| self.resumable)
    }

    pub fn process(&self) -> Option<ProcessId> {
        self.process
    }

    pub fn is_mid_turn(&self) -> bool {
        self.mid_turn
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn cost_usd(&self) -> f64 {
        self.cost.usd()
    }

    pub fn dearest_request(&self) -> Option<f64> {
        self.cost.dearest_request()
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn denials(&self) -> usize {
        self.denials
    }

    pub fn context_percent(&self) -> Option<u8> {
        self.context_percent
    }

    /// Whether it has had a turn in this run.
    pub fn took_part(&self) -> bool {
        self.took_part
    }

    pub fn set_process(&mut self, process: Option<ProcessId>) {
        self.process = process;
        self.cost.keep_estimate();
    }

    pub fn set_revision(&mut self, revision: Revision) {
        self.revision = revision;
    }

    pub fn set_mid_turn(&mut self, mid_turn: bool) {
        self.mid_turn = mid_turn;
    }

    pub fn begin_conversation(&mut self, conversation: String, how: Beginning) {
        if self.conversation() != Some(&conversation) {
            self.cost.begin_conversation();
            self.context_percent = None;
        }
        self.conversation = Some(conversation);
        self.resumable = how != Beginning::New;
    }

    /// Its next process is to start a new conversation.
    pub fn abandon_conversation(&mut self) {
        self.resumable = false;
        self.mid_turn = false;
    }

    pub fn begin_turn(&mut self) {
        self.resumable = true;
        self.mid_turn = true;
        self.took_part = true;
    }

    pub fn meter(&mut self, now: Time, usage: &Usage, has_spent: bool) {
        self.cost.meter(now, usage.cost_usd, has_spent);
        self.context_percent = usage.context_percent.or(self.context_percent);
    }

    pub fn estimate(&mut self, spent: Vec<Spending>) {
        spent.into_iter().for_each(|spending| self.cost.estimate(spending));
    }

    pub fn count_denial(&mut self) {
        self.denials += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conversation_can_be_resumed_from_its_first_turn_until_it_is_abandoned() {
        let mut agent = SavedAgent::default();
        agent.begin_conversation("one".into(), Beginning::New);
        assert_eq!(agent.resumable_conversation(), None);
        agent.begin_turn();
        assert_eq!(agent.resumable_conversation(), Some("one"));
        agent.abandon_conversation();
        assert_eq!((agent.resumable_conversation(), agent.is_mid_turn()), (None, false));
    }
}
