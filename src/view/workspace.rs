//! Worktrees and the merge queue, as they are shown.

use crate::model::{AgentName, Figures, SavedWork, Setback, TaskId, TreeName};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A task in the merge queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub task: TaskId,
    pub owner: AgentName,
    /// What is being done with it, if it has its turn.
    pub step: Option<String>,
}

impl fmt::Display for Queued {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "task {} ({}, {})", self.task, self.owner, self.step.as_deref().unwrap_or("waiting"))
    }
}

impl TreeName {
    pub fn words(&self) -> String {
        self.agent()
            .map_or(format!("the {} tree", self.as_str().trim_start_matches('_')), |agent| format!("{agent}'s tree"))
    }
}

impl fmt::Display for SavedWork {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let branch = self.branch.iter().map(|branch| format!("on the branch {branch}"));
        let places: Vec<_> =
            branch.chain(self.folder.iter().map(|folder| format!("in {}", folder.display()))).collect();
        write!(f, "Work of {} that has not landed is {}", self.of, places.join(", and "))
    }
}

impl fmt::Display for Setback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Conflict { files, .. } => write!(f, "it conflicts with what has landed, in {files}"),
            Self::Markers { files } => write!(f, "conflict markers are left in {files}"),
            Self::OutOfScope { files } => write!(f, "it changes what its role may not edit: {files}"),
            Self::InnerRepositories { files } => write!(f, "it changes repositories inside this one: {files}"),
            Self::Hook { output } => write!(f, "a commit hook has refused it:\n{output}"),
            Self::Red { check } => write!(f, "verify is {}", check.words()),
            Self::TreeLost => f.write_str("its worktree has gone"),
        }
    }
}

impl Figures {
    /// For a pull request. The branch has the work of all the run's goals.
    pub fn title(&self) -> String {
        let goals: Vec<_> = self.earlier_goals.iter().chain(&self.goal).map(String::as_str).collect();
        if goals.is_empty() { self.branch.clone().unwrap_or_default() } else { goals.join("; ") }
    }
}
