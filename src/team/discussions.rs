//! Topics: who is asked, when the lead is called, and who hears of the decision.

use super::{
    Ruling, Team,
    input::{accept_line, quoted_name},
    operations::Outcome,
    state::topics::TopicChange,
};
use crate::{
    model::{
        Actor, AgentName, Answer, BoardEdit, BoardFile, BoardLine, Entry, LogEvent, MessageBody, Refusal, Topic,
        TopicId, op,
    },
    text,
};
use std::collections::BTreeSet;

/// The lead is woken with this many of a topic's latest opinions, each cut to this length. `read` has the rest.
const OPINIONS: usize = 12;
const OPINION_LENGTH: usize = 1500;

impl Team {
    pub(super) fn topic_open(&mut self, actor: &Actor, asked: &op::TopicOpen) -> Ruling {
        let question = accept_line("question", &asked.question)?;
        let mut named = BTreeSet::new();
        for name in asked.ask.iter().flatten() {
            named.extend(self.agents_named(actor, name, &[])?);
        }
        if let Some(area) = asked.connection.as_deref().filter(|area| !area.trim().is_empty()) {
            named.extend(self.agents_of_connection(area)?);
        }
        let involved = named.iter().chain(actor.agent()).cloned().collect();
        // The lead answers by deciding, and is woken for that.
        let asked: Vec<_> =
            named.into_iter().filter(|name| Some(name) != actor.agent() && *name != self.config.lead).collect();
        let topic = self.topics.reserve(involved, asked.clone());
        for agent in &asked {
            self.tell(actor, agent, MessageBody::Asked { topic, question: question.clone() }, true);
        }
        Ok(Outcome::after_edit(BoardEdit::Open { topic, question }, Answer::Opened { topic, asked }))
    }

    fn agents_of_connection(&self, area: &str) -> Ruling<Vec<AgentName>> {
        let connections = &self.config.connections;
        let Some(found) = connections.iter().find(|connection| text::fold(&connection.area) == text::fold(area)) else {
            let known = connections.iter().map(|connection| connection.area.clone()).collect();
            return Err(Refusal::NoSuchConnection { name: quoted_name(area), known });
        };
        Ok(found
            .roles
            .iter()
            .filter_map(|(role, _)| self.config.role(role))
            .flat_map(|role| role.agents.clone())
            .collect())
    }

    pub(super) fn topic_say(&self, actor: &Actor, asked: &op::TopicSay) -> Ruling {
        let topic = self.topics.get(asked.topic)?.id;
        let text = accept_line("text", &asked.text)?;
        Ok(Outcome::after_edit(BoardEdit::Say { topic, tag: self.tag(actor), text }, Answer::Said { topic }))
    }

    /// The topic that a decision is on, and its question if it has yet to be opened.
    fn topic_to_decide(&mut self, asked: &op::TopicDecide) -> Ruling<(TopicId, Option<String>)> {
        if let Some(id) = asked.topic {
            return Ok((self.topics.get(id)?.id, None));
        }
        let question = accept_line("question", asked.question.as_deref().ok_or(Refusal::NeedsTopic)?)?;
        // The same question again is a revision. Two topics would leave both decisions on the board.
        match self.topics.with_question(&question) {
            Some(id) => Ok((id, None)),
            None => Ok((self.topics.reserve(Vec::new(), Vec::new()), Some(question))),
        }
    }

