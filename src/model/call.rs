//! What a tool call may change, and why the guard refuses one.

use super::{AgentName, RoleName};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub reach: Reach,
    /// What it plainly writes to.
    pub writes: Vec<Target>,
    /// It is an editing tool, so the role's scope may stand in for a prompt.
    pub editor: bool,
    /// The git commands in it that bear on the teammates.
    pub git: Vec<GitCommand>,
    /// Its name, if it is the tool of an MCP server other than the team's.
    pub mcp_tool: Option<String>,
    /// It edits a file of Claude Code's standing instructions.
    pub is_memory: bool,
    /// It waits on purpose.
    pub sleeps: bool,
}

/// Which files a call could change, whatever it plainly does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    /// It runs no program and names no file to write.
    #[default]
    Nothing,
    /// A shell command made only of programs that read, such as `ls` and `sleep`.
    Reading,
    /// This one, by its absolute path.
    File(PathBuf),
    Anywhere,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// Absolute, with `..` and links resolved.
    pub path: PathBuf,
    pub is_folder: bool,
    /// git ignores it, and all that is in it.
    pub is_ignored: bool,
    /// If it is a folder, the files in it that git does not ignore.
    pub holds: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GitCommand {
    pub subcommand: String,
    /// From `git` on, without the options that come before the subcommand.
    pub line: String,
    /// Where it runs, if that can be told.
    pub folder: Option<PathBuf>,
    /// That is in a repository which has none of the project's files.
    pub is_elsewhere: bool,
    pub action: GitAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GitAction {
    Refused(GitHarm),
    /// It adds these to the index, or commits them by name.
    Stages(Vec<Target>),
    /// It makes a commit, of what is staged unless it names files.
    Commits {
        takes_index: bool,
    },
    /// It replaces the last commit. That is harmless if the agent made it.
    Amends,
    /// It makes, moves, deletes or checks out this branch.
    Branch {
        name: String,
        is_new: bool,
    },
    /// It may change something, and none of the above.
    Other,
}

/// What a git command would do to those who share the tree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GitHarm {
    /// It throws uncommitted work away.
    Discards,
    /// It changes everyone's branch, or that branch's history.
    MovesBranch,
    /// It stages or commits whatever has changed.
    Sweeps,
    /// It replaces a commit that someone else has made.
    AmendsOthers,
    /// It works on a branch or a worktree that is someone else's.
    OthersBranch,
    /// The stash is one for all worktrees.
    SharedStash,
}

/// Why the guard refuses a call. Paths are relative to the project's root.
#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    Git {
        subcommand: String,
        harm: GitHarm,
    },
    /// This absolute path is in the user's checkout, or in a worktree other than `own`.
    OtherTree {
        path: PathBuf,
        own: PathBuf,
    },
    /// It would stage or commit this file, which the agent may not edit.
    StagesOthers {
        path: PathBuf,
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

/// Who makes a call: an agent, or one of its subagents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Caller {
    pub agent: AgentName,
    pub subagent: Option<String>,
}
