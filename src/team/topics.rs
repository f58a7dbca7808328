//! Topics: who is asked, who has answered, and who hears of the decision.

use super::{Ruling, Team, accept_line, saved::Ask};
use crate::{
    model::{Actor, AgentName, Answer, BoardEdit, LogKind, MessageBody, Refusal, Subject, TaskState, Topic, TopicId},
    text,
};
use std::collections::BTreeSet;

/// The lead is woken with this many of a topic's latest opinions, each cut to this length. `read` has the rest.
const OPINIONS: usize = 12;
const OPINION_LENGTH: usize = 1500;

impl Team {
    pub(super) fn topic_open(
        &mut self,
        actor: &Actor,
        question: &str,
        ask: &[String],
        connection: Option<&str>,
    ) -> Ruling {
        let question = accept_line("question", question)?;
        let mut asked = BTreeSet::new();
        for name in ask {
            asked.extend(self.agents(actor, name, &[])?);
        }
        if let Some(name) = connection.filter(|name| !name.trim().is_empty()) {
            let connections = &self.config.connections;
            let found = connections.iter().find(|connection| text::fold(&connection.area) == text::fold(name));
            let known = text::join(connections.iter().map(|connection| &connection.area));
            let found = found.ok_or(Refusal::NoSuchConnection { name: text::clip(&text::line(name), 60), known })?;
            asked.extend(
                found.roles.iter().filter_map(|(role, _)| self.config.role(role)).flat_map(|role| role.agents.clone()),
            );
        }
        let topic = self.saved.counters.edit().topic.bump();
        let involved = asked.iter().chain(actor.agent()).cloned().collect();
        // The lead answers by deciding, and is woken for that.
        let waiting_for: Vec<_> =
            asked.into_iter().filter(|name| Some(name) != actor.agent() && *name != self.config.lead).collect();
        for agent in &waiting_for {
            self.tell(actor, agent, MessageBody::Asked { topic, question: question.clone() }, true);
        }
        let asked = text::join(waiting_for.iter().map(|name| self.config.title(name)));
        self.saved.asks.insert(topic, Ask { involved, waiting_for, ..Ask::default() });
        Ok(Answer::Opened { topic, asked }.after(BoardEdit::Open { topic, question }))
    }

    fn topic(&self, id: TopicId) -> Ruling<&Topic> {
        self.topics.get(&id).ok_or(Refusal::NoSuch { what: Subject::Topic, id: id.0 })
    }

    pub(super) fn topic_say(&mut self, actor: &Actor, topic: TopicId, given: &str) -> Ruling {
        self.topic(topic)?;
        Ok(Answer::Said { topic }.after(BoardEdit::Say {
            topic,
            tag: self.tag(actor),
            text: accept_line("text", given)?,
        }))
    }

    pub(super) fn topic_decide(&mut self, topic: TopicId, decision: &str, reason: &str) -> Ruling {
        let earlier = self.topic(topic)?.decision();
        // The file puts its own full stop before the reason.
        let decision = accept_line("decision", accept_line("decision", decision)?.trim_end_matches(['.', '。', ' ']))?;
        let reason = accept_line("reason", reason)?;
        if earlier == Some(&decision)
            && self
                .saved
                .entries
                .values()
                .any(|entry| entry.line.topic == Some(topic) && entry.line.first_line() == decision)
        {
            return Err(Refusal::AlreadyDecided { topic });
        }
        Ok(Answer::Decided { topic, revised: earlier.is_some() }.after(BoardEdit::Decide { topic, decision, reason }))
    }

    /// Whether this was the topic's decision when the team last saw it, or is one that has yet to be replaced.
    pub fn was_decision(&self, topic: TopicId, line: &str) -> bool {
        let superseded = self.saved.asks.get(&topic).and_then(|ask| ask.superseded.as_deref());
        superseded == Some(line) || self.topics.get(&topic).and_then(Topic::decision) == Some(line)
    }

