//! Slow work that is done by a program, while the engine goes on. An effect starts a job, and an event reports its end.

use super::need::Need;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    /// Run team.toml's `notify` command for this need.
    Notify(Need),
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobEnd {
    pub cause: ExitCause,
    /// The end of what it wrote to standard output and standard error.
    pub output: String,
}

/// How an agent's process, or a job's, came to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitCause {
    Status(i32),
    Signal(i32),
    /// teamctl ended it.
    Ended,
    TimedOut,
    /// It could not be run, for this reason.
    NotStarted(String),
}
