//! Things to be said to an agent, as data. Each variant is a phrase of the same name in templates/.

use super::{
    ids::{Actor, AgentName, EntryId, LessonId, TaskId, TopicId},
    op::Subject,
    run::Retro,
    work::TaskState,
};
use serde::{Deserialize, Serialize};

/// A value whose `kind` names a phrase in one table of phrases.toml, and whose fields fill it in.
pub trait Phrase: Serialize {
    const TABLE: &'static str;
}

/// What a message says. These are stored, so a variant or a field can be added but not renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MessageBody {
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
        to: String,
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
        owner: String,
        summary: String,
    },
    /// For the owner of a task that someone else ended.
    TaskClosed {
        task: TaskId,
    },
    Stranded {
        task: TaskId,
        waiting: String,
    },
    /// For the lead, whose tasks these now are.
    Orphaned {
        role: AgentName,
        tasks: String,
    },
    /// An automatic re-brief.
    Stalled {
        looping: bool,
    },
    Reminder {
        tasks: String,
    },
    /// For the lead. `words` are the teammate's last.
    TeammateStalled {
        agent: String,
        words: String,
    },
    TeammateSilent {
        agent: String,
        tasks: String,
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
    pub agent: String,
    pub tasks: String,
    pub topics: String,
    pub stopped: bool,
}

impl MessageBody {
    /// Whether it belongs among the latest messages of a briefing. The others repeat what a briefing already says,
    /// and could contradict it later.
    pub fn lasting(&self) -> bool {
        matches!(
            self,
            Self::Message { .. } | Self::Rebrief { note: Some(_), .. } | Self::Proposal { .. } | Self::TaskDone { .. }
        )
    }
}

/// The result of an operation that was carried out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Answer {
    /// `stopped` names those who will get it at their next start.
    Sent {
        to: String,
        stopped: String,
        paused: bool,
    },
    Rebriefed {
        agents: String,
        stopped: String,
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
    Proposed,
    Opened {
        topic: TopicId,
        asked: String,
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
        to: String,
        waiting: bool,
        stopped: String,
    },
    TaskDone {
        task: TaskId,
    },
    Reopened {
        task: TaskId,
    },
    Cancelled {
        task: TaskId,
        waiting: String,
    },
    Paused,
    Resumed,
    GoalDone,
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

/// Why something was not done. Its phrase has two lines: the cause, and what to do instead.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Refusal {
    NoSuchAgent {
        name: String,
        known: String,
    },
    NoSuch {
        what: Subject,
        id: u64,
    },
    NeedsId,
    Empty {
        field: &'static str,
    },
    TooLong {
        field: &'static str,
        bytes: usize,
        limit: usize,
    },
    ToSelf,
    MailboxFull {
        to: Actor,
        limit: usize,
    },
    UserOnly,
    LeadOnly {
        tool: &'static str,
    },
    BadArguments {
        problem: String,
    },
    TeamDown,
    /// A post that came twice, or at a time when it cannot be acted on. It is not lost.
    PostHeld,
    TeammatesOnly,
    AlreadyPosted {
        entry: EntryId,
    },
    AlreadyDecided {
        topic: TopicId,
    },
    NoSuchConnection {
        name: String,
        known: String,
    },
    NotOwner {
        task: TaskId,
        owner: String,
    },
    TaskOver {
        task: TaskId,
        state: TaskState,
    },
    TooManyTasks {
        limit: usize,
    },
    UnreadCorrection {
        task: TaskId,
    },
    /// The board changed while the model was answering. The news follows.
    Stale,
    BoardFile {
        path: String,
        is_lead: bool,
    },
    TeamFile {
        path: String,
    },
    /// `owners` may edit it.
    OutOfScope {
        path: String,
        owners: String,
    },
    Discards {
        command: String,
    },
    Paused,
    OverBudget {
        spent: String,
    },
    Unfinished {
        tasks: String,
        topics: String,
    },
    OtherGoal {
        goal: String,
    },
    NoRun,
    Finishing,
    AgentsOnly,
    NoSuchLesson {
        lesson: LessonId,
    },
    LessonApplied {
        lesson: LessonId,
    },
}

impl Phrase for MessageBody {
    const TABLE: &'static str = "notice";
}

impl Phrase for Answer {
    const TABLE: &'static str = "answer";
}

impl Phrase for Refusal {
    const TABLE: &'static str = "refusal";
}