    pub(super) fn topic_decide(&mut self, actor: &Actor, asked: &op::TopicDecide) -> Ruling {
        let (topic, question) = self.topic_to_decide(asked)?;
        let earlier = self.topics.get(topic).unwrap_or_default().decision().map(String::from);
        // The file puts its own full stop before the reason.
        let decision = accept_line("decision", &asked.decision)?;
        let decision = accept_line("decision", decision.trim_end_matches(['.', '。', ' ']))?;
        let reason = accept_line("reason", &asked.reason)?;
        let is_its_line = |entry: &Entry| entry.line.topic == Some(topic) && entry.line.first_line() == decision;
        if earlier.as_ref() == Some(&decision) && self.entries.all().any(is_its_line) {
            return Err(Refusal::AlreadyDecided { topic });
        }
        // The user may have asked for this in a message, so it is not refused. But they are told.
        if *actor != Actor::User && self.entries.all().any(|entry| entry.line.topic == Some(topic) && entry.by_user) {
            self.mail(actor, &Actor::User, MessageBody::Overruled { topic, decision: decision.clone() }, false);
        }
        let answer = Answer::Decided { topic, revised: earlier.is_some() };
        Ok(Outcome::after_edit(BoardEdit::Decide { topic, question, decision, reason }, answer))
    }

    /// Whether this was the topic's decision when the team last saw it, or is one that has yet to be replaced.
    pub fn was_decision(&self, topic: TopicId, line: &str) -> bool {
        self.topics.was_decision(topic, line)
    }

    /// Takes in the topics of the last good copy, which is stored only as text.
    pub fn recall_topics<'a>(&mut self, topics: impl Iterator<Item = &'a Topic>) {
        self.topics.recall(topics);
        self.mark_changed();
    }

    /// Takes in the discussions as `by` has left them. What they have when the team first sees them is no news.
    pub fn see_discussions<'a>(&mut self, text: &str, topics: impl Iterator<Item = &'a Topic>, by: &Actor) {
        let is_news = self.copies.text(BoardFile::Discussions).is_some();
        self.copies.replace(BoardFile::Discussions, text);
        if !is_news {
            return self.recall_topics(topics);
        }
        self.mark_changed();
        let changes = self.topics.update(topics, |tag| self.config.find_agent(tag).cloned());
        for change in changes {
            match change {
                TopicChange::Opened { topic, question } => {
                    self.record_progress(by, None, LogEvent::TopicOpened { topic, question })
                }
                TopicChange::Opinion { topic, text } => {
                    self.record_progress(by, None, LogEvent::Opinion { topic, text })
                }
                TopicChange::Removed(topic) => self.record_progress(by, None, LogEvent::TopicRemoved(topic)),
                TopicChange::AwaitsLead(topic) => self.call_lead(&topic, by),
            }
        }
    }

    fn call_lead(&mut self, topic: &Topic, by: &Actor) {
        let quote = |(tag, opinion)| format!("[{tag}] {}", text::line(&text::clip(opinion, OPINION_LENGTH)));
        let earlier = topic.opinions().count().saturating_sub(OPINIONS);
        let opinions = topic.opinions().skip(earlier).map(quote).collect();
        let shortened =
            earlier > 0 || topic.opinions().any(|(_, opinion)| text::clip(opinion, OPINION_LENGTH) != opinion);
        let body = MessageBody::Undecided { topic: topic.id, question: topic.question.clone(), opinions, shortened };
        self.tell(by, &self.lead(), body, true);
    }

    /// A decision's line has come onto the board. Those whom it may concern are woken, and the others hear of it with
    /// their next request.
    pub(super) fn announce_decision(&mut self, id: TopicId, line: &BoardLine, replaces_a_line: bool, by: &Actor) {
        let was_announced = self.topics.was_announced(id, line.first_line());
        self.topics.mark_announced(id, line.first_line());
        if was_announced {
            return self.record_progress(by, None, LogEvent::PostedAgain(line.text.clone()));
        }
        let topic = self.topics.get(id).unwrap_or_default();
        let revised = replaces_a_line || topic.decisions().count() > 1;
        self.record_progress(by, None, LogEvent::Decided { topic: id, text: line.text.clone(), revised });
        let authors = topic.opinions().filter_map(|(tag, _)| self.config.find_agent(tag));
        let at_work = self.tasks.open().map(|task| &task.owner);
        let concerned: BTreeSet<_> = self.topics.involved(id).iter().chain(authors).chain(at_work).cloned().collect();
        for agent in concerned {
            self.tell(by, &agent, MessageBody::Decided { topic: id, revised }, true);
        }
    }
}
