//! The topics as the file has them, and what the file does not say: who was asked, and who has heard of a decision.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    model::{AgentName, Refusal, Topic, TopicId, op::Subject},
    team::Ruling,
    text,
};
use imbl::OrdMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Topics {
    /// Not stored: it is read from the last good copy of the file.
    in_file: OrdMap<TopicId, Arc<Topic>>,
    notes: Table<TopicId, Notes>,
    last_id: Single<TopicId>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    /// Who opened it, and who was asked.
    involved: Vec<AgentName>,
    waiting_for: Vec<AgentName>,
    /// A decision that the file has replaced while its line is still on the board.
    superseded: Option<String>,
    /// The line that the team was last woken for.
    announced: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum TopicChange {
    Opened {
        topic: TopicId,
        question: String,
    },
    Opinion {
        topic: TopicId,
        text: String,
    },
    /// Something was said, and nobody else is going to answer.
    AwaitsLead(Topic),
    Removed(TopicId),
}

impl Stored for Topics {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("topic", &mut self.notes), ("last_topic", &mut self.last_id)]
    }
}

impl Topics {
    pub fn get(&self, id: TopicId) -> Ruling<Topic> {
        let topic = self.in_file.get(&id).ok_or(Refusal::NoSuch { what: Subject::Topic, id: id.0 })?;
        Ok(self.with_notes(topic))
    }

    pub fn all(&self) -> Vec<Topic> {
        self.in_file.values().map(|topic| self.with_notes(topic)).collect()
    }

    /// Oldest first.
    pub fn undecided(&self) -> Vec<Topic> {
        self.in_file.values().filter(|topic| topic.decision().is_none()).map(|topic| self.with_notes(topic)).collect()
    }

    /// The undecided topics that were opened in this run, each with those whose opinion it waits for.
    pub fn pending(&self) -> impl Iterator<Item = (TopicId, &[AgentName])> {
        let is_undecided = |id: &TopicId| self.in_file.get(id).is_some_and(|topic| topic.decision().is_none());
        self.notes.iter().filter(move |(id, _)| is_undecided(id)).map(|(id, notes)| (*id, &notes.waiting_for[..]))
    }

    pub fn with_question(&self, question: &str) -> Option<TopicId> {
        self.in_file.values().rfind(|topic| text::fold(&topic.question) == text::fold(question)).map(|topic| topic.id)
    }

    pub fn involved(&self, id: TopicId) -> &[AgentName] {
        self.notes.get(&id).map_or(&[], |notes| &notes.involved)
    }

    /// Whether this was the topic's decision when the team last saw it, or is one that has yet to be replaced.
    pub fn was_decision(&self, id: TopicId, line: &str) -> bool {
        let superseded = self.notes.get(&id).and_then(|notes| notes.superseded.as_deref());
        superseded == Some(line) || self.in_file.get(&id).and_then(|topic| topic.decision()) == Some(line)
    }

    pub fn was_announced(&self, id: TopicId, line: &str) -> bool {
        self.notes.get(&id).is_some_and(|notes| notes.announced.as_deref() == Some(line))
    }

    /// Gives out the number of a topic that is about to be written to the file.
    pub fn reserve(&mut self, involved: Vec<AgentName>, waiting_for: Vec<AgentName>) -> TopicId {
        let id = self.last_id.get().next();
        self.last_id.set(id);
        self.notes.insert(id, Notes { involved, waiting_for, ..Notes::default() });
        id
    }

    /// This line has come onto the board as the topic's decision.
    pub fn mark_announced(&mut self, id: TopicId, line: &str) {
        let notes = self.notes.edit(&id);
        notes.superseded.take_if(|old| old != line);
        notes.announced = Some(line.into());
    }

    pub fn stop_waiting_for(&mut self, is_gone: impl Fn(&AgentName) -> bool) {
        let ids: Vec<_> = self.notes.iter().map(|(id, _)| *id).collect();
        for id in ids {
            self.notes.edit(&id).waiting_for.retain(|agent| !is_gone(agent));
        }
    }

