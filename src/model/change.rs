//! What has changed in the project's files, and whose doing it was. These are stored.

use super::{AgentName, ChangeId, CommitId, RunId, TaskId, Time, TreeName};
use serde::{Deserialize, Serialize};

/// The difference between two checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub id: ChangeId,
    pub at: Time,
    #[serde(flatten)]
    pub blame: Blame,
    /// The first few of its files. The checkpoint store has all.
    pub files: Vec<FileChange>,
    pub file_count: usize,
    /// It has changed or removed a file that was there.
    pub overwrites: bool,
    /// The files whose content could not be kept, before or after.
    pub unkept: Vec<String>,
    /// The worktree that it was made in, if it was in one.
    pub tree: Option<TreeName>,
    /// If it is a commit on the run's branch.
    pub commit: Option<CommitId>,
    /// The rest is the rules' to fill in. This says that it has left its worktree, for a commit or a branch.
    pub is_settled: bool,
    pub run: RunId,
    pub task: Option<TaskId>,
    pub undone_by: Option<ChangeId>,
}

/// Whose a change is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Blame {
    /// The agents whose calls were running. With none, it was the user or a background job.
    pub by: Vec<AgentName>,
    /// Those of them that may edit these files.
    pub writers: Vec<AgentName>,
    /// The changes that it takes back, if it is an undo.
    pub undoes: Vec<ChangeId>,
}

impl Blame {
    pub fn is_undo(&self) -> bool {
        !self.undoes.is_empty()
    }

    /// An agent made it, and not as an undo.
    pub fn is_work(&self) -> bool {
        !self.by.is_empty() && !self.is_undo()
    }

    pub fn is_stray(&self) -> bool {
        self.is_work() && self.writers.is_empty()
    }

    /// The agents whose task it may be a part of.
    pub fn authors(&self) -> &[AgentName] {
        if self.writers.is_empty() { &self.by } else { &self.writers }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the project's root. What is not UTF-8 in it has been replaced.
    pub path: String,
    pub kind: FileChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileChangeKind {
    Added,
    Modified,
    Deleted,
}

/// The first few of some files, and how many more there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileList {
    pub paths: Vec<String>,
    pub more: usize,
}

impl FileList {
    const SHOWN: usize = 20;

    /// `unnamed` are files besides these.
    pub fn of<'a>(files: impl IntoIterator<Item = &'a FileChange>, unnamed: usize) -> Self {
        let mut files = files.into_iter();
        let paths = files.by_ref().take(Self::SHOWN).map(|file| file.path.clone()).collect();
        Self { paths, more: files.count() + unnamed }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.more == 0
    }
}

impl Change {
    /// How many of its files it names.
    pub const FILES_NAMED: usize = 50;

    pub fn of(blame: Blame, files: &[FileChange]) -> Self {
        Self {
            blame,
            files: files.iter().take(Self::FILES_NAMED).cloned().collect(),
            file_count: files.len(),
            overwrites: files.iter().any(|file| file.kind != FileChangeKind::Added),
            ..Self::default()
        }
    }

    /// An agent made it, and it is still where it was made.
    pub fn is_standing_work(&self) -> bool {
        self.blame.is_work() && self.undone_by.is_none() && !self.is_settled
    }

    pub fn file_list(&self) -> FileList {
        FileList::of(&self.files, self.file_count - self.files.len())
    }
}

/// Some changes, as a command or a tool names them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    Change(ChangeId),
    Task(TaskId),
    /// The team's work in a run: by default this one, or else the last.
    Run(Option<RunId>),
}

/// What an undo has done, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Undone {
    /// Where a revert is, if any of it had landed.
    pub branch: Option<String>,
    /// The changes that it has made itself: one for each place.
    pub changes: Vec<ChangeId>,
    pub files: Vec<FileChange>,
    /// Files that stay as they are, since a version of theirs was not kept.
    pub left: Vec<String>,
    /// If there are any, nothing has been changed.
    pub conflicts: Vec<String>,
}

impl Undone {
    pub fn and(mut self, other: Self) -> Self {
        self.branch = self.branch.or(other.branch);
        self.changes.extend(other.changes);
        self.files.extend(other.files);
        self.left.extend(other.left);
        self.conflicts.extend(other.conflicts);
        self
    }
}
