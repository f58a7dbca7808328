//! Getting waking mail into an agent's inbox: batching, the inbox's rate, receipts and retries.

use super::{
    Effect, Ruling, Team,
    live::{InFlight, Phase, Session},
    saved::DeliveryState,
};
use crate::{
    model::{Actor, AgentName, BatchId, Failure, InboxBatch, Message, MessageBody, MessageId, Refusal},
    text,
};
use std::{collections::BTreeSet, time::Duration};

/// The inbox silently drops posts past a burst of 30, refilled at one per 2 s. These keep a margin from both.
const BURST: u32 = 28;
const REFILL: Duration = Duration::from_millis(2050);
/// Past this many posts without a receipt, mail gathers into one more, which goes out at the next tool boundary.
const UNRECEIPTED: usize = 3;
/// The allowance that is kept back for such gathered posts.
const RESERVE: u32 = 6;
/// The inbox drops what is queued past 50.
const QUEUE_LIMIT: usize = 40;
/// An idle agent takes a post within milliseconds. Each further attempt waits this much longer.
const RECEIPT_PATIENCE: Duration = Duration::from_secs(5);
const ATTEMPTS: u32 = 3;

impl Team {
    /// Whether a post would be acted on now.
    fn accepts_posts(&self, agent: &AgentName) -> bool {
        let live = &self.live[agent];
        // A new turn must not begin under the old prompt.
        let current = !live.session.outdated || live.session.turn.is_some();
        live.phase == Phase::Running && live.wish.is_none() && current && self.saved.run.paused.is_none()
    }

    /// Posts what is queued. `at_boundary` says that the agent is about to make a request.
    pub(super) fn advance_posts(&mut self, agent: &AgentName, at_boundary: bool) {
        let session = &self.live[agent].session;
        // Receipts come through the tools' server.
        let open = session.began
            && session.equipped
            && session.tool_servers.0 > 0
            && session.interrupting.is_none()
            && session.inbox_closed_by.is_none();
        // Each post would only fail as the last request did.
        let barred = session
            .trouble
            .as_ref()
            .is_some_and(|trouble| matches!(trouble.failure, Failure::Limit | Failure::Login) && !trouble.retrying);
        if !open || barred || !self.accepts_posts(agent) {
            return;
        }
        self.retry_posts(agent);
        loop {
            let Session { posts, allowance_whole, .. } = &self.live[agent].session;
            let urgent = at_boundary || posts.is_empty();
            if posts.len() >= if urgent { QUEUE_LIMIT } else { UNRECEIPTED } {
                return;
            }
            let allowed_at = allowance_whole.saturating_sub(REFILL * (BURST - if urgent { 0 } else { RESERVE }));
            let batch = self.batch(agent);
            if batch.is_empty() || !self.due(allowed_at) {
                return;
            }
            let post = self.new_post(agent, batch);
            self.write_post(agent, post);
        }
    }

    /// The oldest messages that are in no post yet, as many as one post can carry.
    fn batch(&self, agent: &AgentName) -> Vec<MessageId> {
        let posted: BTreeSet<_> = self.live[agent].session.posts.iter().flat_map(|post| &post.mail).collect();
        let mut bytes = 0;
        let fits = |mail: &&Message| {
            let first = bytes == 0;
            // The JSON is about as long as the words will be.
            bytes += serde_json::to_vec(mail).map_or(0, |json| json.len());
            first || bytes <= text::MESSAGE_LIMIT
        };
        let waiting = self.lane(&agent.into(), DeliveryState::Wake).filter(|mail| !posted.contains(&mail.id));
        waiting.take_while(fits).map(|mail| mail.id).collect()
    }

    pub(super) fn new_post(&mut self, agent: &AgentName, mail: Vec<MessageId>) -> InboxBatch {
        let at = self.now.awake;
        let live = self.live(agent);
        let post = InFlight { id: live.last_post.bump(), attempt: 1, last_attempt: ATTEMPTS, at, mail };
        let filled = self.fill(agent, &post);
        self.live(agent).session.posts.push(post);
        filled
    }

    fn fill(&self, agent: &AgentName, post: &InFlight) -> InboxBatch {
        let mail = post.mail.iter().filter_map(|id| self.saved.mail.get(&(agent.into(), DeliveryState::Wake, *id)));
        InboxBatch { id: post.id, attempt: post.attempt, mail: mail.cloned().collect() }
    }

    fn write_post(&mut self, agent: &AgentName, post: InboxBatch) {
        let now = self.now.awake;
        let session = &mut self.live(agent).session;
        session.allowance_whole = session.allowance_whole.max(now) + REFILL;
        // A post that was dropped has no event of its own to bring us back.
        self.due(now + RECEIPT_PATIENCE);
        self.effects.push(Effect::Post { agent: agent.clone(), post });
    }

    /// A busy agent may keep a post waiting for any time, so only an idle one's are retried.
    fn retry_posts(&mut self, agent: &AgentName) {
        for at in 0..self.live[agent].session.posts.len() {
            let live = &self.live[agent];
            let InFlight { attempt, last_attempt, at: posted, .. } = live.session.posts[at];
            let only_in_background = live.session.background && live.session.turn.is_none() && !live.is_blocked();
            if (live.is_busy() && !only_in_background)
                || !self.due(posted.max(live.session.active) + RECEIPT_PATIENCE * attempt)
            {
                continue;
            }
            let now = self.now.awake;
            let session = &mut self.live(agent).session;
            if attempt == last_attempt {
                session.deaf = true;
                continue;
            }
            (session.posts[at].attempt, session.posts[at].at) = (attempt + 1, now);
            let post = self.fill(agent, &self.live[agent].session.posts[at]);
            self.write_post(agent, post);
        }
    }

    /// A post has reached the agent. Returns its messages, or refuses the prompt so that the model does not see it.
    pub(super) fn receipt(&mut self, agent: &AgentName, id: BatchId) -> Ruling<Vec<MessageId>> {
        let accepted = self.accepts_posts(agent);
        let session = &mut self.live(agent).session;
        let Some(at) = session.posts.iter().position(|post| post.id == id) else {
            return if session.arrived_retries.contains(&id) { Err(Refusal::PostHeld) } else { Ok(Vec::new()) };
        };
        let post = session.posts.remove(at);
        // The inbox works again, so what was given up on is worth another round.
        if std::mem::take(&mut session.deaf) {
            session.posts.iter_mut().for_each(|post| post.last_attempt = post.attempt + ATTEMPTS);
        }
        session.arrived_retries.extend((post.attempt > 1).then_some(id));
        if !accepted {
            return Err(Refusal::PostHeld);
        }
        for id in &post.mail {
            let Some(mail) = self.shift(&agent.into(), *id, DeliveryState::Wake, DeliveryState::Held) else { continue };
            let rebriefs = matches!(mail.body, MessageBody::Rebrief { fresh: false, .. } | MessageBody::Stalled { .. });
            let answers = mail.from != Actor::Teamctl;
            let live = self.live(agent);
            live.session.briefed &= !rebriefs;
            live.watch.awaits.take_if(|_| answers);
        }
        Ok(post.mail)
    }
}
