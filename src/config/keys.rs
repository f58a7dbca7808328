//! Every key of team.toml, with its type, its default and its meaning. Reading, the JSON Schema and the reference page
//! are all made from these declarations.

use super::values::{Amount, Kind, Node, Problem, Text, TextMap, Value, Wait, default_text};
use crate::{
    claude::{Effort, PermissionMode},
    model::{Language, WorkspaceKind},
};
use serde_json::{Map, json};
use std::{fmt, time::Duration};
use toml::Spanned;

/// One table of the file.
pub trait Table: Default {
    fn keys() -> Vec<Key>;
    /// `key` is the name of one of `keys`.
    fn set(&mut self, key: &str, node: &Node) -> Result<(), Problem>;
}

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub unset: Unset,
    pub about: &'static str,
}

/// What holds when a key is left out.
#[derive(PartialEq)]
pub enum Unset {
    /// Its default, as it would be written.
    Value(String),
    /// Something that depends on the project, in words.
    Means(&'static str),
    Required,
}

/// Declares a table. Each key is `name: Type = default`, and then `=> Unset::…` if the default needs explaining.
macro_rules! table {
    ($table:ident { $(#[doc = $about:literal] $key:ident: $type:ty = $default:expr $(=> $unset:expr)?,)* }) => {
        #[derive(Clone)]
        pub struct $table {
            $(#[doc = $about] pub $key: $type,)*
        }

        impl Default for $table {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }

        impl Table for $table {
            fn keys() -> Vec<Key> {
                let defaults = Self::default();
                vec![$(Key {
                    name: stringify!($key),
                    kind: <$type>::KIND,
                    unset: None$(.or(Some($unset)))?.unwrap_or(defaults.$key.shown().map_or(Unset::Means("none"), Unset::Value)),
                    about: $about.trim(),
                },)*]
            }

            fn set(&mut self, key: &str, node: &Node) -> Result<(), Problem> {
                match key {
                    $(stringify!($key) => self.$key = Value::read(node)?,)*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

table!(TeamTable {
    /// The team's name.
    name: Option<Text> = None => Unset::Means("the folder's name"),
    /// What a new run is to achieve. `up GOAL` wins over it.
    goal: Option<Text> = None,
    /// The role that decides, assigns tasks and reports to you.
    lead: Option<Text> = None => Unset::Means("the first role"),
    /// The language of the boards, prompts, briefings and web view.
    language: Language = Language::En,
    /// Entries that are on the board before anyone starts.
    constraints: Vec<Text> = Vec::new(),
    /// The file of current facts and decisions.
    whiteboard: Text = default_text("WHITEBOARD.md"),
    /// The file of topics and how they were decided.
    discussions: Text = default_text("DISCUSSIONS.md"),
    /// The folder that `finish` moves the boards into.
    archive: Text = default_text("team-runs"),
    /// A folder whose files replace the built-in templates of the same name.
    templates: Option<Text> = None,
    /// How long an agent that owes work may make no progress, from `1s` to `24h`.
    stall_after: Wait = Wait(Duration::from_mins(5)),
    /// The team pauses when a run has cost this much.
    budget_usd: Option<Amount> = None,
    /// Deny whatever would prompt for permission.
    unattended: bool = false,
    /// A program and its arguments. It is run with a line of text appended when the team needs you.
    notify: Vec<Text> = Vec::new(),
    /// Shell commands that teamctl runs itself: at the start, after a task that changed files, and at the goal.
    verify: Vec<Text> = Vec::new() => Unset::Means("nothing is checked"),
    /// How long each of them may take, from `1s` to `24h`.
    verify_timeout: Wait = Wait(Duration::from_mins(10)),
    /// Keep the project's files around every tool call that can write, for `changes`, `diff` and `undo`.
    checkpoints: bool = true,
    /// Whether the team works in your checkout, or in a git worktree for each agent that edits, with a branch as the result.
    workspace: WorkspaceKind = WorkspaceKind::Shared,
    /// Ignored files to copy into each new worktree, in gitignore syntax. A `.worktreeinclude` is read too.
    copy: Vec<Text> = Vec::new(),
    /// Shell commands to run in each new worktree, and again when a manifest or a lock file has changed.
    setup: Vec<Text> = Vec::new(),
});

table!(RoleTable {
    /// The role's tag on the boards.
    title: Option<Text> = None => Unset::Means("the key"),
    /// One line for the roster.
    duty: Option<Text> = None,
    /// The role's prompt, as plain text.
    prompt: Option<Text> = None,
    /// A file with the role's prompt. It may be a `.claude/agents/*.md`.
    prompt_file: Option<Text> = None => Unset::Means("`roles/<key>.md`, if it exists"),
    /// The roles whose work this one builds on. It hears of their finished tasks.
    depends_on: Vec<Text> = Vec::new(),
    /// How many agents fill it, named `<key>-1` and so on if there are several. Several that edit need worktrees.
    count: Option<Spanned<usize>> = None => Unset::Means("1"),
    /// The files that it may edit, in gitignore syntax.
    writes: Vec<Text> = Vec::new() => Unset::Means("no project file"),
    /// The model, as `claude --model` takes it.
    model: Option<Text> = None => Unset::Means("Claude Code's"),
    /// The model's effort level.
    effort: Option<Effort> = None => Unset::Means("Claude Code's"),
    /// Claude Code's permission mode.
    permission_mode: Option<PermissionMode> = None => Unset::Means("Claude Code's"),
    /// Which of Claude Code's own tools it has, such as `["Bash", "Read"]`. Each is paid for in every request.
    tools: Option<Vec<Text>> = None => Unset::Means("all"),
    /// Permission rules to allow, such as `Bash(npm test *)`. Added to those in `[defaults]`.
    allow: Vec<Text> = Vec::new(),
    /// Permission rules to deny. Added to those in `[defaults]`.
    deny: Vec<Text> = Vec::new(),
    /// Run its shell in Claude Code's sandbox, so that the operating system enforces `writes`.
    sandbox: bool = false,
    /// Environment variables for its process. Added to those in `[defaults]`.
    env: TextMap = TextMap::default(),
    /// More arguments for `claude`.
    args: Vec<Text> = Vec::new(),
});

table!(ConnectionTable {
    /// Where several roles' work meets.
    area: Option<Text> = None => Unset::Required,
    /// Each of those roles, and what it looks after there.
    roles: Option<TextMap> = None => Unset::Required,
});

impl fmt::Display for Unset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "`{value}`"),
            Self::Means(words) => f.write_str(words),
            Self::Required => f.write_str("required"),
        }
    }
}

/// The JSON Schema of team.toml.
pub fn schema() -> serde_json::Value {
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "team.toml",
        "type": "object",
        "additionalProperties": false,
        "required": ["roles"],
        "properties": {
            "team": table_schema::<TeamTable>(),
            "defaults": table_schema::<RoleTable>(),
            "roles": {"type": "object", "minProperties": 1, "additionalProperties": table_schema::<RoleTable>()},
            "connections": {"type": "array", "items": table_schema::<ConnectionTable>()},
        },
    })
}

fn table_schema<T: Table>() -> serde_json::Value {
    let keys = T::keys();
    let property = |key: &Key| {
        let mut schema = key.kind.schema();
        schema["description"] = format!("{} Default: {}.", key.about, key.unset).into();
        (key.name.to_owned(), schema)
    };
    let required: Vec<_> = keys.iter().filter(|key| key.unset == Unset::Required).map(|key| key.name).collect();
    let properties: Map<_, _> = keys.iter().map(property).collect();
    json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
}
