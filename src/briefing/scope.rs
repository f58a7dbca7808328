//! A role's `writes`, in words.

use super::Renderer;
use crate::{guard::Scope, text};
use serde_json::json;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

impl Renderer {
    /// Such as "any project file, except what is under `tests/`". Empty for a role that edits nothing.
    pub(super) fn scope(&self, scope: &Scope) -> String {
        if scope.is_empty() {
            return String::new();
        }
        let patterns = scope.patterns();
        let is_exception = |pattern: &str| pattern.starts_with('!');
        let runs = patterns.chunk_by(|a, b| is_exception(a) == is_exception(b)).skip_while(|run| is_exception(run[0]));
        let words = |run: &[&str]| text::join(run.iter().map(|pattern| self.files(pattern.trim_start_matches('!'))));
        let runs: Vec<_> = runs.map(|run| json!({"except": is_exception(run[0]), "files": words(run)})).collect();
        self.render("line.scope", json!({"runs": runs}))
    }

    fn files(&self, pattern: &str) -> String {
        let anywhere =
            pattern.strip_prefix("**/").or((!pattern.trim_end_matches('/').contains('/')).then_some(pattern));
        let rest = anywhere.unwrap_or(pattern).trim_start_matches('/');
        let folder = rest.strip_suffix("/**").or(rest.strip_suffix('/')).filter(|folder| !folder.contains(WILDCARDS));
        let (kind, name) = match (folder, anywhere) {
            _ if rest == "**" || anywhere == Some("*") => ("all", ""),
            (Some(folder), Some(_)) => ("any_folder", folder),
            (Some(folder), None) => ("folder", folder),
            (None, Some(_)) if !rest.contains('/') => ("named", rest),
            (None, None) if !rest.contains(WILDCARDS) => ("path", rest),
            _ => ("matching", pattern),
        };
        self.render("line.files", json!({"kind": kind, "name": name}))
    }
}
