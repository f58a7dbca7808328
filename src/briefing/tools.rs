//! The agents' tools, as MCP lists them. Each is the operation of the same name.

use super::Renderer;
use serde_json::{Value, json};

/// A tool's name and its arguments. A `?` marks an optional argument.
pub const TOOLS: &[(&str, &[&str])] = &[
    ("send", &["to", "text", "fyi?"]),
    ("read", &["what", "id?"]),
    ("topic_open", &["question", "ask?", "connection?"]),
    ("topic_say", &["topic", "text"]),
    ("task_done", &["task", "summary"]),
    ("retro", &["worked", "problems", "next"]),
    ("board_propose", &["text"]),
    ("board_add", &["text"]),
    ("board_retire", &["entry"]),
    ("topic_decide", &["topic", "decision", "reason"]),
    ("task_assign", &["to", "text", "after?"]),
    ("task_reopen", &["task", "reason"]),
    ("task_cancel", &["task"]),
    ("rebrief", &["agent", "note?"]),
    ("lesson", &["text", "scope"]),
    ("goal_done", &["summary"]),
];

fn schema(argument: &str) -> Value {
    match argument {
        "what" => json!({"enum": ["board", "topics", "topic", "tasks", "team", "messages"], "type": "string"}),
        "id" | "topic" | "task" | "entry" => json!({"type": "integer"}),
        "fyi" => json!({"type": "boolean"}),
        "ask" => json!({"type": "array", "items": {"type": "string"}}),
        "after" => json!({"type": "array", "items": {"type": "integer"}}),
        _ => json!({"type": "string"}),
    }
}

impl Renderer {
    pub fn tool(&self, name: &str, arguments: &[&str]) -> Value {
        let names = arguments.iter().map(|argument| argument.trim_end_matches('?'));
        let properties: serde_json::Map<_, _> = names.map(|name| (name.into(), schema(name))).collect();
        let required: Vec<_> = arguments.iter().filter(|argument| !argument.ends_with('?')).collect();
        json!({
            "name": name,
            "description": self.render(&format!("tool.{name}"), json!({})),
            "inputSchema": {"type": "object", "properties": properties, "required": required},
        })
    }
}
