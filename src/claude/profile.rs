//! The settings of a role that are Claude Code's own.

use super::tools::Toolset;
use crate::guard::CommandPattern;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::{Display, EnumString, VariantNames};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub permission_mode: Option<PermissionMode>,
    #[serde(default)]
    pub tools: Toolset,
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub sandbox: bool,
    pub env: BTreeMap<String, String>,
    pub args: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
pub enum PermissionMode {
    Manual,
    Default,
    Plan,
    DontAsk,
    AcceptEdits,
    Auto,
    BypassPermissions,
}

impl PermissionMode {
    /// Whether Claude Code asks less in this mode than it does in `manual`.
    pub fn asks_less(self) -> bool {
        matches!(self, Self::AcceptEdits | Self::Auto | Self::BypassPermissions)
    }
}

/// A permission rule, such as `Bash(npm test *)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule(pub String);

impl Rule {
    /// The rule for a shell command with any further arguments.
    pub fn for_command(command: &str) -> Self {
        Self(format!("Bash({command} *)"))
    }

    /// Whether it would let any code run unchecked. Auto mode drops such a rule without a word.
    pub fn is_dropped_in_auto_mode(&self) -> bool {
        const RUN_ANYTHING: &[&str] = &[
            "", "python", "python2", "python3", "node", "deno", "tsx", "ruby", "perl", "php", "lua", "bash", "sh",
            "zsh", "npx", "bunx", "npm run", "yarn run", "pnpm run", "bun run",
        ];
        let runs_anything = |CommandPattern(pattern)| {
            pattern.strip_suffix('*').is_some_and(|start| RUN_ANYTHING.contains(&start.trim_end()))
        };
        ["Bash", "Agent"].contains(&self.0.as_str()) || self.commands().is_some_and(runs_anything)
    }

    /// The shell commands that it is about, if it is about some and not all.
    pub fn commands(&self) -> Option<CommandPattern> {
        let pattern = self.0.strip_prefix("Bash(")?.strip_suffix(')')?;
        // `:*` is the older way to write a last wildcard.
        Some(CommandPattern(pattern.strip_suffix(":*").map_or(pattern.into(), |start| format!("{start} *"))))
    }
}

/// Flags that would undo what teamctl passes, and with it the role, the conversation or the write guard.
const RESERVED_FLAGS: &[&str] = &[
    "--",
    "--settings",
    "--append-system-prompt",
    "--append-system-prompt-file",
    "--system-prompt-snapshot",
    "--resume",
    "-r",
    "--continue",
    "-c",
    "--session-id",
    "--print",
    "-p",
    "--bare",
    "--safe-mode",
    "--worktree",
    "-w",
];

/// The flag, if this argument is one that a role may not add.
pub fn reserved_flag(argument: &str) -> Option<&str> {
    argument.split('=').next().filter(|flag| RESERVED_FLAGS.contains(flag))
}
