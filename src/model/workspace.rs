//! A run whose agents work in worktrees, and whose result is a branch. What serialises is stored.

use super::{Actor, AgentName, Check, CommitId, FileChange, FileList, RoleName, TaskId, TreeName};
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum WorkspaceKind {
    #[default]
    Shared,
    Worktrees,
}

/// Where such a run's work is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub branch: String,
    pub base: CommitId,
    /// The branch as it was last seen, for if it is deleted.
    pub tip: CommitId,
    /// The worktrees are in this folder.
    pub trees: PathBuf,
    /// The project's root, from the top of the repository.
    pub prefix: PathBuf,
}

impl Site {
    pub fn tree(&self, name: &TreeName) -> PathBuf {
        self.trees.join(name.as_str())
    }

    /// The project's root in that tree.
    pub fn folder(&self, name: &TreeName) -> PathBuf {
        self.tree(name).iter().chain(&self.prefix).collect()
    }
}

/// An agent's own tree has its name. No agent's name begins with `_`.
impl TreeName {
    /// For the agents that edit nothing. It follows the branch.
    pub fn shared() -> Self {
        "_shared".into()
    }

    /// Where work is merged and checked.
    pub fn landing() -> Self {
        "_landing".into()
    }

    pub fn agent(&self) -> Option<AgentName> {
        (!self.as_str().starts_with('_')).then(|| self.as_str().into())
    }
}

impl From<&AgentName> for TreeName {
    fn from(agent: &AgentName) -> Self {
        agent.as_str().into()
    }
}

/// What is to be done with a tree, besides making it if it is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeWish {
    /// Put its work on a branch of its own, since this task has been cancelled.
    pub shelve: Option<TaskId>,
    /// Drop its work, which has been handed over.
    pub release: bool,
    /// Bring it up to the tip, with its work.
    pub sync: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TreeOrder {
    pub name: TreeName,
    pub wish: TreeWish,
    /// Work that was handed over, to go between the tip and the agent's own.
    pub under: Vec<CommitId>,
    /// Work that the agent had handed over, and is to have back.
    pub resumed: Option<(TaskId, CommitId)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeReport {
    /// It had been made before, and had gone.
    pub was_lost: bool,
    pub saved: Option<SavedWork>,
    /// The work that has been shelved, as one commit.
    pub shelved: Option<CommitId>,
    /// The files in which bringing it up to the tip has left conflict markers.
    pub conflicts: Vec<String>,
}

/// Work that has not landed, and where it is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedWork {
    /// Whose it is, or which task's.
    pub of: String,
    pub branch: Option<String>,
    /// The tree, if it has been left as it was.
    pub folder: Option<PathBuf>,
}

/// A task that has been reported, and waits in the merge queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub task: TaskId,
    pub owner: AgentName,
    /// Whose scope the work is judged by.
    pub role: RoleName,
    pub by: Actor,
    pub summary: String,
    /// It is meant to fail its check, and is to land with the task that mends that.
    pub hands_over: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LandingOrder {
    pub landing: Landing,
    pub text: String,
    /// Counts the task's landings. With the task's number, it marks the commit.
    pub number: usize,
    /// The handed-over tasks that land with it, oldest first.
    pub under: Vec<(TaskId, CommitId)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LandingEnd {
    /// A task that changed nothing has no commit.
    Landed(Vec<TaskCommit>),
    HandedOver(TaskCommit),
    SentBack(Setback),
    /// Nothing can land until the user has put this right.
    Stuck {
        problem: Error,
        /// It is cheap to see whether they have.
        retries_by_itself: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskCommit {
    pub task: TaskId,
    pub commit: CommitId,
    pub files: Vec<FileChange>,
}

/// Why a task has not landed, and is its owner's again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Setback {
    /// `earlier` are the subjects of the commits that changed those files first.
    Conflict {
        files: FileList,
        earlier: Vec<String>,
    },
    Markers {
        files: FileList,
    },
    OutOfScope {
        files: FileList,
    },
    /// Changes inside these would be on no commit of the branch.
    InnerRepositories {
        files: FileList,
    },
    Hook {
        output: String,
    },
    Red {
        check: Check,
    },
    TreeLost,
}
