//! Entries, topics and tasks.

use super::ids::{AgentName, EntryId, Revision, TaskId, TopicId};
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
    pub text: String,
    pub state: TaskState,
    pub after: Vec<TaskId>,
    /// Why it was reopened, oldest first.
    pub corrections: Vec<String>,
    pub summary: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TaskState {
    /// A task in `after` is not done.
    Waiting,
    Open,
    Done,
    Cancelled,
}

impl TaskState {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Waiting | Self::Open)
    }
}

/// A change to the two files. Tags and texts are plain, not Markdown.
#[derive(Clone, Debug, PartialEq)]
pub enum BoardEdit {
    Add { tag: String, text: String },
    Retire(BoardLine),
    Open { topic: TopicId, question: String },
    Say { topic: TopicId, tag: String, text: String },
    Decide { topic: TopicId, decision: String, reason: String },
}
