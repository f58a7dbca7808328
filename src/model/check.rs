//! team.toml's `verify` commands, and what came of running them. These are stored.

use super::{ExitCause, FileList, TaskId, Time};
use serde::{Deserialize, Serialize};

/// One run of all the commands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub at: Time,
    pub reasons: Vec<CheckReason>,
    pub results: Vec<CommandResult>,
    /// The files that changed while it ran.
    pub changed: FileList,
    /// The same files had been checked before, and these are the results of then.
    pub reused: bool,
}

impl Check {
    pub fn is_green(&self) -> bool {
        self.results.iter().all(CommandResult::is_green)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckReason {
    /// To know how things stood before the team's work.
    Baseline,
    Task(TaskId),
    Goal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandResult {
    pub command: String,
    pub end: ExitCause,
    pub seconds: f64,
    /// The end of what it printed, if it failed.
    pub output: String,
}

impl CommandResult {
    pub fn is_green(&self) -> bool {
        self.end == ExitCause::Status(0)
    }
}

/// How the lead has ended the goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GoalResult {
    pub summary: String,
    pub met: bool,
    /// The check that it stands on. There is none without `verify`, or if the goal is not met.
    pub check: Option<Check>,
}
