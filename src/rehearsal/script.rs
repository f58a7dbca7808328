//! One answer of the scripted model, and its Messages API event stream.

use super::Request;
use crate::view::Caption;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::sync::watch;

#[derive(Clone, Debug, Default)]
pub struct Step {
    cues: Vec<String>,
    text: String,
    calls: Vec<(String, Value)>,
    input_tokens: Option<u32>,
    pub(super) status: Option<u16>,
    pub(super) gate: Option<Gate>,
    pub(super) skippable: bool,
    pub(super) is_optional: bool,
    pub(super) delay: Duration,
    pub(super) caption: Option<Caption>,
}

/// Keeps the model "answering" until it is opened.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub(super) async fn opened(&self) {
        let _ = self.0.subscribe().wait_for(|open| *open).await;
    }
}

impl Step {
    /// Ends the turn with these words.
    pub fn say(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Like `say`, but skipped if the next step's cue has come already: no later request might bring it.
    pub fn rest(text: &str) -> Self {
        Self { skippable: true, ..Self::say(text) }
    }

    /// Calls one of Claude Code's tools.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::default().and(Self { calls: vec![(name.into(), input)], ..Self::default() })
    }

    /// Calls one of the team's tools.
    pub fn team(name: &str, input: Value) -> Self {
        Self::tool(&format!("mcp__team__{name}"), input)
    }

    pub fn bash(command: &str) -> Self {
        Self::tool("Bash", json!({"command": command}))
    }

    pub fn write(path: &std::path::Path, content: &str) -> Self {
        Self::tool("Write", json!({"file_path": path, "content": content}))
    }

    /// Answers with an HTTP error.
    pub fn fail(status: u16) -> Self {
        Self { status: Some(status), ..Self::default() }
    }

    /// Makes the other step's calls in the same answer.
    pub fn and(mut self, other: Self) -> Self {
        self.calls.extend(other.calls);
        self
    }

    /// Waits for a request that has this text. Until then, the agent's turns just end.
    pub fn when(mut self, cue: &str) -> Self {
        self.cues.push(cue.into());
        self
    }

    /// Like `when`, but the step is dropped if the request lacks the text.
    pub fn only_if(self, cue: &str) -> Self {
        Self { is_optional: true, ..self.when(cue) }
    }

    pub fn behind(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// What the demo says when this step is taken.
    pub fn caption(self, text: &str) -> Self {
        Self { caption: Some(Caption::of(text)), ..self }
    }

    /// The same, over the run's diff.
    pub fn caption_on_changes(self, text: &str) -> Self {
        Self { caption: Some(Caption { is_about_changes: true, ..Caption::of(text) }), ..self }
    }

    /// Takes time over the answer, and reports this much context unless the step has its own figure.
    pub fn paced(self, delay: Duration, input_tokens: u32) -> Self {
        Self { delay, input_tokens: self.input_tokens.or(Some(input_tokens)), ..self }
    }

    pub fn using(self, input_tokens: u32) -> Self {
        Self { input_tokens: Some(input_tokens), ..self }
    }

    /// Reports a context so full that Claude Code compacts it before its next request.
    pub fn filling_context(self) -> Self {
        self.using(990_000)
    }

    /// The first cue that the request lacks.
    pub(super) fn missing_cue(&self, request: Option<&Request>) -> Option<&str> {
        self.cues.iter().map(String::as_str).find(|cue| request.is_none_or(|request| !request.heard.contains(cue)))
    }

    pub(super) fn stream(&self, request: &Request) -> String {
        let usage = json!({"input_tokens": self.input_tokens.unwrap_or(1000), "output_tokens": 1});
        let id = format!("msg_{}", uuid::Uuid::new_v4().simple());
        let message = json!({"id": id, "type": "message", "role": "assistant", "model": request.model, "content": [], "usage": usage});
        let text = (!self.text.is_empty())
            .then(|| (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": self.text})));
        let calls = self.calls.iter().enumerate().map(|(at, (name, input))| {
            let call = json!({"type": "tool_use", "id": format!("toolu_{id}_{at}"), "name": name, "input": {}});
            (call, json!({"type": "input_json_delta", "partial_json": input.to_string()}))
        });
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, (block, delta)) in text.into_iter().chain(calls).enumerate() {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let reason = if self.calls.is_empty() { "end_turn" } else { "tool_use" };
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}));
        events.push(json!({"type": "message_stop"}));
        events
            .iter()
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default()))
            .collect()
    }
}
