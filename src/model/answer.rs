//! The result of an operation that was carried out. Each variant is a phrase under `[answer]` in phrases.toml.

use super::{
    AskId, Undone,
    ids::{Actor, AgentName, EntryId, LessonId, TaskId, TopicId},
};
use serde::Serialize;

/// `stopped` are those who will hear of it only at their next start.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Answer {
    Sent {
        to: Vec<Actor>,
        stopped: Vec<AgentName>,
        paused: bool,
    },
    Rebriefed {
        agents: Vec<AgentName>,
        stopped: Vec<AgentName>,
    },
    Restarting {
        agents: Vec<AgentName>,
    },
    Stopping {
        agents: Vec<AgentName>,
    },
    Added {
        entry: EntryId,
    },
    Retired {
        entry: EntryId,
    },
    Restored {
        backups: String,
    },
    Accepted,
    Proposed,
    Opened {
        topic: TopicId,
        asked: Vec<AgentName>,
    },
    Said {
        topic: TopicId,
    },
    Decided {
        topic: TopicId,
        revised: bool,
    },
    Assigned {
        task: TaskId,
        to: AgentName,
        waiting: bool,
        is_busy: bool,
        stopped: Vec<AgentName>,
    },
    TaskDone {
        task: TaskId,
    },
    TaskQueued {
        task: TaskId,
    },
    Reopened {
        task: TaskId,
    },
    Cancelled {
        task: TaskId,
        waiting: Vec<TaskId>,
    },
    Approved {
        ask: AskId,
        rules: Vec<String>,
    },
    Denied {
        ask: AskId,
    },
    Answered {
        ask: AskId,
        answers: Vec<String>,
    },
    /// The message to the user has been kept, but nobody is going to answer it.
    SentToNobody,
    Paused,
    Resumed,
    GoalDone,
    GoalChecking,
    Undone {
        undone: Undone,
        dry_run: bool,
    },
    Retro,
    Lesson {
        lesson: LessonId,
    },
    Finishing,
    LessonApplied {
        lesson: LessonId,
        file: String,
        changed: bool,
    },
    LessonDropped {
        lesson: LessonId,
    },
}

/// Those to whom an operation has sent a message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Told {
    pub woken: Vec<AgentName>,
    /// They hear with their next request.
    pub later: Vec<AgentName>,
}
