//! The files that a role may edit.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::{fmt, path::Path};

/// Patterns in gitignore syntax. The last one that matches a file, or a folder above it, decides.
#[derive(Clone, Default)]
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
        let matcher = GitignoreBuilder::new(".").add_line(None, pattern.trim_start_matches('!'))?.build()?;
        Ok(Self { pattern, matcher })
    }

    fn grants(&self) -> bool {
        !self.pattern.starts_with('!')
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.matcher.matched_path_or_any_parents(path, is_folder).is_ignore()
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

    /// The scope of patterns that have been checked.
    pub fn new(patterns: Vec<String>) -> Self {
        Self { rules: patterns.iter().filter_map(|pattern| Rule::new(pattern).ok()).collect() }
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
