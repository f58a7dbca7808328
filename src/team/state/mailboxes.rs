//! Every message, and how far it has got on its way to its recipient.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    model::{Actor, Address, AgentName, Message, MessageBody, MessageId, Refusal, Time},
    team::Ruling,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most messages that may wait for one recipient.
const MAILBOX_LIMIT: usize = 10_000;
/// How many received messages are kept for briefings, `read` and `inbox --all`.
const KEPT: usize = 20;
/// The lead's copies are kept for `read` alone, beside those.
const COPIES_KEPT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum DeliveryState {
    /// Queued for the inbox, which wakes the recipient.
    Wake,
    /// Queued for the next hook's context.
    Quiet,
    /// Received in a turn that has not ended. A crash repeats it.
    Held,
    /// Kept for briefings.
    Read,
}

#[derive(Clone, Default)]
pub struct Mailboxes {
    messages: Table<(Actor, DeliveryState, MessageId), Message>,
    last_id: Single<MessageId>,
}

impl Stored for Mailboxes {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("message", &mut self.messages), ("last_message", &mut self.last_id)]
    }
}

impl Mailboxes {
    pub fn put(&mut self, at: Time, from: &Actor, to: &Actor, body: MessageBody, wake: bool) -> Address {
        let id = self.last_id.get().next();
        self.last_id.set(id);
        self.enqueue(to, Message { id, at, from: from.clone(), body, wake, repeated: false });
        (to.clone(), id)
    }

    pub fn require_room(&self, to: &Actor) -> Ruling<()> {
        match self.queued(to) < MAILBOX_LIMIT {
            true => Ok(()),
            false => Err(Refusal::MailboxFull { to: to.clone(), limit: MAILBOX_LIMIT }),
        }
    }

