//! The project's file of standing instructions, which every conversation loads.

pub const FILE: &str = "CLAUDE.md";

/// In that file, `@path` imports another unless it is in backquotes.
pub fn without_imports(line: &str) -> String {
    let word = |word: &str| if word.starts_with('@') { format!("`{word}`") } else { word.into() };
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 { part.into() } else { part.split(' ').map(word).collect::<Vec<_>>().join(" ") }
    };
    let balanced = if line.matches('`').count().is_multiple_of(2) { line.into() } else { line.replace('`', "'") };
    balanced.split('`').enumerate().map(part).collect::<Vec<String>>().join("`")
}

/// Whether Claude Code reads this file as standing instructions.
pub fn is_memory(path: &std::path::Path) -> bool {
    path.file_name()
        .is_some_and(|name| ["CLAUDE.md", "CLAUDE.local.md"].iter().any(|memory| name.eq_ignore_ascii_case(memory)))
}
