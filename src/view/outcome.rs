//! What has come of a goal, for `wait` and `run`.

use super::{NeedView, Status};
use crate::model::{CommandResult, Denial, Figures, FileChange};
use serde::Serialize;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RunOutcome {
    pub met: bool,
    /// The lead's. There is none if it has not reported.
    pub summary: Option<String>,
    /// The latest check, command by command.
    pub verify: Vec<Verified>,
    pub files: Vec<String>,
    pub denied: Vec<Denial>,
    pub cost_usd: f64,
    pub branch: Option<String>,
    pub archive: Option<PathBuf>,
    /// What keeps it from going on.
    pub needs: Vec<NeedView>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verified {
    pub command: String,
    pub passed: bool,
    /// How it ended, in words.
    pub result: String,
    /// The end of its output, if it failed.
    pub output: String,
}

impl RunOutcome {
    pub fn new(status: &Status, files: Vec<FileChange>) -> Self {
        let verified = |result: &CommandResult| Verified {
            command: result.command.clone(),
            passed: result.is_green(),
            result: result.ending(),
            output: result.output.clone(),
        };
        Self {
            met: status.result.as_ref().is_some_and(|result| result.met),
            summary: status.summary.clone(),
            verify: status.check.iter().flat_map(|check| &check.results).map(verified).collect(),
            files: files.into_iter().map(|file| file.path).collect(),
            denied: status.denied.clone(),
            cost_usd: status.cost_usd,
            branch: status.branch.clone(),
            archive: None,
            needs: if status.goal_done { Vec::new() } else { status.needs.clone() },
        }
    }
}

impl Figures {
    pub fn outcome(&self) -> &'static str {
        match self.met {
            Some(true) => "met",
            Some(false) => "not met",
            None => "no report",
        }
    }
}
