//! Hook input as reports, and outputs as hook output.

use super::tools::is_mcp_tool;
use crate::{
    guard,
    model::{Ask, Beginning, Denier, Ending, Failure, HookOutput, Reach, Report, ToolBatch, ToolCall},
    text,
};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
};

/// Claude Code cuts a hook's context to a preview past 10,000 characters.
pub const CONTEXT_LIMIT: usize = 9_900;

/// The MCP tool, listed for no agent, whose arguments are a hook's input.
pub const TOOL: &str = "hook";

const TEAM_TOOLS: &str = "mcp__team__";
/// Tools that write no project file. A subagent's calls have their own hooks.
const NO_FILE_TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "LSP",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    hook_event_name: Option<String>,
    session_id: String,
    transcript_path: PathBuf,
    prompt_id: String,
    agent_id: String,
    cwd: PathBuf,
    permission_mode: String,
    source: String,
    reason: String,
    prompt: String,
    error: String,
    last_assistant_message: Option<String>,
    background_tasks: Vec<serde::de::IgnoredAny>,
    tool_name: String,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    permission_suggestions: Vec<serde_json::Value>,
    /// JSON inside a text, since that is all that the template can give.
    tool_calls: String,
}

/// A tool's input and result can be megabytes, and are left unparsed unless they are needed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Call<'a> {
    tool_name: String,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

/// The arguments of a hook that calls a tool. Claude Code fills in each as a text, empty if the event has none.
pub(super) fn template() -> serde_json::Value {
    let fields = ["hook_event_name", "prompt_id", "agent_id", "cwd", "prompt", "tool_calls"];
    fields.into_iter().map(|field| (field, format!("${{{field}}}"))).collect()
}

pub struct Hook {
    event: String,
    pub report: Option<Report>,
    /// A prompt that is not a post.
    pub prompt: Option<Prompt>,
    /// Where a conversation that is beginning is written down.
    pub transcript: Option<PathBuf>,
}

pub enum Prompt {
    Words(String),
    /// The user has typed a command.
    Command,
    /// One that Claude Code has made itself. It begins with a tag.
    Tagged(String),
}

impl Hook {
    /// Reads what a hook or the status line was given.
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        let input: Input = serde_json::from_slice(bytes)?;
        let Some(event) = input.hook_event_name.clone() else {
            return Ok(Self {
                event: String::new(),
                report: Some(Report::Usage(super::signals::usage(bytes)?)),
                prompt: None,
                transcript: None,
            });
        };
        let report = input.report(&event);
        let prompt = matches!(report, Some(Report::Prompted { batch: None, .. })).then(|| {
            let words = text::clip(&text::clean(&input.prompt), text::MESSAGE_LIMIT / 4);
            match words.chars().next() {
                Some('<') => Prompt::Tagged(words),
                Some('/') => Prompt::Command,
                _ => Prompt::Words(words),
            }
        });
        let transcript = matches!(report, Some(Report::Began { .. })).then_some(input.transcript_path);
        Ok(Self { event, report, prompt, transcript })
    }

    /// What the hook is to print.
    pub fn output(&self, output: &HookOutput<String>) -> String {
        let permission = |decision, reason: &str| json!({"hookSpecificOutput": {"hookEventName": self.event, "permissionDecision": decision, "permissionDecisionReason": reason}});
        match output {
            HookOutput::Pass | HookOutput::Wait(_) => return String::new(),
            HookOutput::Context(text) => {
                json!({"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": text}})
            }
            HookOutput::Allow => permission("allow", ""),
            HookOutput::Refuse(text) if self.event == "PreToolUse" => permission("deny", text),
            HookOutput::Refuse(text) => json!({"decision": "block", "reason": text}),
            HookOutput::Halt(text) => json!({"continue": false, "stopReason": text}),
        }
        .to_string()
    }
}

fn shown(tool: &str) -> String {
    text::clip(&text::line(tool), 200)
}

