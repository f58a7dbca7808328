//! What a finished run leaves. The types that serialise are stored.

use super::{
    Check, FileChange, GoalResult, SavedWork,
    ids::{AgentName, LessonId, RoleName, Time},
    log::LogEntry,
    message::Message,
    work::Task,
};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One agent's answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retro {
    pub agent: AgentName,
    pub worked: String,
    pub problems: String,
    pub next: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub id: LessonId,
    pub text: String,
    pub scope: LessonScope,
    pub applied: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LessonScope {
    Project,
    Team,
    Role(RoleName),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    pub goal: Option<String>,
    /// The goals that the run had before that one.
    pub earlier_goals: Vec<String>,
    pub archive: PathBuf,
    pub started: Time,
    pub ended: Time,
    pub topics: usize,
    pub decisions: usize,
    pub revisions: usize,
    pub tasks: usize,
    pub reopened: usize,
    pub compactions: usize,
    pub stalls: usize,
    pub denials: usize,
    pub rebriefs: usize,
    pub messages: usize,
    /// Messages that the user had not read at the end.
    pub unread: usize,
    pub cost_usd: f64,
    /// What the lead reported, if it did.
    pub met: Option<bool>,
    /// Where its work has landed, and where the rest is.
    pub branch: Option<String>,
    pub saved: Vec<SavedWork>,
}

/// All that retro.md is made from.
#[derive(Debug, Default)]
pub struct Retrospective {
    /// The earlier runs, then this one.
    pub runs: Vec<Figures>,
    pub result: Option<GoalResult>,
    /// The commit that was checked out when the run began.
    pub base: Option<String>,
    pub files: Vec<FileChange>,
    pub checks: Vec<Check>,
    pub answers: Vec<Retro>,
    pub lessons: Vec<Lesson>,
    pub done: Vec<Task>,
    pub unfinished: Vec<Task>,
    /// What agents wrote to the user, and the user has not read.
    pub unread: Vec<Message>,
    pub costs: Vec<(AgentName, f64)>,
    pub log: Vec<LogEntry>,
}