    /// The messages that are to wake the recipient, oldest first.
    pub fn waking(&self, of: &Actor) -> impl DoubleEndedIterator<Item = &Arc<Message>> + use<'_> {
        self.with_state(of, DeliveryState::Wake)
    }

    pub fn waking_by_id(&self, of: &Actor, id: MessageId) -> Option<&Message> {
        self.messages.get(&(of.clone(), DeliveryState::Wake, id))
    }

    pub fn has_waking(&self, of: &Actor) -> bool {
        self.waking(of).next().is_some()
    }

    /// The messages that wait for the recipient's next request, oldest first.
    pub fn quiet(&self, of: &Actor) -> impl Iterator<Item = &Message> + use<'_> {
        self.with_state(of, DeliveryState::Quiet).map(Arc::as_ref)
    }

    /// The messages of the turn that is running.
    pub fn held(&self, of: &Actor) -> impl DoubleEndedIterator<Item = &Message> + use<'_> {
        self.with_state(of, DeliveryState::Held).map(Arc::as_ref)
    }

    pub fn queued(&self, of: &Actor) -> usize {
        self.waking(of).count() + self.quiet(of).count()
    }

    pub fn is_received(&self, (to, id): &Address) -> bool {
        let is_in = |state| self.messages.get(&(to.clone(), state, *id)).is_some();
        !is_in(DeliveryState::Wake) && !is_in(DeliveryState::Quiet)
    }

    /// The messages that it has received and that it can read again, oldest first.
    pub fn received(&self, of: &Actor) -> Vec<&Message> {
        let held = self.held(of).filter(|message| is_kept(of, message));
        let mut received: Vec<_> = self.with_state(of, DeliveryState::Read).map(Arc::as_ref).chain(held).collect();
        received.sort_by_key(|message| message.id);
        received
    }

    /// Those of them that belong in a briefing, newest first.
    pub fn latest(&self, of: &Actor) -> impl Iterator<Item = &Message> + use<'_> {
        self.received(of).into_iter().rev().filter(|message| is_lasting(message)).take(KEPT)
    }

    pub fn last_id(&self) -> MessageId {
        *self.last_id.get()
    }

    /// The recipient's messages that have been queued since the one with this number.
    pub fn queued_since(&self, of: &Actor, mark: MessageId) -> impl Iterator<Item = &Message> + use<'_> {
        let since =
            |state| self.messages.range((of.clone(), state, mark.next())..=(of.clone(), state, MessageId(u64::MAX)));
        since(DeliveryState::Wake).chain(since(DeliveryState::Quiet)).map(Arc::as_ref)
    }

    /// A queued message has reached the recipient's model.
    pub fn receive(&mut self, of: &Actor, id: MessageId) {
        self.shift(of, id, DeliveryState::Wake, DeliveryState::Held);
        self.shift(of, id, DeliveryState::Quiet, DeliveryState::Held);
    }

    /// Sends what waits for a hook through the inbox instead.
    pub fn wake_for_quiet(&mut self, of: &Actor) {
        for id in self.ids(of, DeliveryState::Quiet) {
            self.shift(of, id, DeliveryState::Quiet, DeliveryState::Wake);
        }
    }

    /// These messages are to wake nobody after all.
    pub fn quieten(&mut self, of: &Actor, is_stale: impl Fn(&MessageBody) -> bool) {
        let stale: Vec<_> =
            self.waking(of).filter(|message| is_stale(&message.body)).map(|message| message.id).collect();
        for id in stale {
            self.shift(of, id, DeliveryState::Wake, DeliveryState::Quiet);
        }
    }

    /// A message that counted as received has not reached the model after all.
    pub fn requeue(&mut self, of: &Actor, id: MessageId) {
        let Some(message) = self.messages.remove(&(of.clone(), DeliveryState::Held, id)) else { return };
        self.enqueue(of, message);
    }

    /// Queues the unfinished turn's messages again, marked as repeats.
    pub fn repeat_held(&mut self, of: &Actor) {
        for id in self.ids(of, DeliveryState::Held) {
            let Some(message) = self.messages.remove(&(of.clone(), DeliveryState::Held, id)) else { continue };
            self.enqueue(of, Message { repeated: true, ..message });
        }
    }

    /// The turn is over, so its messages are safely in the conversation.
    pub fn mark_held_as_read(&mut self, of: &Actor) {
        for id in self.ids(of, DeliveryState::Held) {
            let Some(message) = self.messages.remove(&(of.clone(), DeliveryState::Held, id)) else { continue };
            if is_kept(of, &message) {
                self.messages.insert((of.clone(), DeliveryState::Read, id), message);
            }
        }
        let is_copy =
            |message: &&Arc<Message>| matches!(message.body, MessageBody::Copy { .. }) && !is_lasting(message);
        let (copies, others): (Vec<_>, Vec<_>) = self.with_state(of, DeliveryState::Read).rev().partition(is_copy);
        let oldest: Vec<_> = copies
            .into_iter()
            .skip(COPIES_KEPT)
            .chain(others.into_iter().skip(KEPT))
            .map(|message| message.id)
            .collect();
        for id in oldest {
            self.messages.remove(&(of.clone(), DeliveryState::Read, id));
        }
    }

    /// The user's unread messages, which become read. With `all`, the latest read ones too.
    pub fn read_as_user(&mut self, all: bool) -> Vec<Message> {
        let user = &Actor::User;
        for id in [DeliveryState::Wake, DeliveryState::Quiet].map(|state| self.ids(user, state)).concat() {
            self.receive(user, id);
        }
        let read = self.with_state(user, DeliveryState::Read).map(Arc::as_ref).filter(|_| all);
        let mut messages: Vec<_> = read.chain(self.held(user)).cloned().collect();
        messages.sort_by_key(|message| message.id);
        self.mark_held_as_read(user);
        messages
    }

    /// Drops the recipient's messages that still wait for a hook and have been overtaken.
    pub fn withdraw_quiet(&mut self, of: &Actor, is_overtaken: impl Fn(&MessageBody) -> bool) {
        let overtaken: Vec<_> =
            self.quiet(of).filter(|message| is_overtaken(&message.body)).map(|message| message.id).collect();
        for id in overtaken {
            self.messages.remove(&(of.clone(), DeliveryState::Quiet, id));
        }
    }

    /// Drops the messages of agents that are gone. If one returns, they would be out of date.
    pub fn clear_up_after(&mut self, is_gone: impl Fn(&AgentName) -> bool) {
        self.messages.retain(|(to, ..), _| !to.agent().is_some_and(&is_gone));
    }

    /// Only the user's latest messages outlast a run, and they count as read.
    pub fn close_run(&mut self) {
        self.read_as_user(false);
        self.messages.retain(|(to, ..), _| *to == Actor::User);
    }

    fn with_state(&self, of: &Actor, state: DeliveryState) -> impl DoubleEndedIterator<Item = &Arc<Message>> + use<'_> {
        let key = |id| (of.clone(), state, MessageId(id));
        self.messages.range(key(0)..=key(u64::MAX))
    }

    fn ids(&self, of: &Actor, state: DeliveryState) -> Vec<MessageId> {
        self.with_state(of, state).map(|message| message.id).collect()
    }

    fn enqueue(&mut self, to: &Actor, message: Message) {
        let state = if message.wake { DeliveryState::Wake } else { DeliveryState::Quiet };
        self.messages.insert((to.clone(), state, message.id), message);
    }

    fn shift(&mut self, of: &Actor, id: MessageId, from: DeliveryState, to: DeliveryState) {
        let Some(message) = self.messages.remove(&(of.clone(), from, id)) else { return };
        self.messages.insert((of.clone(), to, id), message);
    }
}

