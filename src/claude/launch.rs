//! The command line, environment and settings of one agent's process.

use super::{profile::Profile, settings::UserSettings};
use crate::{error::Result, files, guard::Scope, model::RoleName, terminal::Program, text};
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

/// Holds the user's own status line command, which teamctl's displaces and so has to run.
pub const STATUS_LINE_VARIABLE: &str = "TEAMCTL_STATUS_LINE";

/// Variables that describe the terminal, or the Claude Code session, that `teamctl up` was run in.
/// A name that ends in `_` stands for all that begin with it. Provider settings are not among them.
const INHERITED: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_EFFORT",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS",
    "AI_AGENT",
    STATUS_LINE_VARIABLE,
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "TERM_PROGRAM",
    "TERM_PROGRAM_",
    "TERM_SESSION_ID",
    "LC_TERMINAL",
    "LC_TERMINAL_",
    "ITERM_",
    "KITTY_",
    "WEZTERM_",
    "GHOSTTY_",
    "VTE_VERSION",
    "COLUMNS",
    "LINES",
];

const FIXED: &[(&str, &str)] = &[
    ("TERM", "xterm-256color"),
    // The left arrow would fork the conversation into a process that is not ours.
    ("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1"),
    // Both make model requests for an agent that is idle.
    ("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false"),
    ("CLAUDE_CODE_ENABLE_AWAY_SUMMARY", "0"),
];

/// These hooks start a process. None is on the way from a message or a tool's result to the next request.
/// `WorktreeCreate` gets no answer, which fails a subagent whose own definition asks for a worktree.
const EVENTS: &[&str] = &[
    "SessionStart",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SessionEnd",
    "PermissionRequest",
    "PermissionDenied",
    "WorktreeCreate",
];
/// These two are, and starting any process costs Claude Code milliseconds, so they call the MCP server instead.
/// The guard does not: it has to refuse even when that server is gone.
const FREQUENT_EVENTS: &[&str] = &["UserPromptSubmit", "PostToolBatch"];
/// A hook gives up by itself within seconds, unless it is told to wait, as for the first checkpoint of a large tree.
const HOOK_SECONDS: u32 = 600;
/// After a week, an ask is left to its dialog.
const ASK_SECONDS: u32 = 604_800;
/// Every tool but those that are quick and change nothing, which are spared a hook.
const GUARDED: &str = "^(?!(Read|Grep|Glob|ToolSearch|mcp__team__.*)$)";

pub struct Recipe<'a> {
    pub claude: &'a Path,
    pub teamctl: &'a Path,
    /// The folder that it works in.
    pub root: &'a Path,
    /// A private folder for its launch files.
    pub launch_folder: PathBuf,
    /// What its terminal is called.
    pub title: String,
    pub role: &'a RoleName,
    pub profile: &'a Profile,
    pub writes: &'a Scope,
    /// The files and folders that it may not edit, whatever its scope.
    pub protected: BTreeSet<PathBuf>,
    /// The files outside its folder that it may read unasked.
    pub readable: Vec<PathBuf>,
    /// Variables that the role's own `env` may override.
    pub ports: Vec<(String, String)>,
    pub unattended: bool,
    pub user: &'a UserSettings,
    pub system_prompt: String,
    /// What its shell is to run before each command.
    pub shell_preamble: Option<String>,
    /// What the guard says when it cannot reach the supervisor.
    pub guard_down: String,
    pub resume: Option<String>,
    pub prompt: Option<String>,
    /// The variables by which the supervisor knows this launch.
    pub identity: Vec<(&'static str, OsString)>,
}

