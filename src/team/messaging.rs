//! Sending messages: `send`, and what teamctl itself has to say.

use super::{Ruling, Team, input::accept, operations::Outcome};
use crate::{
    model::{Actor, Address, AgentName, Answer, LogEvent, MessageBody, Refusal, op},
    text,
};

/// How much of a message between teammates the lead is given.
const COPY_LENGTH: usize = 300;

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
        let mut sent = Vec::new();
        for to in &recipients {
            self.mailboxes.need_room(to)?;
            sent.push(self.mail(from, to, MessageBody::Message { text: text.clone() }, !fyi));
        }
        if let [Actor::Agent(to)] = &recipients[..] {
            self.copy_to_lead(from, to, &text);
        }
        if *from == Actor::User && !fyi && self.finishing.is_none() {
            self.run.mark_not_done();
        }
        let paused = self.run.paused().is_some() && recipients != [Actor::User];
        let stopped = self.stopped_among(recipients.iter().filter_map(Actor::agent));
        Ok(Outcome::Done { answer: Answer::Sent { to: recipients, stopped, paused }, edit: None, sent })
    }

    /// A review must not go round the lead.
    fn copy_to_lead(&mut self, from: &Actor, to: &AgentName, text: &str) {
        let lead = self.lead();
        let between_teammates = from.agent().is_some_and(|from| *from != lead) && *to != lead;
        if between_teammates && self.mailboxes.need_room(&Actor::from(&lead)).is_ok() {
            let text = text::line(&text::clip(text, COPY_LENGTH));
            self.tell(from, &lead, MessageBody::Copy { to: to.clone(), text }, false);
        }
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
            (true, Actor::User, Actor::Agent(to)) => self.user_stepped_in(to),
            (true, Actor::Agent(from), Actor::Agent(to)) => self.count_hop(from, to),
            _ => {}
        }
        self.mailboxes.put(self.now.wall, from, to, body, wake)
    }
}