/// Whether it belongs among the latest messages of a briefing. The others repeat what a briefing already says, and
/// could contradict it later.
fn is_lasting(message: &Message) -> bool {
    match message.body {
        MessageBody::Message { .. }
        | MessageBody::Reply { .. }
        | MessageBody::Unreported { .. }
        | MessageBody::Rebrief { note: Some(_), .. }
        | MessageBody::Proposal { .. }
        | MessageBody::TaskDone { .. } => true,
        MessageBody::Copy { .. } => message.from == Actor::User,
        _ => false,
    }
}

fn is_kept(of: &Actor, message: &Message) -> bool {
    *of == Actor::User || is_lasting(message) || matches!(message.body, MessageBody::Copy { .. })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(mailboxes: &mut Mailboxes, to: &Actor, body: MessageBody, wake: bool) -> Address {
        mailboxes.put(Time::default(), &Actor::Teamctl, to, body, wake)
    }

    fn words() -> MessageBody {
        MessageBody::Message { text: "words".into(), is_answer: false }
    }

    #[test]
    fn a_repeat_goes_back_the_way_that_it_came_and_is_marked() {
        let (mut mailboxes, fe) = (Mailboxes::default(), Actor::Agent("fe".into()));
        for wake in [true, false] {
            let address = put(&mut mailboxes, &fe, words(), wake);
            assert!(!mailboxes.is_received(&address));
            mailboxes.receive(&fe, address.1);
            assert!(mailboxes.is_received(&address));
        }
        mailboxes.repeat_held(&fe);
        assert!(mailboxes.waking(&fe).map(|message| (message.id.0, message.repeated)).eq([(1, true)]));
        assert!(mailboxes.quiet(&fe).map(|message| (message.id.0, message.repeated)).eq([(2, true)]));
    }

    #[test]
    fn only_the_latest_of_what_people_wrote_is_kept() {
        let (mut mailboxes, fe) = (Mailboxes::default(), Actor::Agent("fe".into()));
        for body in vec![words(); 25].into_iter().chain([MessageBody::CarryOn]) {
            let (_, id) = put(&mut mailboxes, &fe, body, true);
            mailboxes.receive(&fe, id);
        }
        mailboxes.mark_held_as_read(&fe);
        assert!(mailboxes.received(&fe).iter().map(|message| message.id.0).eq(6..=25));
    }

    #[test]
    fn the_user_reads_a_message_once_unless_asking_for_all() {
        let mut mailboxes = Mailboxes::default();
        put(&mut mailboxes, &Actor::User, words(), false);
        assert_eq!([false, false, true].map(|all| mailboxes.read_as_user(all).len()), [1, 0, 1]);
    }
}
