//! What is on its way to an agent: messages, posts, briefings and news.

use super::{
    body::MessageBody,
    ids::{Actor, BatchId, MessageId, Revision, Time},
    work::{Entry, Section, Task, Topic},
};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};

/// A stored message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub at: Time,
    pub from: Actor,
    pub body: MessageBody,
    pub wake: bool,
    /// It may have arrived once already, before a crash.
    pub repeated: bool,
}

/// Messages that go to an inbox together.
#[derive(Clone, Debug, PartialEq)]
pub struct InboxBatch {
    pub id: BatchId,
    /// How often it has been posted, counting this time.
    pub attempt: u32,
    pub messages: Vec<Message>,
}

/// What an agent has yet to hear.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digest {
    pub briefing: Option<Briefing>,
    /// The roster is not the one in its system prompt.
    pub roster: bool,
    pub is_for_lead: bool,
    pub news: Option<News>,
    pub messages: Vec<Message>,
}

/// The first of `total` things, the most important first.
#[derive(Clone, Debug, PartialEq)]
pub struct Top<T> {
    pub items: Vec<T>,
    pub total: usize,
}

impl<T> Default for Top<T> {
    fn default() -> Self {
        Self { items: Vec::new(), total: 0 }
    }
}

impl<T: Clone> Top<T> {
    /// More than this cannot fit in a hook's context, so no more are copied.
    const MOST: usize = 400;

    pub fn of<'a>(mut all: impl Iterator<Item = &'a T>) -> Self
    where
        T: 'a,
    {
        let items: Vec<_> = all.by_ref().take(Self::MOST).cloned().collect();
        Self { total: items.len() + all.count(), items }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Briefing {
    pub goal: Option<String>,
    pub revision: Revision,
    /// The first `own_tasks` are the agent's own.
    pub tasks: Top<Task>,
    pub own_tasks: usize,
    /// team.toml's constraints and the user's entries.
    pub pinned: Top<Entry>,
    pub entries: Top<Entry>,
    pub sections: Arc<Vec<Section>>,
    pub topics: Top<Topic>,
    pub messages: Top<Message>,
}

/// The difference between two revisions of the board.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct News {
    pub revision: Revision,
    pub added: Top<Entry>,
    /// Decisions that replace one which the agent knew.
    pub revised: Top<Entry>,
    pub removed: Top<Entry>,
    /// The lines of the whiteboard's other text that have come, and gone.
    pub added_text: Vec<Section>,
    pub removed_text: Vec<Section>,
    /// The agent has just made an edit that it wrote without this.
    pub while_writing: bool,
}

/// How much an agent's inbox takes without dropping a post.
#[derive(Clone, Copy, Debug)]
pub struct InboxLimits {
    /// This many posts at once, and then one more for each `refill`.
    pub burst: u32,
    pub refill: Duration,
    /// Posts that the agent has not taken yet.
    pub queue: usize,
    /// The size of one post.
    pub bytes: usize,
}
