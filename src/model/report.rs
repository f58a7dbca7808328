//! What an agent's process tells the team, and what it is told in return.

use super::{
    Ask, AskId, ToolCall,
    ids::{BatchId, MessageId, ProcessId, Revision, Time},
    job::ExitCause,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    Spawned {
        process: ProcessId,
        inbox_closed_by: Option<String>,
    },
    /// Its first hook is running, and has yet to report.
    HookRunning,
    /// A conversation begins, or goes on with its context replaced.
    Began {
        conversation: String,
        how: Beginning,
    },
    /// The agent has the team's tools.
    ToolsListed,
    /// A server that listed them has ended.
    ToolsGone,
    Prompted {
        turn: String,
        /// The batch that the prompt is, unless the user typed it.
        batch: Option<BatchId>,
    },
    /// The user typed this prompt into its terminal.
    Typed(String),
    ToolStarting {
        call: ToolCall,
        subagent: Option<String>,
    },
    ToolFailed,
    /// A batch of tool calls is over, and the model is about to be asked again.
    ToolsDone {
        batch: ToolBatch,
        subagent: Option<String>,
    },
    TurnEnded {
        turn: String,
        how: Ending,
    },
    Activity(ReportedActivity),
    Usage(Usage),
    Spent(Vec<Spending>),
    /// A call was denied with nobody asked.
    Denied {
        tool: String,
        summary: String,
        by: Denier,
    },
    /// It is about to show a dialog, which the answer to this report can take the place of.
    Asking(Box<Ask>),
    /// That ask's hook has ended, as it does after Esc.
    AskGone(AskId),
    /// Claude Code has made this prompt itself, as it does when a background job ends.
    OwnPrompt(String),
    /// Whether the user has unsent text in its prompt.
    Draft(bool),
    /// The user quit the agent from inside.
    Quit,
    Exited(ExitCause),
    /// A hook ended before it had passed this on.
    Undelivered(DeliveredContext),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beginning {
    New,
    Resumed,
    Cleared,
    Compacted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Done { words: String, background: bool },
    Interrupted,
    Failed { failure: Failure, words: String },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Limit,
    Server,
    Login,
    /// The conversation no longer fits into a request.
    TooLong,
    Other,
}

/// What the agent says that it is doing.
#[derive(Clone, Debug, PartialEq)]
pub enum ReportedActivity {
    Idle,
    Working(String),
    Blocked(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub conversation: String,
    pub cost_usd: f64,
    pub context_percent: Option<u8>,
    /// When the usage limit that is used up resets.
    pub resets_at: Option<Time>,
}

/// An estimate of what one request has cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spending {
    pub at: Time,
    pub usd: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denier {
    AutoMode,
    Unattended,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolBatch {
    /// Equal for the same calls with the same arguments.
    pub fingerprint: u64,

    /// Equal for the same results.
    pub results: u64,
    /// One of them waits on purpose.
    pub sleeps: bool,
    /// Every call was rejected before it ran.
    pub rejected: bool,
    /// One was.
    pub has_rejection: bool,
    /// The agent itself, and not a subagent, has called one of the team's tools.
    pub has_team_call: bool,
    /// One was a question for the user.
    pub has_question: bool,
    /// Calls that a deny rule stopped. The model was given no reason.
    pub denied: Vec<ToolCall>,
}

/// What one hook passed to an agent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeliveredContext {
    pub messages: Vec<MessageId>,
    /// The board revision that the agent had before.
    pub revision: Revision,
    pub briefing: bool,
}

/// The answer to a hook.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum HookOutput<T> {
    #[default]
    Pass,
    /// Add this to the model's next request.
    Context(T),
    /// Run the tool without a prompt.
    Allow,
    /// Do not run the tool, or do not take the prompt.
    Refuse(T),
    /// Keep the hook open until this ask has ended.
    Wait(AskId),
    /// End the turn here.
    Halt(T),
}