impl Input<'_> {
    fn report(&self, event: &str) -> Option<Report> {
        let subagent = Some(self.agent_id.clone()).filter(|id| !id.is_empty());
        let words = text::clean(self.last_assistant_message.as_deref().unwrap_or_default());
        let ended = |how| Report::TurnEnded { turn: self.prompt_id.clone(), how };
        Some(match event {
            "PreToolUse" => Report::ToolStarting { call: self.call(&self.tool_name, self.tool_input), subagent },
            "PermissionDenied" => {
                Report::Denied { tool: shown(&self.tool_name), summary: self.ask().summary, by: Denier::AutoMode }
            }
            "PermissionRequest" => Report::Asking(Box::new(Ask { subagent, ..self.ask() })),
            "PostToolBatch" => Report::ToolsDone { batch: self.batch(), subagent },
            _ if subagent.is_some() => return None,
            "SessionStart" => {
                let how = match self.source.as_str() {
                    "startup" => Beginning::New,
                    "clear" => Beginning::Cleared,
                    "compact" => Beginning::Compacted,
                    _ => Beginning::Resumed,
                };
                Report::Began { conversation: self.session_id.clone(), how }
            }
            "UserPromptSubmit" => {
                Report::Prompted { turn: self.prompt_id.clone(), batch: super::inbox::recognise(&self.prompt) }
            }
            "PostToolUseFailure" => Report::ToolFailed,
            "Stop" => ended(Ending::Done { words, background: !self.background_tasks.is_empty() }),
            "Interrupt" => ended(Ending::Interrupted),
            "StopFailure" => {
                let failure = match self.error.as_str() {
                    _ if words.to_lowercase().contains("prompt is too long") => Failure::TooLong,
                    "rate_limit" => Failure::Limit,
                    "server_error" | "overloaded" | "unknown" => Failure::Server,
                    "authentication_failed" | "oauth_org_not_allowed" | "billing_error" => Failure::Login,
                    _ => Failure::Other,
                };
                ended(Ending::Failed { failure, words: text::clip(&text::line(&words), 200) })
            }
            "SessionEnd" if ["prompt_input_exit", "logout"].contains(&self.reason.as_str()) => Report::Quit,
            _ => return None,
        })
    }

    fn ask(&self) -> Ask {
        let input = self.tool_input.and_then(|input| serde_json::from_str(input.get()).ok());
        super::asks::read(&self.tool_name, input.unwrap_or_default(), &self.permission_suggestions, &self.cwd)
    }

    fn batch(&self) -> ToolBatch {
        let calls: Vec<Call> = serde_json::from_str(&self.tool_calls).unwrap_or_default();
        let mut hasher = DefaultHasher::new();
        for call in &calls {
            // A command is the same whatever description the model gives it.
            let input = call.tool_input.map(RawValue::get);
            let command = input
                .filter(|_| call.tool_name == "Bash")
                .and_then(|input| serde_json::from_str::<serde_json::Value>(input).ok());
            (&call.tool_name, command.as_ref().and_then(|input| input["command"].as_str()).or(input)).hash(&mut hasher);
        }
        let says = |call: &Call, openings: &[&str]| {
            let response = call.tool_response.map_or("", RawValue::get).trim_start_matches('"');
            openings.iter().any(|opening| response.starts_with(opening))
        };
        let rules = ["<tool_use_error>File is in a directory that is denied", "Permission to use"];
        let denied = calls.iter().filter(|call| says(call, &rules));
        let is_rejected = |call: &Call| says(call, &["<tool_use_error>", "Permission ", "PreToolUse:"]);
        let mut results = DefaultHasher::new();
        calls.iter().for_each(|call| call.tool_response.map(RawValue::get).hash(&mut results));
        let may_sleep = calls.iter().filter(|call| call.tool_input.is_some_and(|input| input.get().contains("sleep")));
        ToolBatch {
            results: results.finish(),
            sleeps: may_sleep.into_iter().any(|call| self.call(&call.tool_name, call.tool_input).sleeps),
            fingerprint: hasher.finish(),
            rejected: !calls.is_empty() && calls.iter().all(is_rejected),
            has_rejection: calls.iter().any(is_rejected),
            has_question: calls.iter().any(|call| call.tool_name == super::asks::QUESTION_TOOL),
            has_team_call: calls.iter().any(|call| call.tool_name.starts_with(TEAM_TOOLS)),
            denied: denied.map(|call| self.call(&call.tool_name, call.tool_input)).collect(),
        }
    }

    fn call(&self, tool: &str, input: Option<&RawValue>) -> ToolCall {
        #[derive(Default, Deserialize)]
        struct Arguments {
            #[serde(alias = "notebook_path")]
            file_path: Option<String>,
            command: Option<String>,
        }
        let arguments =
            || input.and_then(|input| serde_json::from_str::<Arguments>(input.get()).ok()).unwrap_or_default();
        match tool {
            "Edit" | "Write" | "MultiEdit" | "NotebookEdit" => {
                let target = arguments().file_path.map(|path| guard::target(&self.cwd, &path));
                ToolCall {
                    is_memory: target.as_ref().is_some_and(|target| super::memory::is_memory(&target.path)),
                    reach: target.as_ref().map_or(Reach::Nothing, |target| Reach::File(target.path.clone())),
                    writes: target.into_iter().collect(),
                    // Plan mode is there to hold edits back.
                    editor: self.permission_mode != "plan",
                    ..ToolCall::default()
                }
            }
            "Bash" | "Monitor" => guard::effects(&arguments().command.unwrap_or_default(), &self.cwd),
            _ if is_mcp_tool(tool) && !tool.starts_with(TEAM_TOOLS) => {
                ToolCall { mcp_tool: Some(shown(tool)), reach: Reach::Anywhere, ..ToolCall::default() }
            }
            _ if NO_FILE_TOOLS.contains(&tool) || tool.starts_with(TEAM_TOOLS) => ToolCall::default(),
            // A skill can run commands as it loads, and a newer version's tool could do anything.
            _ => ToolCall { reach: Reach::Anywhere, ..ToolCall::default() },
        }
    }
}
