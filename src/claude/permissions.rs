//! A role as Claude Code's permission rules. They back up the guard hook, for shell writes that it cannot read.

use crate::{
    config::{Config, Role},
    project::Project,
};
use serde_json::{Value, json};
use std::path::Path;

/// A path as a pattern that matches only itself.
fn literal(path: &Path) -> String {
    let escaped = |c| ["*?[]\\".contains(c).then_some('\\'), Some(c)];
    path.to_string_lossy().chars().flat_map(escaped).flatten().collect()
}

pub fn settings(project: &Project, config: &Config, role: &Role) -> Value {
    let root = literal(&project.root);
    let closed = [&config.whiteboard, &config.discussions].map(|path| literal(path));
    let _ = role;
    // Claude Code's own messaging would go round the log.
    let mut deny = vec!["SendMessage".to_owned(), "ListAgents".into()];
    deny.extend(closed.iter().map(|pattern| format!("Edit(/{root}/{pattern})")));
    json!({"permissions": {"allow": ["mcp__team"], "deny": deny}})
}
