//! The asks that wait for the user, and which of them each agent's terminal is showing.
//!
//! An answer in the terminal does not end the ask's hook. All that tells of it is that the dialog goes.

use super::table::{Rows, Single, Stored};
use crate::{
    model::{AgentName, Ask, AskId, Denial, Refusal, Time},
    team::Ruling,
};
use imbl::OrdMap;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// More than this many denials are only counted.
const DENIALS_KEPT: usize = 50;

#[derive(Clone, Default)]
pub struct Asks {
    open: OrdMap<AskId, Arc<Ask>>,
    /// For each agent that shows a dialog, the ask that it is for, once that is known.
    dialogs: BTreeMap<AgentName, Option<AskId>>,
    /// Stored, so that a number from before a restart cannot answer another call.
    last_id: Single<AskId>,
    /// The rules that the user has allowed for the team while its agents ran.
    granted: BTreeSet<String>,
    denials: Vec<Denial>,
}

impl Stored for Asks {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("last_ask", &mut self.last_id)]
    }
}

impl Asks {
    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Arc<Ask>> {
        self.open.values()
    }

    pub fn of<'a>(&'a self, agent: &'a AgentName) -> impl DoubleEndedIterator<Item = &'a Arc<Ask>> {
        self.all().filter(move |ask| ask.agent.as_ref() == Some(agent))
    }

    pub fn get(&self, id: AskId) -> Ruling<&Arc<Ask>> {
        self.open.get(&id).ok_or(Refusal::AskOver { ask: id, was_open: id <= *self.last_id.get() })
    }

    pub fn add(&mut self, agent: &AgentName, at: Time, ask: Ask) -> AskId {
        let id = self.last_id.get().next();
        self.last_id.set(id);
        self.open.insert(id, Arc::new(Ask { id, at, agent: Some(agent.clone()), ..ask }));
        if let Some(shown @ None) = self.dialogs.get_mut(agent) {
            *shown = Some(id);
        }
        id
    }

    pub fn close(&mut self, id: AskId) {
        self.open.remove(&id);
    }

    pub fn close_all(&mut self, agent: &AgentName, is_over: impl Fn(&Ask) -> bool) {
        let over: Vec<_> = self.of(agent).filter(|ask| is_over(ask)).map(|ask| ask.id).collect();
        over.into_iter().for_each(|id| self.close(id));
    }

    /// The agent's dialog has gone, or has given way to another.
    pub fn dialog_changed(&mut self, agent: &AgentName, shows_one: bool) {
        if let Some(answered) = self.dialogs.remove(agent).flatten() {
            self.close(answered);
        }
        if shows_one {
            // A background subagent's ask has no dialog, so an old one that is a subagent's is the least likely.
            let likeliest = self.of(agent).find(|ask| ask.subagent.is_none()).or(self.of(agent).next_back());
            self.dialogs.insert(agent.clone(), likeliest.map(|ask| ask.id));
        }
    }

    pub fn grant(&mut self, rules: &[String]) {
        self.granted.extend(rules.iter().cloned());
    }

    pub fn keep_granted(&mut self, is_kept: impl Fn(&String) -> bool) {
        self.granted.retain(is_kept);
    }

    /// Whether the user has allowed such a call since its agent was launched.
    pub fn is_granted(&self, ask: &Ask) -> bool {
        ask.is_plain && !ask.rules.is_empty() && ask.rules.iter().all(|rule| self.granted.contains(rule))
    }

    pub fn denials(&self) -> &[Denial] {
        &self.denials
    }

    pub fn note_denial(&mut self, denial: Denial) {
        if self.denials.len() < DENIALS_KEPT && !self.denials.contains(&denial) {
            self.denials.push(denial);
        }
    }
}