    pub(super) fn waiting_for(&self, topic: TopicId) -> Vec<AgentName> {
        self.saved.asks.get(&topic).map(|ask| ask.waiting_for.clone()).unwrap_or_default()
    }

    /// Takes in the topics. `by` is as for [`Team::see_entries`].
    pub fn see_topics<'a>(&mut self, topics: impl Iterator<Item = &'a Topic>, by: Option<&Actor>) {
        self.changes += 1;
        let mut old = std::mem::take(&mut self.topics);
        for topic in topics {
            let before = old.remove(&topic.id);
            if before.as_ref() != Some(topic) {
                by.inspect(|by| self.announce_topic(topic, before.as_ref(), by));
            }
            self.topics.insert(topic.id, before.filter(|before| before == topic).unwrap_or_else(|| topic.clone()));
        }
        for (id, by) in old.keys().filter_map(|id| Some((id, by?))) {
            self.saved.asks.remove(id);
            self.changed(LogKind::Event, by, None, format!("removed topic {id}"));
        }
        let last = self.topics.keys().next_back().copied().unwrap_or_default();
        if last > self.saved.counters.topic {
            self.saved.counters.edit().topic = last;
        }
    }

    fn announce_topic(&mut self, topic: &Topic, before: Option<&Topic>, by: &Actor) {
        let id = topic.id;
        if before.is_none() {
            self.saved.asks.edit(&id);
            self.changed(LogKind::Topic, by, None, format!("opened topic {id}: {}", topic.question));
        }
        let mut known: Vec<_> = before.into_iter().flat_map(Topic::opinions).collect();
        let is_new =
            |opinion: &(&str, &str)| known.iter().position(|old| old == opinion).map(|at| known.remove(at)).is_none();
        let mut calls_for_lead = before.is_none();
        for (tag, opinion) in topic.opinions().filter(is_new).collect::<Vec<_>>() {
            self.changed(LogKind::Opinion, by, None, format!("on topic {id}: {opinion}"));
            let author = self.config.find_agent(tag).cloned();
            if let Some(ask) = self.saved.asks.get_mut(&id) {
                ask.waiting_for.retain(|name| Some(name) != author.as_ref());
            }
            calls_for_lead = true;
        }
        if topic.decision() != before.and_then(Topic::decision) {
            let ask = self.saved.asks.edit(&id);
            ask.waiting_for.clear();
            ask.superseded = ask.superseded.take().or(before.and_then(Topic::decision).map(String::from));
        } else if calls_for_lead && self.waiting_for(id).is_empty() {
            let opinions: Vec<_> = topic
                .opinions()
                .map(|(tag, opinion)| format!("[{tag}] {}", text::line(&text::clip(opinion, OPINION_LENGTH))))
                .collect();
            let opinions = opinions[opinions.len().saturating_sub(OPINIONS)..].to_vec();
            self.tell(
                by,
                &self.config.lead.clone(),
                MessageBody::Undecided { topic: id, question: topic.question.clone(), opinions },
                true,
            );
        }
    }

    /// Wakes those whom a decision may concern. The others hear of it with their next request.
    pub(super) fn announce_decision(&mut self, topic: TopicId, revised: bool, by: &Actor) {
        let involved = self.saved.asks.get(&topic).into_iter().flat_map(|ask| &ask.involved);
        let authors = self
            .topics
            .get(&topic)
            .into_iter()
            .flat_map(Topic::opinions)
            .filter_map(|(tag, _)| self.config.find_agent(tag));
        let at_work = self.saved.tasks.values().filter(|task| task.state == TaskState::Open).map(|task| &task.owner);
        let concerned: BTreeSet<_> = involved.chain(authors).chain(at_work).cloned().collect();
        for agent in concerned {
            self.tell(by, &agent, MessageBody::Decided { topic, revised }, true);
        }
    }
}
