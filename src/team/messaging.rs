//! Sending messages: `send`, and what teamctl itself has to say.

use super::{
    Ruling, Team,
    agenda::{AgentStep, Due},
    input::accept,
    operations::Outcome,
};
use crate::{
    model::{Actor, Address, AgentName, Answer, LogEvent, MessageBody, MessageId, Refusal, Told, op},
    text,
};
use std::time::Duration;

impl Team {
    pub fn is_received(&self, address: &Address) -> bool {
        self.mailboxes.is_received(address)
    }

    pub(super) fn send(&mut self, from: &Actor, op::Send { to, text, fyi }: &op::Send) -> Ruling {
        let recipients: Vec<_> = match text::fold(to).as_str() {
            "user" => vec![Actor::User],
            _ => self.agents_named(from, to, &["user"])?.iter().map(Actor::from).collect(),
        };
        let text = accept("text", text, text::MESSAGE_LIMIT)?;
        if recipients.is_empty() || (from.agent().is_some() && recipients.contains(from)) {
            return Err(Refusal::ToSelf);
        }
        if self.config.is_left_alone && recipients == [Actor::User] && !fyi {
            self.mailboxes.require_room(&Actor::User)?;
            self.mail(from, &Actor::User, MessageBody::Message { text, is_answer: false }, false);
            return Ok(Answer::SentToNobody.into());
        }
        let mut sent = Vec::new();
        for to in &recipients {
            self.mailboxes.require_room(to)?;
            let is_answer = from.agent().is_some_and(|from| self.agents[from].askers.has(to));
            sent.push(self.mail(from, to, MessageBody::Message { text: text.clone(), is_answer }, !fyi));
            if let (Some(from), false) = (from.agent(), fyi) {
                self.agent_mut(from).askers.mark_answered(to);
            }
        }
        if let [Actor::Agent(to)] = &recipients[..] {
            self.copy_to_lead(from, to, &text);
        }
        if *from == Actor::User && !fyi && self.finishing.is_none() {
            self.reopen_goal();
        }
        let paused = self.run.paused().is_some() && recipients != [Actor::User];
        let stopped = self.stopped_among(recipients.iter().filter_map(Actor::agent));
        Ok(Outcome::Done { answer: Answer::Sent { to: recipients, stopped, paused }, edit: None, sent })
    }

    /// Neither a review nor the user's word must go round the lead.
    pub(super) fn copy_to_lead(&mut self, from: &Actor, to: &AgentName, text: &str) {
        let lead = self.lead();
        if *to != lead && self.mailboxes.require_room(&Actor::from(&lead)).is_ok() {
            self.tell(from, &lead, MessageBody::Copy { to: to.clone(), text: text.into() }, false);
        }
    }

    /// The agent has ended its turn with these words. Whoever wrote to it and has had no answer is given them.
    /// A reply is never answered in this way itself, so there is no chain of acknowledgements.
    pub(super) fn reply_to_askers(&mut self, name: &AgentName, words: &str) {
        let from = Actor::from(name);
        for (asker, asked_a_question) in self.agents[name].askers.all() {
            let is_here = asker.agent().is_none_or(|asker| self.config.has_agent(asker));
            if !is_here || self.mailboxes.require_room(&asker).is_err() {
                continue;
            }
            // Words that may be no more than "Noted" are not worth a request, unless they hold the asker's work up.
            let is_held_up = asker.agent().is_some_and(|asker| !self.agents[asker].stall.owed().is_empty());
            self.mail(&from, &asker, MessageBody::Reply { text: words.into() }, asked_a_question || is_held_up);
            if let Some(asker) = asker.agent() {
                self.copy_to_lead(&from, asker, words);
            }
        }
    }

    /// Once nobody is at work, a reply that woke nobody may be what the team is waiting for.
    pub(super) fn next_reply_step(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let has_reply =
            || self.mailboxes.quiet(&name.into()).any(|message| matches!(message.body, MessageBody::Reply { .. }));
        let is_due = self.agents[name].stall.awaits().is_some()
            && self.run.summary().is_none()
            && self.is_all_idle()
            && has_reply();
        is_due.then_some((Duration::ZERO, AgentStep::WakeForReply))
    }

    /// The number of the last message so far.
    pub fn message_mark(&self) -> MessageId {
        self.mailboxes.last_id()
    }

    /// The agents for which a message has been queued since `mark`.
    pub fn told_since(&self, mark: MessageId) -> Told {
        let mut told = Told::default();
        for agent in self.config.agents() {
            match self.mailboxes.queued_since(&agent.into(), mark).map(|message| message.wake).max() {
                Some(true) if self.running => told.woken.push(agent.clone()),
                Some(_) => told.later.push(agent.clone()),
                None => {}
            }
        }
        told
    }

    /// Queues a message and logs it.
    pub(super) fn mail(&mut self, from: &Actor, to: &Actor, body: MessageBody, wake: bool) -> Address {
        self.record(from.clone(), Some(to.clone()), LogEvent::Sent(body.clone()));
        self.queue(from, to, body, wake)
    }

    /// Wakes an agent with a message of teamctl's own.
    pub(super) fn prompt(&mut self, agent: &AgentName, body: MessageBody) {
        self.mail(&Actor::Teamctl, &agent.into(), body, true);
    }

    /// Queues a message about something that has been logged already. Nobody is told of their own doing.
    pub(super) fn tell(&mut self, from: &Actor, to: &AgentName, body: MessageBody, wake: bool) {
        if from.agent() != Some(to) && self.config.has_agent(to) {
            self.queue(from, &to.into(), body, wake);
        }
    }

    /// Wakes an agent whose turn was cut short, unless that is already queued.
    pub(super) fn carry_on(&mut self, agent: &AgentName) {
        if !self.mailboxes.waking(&agent.into()).any(|message| message.body == MessageBody::CarryOn) {
            self.prompt(agent, MessageBody::CarryOn);
        }
    }

    fn queue(&mut self, from: &Actor, to: &Actor, body: MessageBody, wake: bool) -> Address {
        match (wake, from, to) {
            (true, Actor::User, Actor::Agent(to)) => self.user_prompted(to),
            (true, Actor::Agent(from), Actor::Agent(to)) => self.count_hop(from, to),
            _ => {}
        }
        self.mailboxes.put(self.now.wall, from, to, body, wake)
    }
}
