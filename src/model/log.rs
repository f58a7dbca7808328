//! The record of what happened.

use super::{
    AskId, AskKind, Change, Check, Setback, TreeName, Verdict,
    body::MessageBody,
    call::Objection,
    ids::{Actor, TaskId, Time, TopicId},
    job::ExitCause,
    need::Need,
    report::Denier,
    run::Lesson,
    status::AgentState,
    work::Entry,
};
use serde::{Deserialize, Serialize};

/// Something that is to be logged, before it is put into words.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingLogEntry {
    pub at: Time,
    pub from: Actor,
    pub to: Option<Actor>,
    pub event: LogEvent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LogEvent {
    Sent(MessageBody),
    Up,
    Down,
    Paused(Need),
    Resumed,
    NotifyFailed(ExitCause),

    State(AgentState),
    Exited(ExitCause),
    Quit,
    LostTools,
    CouldNotResume,
    Cleared,
    Compacted,
    Stalled {
        looping: bool,
    },
    Refused(Objection),

    Posted(String),
    /// A decision's line has been away, or has gained a note.
    PostedAgain(String),
    Retired(Entry),
    /// The whiteboard's text under these headings has changed.
    ProseChanged(Vec<String>),
    MergedOldCopy,
    SubagentHalted,
    Denied {
        tool: String,
        by: Denier,
    },
    TopicOpened {
        topic: TopicId,
        question: String,
    },
    TopicRemoved(TopicId),
    Opinion {
        topic: TopicId,
        text: String,
    },
    Decided {
        topic: TopicId,
        text: String,
        revised: bool,
    },

    TaskAssigned {
        task: TaskId,
        text: String,
    },
    /// It had been waiting.
    TaskStarted(TaskId),
    TaskDone {
        task: TaskId,
        summary: String,
    },
    TaskReopened {
        task: TaskId,
        reason: String,
    },
    TaskCancelled(TaskId),

    Asked {
        ask: AskId,
        kind: AskKind,
        tool: String,
    },
    Answered {
        ask: AskId,
        verdict: Verdict,
    },
    TaskQueued(TaskId),
    TaskLanded(TaskId),
    TaskHandedOver {
        task: TaskId,
        summary: String,
    },
    TaskSentBack {
        task: TaskId,
        setback: Setback,
    },
    LandingStuck(String),
    TreeStep {
        tree: TreeName,
        words: String,
    },
    TreeFailed(String),
    Changed(Change),
    Checked(Check),
    CheckpointFailed(String),
    CheckpointsWork,
    Finishing,
    RetroGiven,
    LessonProposed(Lesson),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogKind {
    /// Written by the user or an agent.
    Message,
    /// Written by teamctl for an agent or the user.
    Notice,
    State,
    /// Something about the team or a process.
    Event,
    /// A supervisor has started.
    Up,
    Compaction,
    Rebrief,
    Stall,
    Refusal,
    Denial,
    Entry,
    Topic,
    Opinion,
    Decision,
    Revision,
    Task,
    Reopened,
    Change,
    Stray,
    Undo,
    Check,
    Ask,
}

/// It is stored. `text` is for people, and no program reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    pub at: Time,
    pub kind: LogKind,
    pub from: Actor,
    pub to: Option<Actor>,
    pub text: String,
    /// The same in the team's language, if that is not English. An entry need not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translated: Option<String>,
    /// The sender's new state, in an entry of that kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<AgentState>,
}

/// A log entry's place in the log. Zero is before the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPosition(pub i64);
