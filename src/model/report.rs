//! What an agent's process tells the team, and what it is told in return.

use super::{
    ids::{BatchId, MessageId, ProcessId, Revision, RoleName, Time},
    job::ExitCause,
};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    Spawned {
        process: ProcessId,
        inbox_closed_by: Option<String>,
    },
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
        subagent: bool,
    },
    ToolFailed,
    /// A batch of tool calls is over, and the model is about to be asked again.
    ToolsDone {
        batch: ToolBatch,
        subagent: bool,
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
        by: Denier,
    },
    /// It is about to ask for permission to use this tool.
    Asking {
        tool: String,
    },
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

/// What a tool call would change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub writes: Vec<Target>,
    /// It is an editing tool, so the role's scope may stand in for a prompt.
    pub editor: bool,
    /// The git commands in it that discard uncommitted work.
    pub discards: Vec<GitCommand>,
    /// Its name, if it is the tool of an MCP server other than the team's.
    pub mcp_tool: Option<String>,
    /// It runs sed, which Claude Code may take for an edit though it only reads.
    pub runs_sed: bool,
    /// It edits a file of Claude Code's standing instructions.
    pub is_memory: bool,
    /// It waits on purpose.
    pub sleeps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GitCommand {
    pub subcommand: String,
    /// From `git` on, without the options that come before the subcommand.
    pub line: String,
}

/// Why the guard refuses a call. Paths are relative to the project's root.
#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    Discards {
        subcommand: String,
    },
    /// A write to `path` would change `board`.
    BoardFile {
        path: PathBuf,
        board: PathBuf,
    },
    TeamFile {
        path: PathBuf,
    },
    /// The role's agent file lists its tools, and not this one.
    UnlistedTool {
        tool: String,
    },
    /// Only `owners` may edit it.
    OutOfScope {
        path: PathBuf,
        owners: Vec<RoleName>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Absolute, with `..` and links resolved.
    pub path: PathBuf,
    pub is_folder: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolBatch {
    /// Equal for the same calls with the same arguments.
    pub fingerprint: u64,
    /// The id of the subagent that made them, if one did.
    pub subagent: String,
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
    /// End the turn here.
    Halt(T),
}