    /// Takes in topics that are no news: they were there before the team, or before this supervisor.
    pub fn recall<'a>(&mut self, topics: impl Iterator<Item = &'a Topic>) {
        let shared = |topic: &Topic| self.in_file.get(&topic.id).filter(|known| ***known == *topic).cloned();
        self.in_file =
            topics.map(|topic| (topic.id, shared(topic).unwrap_or_else(|| Arc::new(topic.clone())))).collect();
        let last = self.in_file.get_max().map(|(id, _)| *id).unwrap_or_default();
        self.last_id.set(last.max(*self.last_id.get()));
    }

    /// Takes in the file's topics, and says what has changed. `author` tells whose a tag is.
    pub fn update<'a>(
        &mut self,
        topics: impl Iterator<Item = &'a Topic>,
        author: impl Fn(&str) -> Option<AgentName>,
    ) -> Vec<TopicChange> {
        let old = self.in_file.clone();
        self.recall(topics);
        let mut changes = Vec::new();
        for (id, topic) in &self.in_file.clone() {
            let before = old.get(id);
            if before.is_none_or(|before| !Arc::ptr_eq(before, topic)) {
                changes.extend(self.compare(before.map(Arc::as_ref), topic, &author));
            }
        }
        let removed: Vec<_> = old.keys().filter(|id| !self.in_file.contains_key(*id)).collect();
        for id in removed {
            self.notes.remove(id);
            changes.push(TopicChange::Removed(*id));
        }
        changes
    }

    pub fn close_run(&mut self) {
        self.in_file.clear();
        self.notes.clear();
        self.last_id.set(TopicId::default());
    }

    fn compare(
        &mut self,
        before: Option<&Topic>,
        topic: &Topic,
        author: impl Fn(&str) -> Option<AgentName>,
    ) -> Vec<TopicChange> {
        let id = topic.id;
        let mut changes = Vec::new();
        if before.is_none() {
            self.notes.edit(&id);
            changes.push(TopicChange::Opened { topic: id, question: topic.question.clone() });
        }
        for (tag, text) in new_opinions(before, topic) {
            if let Some(notes) = self.notes.get_mut(&id) {
                notes.waiting_for.retain(|agent| Some(agent) != author(tag).as_ref());
            }
            changes.push(TopicChange::Opinion { topic: id, text: text.into() });
        }
        let earlier_decision = before.and_then(Topic::decision);
        if topic.decision() != earlier_decision {
            let notes = self.notes.edit(&id);
            notes.waiting_for.clear();
            if notes.superseded.is_none() {
                notes.superseded = earlier_decision.map(String::from);
            }
        } else if !changes.is_empty() && self.with_notes(topic).waiting_for.is_empty() {
            changes.push(TopicChange::AwaitsLead(topic.clone()));
        }
        changes
    }

    fn with_notes(&self, topic: &Topic) -> Topic {
        let waiting_for = self.notes.get(&topic.id).map(|notes| notes.waiting_for.clone());
        Topic { waiting_for: waiting_for.unwrap_or_default(), ..topic.clone() }
    }
}

fn new_opinions<'a>(before: Option<&'a Topic>, topic: &'a Topic) -> Vec<(&'a str, &'a str)> {
    let mut new: Vec<_> = topic.opinions().collect();
    for known in before.into_iter().flat_map(Topic::opinions) {
        if let Some(at) = new.iter().position(|opinion| *opinion == known) {
            new.remove(at);
        }
    }
    new
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Remark;

    #[test]
    fn the_last_opinion_calls_for_the_lead_and_a_removed_topics_number_is_not_used_again() {
        let mut topics = Topics::default();
        let id = topics.reserve(Vec::new(), vec!["fe".into(), "qa".into()]);
        let mut topic = Topic { id, ..Topic::default() };
        for (tag, calls_for_lead) in [("fe", false), ("fe", false), ("qa", true)] {
            topic.remarks.push(Remark::Opinion { by: tag.into(), text: "same".into() });
            let changes = topics.update([&topic].into_iter(), |tag| Some(tag.into()));
            assert_eq!(changes.iter().filter(|change| matches!(change, TopicChange::Opinion { .. })).count(), 1);
            assert_eq!(matches!(changes.last(), Some(TopicChange::AwaitsLead(_))), calls_for_lead);
        }
        assert_eq!(topics.update([&topic].into_iter(), |_| None), []);
        assert_eq!(topics.update([].into_iter(), |_| None), [TopicChange::Removed(id)]);
        assert_eq!(topics.reserve(Vec::new(), Vec::new()), TopicId(2));
    }
}
