//! Mailboxes: sending, and each message's way through the lanes.

use super::{Outcome, PendingLogEntry, Ruling, Team, accept, saved::DeliveryState};
use crate::{
    model::{Actor, Address, AgentName, Answer, LogEntry, LogKind, Message, MessageBody, MessageId, Refusal},
    text,
};

/// The most messages that may wait for one recipient.
const MAILBOX_LIMIT: usize = 10_000;
/// How much of a message between teammates the lead is given.
const COPY_LENGTH: usize = 300;
/// How many received messages are kept for briefings, `read` and `inbox --all`.
const KEPT: usize = 20;

impl Team {
    pub(super) fn lane(&self, of: &Actor, lane: DeliveryState) -> impl DoubleEndedIterator<Item = &Message> + use<'_> {
        let key = |id| (of.clone(), lane, MessageId(id));
        self.saved.mail.range(key(0)..=key(u64::MAX)).map(|(_, mail)| mail)
    }

    pub(super) fn ids(&self, of: &Actor, lane: DeliveryState) -> Vec<MessageId> {
        self.lane(of, lane).map(|mail| mail.id).collect()
    }

    pub(super) fn has_waking_mail(&self, of: &Actor) -> bool {
        self.lane(of, DeliveryState::Wake).next().is_some()
    }

    pub(super) fn queued(&self, of: &Actor) -> usize {
        self.lane(of, DeliveryState::Wake).count() + self.lane(of, DeliveryState::Quiet).count()
    }

    pub fn is_received(&self, (to, id): &Address) -> bool {
        [DeliveryState::Wake, DeliveryState::Quiet]
            .into_iter()
            .all(|lane| !self.saved.mail.contains_key(&(to.clone(), lane, *id)))
    }

    pub(super) fn shift(
        &mut self,
        of: &Actor,
        id: MessageId,
        from: DeliveryState,
        to: DeliveryState,
    ) -> Option<&mut Message> {
        let mail = self.saved.mail.remove(&(of.clone(), from, id))?;
        self.saved.mail.insert((of.clone(), to, id), mail);
        self.saved.mail.get_mut(&(of.clone(), to, id))
    }

    /// Queues a message and logs it.
    pub(super) fn mail(&mut self, from: &Actor, to: &Actor, notice: MessageBody, wake: bool) -> Address {
        let kind = match notice {
            MessageBody::Message { .. } => LogKind::Message,
            MessageBody::Rebrief { .. } | MessageBody::Stalled { .. } => LogKind::Rebrief,
            _ => LogKind::Notice,
        };
        let entry = LogEntry { at: self.now.wall, kind, from: from.clone(), to: Some(to.clone()), text: String::new() };
        self.log.push(PendingLogEntry { entry, notice: Some(notice.clone()) });
        self.queue(from, to, notice, wake)
    }

    /// Queues a message about something that has been logged already. Nobody is told of their own doing.
    pub(super) fn tell(&mut self, from: &Actor, to: &AgentName, notice: MessageBody, wake: bool) {
        if from.agent() != Some(to) && self.config.role_of(to).is_some() {
            self.queue(from, &to.into(), notice, wake);
        }
    }

    fn queue(&mut self, from: &Actor, to: &Actor, notice: MessageBody, wake: bool) -> Address {
        if let (true, Actor::Agent(to)) = (wake, to) {
            match from {
                Actor::User => self.user_stepped_in(to),
                Actor::Agent(from) => self.count_hop(from, to),
                Actor::Teamctl => {}
            }
        }
        let id = self.saved.counters.edit().message.bump();
        let mail = Message { id, at: self.now.wall, from: from.clone(), body: notice, wake, repeated: false };
        self.saved.mail.insert((to.clone(), if wake { DeliveryState::Wake } else { DeliveryState::Quiet }, id), mail);
        (to.clone(), id)
    }

    pub(super) fn send(&mut self, from: &Actor, name: &str, given: &str, fyi: bool) -> Ruling {
        let recipients: Vec<_> = match text::fold(name).as_str() {
            "user" => vec![Actor::User],
            _ => self.agents(from, name, &["user"])?.iter().map(Actor::from).collect(),
        };
        let text = accept("text", given, text::MESSAGE_LIMIT)?;
        if recipients.is_empty() || (from.agent().is_some() && recipients.contains(from)) {
            return Err(Refusal::ToSelf);
        }
        if let Some(to) = recipients.iter().find(|to| self.queued(to) >= MAILBOX_LIMIT) {
            return Err(Refusal::MailboxFull { to: to.clone(), limit: MAILBOX_LIMIT });
        }
        let sent = recipients
            .iter()
            .map(|to| self.mail(from, to, MessageBody::Message { text: text.clone() }, !fyi))
            .collect();
        if let (Actor::Agent(_), [to @ Actor::Agent(name)]) = (from, &recipients[..])
            && ![from, to].contains(&&self.lead())
            && self.queued(&self.lead()) < MAILBOX_LIMIT
        {
            let copy = MessageBody::Copy {
                to: self.config.title(name).into(),
                text: text::line(&text::clip(&text, COPY_LENGTH)),
            };
            self.queue(from, &self.lead(), copy, false);
        }
        // More is being asked for, so the goal has to be reported again.
        if *from == Actor::User && !fyi && self.saved.run.done.is_some() && self.finishing.is_none() {
            self.saved.run.edit().done = None;
        }
        let paused = self.saved.run.paused.is_some() && recipients != [Actor::User];
        let stopped = self.stopped_among(recipients.iter().filter_map(Actor::agent));
        Ok(Outcome::Done { answer: Answer::Sent { to: text::join(&recipients), stopped, paused }, edit: None, sent })
    }

    /// Wakes an agent whose turn was cut short, unless that is already queued.
    pub(super) fn carry_on(&mut self, agent: &AgentName) {
        if !self.lane(&agent.into(), DeliveryState::Wake).any(|mail| mail.body == MessageBody::CarryOn) {
            self.mail(&Actor::Teamctl, &agent.into(), MessageBody::CarryOn, true);
        }
    }

    /// The turn is over, so its mail is safely in the conversation.
    pub(super) fn settle_mail(&mut self, of: &Actor) {
        for id in self.ids(of, DeliveryState::Held) {
            if self
                .shift(of, id, DeliveryState::Held, DeliveryState::Read)
                .is_some_and(|mail| !mail.body.lasting() && *of != Actor::User)
            {
                self.saved.mail.remove(&(of.clone(), DeliveryState::Read, id));
            }
        }
        for id in self.ids(of, DeliveryState::Read).into_iter().rev().skip(KEPT) {
            self.saved.mail.remove(&(of.clone(), DeliveryState::Read, id));
        }
    }

    /// Queues the unfinished turn's mail again, marked as a repeat.
    pub(super) fn repeat_mail(&mut self, agent: &AgentName) {
        for id in self.ids(&agent.into(), DeliveryState::Held) {
            if let Some(mail) = self.requeue(agent, id) {
                mail.repeated = true;
            }
        }
    }

    pub(super) fn requeue(&mut self, agent: &AgentName, id: MessageId) -> Option<&mut Message> {
        let wake = self.saved.mail.get(&(agent.into(), DeliveryState::Held, id))?.wake;
        self.shift(
            &agent.into(),
            id,
            DeliveryState::Held,
            if wake { DeliveryState::Wake } else { DeliveryState::Quiet },
        )
    }

    /// The messages that it has received and that are worth reading again, oldest first.
    pub(super) fn latest(&self, of: &Actor) -> Vec<&Message> {
        let held = self.lane(of, DeliveryState::Held).rev().filter(|mail| mail.body.lasting()).take(KEPT);
        let mut latest: Vec<_> = self.lane(of, DeliveryState::Read).chain(held).collect();
        latest.sort_by_key(|mail| mail.id);
        latest
    }

    pub(super) fn inbox(&mut self, all: bool) -> Vec<Message> {
        let mut mail: Vec<_> = self.lane(&Actor::User, DeliveryState::Read).filter(|_| all).cloned().collect();
        for lane in [DeliveryState::Wake, DeliveryState::Quiet] {
            for id in self.ids(&Actor::User, lane) {
                mail.extend(self.shift(&Actor::User, id, lane, DeliveryState::Held).cloned());
            }
        }
        self.settle_mail(&Actor::User);
        mail.sort_by_key(|mail| mail.id);
        mail
    }
}
