//! Every key of team.toml. Validation, the JSON Schema and the reference page are all made from these tables.

use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Text,
    Texts,
    Flag,
    Number,
    Choice(&'static [&'static str]),
    /// A table whose values are text.
    Map,
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub about: &'static str,
}

const fn key(name: &'static str, kind: Kind, default: &'static str, about: &'static str) -> Key {
    Key { name, kind, default, about }
}

pub const EFFORTS: &[&str] = &["low", "medium", "high", "xhigh", "max"];
const MODES: &[&str] = &["manual", "default", "plan", "dontAsk", "acceptEdits", "auto", "bypassPermissions"];

#[rustfmt::skip]
pub const TEAM: &[Key] = &[
    key("name", Kind::Text, "the folder's name", "The team's name."),
    key("goal", Kind::Text, "none", "What a new run is to achieve. `up GOAL` wins over it."),
    key("lead", Kind::Text, "the first role", "The role that decides, assigns tasks and reports to you."),
    key("language", Kind::Choice(&["en", "ja"]), "`en`", "The language of the boards, prompts and briefings."),
    key("constraints", Kind::Texts, "none", "Entries that are on the board before anyone starts."),
    key("whiteboard", Kind::Text, "`WHITEBOARD.md`", "The file of current facts and decisions."),
    key("discussions", Kind::Text, "`DISCUSSIONS.md`", "The file of topics and how they were decided."),
    key("archive", Kind::Text, "`team-runs`", "The folder that `finish` moves the boards into."),
    key("templates", Kind::Text, "none", "A folder whose files replace the built-in templates of the same name."),
    key("stall_after", Kind::Text, "`5m`", "How long an agent that owes work may make no progress, from `1s` to `24h`."),
    key("budget_usd", Kind::Number, "none", "The team pauses when a run has cost this much."),
    key("unattended", Kind::Flag, "`false`", "Deny whatever would prompt for permission."),
    key("notify", Kind::Texts, "none", "A program and its arguments. It is run with a line of text appended when the team needs you."),
];

#[rustfmt::skip]
pub const ROLE: &[Key] = &[
    key("title", Kind::Text, "the key", "The role's tag on the boards."),
    key("duty", Kind::Text, "none", "One line for the roster."),
    key("prompt", Kind::Text, "none", "The role's prompt, as plain text."),
    key("prompt_file", Kind::Text, "`roles/<key>.md`, if it exists", "A file with the role's prompt. It may be a `.claude/agents/*.md`."),
    key("depends_on", Kind::Texts, "none", "The roles whose work this one builds on. It hears of their finished tasks."),
    key("writes", Kind::Texts, "no project file", "The files that it may edit, in gitignore syntax."),
    key("model", Kind::Text, "Claude Code's", "The model, as `claude --model` takes it."),
    key("effort", Kind::Choice(EFFORTS), "Claude Code's", "The model's effort level."),
    key("permission_mode", Kind::Choice(MODES), "Claude Code's", "Claude Code's permission mode."),
    key("allow", Kind::Texts, "none", "Permission rules to allow, such as `Bash(npm test *)`. Added to those in `[defaults]`."),
    key("deny", Kind::Texts, "none", "Permission rules to deny. Added to those in `[defaults]`."),
    key("sandbox", Kind::Flag, "`false`", "Run its shell in Claude Code's sandbox, so that the operating system enforces `writes`."),
    key("env", Kind::Map, "none", "Environment variables for its process. Added to those in `[defaults]`."),
    key("args", Kind::Texts, "none", "More arguments for `claude`."),
];

#[rustfmt::skip]
pub const CONNECTION: &[Key] = &[
    key("area", Kind::Text, "required", "Where several roles' work meets."),
    key("roles", Kind::Map, "required", "Each of those roles, and what it looks after there."),
];

impl Kind {
    pub fn describe(self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Texts => "a list of texts".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Map => "a table of texts".into(),
        }
    }
}

/// The JSON Schema of team.toml.
pub fn schema() -> Value {
    let table = |keys: &[Key]| {
        let property = |key: &Key| {
            let mut schema = match key.kind {
                Kind::Text => json!({"type": "string"}),
                Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Kind::Flag => json!({"type": "boolean"}),
                Kind::Number => json!({"type": "number", "exclusiveMinimum": 0}),
                Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
                Kind::Map => json!({"type": "object", "additionalProperties": {"type": "string"}}),
            };
            schema["description"] = format!("{} Default: {}.", key.about, key.default).into();
            (key.name.to_owned(), schema)
        };
        let required: Vec<_> = keys.iter().filter(|key| key.default == "required").map(|key| key.name).collect();
        let properties: Map<_, _> = keys.iter().map(property).collect();
        json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
    };
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "team.toml",
        "type": "object",
        "additionalProperties": false,
        "required": ["roles"],
        "properties": {
            "team": table(TEAM),
            "defaults": table(ROLE),
            "roles": {"type": "object", "minProperties": 1, "additionalProperties": table(ROLE)},
            "connections": {"type": "array", "items": table(CONNECTION)},
        },
    })
}
