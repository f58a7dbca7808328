//! What a message says. Each variant is a phrase of the same name under `[notice]` in phrases.toml.

use super::{
    ids::{AgentName, TaskId, TopicId},
    run::Retro,
};
use serde::{Deserialize, Serialize};

/// These are stored, so a change to a variant needs a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MessageBody {
    /// Written by the user or an agent.
    Message {
        text: String,
    },
    Goal {
        goal: String,
    },
    Rebrief {
        note: Option<String>,
        fresh: bool,
    },
    /// Its turn was cut short.
    CarryOn,
    /// For the lead: the start of a message between teammates.
    Copy {
        to: AgentName,
        text: String,
    },
    Proposal {
        text: String,
    },
    Asked {
        topic: TopicId,
        question: String,
    },
    /// For the lead: nobody else is going to answer.
    Undecided {
        topic: TopicId,
        question: String,
        opinions: Vec<String>,
    },
    /// It does not quote the decision. The board news does, and cannot be out of date.
    Decided {
        topic: TopicId,
        revised: bool,
    },
    Task {
        task: TaskId,
        text: String,
        corrections: Vec<String>,
    },
    Reopened {
        task: TaskId,
        reason: String,
    },
    /// For the lead.
    TaskDone {
        task: TaskId,
        summary: String,
    },
    /// For those who depend on the task's owner.
    TaskResult {
        task: TaskId,
        owner: AgentName,
        summary: String,
    },
    /// For the owner of a task that someone else ended.
    TaskClosed {
        task: TaskId,
    },
    /// For the lead: `waiting` wait for a task that was cancelled.
    Stranded {
        task: TaskId,
        waiting: Vec<TaskId>,
    },
    /// For the lead, whose tasks these now are.
    Orphaned {
        agent: AgentName,
        tasks: Vec<TaskId>,
    },
    /// An automatic re-brief.
    Stalled {
        looping: bool,
    },
    Reminder {
        tasks: Vec<TaskId>,
    },
    /// For the lead. `words` are the teammate's last.
    TeammateStalled {
        agent: AgentName,
        words: String,
    },
    TeammateSilent {
        agent: AgentName,
        tasks: Vec<TaskId>,
        words: String,
    },
    AllIdle {
        debts: Vec<Debt>,
    },
    /// For the user: the lead's last words, when nothing else is going to happen.
    Standstill {
        words: String,
    },
    GoalDone {
        summary: String,
    },
    Retro,
    /// For the lead: the answers to the retrospective.
    Lessons {
        answers: Vec<Retro>,
    },
}

/// What one agent owes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Debt {
    pub agent: AgentName,
    pub tasks: Vec<TaskId>,
    pub topics: Vec<TopicId>,
    pub stopped: bool,
}
