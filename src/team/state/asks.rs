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
    dialogs: BTreeMap<AgentName, Dialog>,
    /// Stored, so that a number from before a restart cannot answer another call.
    last_id: Single<AskId>,
    /// The rules that the user has allowed for the team while its agents ran.
    granted: BTreeSet<String>,
    denials: Vec<Denial>,
}

/// What an agent's terminal shows. The hooks of calls that ask at once arrive in any order, and the dialog before or after.
#[derive(Clone)]
struct Dialog {
    words: String,
    ask: Option<AskId>,
    /// The words name that ask. Otherwise it is only the likeliest.
    is_named: bool,
}

fn names(words: &str, ask: &Ask) -> bool {
    !ask.summary.is_empty() && words.ends_with(&ask.summary)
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
        if let Some(dialog) = self.dialogs.get_mut(agent).filter(|dialog| !dialog.is_named) {
            dialog.is_named = names(&dialog.words, &ask);
            dialog.ask = dialog.ask.filter(|_| !dialog.is_named).or(Some(id));
        }
        self.open.insert(id, Arc::new(Ask { id, at, agent: Some(agent.clone()), ..ask }));
        id
    }

    pub fn close(&mut self, id: AskId) {
        self.open.remove(&id);
    }

    pub fn close_all(&mut self, agent: &AgentName, is_over: impl Fn(&Ask) -> bool) {
        let over: Vec<_> = self.of(agent).filter(|ask| is_over(ask)).map(|ask| ask.id).collect();
        over.into_iter().for_each(|id| self.close(id));
    }

    pub fn dialog_changed(&mut self, agent: &AgentName, now_shown: Option<&str>) {
        if let Some(answered) = self.dialogs.remove(agent).and_then(|dialog| dialog.ask) {
            self.close(answered);
        }
        let Some(words) = now_shown else { return };
        let named = self.of(agent).find(|ask| names(words, ask));
        // A background subagent's ask has no dialog, so an old one that is a subagent's is the least likely.
        let likeliest = named.or(self.of(agent).find(|ask| ask.subagent.is_none())).or(self.of(agent).next_back());
        let dialog = Dialog { words: words.into(), ask: likeliest.map(|ask| ask.id), is_named: named.is_some() };
        self.dialogs.insert(agent.clone(), dialog);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_that_goes_closes_its_own_ask_in_whatever_order_they_came() {
        let agent = AgentName::from("fe");
        for shown_after in 0..=2 {
            let mut asks = Asks::default();
            for (at, path) in [Some("/b"), Some("/a"), None].into_iter().enumerate() {
                if at == shown_after {
                    asks.dialog_changed(&agent, Some("approve Read: /a"));
                }
                if let Some(path) = path {
                    asks.add(&agent, Time::default(), Ask { summary: path.into(), ..Ask::default() });
                }
            }
            asks.dialog_changed(&agent, None);
            assert_eq!(asks.all().map(|ask| ask.summary.as_str()).collect::<Vec<_>>(), ["/b"]);
        }
    }
}
