//! Entries, topics and tasks.

use super::{
    CommitId, RoleName, Setback,
    ids::{Actor, AgentName, EntryId, Revision, TaskId, TopicId},
};
use serde::{Deserialize, Serialize};

/// A line of the board, as it stands in the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BoardLine {
    pub tag: String,
    pub text: String,
    /// The topic that a decision came from.
    pub topic: Option<TopicId>,
}

impl BoardLine {
    /// The text without what is nested under it.
    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    #[serde(flatten)]
    pub line: BoardLine,
    /// The revision that brought it.
    pub revision: Revision,
    /// The user put it there.
    #[serde(default)]
    pub by_user: bool,
}

/// What the whiteboard has under one heading, besides entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topic {
    pub id: TopicId,
    pub question: String,
    pub remarks: Vec<Remark>,
    /// Those who were asked and have not answered.
    pub waiting_for: Vec<AgentName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Remark {
    Opinion { by: String, text: String },
    Decision { text: String, reason: String, revised: bool },
}

impl Topic {
    /// Its decisions, oldest first.
    pub fn decisions(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::Decision { text, .. } => Some(text.as_str()),
            Remark::Opinion { .. } => None,
        })
    }

    /// The decision in force.
    pub fn decision(&self) -> Option<&str> {
        self.decisions().next_back()
    }

    /// Each opinion's author and text.
    pub fn opinions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::Opinion { by, text } => Some((by.as_str(), text.as_str())),
            Remark::Decision { .. } => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub owner: AgentName,
    /// Who assigned it. That is not known of a task from before format 3.
    pub author: Option<Actor>,
    pub text: String,
    pub state: TaskState,
    pub after: Vec<TaskId>,
    /// Its reports and corrections, oldest first.
    pub history: Vec<TaskNote>,
    /// Its owner's role. While it waits for any free agent of that role, `owner` is the role's name.
    #[serde(default)]
    pub role: Option<RoleName>,
    /// The rest is for a run with worktrees. This counts how often it has landed.
    #[serde(default)]
    pub landings: usize,
    /// Its work, while that is in no tree and has not landed.
    #[serde(default)]
    pub handed: Option<CommitId>,
    /// Why its last report did not land.
    #[serde(default)]
    pub setback: Option<Setback>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskNote {
    pub kind: NoteKind,
    pub by: Option<Actor>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    Report,
    Correction,
}

impl Task {
    pub fn new(id: TaskId, owner: AgentName, text: String) -> Self {
        let state = TaskState::Waiting;
        Self {
            id,
            owner,
            author: None,
            text,
            state,
            after: Vec::new(),
            history: Vec::new(),
            role: None,
            landings: 0,
            handed: None,
            setback: None,
        }
    }

    pub fn corrections(&self) -> impl Iterator<Item = &TaskNote> {
        self.history.iter().filter(|note| note.kind == NoteKind::Correction)
    }

    /// The report that stands, if the task is done.
    pub fn result(&self) -> Option<&TaskNote> {
        self.history.last().filter(|note| {
            note.kind == NoteKind::Report && matches!(self.state, TaskState::Done | TaskState::HandedOver)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TaskState {
    /// A task in `after` is not done, or the lead has yet to look at its report.
    Waiting,
    Open,
    /// Its work fails the check on purpose, and lands with that of a task that comes after it.
    #[serde(rename = "handed_over")]
    #[strum(to_string = "handed over")]
    HandedOver,
    Done,
    Cancelled,
}

impl TaskState {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Waiting | Self::Open | Self::HandedOver)
    }
}

/// A change to the two files. Tags and texts are plain, not Markdown.
#[derive(Clone, Debug, PartialEq)]
pub enum BoardEdit {
    Add {
        tag: String,
        text: String,
    },
    Replace {
        old: BoardLine,
        tag: String,
        text: String,
    },
    Retire(BoardLine),
    Open {
        topic: TopicId,
        question: String,
    },
    Say {
        topic: TopicId,
        tag: String,
        text: String,
    },
    /// With a `question`, the topic is opened first.
    Decide {
        topic: TopicId,
        question: Option<String>,
        decision: String,
        reason: String,
    },
}
