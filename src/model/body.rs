//! What a message says. Each variant is a phrase of the same name under `[notice]` in phrases.toml.

use super::{
    ChangeId, Check, CheckReason, FileList, SavedWork, Setback,
    ids::{AgentName, TaskId, TopicId},
    run::Retro,
    work::{Task, TaskNote},
};
use serde::{Deserialize, Serialize};

/// These are stored, so a change to a variant needs a migration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum MessageBody {
    /// Written by the user or an agent. `is_answer` says that the recipient had written first.
    Message {
        text: String,
        #[serde(default)]
        is_answer: bool,
    },
    /// The plain text with which the sender ended a turn in which it had a message from the recipient.
    Reply {
        text: String,
    },
    /// For the lead: the plain text with which a teammate that owes work ended its turn.
    Unreported {
        words: String,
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
    /// For the lead: a message to a teammate. It is given the start, and can read the rest.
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
        #[serde(default)]
        shortened: bool,
    },
    /// It does not quote the decision. The board news does, and cannot be out of date.
    Decided {
        topic: TopicId,
        revised: bool,
    },
    /// `earlier` are the tasks that it waited for. `from_user` is set for the lead, which is to look at the board too.
    Task {
        task: TaskId,
        text: String,
        history: Vec<TaskNote>,
        #[serde(default)]
        earlier: Vec<Task>,
        /// What the others are working on in their own trees, with the start of each text.
        #[serde(default)]
        others: Vec<(TaskId, AgentName, String)>,
        #[serde(default)]
        from_user: bool,
    },
    Reopened {
        task: TaskId,
        reason: String,
        #[serde(default)]
        from_user: bool,
    },
    /// For the owner of `task`, which has started and builds on `earlier`.
    EarlierCancelled {
        task: TaskId,
        earlier: TaskId,
    },
    EarlierReopened {
        task: TaskId,
        earlier: TaskId,
        reason: String,
    },
    /// For the lead, which is to bring the board into line with these four.
    UserAssigned {
        task: TaskId,
        owner: AgentName,
        text: String,
    },
    UserCorrected {
        task: TaskId,
        owner: AgentName,
        reason: String,
    },
    UserCancelled {
        task: TaskId,
    },
    UserChangedBoard,
    /// Claude Code's own prompt, which came while the team was paused.
    HeldPrompt {
        text: String,
    },
    /// The task keeps being reported and reopened, and no file changes.
    Circling {
        task: TaskId,
    },
    /// For the user, whose decision it was.
    Overruled {
        topic: TopicId,
        decision: String,
    },
    /// For the lead. `waiting` start when it has had its turn on this.
    TaskDone {
        task: TaskId,
        summary: String,
        #[serde(default)]
        waiting: Vec<TaskId>,
        #[serde(default)]
        files: FileList,
        #[serde(default)]
        check: Option<Check>,
        /// The check failed before the team had done anything, too.
        #[serde(default)]
        was_red: bool,
    },
    /// For the lead.
    CheckFailed {
        reason: CheckReason,
        check: Check,
    },
    /// For the lead: these files kept changing while the goal was being checked.
    CheckOvertaken {
        files: FileList,
    },
    /// For the agent whose call was running. `owners` may edit the files.
    OwnStray {
        change: ChangeId,
        files: FileList,
        owners: Vec<AgentName>,
    },
    /// For those owners, and the lead.
    Stray {
        change: ChangeId,
        by: Vec<AgentName>,
        files: FileList,
    },
    Undone {
        changes: Vec<ChangeId>,
        tasks: Vec<TaskId>,
        files: FileList,
    },
    NoCheckpoints,
    /// For the owner.
    SentBack {
        task: TaskId,
        setback: Setback,
    },
    /// For the lead.
    HandedOver {
        task: TaskId,
        summary: String,
        files: FileList,
        waiting: Vec<TaskId>,
    },
    SameFiles {
        other: AgentName,
        files: Vec<String>,
    },
    /// Its tree has been brought up to the tip, and what it had there conflicts.
    TreeConflicts {
        files: Vec<String>,
    },
    TreeLost,
    WorkSaved {
        saved: SavedWork,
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
        #[serde(default)]
        topics: Vec<TopicId>,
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
        #[serde(default)]
        unmet: bool,
        #[serde(default)]
        check: Option<Check>,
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
