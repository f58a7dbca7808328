//! What outlives the supervisor. Every type here is stored as JSON: add fields with defaults, and rename none.

use super::copies::Copies;
use crate::model::{
    Actor, AgentName, Entry, EntryId, Figures, Lesson, LessonId, Message, MessageId, ProcessId, Retro, Revision,
    Single, Table, Task, TaskId, Time, TopicId, Tracked,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub counters: Single<Counters>,
    pub run: Single<Run>,
    pub seats: Tracked<AgentName, SavedAgent>,
    pub mail: Tracked<(Actor, DeliveryState, MessageId), Message>,
    pub entries: Tracked<EntryId, Entry>,
    /// Entries that have left the board, by the revision that took them, until every agent has heard.
    pub retired: Tracked<(Revision, EntryId), Entry>,
    pub copies: Copies,
    /// Unfinished tasks are kept apart, so that no hook slows down as finished ones pile up.
    pub tasks: Tracked<TaskId, Task>,
    pub finished_tasks: Tracked<TaskId, Task>,
    pub asks: Tracked<TopicId, Ask>,
    /// These two outlast a run.
    pub lessons: Tracked<LessonId, Lesson>,
    pub past_runs: Tracked<usize, Figures>,
}

impl Saved {
    pub fn tables(&mut self) -> Vec<(&'static str, &mut dyn Table)> {
        vec![
            ("counters", &mut self.counters.0),
            ("run", &mut self.run.0),
            ("seat", &mut self.seats),
            ("mail", &mut self.mail),
            ("entry", &mut self.entries),
            ("retired", &mut self.retired),
            ("copy", &mut self.copies.wholes),
            ("splice", &mut self.copies.splices),
            ("task", &mut self.tasks),
            ("finished_task", &mut self.finished_tasks),
            ("ask", &mut self.asks),
            ("lesson", &mut self.lessons),
            ("past_run", &mut self.past_runs),
        ]
    }

    pub fn seat(&self, agent: &AgentName) -> &SavedAgent {
        static NEW: std::sync::LazyLock<SavedAgent> = std::sync::LazyLock::new(SavedAgent::default);
        self.seats.get(agent).unwrap_or(&NEW)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    pub message: MessageId,
    pub entry: EntryId,
    pub topic: TopicId,
    pub task: TaskId,
    pub lesson: LessonId,
    pub revision: Revision,
    /// Claude Code has started here before, so it is past its first-time dialogs.
    pub has_started: bool,
}

/// One goal, from `up` to `finish`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub goal: Option<String>,
    pub started: Option<Time>,
    /// The constraints of team.toml that have been put on the board.
    pub constraints: Vec<String>,
    pub paused: Option<Pause>,
    /// The lead's summary, while the goal is done, and its last one even if more has been asked for since.
    pub done: Option<String>,
    pub last_summary: Option<String>,
    /// The goal that team.toml had when the run got its own, so that an edit to it can be told.
    pub goal_in_file: Option<String>,
    /// The last log entry before the run.
    pub log_start: i64,
    /// Those who have been asked for a retrospective, and what they said.
    pub asked: Vec<AgentName>,
    pub answers: Vec<Retro>,
    pub lessons: Vec<LessonId>,
    /// Chosen before anything is moved, so that a `finish` that fails can be repeated.
    pub archive: Option<std::path::PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Asked,
    Budget,
    /// Agents kept waking each other, and nothing came of it.
    Chatter,
}

/// What is kept of one agent between its processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedAgent {
    pub conversation: Option<String>,
    /// Claude Code has saved the conversation. One with no turn yet cannot be resumed.
    pub resumable: bool,
    pub process: Option<ProcessId>,
    /// It has begun a turn and not come to the end of it.
    pub mid_turn: bool,
    /// The board revision that it has been told.
    pub revision: Revision,
    pub cost_usd: f64,
    /// Claude Code's own running total, as last reported.
    pub metered_usd: f64,
    pub context_percent: Option<u8>,
    pub took_part: bool,
}

/// Where a message is on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    /// Queued for the inbox.
    Wake,
    /// Queued for the next hook's context.
    Quiet,
    /// Received in a turn that has not ended. A crash repeats it.
    Held,
    /// Kept for briefings.
    Read,
}

/// What the file does not say about a topic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ask {
    /// Who opened it, and who was asked.
    pub involved: Vec<AgentName>,
    pub waiting_for: Vec<AgentName>,
    /// A decision that the file has replaced while its line is still on the board.
    pub superseded: Option<String>,
    /// The line that the team was last woken for.
    pub announced: Option<String>,
}
