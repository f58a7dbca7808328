//! Things to be said to an agent, as data. Each variant is a phrase of the same name in templates/.

use super::*;
use serde::{Deserialize, Serialize};

/// A value whose `kind` names a phrase in one table of phrases.toml, and whose fields fill it in.
pub trait Phrase: Serialize {
    const TABLE: &'static str;
}

/// What a message says. These are stored, so a variant or a field can be added but not renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    Message {
        text: String,
    },
    Goal {
        goal: String,
    },
    Rebrief {
        note: Option<String>,
        fresh: bool,
    },
    /// Its turn was cut short.
    CarryOn,
}

impl Notice {
    /// Whether it belongs among the latest messages of a briefing. The others repeat what a briefing already says,
    /// and could contradict it later.
    pub fn lasting(&self) -> bool {
        matches!(self, Self::Message { .. } | Self::Rebrief { note: Some(_), .. })
    }
}

/// The result of an operation that was carried out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Answer {
    /// `stopped` names those who will get it at their next start.
    Sent {
        to: String,
        stopped: String,
    },
    Rebriefed {
        agents: String,
    },
    Restarting {
        agents: Vec<AgentName>,
    },
    Stopping {
        agents: Vec<AgentName>,
    },
}

/// Why something was not done. Its phrase has two lines: the cause, and what to do instead.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Refusal {
    NoSuchAgent {
        name: String,
        known: String,
    },
    NoSuch {
        what: Subject,
        id: u64,
    },
    NeedsId,
    Empty {
        field: &'static str,
    },
    TooLong {
        field: &'static str,
        bytes: usize,
        limit: usize,
    },
    ToSelf,
    MailboxFull {
        to: Actor,
        limit: usize,
    },
    UserOnly,
    LeadOnly {
        tool: &'static str,
    },
    BadArguments {
        problem: String,
    },
    TeamDown,
    /// A post that came twice, or at a time when it cannot be acted on. It is not lost.
    PostHeld,
}

impl Phrase for Notice {
    const TABLE: &'static str = "notice";
}

impl Phrase for Answer {
    const TABLE: &'static str = "answer";
}

impl Phrase for Refusal {
    const TABLE: &'static str = "refusal";
}
