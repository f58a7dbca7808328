//! The parts of team.toml that run programs or widen permissions, and so need the user's consent.

use super::{Config, Role};
use crate::{model::RoleName, text};
use serde_json::json;
use std::path::Path;

#[derive(Debug, PartialEq)]
pub struct Grant {
    /// One line for the user. It has no environment value, which may be a secret.
    pub shown: String,
    /// All of it. Consent holds for as long as this stays the same.
    pub content: String,
}

impl Grant {
    /// The use of a file or folder. `why` says what is unusual about it.
    pub fn of_path(key: &str, path: &Path, why: &str) -> Self {
        let content = format!("{key} = {}", json!(path.to_string_lossy()));
        Self { shown: text::line(&format!("{content}, {why}")), content }
    }
}

pub fn rule_grant(role: &RoleName, rule: &str) -> String {
    format!("{role}: allow {}", json!(rule))
}

impl Config {
    pub fn grants(&self) -> Vec<Grant> {
        let grant = |content: String| Grant { shown: text::name(&content), content };
        let mut grants = Vec::new();
        grants.extend((!self.notify.is_empty()).then(|| grant(format!("notify = {}", json!(self.notify)))));
        grants.extend(self.verify.commands.iter().map(|command| grant(format!("verify {}", json!(command)))));
        grants.extend(self.setup.iter().map(|command| grant(format!("setup {}", json!(command)))));
        grants.extend(self.copy.iter().map(|pattern| grant(format!("copy {}", json!(pattern)))));
        for role in &self.roles {
            let Role { name, profile, .. } = role;
            let mode = profile.permission_mode.filter(|mode| mode.asks_less());
            grants.extend(mode.map(|mode| grant(format!("{name}: permission_mode = \"{mode}\""))));
            grants.extend(profile.allow.iter().map(|rule| grant(rule_grant(name, &rule.0))));
            grants.extend((!profile.args.is_empty()).then(|| grant(format!("{name}: args = {}", json!(profile.args)))));
            grants.extend(profile.env.iter().map(|(variable, value)| Grant {
                content: format!("{name}: env {}", json!([variable, value])),
                shown: text::line(&format!("{name}: env {variable} (its value is in team.toml)")),
            }));
        }
        grants
    }
}
