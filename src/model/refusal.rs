//! Why something was not done. Each variant is a phrase under `[refusal]` in phrases.toml, of two lines: the cause,
//! and what to do instead.

use super::{
    AskId, ChangeId, FileList, RunId,
    ids::{Actor, AgentName, EntryId, LessonId, RoleName, TaskId, TopicId},
    op::{OpKind, Subject},
    work::TaskState,
};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Refusal {
    NoSuchAgent {
        name: String,
        known: Vec<String>,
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
        tool: OpKind,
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
    /// It is a constraint of team.toml's, or the user's.
    Protected {
        entry: EntryId,
    },
    IsDecision {
        entry: EntryId,
        topic: TopicId,
    },
    NeedsTopic,
    NothingHeld,
    /// For a subagent.
    Repeating,
    RootGone,
    UnlistedTool {
        tool: String,
    },
    AlreadyDecided {
        topic: TopicId,
    },
    NoSuchConnection {
        name: String,
        known: Vec<String>,
    },
    NotOwner {
        task: TaskId,
        owner: AgentName,
    },
    TaskOver {
        task: TaskId,
        state: TaskState,
    },
    TaskWaiting {
        task: TaskId,
        after: Vec<TaskId>,
    },
    TooManyTasks {
        limit: usize,
    },
    UnreadCorrection {
        task: TaskId,
    },
    /// The board changed while the model was writing a report. The news follows.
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
        owners: Vec<RoleName>,
    },
    Discards {
        command: String,
    },
    MovesBranch {
        command: String,
    },
    Sweeps {
        command: String,
    },
    AmendsOthers,
    StagesOthers {
        path: String,
    },
    NoSuchChange {
        change: ChangeId,
    },
    NoSuchRun {
        run: RunId,
    },
    AlreadyUndone {
        change: ChangeId,
        by: ChangeId,
    },
    NotOwnChange {
        change: ChangeId,
        by: Vec<AgentName>,
    },
    UndoConflicts {
        files: Vec<String>,
    },
    /// The goal's check has not ended.
    Checking,
    AskOver {
        ask: AskId,
        was_open: bool,
    },
    WrongAnswer {
        ask: AskId,
        is_question: bool,
    },
    AnswerEach {
        ask: AskId,
        questions: usize,
    },
    NoRule {
        ask: AskId,
    },
    DeniedByUser {
        reason: Option<String>,
    },
    NobodyThere,
    /// The name is that of a role with these agents.
    SeveralAgents {
        name: String,
        agents: Vec<AgentName>,
    },
    Landing {
        task: TaskId,
    },
    Unlanded {
        agent: AgentName,
        files: FileList,
    },
    Settled {
        change: ChangeId,
        task: Option<TaskId>,
    },
    OtherWorkspace {
        has_worktrees: bool,
    },
    OtherTree {
        path: String,
        own: String,
    },
    SharedStash,
    OthersBranch {
        command: String,
    },
    TreeGone,
    Paused,
    OverBudget {
        cost_usd: f64,
        budget_usd: Option<f64>,
    },
    Unfinished {
        tasks: Vec<TaskId>,
        topics: Vec<TopicId>,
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
    TooManyLessons {
        limit: usize,
    },
    LessonApplied {
        lesson: LessonId,
    },
}
