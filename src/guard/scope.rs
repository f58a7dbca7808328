//! The files that a role may edit.

use crate::{files, text};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use std::{fmt, path::Path};

/// Patterns in gitignore syntax. The last one that matches a file, or a folder above it, decides.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Scope {
    rules: Vec<Rule>,
}

#[derive(Clone)]
struct Rule {
    pattern: String,
    matcher: Gitignore,
}

impl Rule {
    fn new(pattern: &str) -> Result<Self, ignore::Error> {
        let (sign, rest) = pattern.trim().strip_prefix('!').map_or(("", pattern.trim()), |rest| ("!", rest));
        let pattern = format!("{sign}{}", rest.strip_prefix("./").map_or(rest.into(), |rest| format!("/{rest}")));
        // There, a folder that is made as `TESTS` is the one that everyone else calls `tests`.
        let matcher = GitignoreBuilder::new(".")
            .case_insensitive(cfg!(target_os = "macos"))?
            .add_line(None, &text::composed(pattern.trim_start_matches('!')))?
            .build()?;
        Ok(Self { pattern, matcher })
    }

    fn grants(&self) -> bool {
        !self.pattern.starts_with('!')
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.matcher.matched_path_or_any_parents(files::composed(path), is_folder).is_ignore()
    }

    /// The pattern as one that is relative to the project's root.
    fn anchored(&self) -> String {
        let bare = self.pattern.trim_start_matches('!');
        let anywhere = if bare.trim_end_matches('/').contains('/') { "" } else { "**/" };
        format!("{anywhere}{}{}", bare.trim_start_matches('/'), if bare.ends_with('/') { "**" } else { "" })
    }

    /// Whether it matches everything in the folder. No pattern names these probes, so only a wildcard can match them.
    fn covers(&self, folder: &Path) -> bool {
        ["\u{1}", "\u{1}/\u{1}"].iter().all(|probe| self.matches(&folder.join(probe), false))
    }

    /// Whether it could match anything in the folder. When in doubt, it could.
    fn may_reach(&self, folder: &Path) -> bool {
        let anchored = text::composed(&self.anchored());
        let fixed = anchored.split('/').take_while(|part| !part.contains(['*', '?', '[', '{', '\\']));
        fixed.zip(&*files::composed(folder)).all(|(part, name)| name.eq_ignore_ascii_case(part))
    }
}

impl Scope {
    /// Says what is wrong with a pattern.
    pub fn check(pattern: &str) -> Result<(), String> {
        let bare = pattern.trim().trim_start_matches('!');
        if bare.starts_with('~') || bare.split('/').any(|part| part == "..") {
            return Err(format!("`{pattern}` leaves the project"));
        }
        if bare.is_empty() || bare == "." || bare == "./" {
            return Err(format!("`{pattern}` matches no file"));
        }
        Rule::new(pattern).map(drop).map_err(|error| format!("`{pattern}` is not a pattern: {error}"))
    }

    pub fn patterns(&self) -> Vec<&str> {
        self.rules.iter().map(|rule| rule.pattern.as_str()).collect()
    }

    pub fn is_empty(&self) -> bool {
        !self.rules.iter().any(Rule::grants)
    }

    /// Whether the role may edit the file at this relative path.
    pub fn allows(&self, path: &Path) -> bool {
        self.rules.iter().rfind(|rule| rule.matches(path, false)).is_some_and(Rule::grants)
    }

    /// `Some(true)` if the role may edit everything in the folder, and `Some(false)` if nothing.
    pub fn allows_folder(&self, folder: &Path) -> Option<bool> {
        let base = self.rules.iter().rposition(|rule| rule.covers(folder));
        let verdict = base.is_some_and(|at| self.rules[at].grants());
        let mut later = self.rules[base.map_or(0, |at| at + 1)..].iter();
        (!later.any(|rule| rule.grants() != verdict && rule.may_reach(folder))).then_some(verdict)
    }
}

impl From<Vec<String>> for Scope {
    /// The patterns have been checked.
    fn from(patterns: Vec<String>) -> Self {
        Self { rules: patterns.iter().filter_map(|pattern| Rule::new(pattern).ok()).collect() }
    }
}

impl From<Scope> for Vec<String> {
    fn from(scope: Scope) -> Self {
        scope.rules.into_iter().map(|rule| rule.pattern).collect()
    }
}

impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.patterns() == other.patterns()
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.patterns().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scope(patterns: &[&str]) -> Scope {
        Scope::from(patterns.iter().map(|pattern| pattern.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn the_last_pattern_that_matches_decides() {
        let fe = scope(&["**", "!tests/", "!*.test.*", "./tests/fixtures/**"]);
        let allowed = ["src/a.ts", ".env", "tests/a.ts", "src/a.test.ts", "tests/fixtures/a"]
            .map(|path| fe.allows(path.as_ref()));
        assert_eq!(allowed, [true, true, false, false, true]);
    }

    #[test]
    fn a_folder_is_closed_only_if_nothing_in_it_could_be_allowed() {
        let folders = |patterns: &[&str]| {
            ["src", "src/test", "tests"].map(|folder| scope(patterns).allows_folder(folder.as_ref()))
        };
        assert_eq!(folders(&["src/test/**"]), [None, Some(true), Some(false)]);
        assert_eq!(folders(&["**", "!tests/**"]), [Some(true), Some(true), Some(false)]);
        assert_eq!(folders(&["*.test.ts"]), [None; 3]);
    }
}
