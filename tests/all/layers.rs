//! The rules of docs/architecture.md that can be read off the source.

use std::path::Path;

const ROWS: &[&[&str]] = &[
    &["text"],
    &["error"],
    &["model", "files"],
    &["terminal"],
    &["view", "guard", "board", "store", "project", "tree"],
    &["claude", "worktree"],
    &["config"],
    &["team", "briefing", "protocol"],
    &["engine"],
    &["supervisor"],
    &["link"],
    &["dashboard", "web", "mcp", "hook", "rehearsal"],
    &["cli"],
];

/// Each source file's module, path and text.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ignore::Walk::new(&root).flatten().filter(|file| file.path().is_file()).map(|file| {
        let path = file.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        (path.split(['/', '.']).next().unwrap().to_owned(), path, std::fs::read_to_string(file.path()).unwrap())
    });
    files.filter(|(module, ..)| !["lib", "main", "build"].contains(&module.as_str())).collect()
}

/// The modules named after `crate::`, alone or at the top level of a `{…}` list.
fn imports(source: &str) -> Vec<&str> {
    let word = |text| str::split(str::trim_start(text), |c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut found = Vec::new();
    for rest in source.split("crate::").skip(1) {
        found.push(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => found.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    found.into_iter().filter(|name| !name.is_empty()).collect()
}

#[test]
fn modules_import_only_from_the_rows_below() {
    assert_eq!(imports("use crate::{a::{x, y}, b}; crate::c::f()"), ["a", "b", "c"]);
    let row = |module: &str| {
        ROWS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("{module} is in no row"))
    };
    for (module, path, source) in sources() {
        for import in imports(&source) {
            assert!(import == module || row(import) < row(&module), "{path} imports {import}");
        }
    }
}

#[test]
fn the_rules_do_no_io_and_read_no_clock() {
    for (_, path, source) in sources().into_iter().filter(|(module, ..)| module == "team") {
        for word in [
            "std::fs",
            "std::io",
            "std::env",
            "std::process",
            "tokio",
            "Instant",
            "::now(",
            "store::",
            "project::",
            "files::",
        ] {
            assert!(
                !source.lines().any(|line| line.contains(word) && !line.trim().starts_with("//")),
                "{path} uses {word}"
            );
        }
    }
}

#[test]
fn only_the_claude_module_knows_claude_codes_syntax_and_files() {
    let neutral = ["team", "guard", "config", "engine", "supervisor", "model"];
    for (_, path, source) in sources().into_iter().filter(|(module, ..)| neutral.contains(&module.as_str())) {
        let code = source.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        for line in code.filter(|_| !path.contains("tests")) {
            for word in ["CLAUDE", "\".claude", ".mcp.json", "Bash(", "acceptEdits", "mcp__"] {
                assert!(!line.contains(word), "{path} has {word}");
            }
        }
    }
}
