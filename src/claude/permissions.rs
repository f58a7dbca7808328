//! A role as Claude Code's permission rules. For the team's own files, they back up the guard hook.

use super::{launch::Recipe, profile::Rule, sandbox};
use crate::error::Result;
use serde_json::{Value, json};
use std::path::Path;

/// What does not suit a team.
const UNSUITED: &[&str] = &[
    // These would go round the log.
    "SendMessage",
    "ListAgents",
    // These would start turns that no pause or budget has a say in.
    "CronCreate",
    "CronDelete",
    "CronList",
    "ScheduleWakeup",
    "RemoteTrigger",
    // An agent could write nowhere in a worktree of its own.
    "EnterWorktree",
    "ExitWorktree",
    "Agent(isolation:worktree)",
    // The guard cannot read its commands.
    "PowerShell",
];

/// A pattern for this path and whatever is in it.
fn literal(path: &Path) -> String {
    let escaped = |c| ["*?[]\\".contains(c).then_some('\\'), Some(c)];
    let pattern: String = path.to_string_lossy().chars().flat_map(escaped).flatten().collect();
    if path.is_dir() { pattern + "/**" } else { pattern }
}

pub(super) fn edit_rule(path: &Path) -> String {
    format!("Edit(/{})", literal(path))
}

pub fn settings(recipe: &Recipe) -> Result<Value> {
    let Recipe { root, role, writes, profile, .. } = recipe;
    // The sandbox would put an empty file in the place of one that is missing. The guard covers those.
    let mut closed: Vec<_> = recipe.protected.iter().filter(|path| path.exists()).cloned().collect();
    let mut deny: Vec<_> = UNSUITED.iter().map(|rule| rule.to_string()).collect();
    // The scope is left to the guard: a deny rule would also stop a file from being copied, or an ignored one written.
    deny.extend(closed.iter().map(|path| edit_rule(path)));
    deny.extend(profile.deny.iter().map(|rule| rule.0.clone()));
    let readable = recipe.readable.iter().map(|path| Rule(format!("Read(/{})", literal(path))));
    let allow: Vec<_> = [Rule("mcp__team".into())].into_iter().chain(readable).chain(profile.allow.clone()).collect();
    let mut settings = json!({"permissions": {"allow": allow, "deny": deny}});
    if recipe.unattended {
        settings["permissions"]["denyInsteadOfPrompting"] = true.into();
    }
    if profile.sandbox {
        closed.extend(sandbox::read_only(root, role, writes)?);
        settings["sandbox"] = json!({
            "enabled": true,
            "failIfUnavailable": true,
            "allowUnsandboxedCommands": false,
            // On by default, this would run every command without a prompt, which team.toml did not ask for.
            "autoAllowBashIfSandboxed": false,
            "filesystem": {"denyWrite": closed.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>()},
        });
    }
    Ok(settings)
}
