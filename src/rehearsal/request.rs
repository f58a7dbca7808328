//! A request that the scripted model received.

use serde_json::Value;
use std::time::Instant;

/// How the built-in system prompt begins, in every language.
const AGENT_LINE: &str = "# teamctl agent: ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// A step of the agent's own conversation.
    Turn,
    Subagent,
    Compaction,
    /// Anything else that Claude Code asks of a model, such as a title.
    Aside,
}

#[derive(Debug)]
pub struct Request {
    /// Its place among all the requests.
    pub index: usize,
    pub at: Instant,
    pub agent: String,
    pub purpose: Purpose,
    pub conversation: String,
    pub model: String,
    pub system: String,
    pub tools: Vec<Value>,
    /// The text of all that the model did not write itself: prompts, hook context and tool results.
    pub heard: String,
    /// The part of `heard` that follows the model's last answer.
    pub new: String,
    pub body: Value,
}

fn words(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(words).collect::<Vec<_>>().join("\n"),
        Value::Object(block) => block.get("text").or(block.get("content")).map(words).unwrap_or_default(),
        _ => String::new(),
    }
}

impl Request {
    /// `earlier` are the requests so far. They say whose conversation a subagent's request belongs to.
    pub(super) fn new(at: Instant, conversation: &str, body: Value, earlier: &[std::sync::Arc<Self>]) -> Self {
        let system = words(&body["system"]);
        let messages = body["messages"].as_array().map_or(&[][..], Vec::as_slice);
        let heard = |messages: &[Value]| {
            messages.iter().filter(|message| message["role"] != "assistant").map(words).collect::<Vec<_>>().join("\n")
        };
        let new = heard(messages.rsplit(|message| message["role"] == "assistant").next().unwrap_or_default());
        let tools = body["tools"].as_array().cloned().unwrap_or_default();
        let named = system.split_once(AGENT_LINE).and_then(|(_, rest)| rest.lines().next());
        let purpose = match named {
            _ if new.contains("create a detailed summary of") => Purpose::Compaction,
            _ if tools.is_empty() => Purpose::Aside,
            None if earlier.iter().any(|request| request.conversation == conversation && !request.agent.is_empty()) => {
                Purpose::Subagent
            }
            _ => Purpose::Turn,
        };
        let known = || {
            earlier.iter().rfind(|request| request.conversation == conversation).map(|request| request.agent.as_str())
        };
        Self {
            index: earlier.len(),
            at,
            agent: named.or_else(known).unwrap_or_default().into(),
            purpose,
            conversation: conversation.into(),
            model: body["model"].as_str().unwrap_or_default().into(),
            heard: heard(messages),
            system,
            tools,
            new,
            body,
        }
    }

    /// The `team` tools that it offers, without their prefix.
    pub fn team_tools(&self) -> Vec<&str> {
        self.tools.iter().filter_map(|tool| tool["name"].as_str()?.strip_prefix("mcp__team__")).collect()
    }
}
