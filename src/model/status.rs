//! What an agent, or the team, is doing.

use super::{
    ids::{AgentName, TaskId},
    job::ExitCause,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AgentState {
    Starting,
    Idle,
    Working,
    Blocked,
    Stalled,
    Limited,
    Error,
    #[default]
    Stopped,
}

/// What there is to say of an agent beyond its state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Activity {
    #[default]
    Nothing,
    /// In the agent's own words: what it is working on, its dialog, or its API error.
    Reported(String),
    WaitsForLead,
    /// It is taking so long to start that it may be showing a dialog that reports nothing.
    LateToStart,
    Restarting,
    /// Its worktree is being made ready, with this step if it is a slow one.
    Preparing(String),
    /// Its process is being ended for good.
    Stopping,
    NoProgress,
    BackgroundJob,
    Paused,
    Quit,
    Died(Death),
}

/// Why an agent has been left stopped, though nobody asked for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Death {
    WhileStarting(ExitCause),
    /// It began to work with no sign of its hooks, and was ended.
    Unguarded,
    /// It has used up its restarts. This was its last end.
    Repeated(ExitCause),
    /// Its worktree could not be made ready, for this reason.
    NoTree(String),
}

/// Why a changed agent is not restarted yet, though its turn is over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestartLoss {
    Draft,
    Job,
}

/// Why the team is paused. It is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Asked,
    Budget,
    /// Agents kept waking each other, and nothing came of it.
    Chatter,
    /// This task kept being reported and reopened, and no file changed.
    Circling(TaskId),
}

/// A chain of this many messages, each waking the sender of the next, with nothing changed, is going nowhere.
pub const CHATTER_LIMIT: u32 = 20;

/// How far `finish` has got.
#[derive(Clone, Debug, PartialEq)]
pub enum FinishProgress {
    AwaitingAnswers(Vec<AgentName>),
    AwaitingLessons(AgentName),
    Stopping,
}
