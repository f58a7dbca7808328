//! What only the user can deal with.

use super::{
    Ask,
    ids::AgentName,
    message::Message,
    status::{Activity, Death, Pause},
};
use crate::error::Error;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Need {
    Agent(AgentName, AgentNeed),
    Ask(Arc<Ask>),
    /// A tree cannot be made ready, or nothing can land.
    Workspace(Error),
    /// A board file cannot be used, and its last good copy is being served.
    BoardFile(Error),
    /// The agents go on, and what they change may be lost.
    NoCheckpoints(Error),
    Paused {
        why: Pause,
        budget_usd: Option<f64>,
    },
    /// Everyone is idle, and the goal is not done.
    Standstill {
        lead: AgentName,
        lead_stopped: bool,
    },
    Unread {
        latest: Arc<Message>,
        earlier: usize,
    },
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AgentNeed {
    Blocked(Activity),
    Died(Death),
    /// `words` are the API's.
    Login {
        words: String,
    },
    KeepsFailing {
        words: String,
    },
    Stalled {
        in_turn: bool,
    },
    ContextFull,
    StoppedWithWork,
    /// Its posts get no receipt.
    Deaf,
    NoTools,
    /// A setting of the user's keeps posts from being delivered.
    InboxClosed {
        setting: String,
    },
}