impl Recipe<'_> {
    /// Writes the launch files, and returns what to run.
    pub fn program(self) -> Result<Program> {
        let profile = self.profile;
        // A setting can have Claude Code pass a server only the variables that its entry names.
        let env: Value = self.identity.iter().map(|(name, _)| (*name, format!("${{{name}}}"))).collect();
        let server =
            json!({"command": self.teamctl.to_string_lossy(), "args": ["mcp"], "env": env, "alwaysLoad": true});
        let launch_files = [
            ("--append-system-prompt-file", "prompt.md", self.system_prompt.clone()),
            ("--settings", "settings.json", self.settings()?.to_string()),
            ("--mcp-config", "mcp.json", json!({"mcpServers": {"team": server}}).to_string()),
        ];
        let mut argv = vec![OsString::from(self.claude)];
        for (flag, name, text) in launch_files {
            argv.extend([flag.into(), self.write(name, &text)?.into()]);
        }
        let preamble = self.shell_preamble.as_ref().map(|text| self.write("preamble.sh", text)).transpose()?;
        let options = [
            // Otherwise a resumed conversation keeps its old system prompt.
            ("system-prompt-snapshot", Some("off".into())),
            ("name", Some(self.title)),
            ("resume", self.resume),
            ("tools", profile.tools.own.as_ref().map(|tools| tools.join(","))),
            ("model", profile.model.clone()),
            ("effort", profile.effort.map(|effort| effort.to_string())),
            ("permission-mode", profile.permission_mode.map(|mode| mode.to_string())),
        ];
        argv.extend(
            options.into_iter().filter_map(|(flag, value)| Some([format!("--{flag}").into(), value?.into()])).flatten(),
        );
        argv.extend(profile.args.iter().map(OsString::from));
        argv.extend(self.prompt.into_iter().flat_map(|prompt| ["--".into(), prompt.into()]));

        let inherited = |name: &str| {
            INHERITED.iter().any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
        };
        let mut env: Vec<_> = std::env::vars_os().filter(|(name, _)| !inherited(&name.to_string_lossy())).collect();
        env.extend(preamble.map(|path| ("CLAUDE_ENV_FILE".into(), path.into())));
        let own_line = self.user.get("statusLine").and_then(|(_, line)| line["command"].as_str());
        let set = FIXED.iter().copied().chain(own_line.map(|command| (STATUS_LINE_VARIABLE, command)));
        env.extend(
            set.chain(self.ports.iter().map(|(name, value)| (&**name, &**value)))
                .chain(profile.env.iter().map(|(name, value)| (&**name, &**value)))
                .map(|(name, value)| (name.into(), value.into())),
        );
        env.extend(self.identity.into_iter().map(|(name, value)| (name.into(), value)));
        Ok(Program { argv, env, folder: self.root.into() })
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.launch_folder.join(name);
        // Most launches find the file as it should be, and are spared a flush to disk.
        if !std::fs::read_to_string(&path).is_ok_and(|old| old == text) {
            files::write(&path, text)?;
        }
        Ok(path)
    }

    fn settings(&self) -> Result<Value> {
        let teamctl = self.teamctl.to_string_lossy();
        let hook = |args: Value| json!({"type": "command", "command": teamctl, "args": args, "timeout": HOOK_SECONDS});
        let mut hooks: Value =
            EVENTS.iter().map(|event| (*event, json!([{"hooks": [hook(json!(["hook"]))]}]))).collect();
        let call = json!({"type": "mcp_tool", "server": "team", "tool": super::hooks::TOOL, "input": super::hooks::template(), "timeout": HOOK_SECONDS});
        for event in FREQUENT_EVENTS {
            hooks[*event] = json!([{"hooks": [call]}]);
        }

        hooks["PermissionRequest"][0]["hooks"][0]["timeout"] = ASK_SECONDS.into();
        let mut guard = hook(json!(["hook", "guard", self.guard_down]));
        guard["onFailure"] = "block".into();
        hooks["PreToolUse"] = json!([{"matcher": GUARDED, "hooks": [guard]}]);

        // Claude Code gives a status line to a shell: it has no exec form.
        let mut status_line =
            self.user.get("statusLine").map(|(_, line)| line.clone()).filter(Value::is_object).unwrap_or_default();
        status_line["type"] = "command".into();
        status_line["command"] = format!("exec {} hook status-line", text::quoted(&teamctl)).into();

        let mut settings = super::permissions::settings(self)?;
        settings["hooks"] = hooks;
        settings["statusLine"] = status_line;
        // Bypass mode holds posts unless told otherwise. A choice that the user has made stands.
        if self.user.get("crossSessionInbound").is_none() {
            settings["crossSessionInbound"] = "accept".into();
        }
        Ok(settings)
    }
}
