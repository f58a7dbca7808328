//! The posts on their way to an agent's inbox: the inbox's rate, receipts and retries.

use crate::model::{BatchId, InboxLimits, MessageId};
use std::{collections::BTreeSet, time::Duration};

/// Past this many posts without a receipt, messages gather into one more, which goes out at the next tool boundary.
const UNRECEIPTED: usize = 3;
/// The part of the inbox's burst that is kept back for such gathered posts.
const RESERVE: u32 = 6;
/// An idle agent takes a post within milliseconds. Each further attempt waits this much longer.
const RECEIPT_PATIENCE: Duration = Duration::from_secs(5);
const ATTEMPTS: u32 = 3;

#[derive(Clone, Default)]
pub struct Outbox {
    last_id: BatchId,
    in_flight: Vec<InFlight>,
    /// Batches that were posted more than once, and have arrived.
    arrived_retries: Vec<BatchId>,
    /// When the inbox will take a whole burst again.
    refilled_at: Duration,
    /// A batch has had every attempt, and no receipt.
    deaf: bool,
    /// The user's setting that keeps posts from being delivered.
    closed_by: Option<String>,
}

/// A batch that has no receipt yet.
#[derive(Clone)]
struct InFlight {
    attempt: Attempt,
    last_attempt: u32,
    posted_at: Duration,
}

/// One post of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub batch: BatchId,
    pub number: u32,
    pub messages: Vec<MessageId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RetryStep {
    PostAgain(BatchId),
    GiveUp,
}

#[derive(Debug, PartialEq)]
pub enum Receipt {
    First(Vec<MessageId>),
    /// Another attempt at the same batch has arrived already.
    Duplicate,
    /// It is not from this supervisor: the user may have typed it.
    Unknown,
}

impl Outbox {
    pub fn awaits_receipt(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn is_deaf(&self) -> bool {
        self.deaf
    }

    pub fn closed_by(&self) -> Option<&str> {
        self.closed_by.as_deref()
    }

    /// The messages that are in a batch already.
    pub fn posted(&self) -> BTreeSet<MessageId> {
        self.in_flight.iter().flat_map(|post| &post.attempt.messages).copied().collect()
    }

    /// When another batch may be posted, unless it has to wait for a receipt.
    /// `at_boundary` says that the agent is about to make a request.
    pub fn next_post(&self, limits: InboxLimits, at_boundary: bool) -> Option<Duration> {
        let urgent = at_boundary || self.in_flight.is_empty();
        let (most, burst) = if urgent { (limits.queue, limits.burst) } else { (UNRECEIPTED, limits.burst - RESERVE) };
        (self.in_flight.len() < most).then(|| self.refilled_at.saturating_sub(limits.refill * burst))
    }

    /// What is next to be done about a missing receipt, for an agent that has been idle since `idle_since`.
    pub fn next_retry(&self, idle_since: Duration) -> Option<(Duration, RetryStep)> {
        let next = |post: &InFlight| {
            let at = post.posted_at.max(idle_since) + RECEIPT_PATIENCE * post.attempt.number;
            match post.attempt.number < post.last_attempt {
                true => Some((at, RetryStep::PostAgain(post.attempt.batch))),
                false => (!self.deaf).then_some((at, RetryStep::GiveUp)),
            }
        };
        self.in_flight.iter().filter_map(next).min_by_key(|(at, _)| *at)
    }

    pub fn set_closed_by(&mut self, setting: Option<String>) {
        self.closed_by = setting;
    }

    pub fn open_batch(&mut self, now: Duration, messages: Vec<MessageId>) -> Attempt {
        self.last_id = self.last_id.next();
        let attempt = Attempt { batch: self.last_id, number: 1, messages };
        self.in_flight.push(InFlight { attempt: attempt.clone(), last_attempt: ATTEMPTS, posted_at: now });
        attempt
    }

    pub fn retry(&mut self, now: Duration, batch: BatchId) -> Option<Attempt> {
        let post = self.in_flight.iter_mut().find(|post| post.attempt.batch == batch)?;
        post.attempt.number += 1;
        post.posted_at = now;
        Some(post.attempt.clone())
    }

    /// An attempt goes through the inbox, and uses up some of its burst.
    pub fn count_post(&mut self, now: Duration, limits: InboxLimits) {
        self.refilled_at = self.refilled_at.max(now) + limits.refill;
    }

    pub fn give_up(&mut self) {
        self.deaf = true;
    }

    pub fn take_receipt(&mut self, batch: BatchId) -> Receipt {
        let Some(at) = self.in_flight.iter().position(|post| post.attempt.batch == batch) else {
            return if self.arrived_retries.contains(&batch) { Receipt::Duplicate } else { Receipt::Unknown };
        };
        let arrived = self.in_flight.remove(at).attempt;
        if arrived.number > 1 {
            self.arrived_retries.push(batch);
        }
        // The inbox works again, so what was given up on is worth another round.
        if self.deaf {
            self.deaf = false;
            for post in &mut self.in_flight {
                post.last_attempt = post.attempt.number + ATTEMPTS;
            }
        }
        Receipt::First(arrived.messages)
    }

    pub fn forget_process(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;

    #[test]
    fn a_batch_that_was_posted_twice_is_received_once() {
        let mut outbox = Outbox::default();
        let batch = outbox.open_batch(NOW, vec![MessageId(7)]).batch;
        assert_eq!(outbox.next_retry(NOW), Some((RECEIPT_PATIENCE, RetryStep::PostAgain(batch))));
        outbox.retry(NOW, batch);
        let receipts = [batch, batch, batch.next()].map(|batch| outbox.take_receipt(batch));
        assert_eq!(receipts, [Receipt::First(vec![MessageId(7)]), Receipt::Duplicate, Receipt::Unknown]);
    }

    #[test]
    fn a_busy_agents_messages_gather_until_a_tool_boundary() {
        let limits = InboxLimits { burst: 10, refill: Duration::from_secs(1), queue: 5, bytes: 0 };
        let mut outbox = Outbox::default();
        (0..UNRECEIPTED).for_each(|_| drop(outbox.open_batch(NOW, Vec::new())));
        assert_eq!([false, true].map(|at_boundary| outbox.next_post(limits, at_boundary)), [None, Some(NOW)]);
    }
}
