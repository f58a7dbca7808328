//! Getting waking messages into an agent's inbox, and taking their receipts.

use super::{
    Effect, Ruling, Team,
    agenda::{AgentStep, Due},
    state::agent::{
        RunningAgent,
        outbox::{Attempt, Receipt, RetryStep},
    },
};
use crate::{
    model::{Actor, AgentName, BatchId, InboxBatch, Message, MessageBody, MessageId, Refusal},
    text,
};
use std::{sync::Arc, time::Duration};

impl Team {
    /// Whether a post that arrived now would be acted on.
    fn accepts_posts(&self, name: &AgentName) -> bool {
        let agent = &self.agents[name];
        // A new turn does not begin under the old prompt, unless the restart may be a long way off.
        let current = !agent.process.is_outdated() || agent.turns.is_in_turn() || agent.restart_would_lose().is_some();
        agent.process.is_staying() && current && !self.awaits_launch_prompt(name) && self.run.paused().is_none()
    }

    fn can_post(&self, name: &AgentName) -> bool {
        let RunningAgent { startup, turns, outbox, trouble, .. } = &self.agents[name];
        let open = startup.can_take_posts() && !turns.is_escaping() && outbox.closed_by().is_none();
        open && !trouble.bars_posts() && self.is_tree_ready(name) && self.accepts_posts(name)
    }

    pub(super) fn next_post_step(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let RunningAgent { turns, outbox, .. } = &self.agents[name];
        // A busy agent may keep a post waiting for any time, so only an idle one's are retried.
        let is_idle = !turns.is_busy() || turns.is_only_in_background();
        let retry = outbox.next_retry(turns.last_active()).filter(|_| is_idle && self.can_post(name));
        let retry = retry.map(|(at, step)| (at, AgentStep::Retry(step)));
        let post = self.next_post(name, false).map(|at| (at, AgentStep::Post));
        retry.into_iter().chain(post).min_by_key(|(at, _)| self.now.awake.max(*at))
    }

    fn next_post(&self, name: &AgentName, at_boundary: bool) -> Option<Duration> {
        let at = self.agents[name].outbox.next_post(self.inbox_limits, at_boundary)?;
        (self.can_post(name) && self.unposted(name).next().is_some()).then_some(at)
    }

    fn unposted(&self, name: &AgentName) -> impl Iterator<Item = &Arc<Message>> + use<'_> {
        let posted = self.agents[name].outbox.posted();
        self.mailboxes.waking(&name.into()).filter(move |message| !posted.contains(&message.id))
    }

    /// The agent is about to make a request, which is to have all that waits for it.
    pub(super) fn post_at_boundary(&mut self, name: &AgentName) {
        while self.next_post(name, true).is_some_and(|at| at <= self.now.awake) {
            self.post_next_batch(name);
        }
    }

    /// Posts the oldest messages that are in no batch yet, as many as one post can carry.
    pub(super) fn post_next_batch(&mut self, name: &AgentName) {
        // The JSON is about as long as the words will be.
        let sizes = self.unposted(name).map(|message| serde_json::to_vec(message).map_or(0, |json| json.len()));
        let count = text::fitting(sizes, self.inbox_limits.bytes).max(1);
        let ids = self.unposted(name).take(count).map(|message| message.id).collect();
        let now = self.now.awake;
        let attempt = self.agent_mut(name).outbox.open_batch(now, ids);
        self.post(name, &attempt);
    }

    pub(super) fn take_retry_step(&mut self, name: &AgentName, step: RetryStep) {
        let now = self.now.awake;
        let outbox = &mut self.agent_mut(name).outbox;
        let RetryStep::PostAgain(batch) = step else { return outbox.give_up() };
        let Some(attempt) = outbox.retry(now, batch) else { return };
        self.post(name, &attempt);
    }

    fn post(&mut self, name: &AgentName, attempt: &Attempt) {
        let (now, limits) = (self.now.awake, self.inbox_limits);
        self.agent_mut(name).outbox.count_post(now, limits);
        self.effects.push(Effect::Post { agent: name.clone(), batch: self.batch(name, attempt) });
    }

    pub(super) fn batch(&self, name: &AgentName, attempt: &Attempt) -> InboxBatch {
        let messages = attempt.messages.iter().filter_map(|id| self.mailboxes.waking_by_id(&name.into(), *id));
        InboxBatch { id: attempt.batch, attempt: attempt.number, messages: messages.cloned().collect() }
    }

    /// A post has reached the agent. Returns its messages, or refuses the prompt so that the model does not see it.
    pub(super) fn take_receipt(&mut self, name: &AgentName, batch: BatchId) -> Ruling<Vec<MessageId>> {
        let receipt = self.agent_mut(name).outbox.take_receipt(batch);
        let ids = match receipt {
            Receipt::First(ids) if self.accepts_posts(name) => ids,
            Receipt::First(_) | Receipt::Duplicate => return Err(Refusal::PostHeld),
            Receipt::Unknown => Vec::new(),
        };
        let recipient = Actor::from(name);
        let agent = self.agents.entry(name.clone()).or_default();
        for id in &ids {
            let Some(Message { from, body, .. }) = self.mailboxes.waking_by_id(&recipient, *id) else { continue };
            if matches!(body, MessageBody::Rebrief { fresh: false, .. } | MessageBody::Stalled { .. }) {
                agent.awareness.want_briefing();
            }
            if let MessageBody::Message { text, is_answer } = body {
                agent.askers.add(from, text, *is_answer);
            }
            if *from != Actor::Teamctl {
                agent.stall.end_waiting();
            }
            self.mailboxes.receive(&recipient, *id);
        }
        Ok(ids)
    }
}
