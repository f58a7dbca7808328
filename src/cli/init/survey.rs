//! Where a project keeps its tests, and how it runs them.

use super::toolchains::{Commands, SIDE_FOLDERS};
use crate::{claude, error::Result};
use std::{collections::BTreeSet, path::Path};

/// A sample this large shows any project's habits.
const FILES: usize = 50_000;
const TEST_FOLDERS: &[&str] =
    &["tests", "test", "__tests__", "e2e", "cypress", "Tests", "testdata", "__snapshots__", "__mocks__", "androidTest"];
const UI_FILES: &[&str] = &[
    "astro",
    "blade",
    "css",
    "cshtml",
    "erb",
    "heex",
    "html",
    "jsx",
    "razor",
    "scss",
    "storyboard",
    "svelte",
    "tsx",
    "vue",
    "xaml",
];
/// Dependencies that only a project with a user interface has.
const UI_MARKS: &[&str] =
    &["\"react\"", "\"vue\"", "\"svelte\"", "\"next\"", "\"@angular/core\"", "\"solid-js\"", "sdk: flutter"];
const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub struct Survey {
    /// Patterns for the test files.
    pub tests: BTreeSet<String>,
    pub commands: Commands,
    /// `None` if it has no code yet.
    pub has_ui: Option<bool>,
    pub roles_folder: &'static str,
    pub has_skills: bool,
}

impl Survey {
    pub fn of(root: &Path) -> Result<Self> {
        let vendored =
            |name: &std::ffi::OsStr| ["node_modules", "vendor", "target", "venv"].iter().any(|folder| name == *folder);
        let walk = ignore::WalkBuilder::new(root)
            .require_git(false)
            .filter_entry(move |entry| !vendored(entry.file_name()))
            .build();
        let entry = |entry: ignore::DirEntry| {
            Some((entry.path().strip_prefix(root).ok()?.to_owned(), entry.file_type()?.is_dir()))
        };
        let entries: Vec<_> = walk.flatten().take(FILES).filter_map(entry).collect();
        let mut tests: BTreeSet<_> =
            entries.iter().filter_map(|(path, is_folder)| test_pattern(path, *is_folder)).collect();
        let (commands, has_tests) = (Commands::of(root)?, !tests.is_empty());
        for (patterns, has_packages) in &commands.patterns {
            // Go has no other place for a test.
            let is_wanted = |pattern: &&String| *has_packages || !has_tests || pattern.ends_with(".go");
            tests.extend(patterns.iter().filter(is_wanted).cloned());
        }
        let anywhere: BTreeSet<_> =
            tests.iter().filter_map(|pattern| pattern.strip_prefix("**/")).map(String::from).collect();
        tests.retain(|pattern| !anywhere.contains(pattern));
        let has_ui = entries.iter().any(|(path, _)| is_ui(root, path));
        let has_code = !commands.patterns.is_empty();
        if tests.is_empty() {
            tests.insert("tests/**".into());
        }
        // A roles/ with anything but Markdown in it has another purpose, as in an Ansible project.
        let roles = root.join("roles");
        let is_foreign = |entry: std::fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            !name.ends_with(".md") && !name.starts_with('.')
        };
        let taken = roles.is_file() || roles.read_dir().into_iter().flatten().flatten().any(is_foreign);
        let has_skills = claude::SKILL_FOLDERS
            .iter()
            .any(|folder| root.join(folder).read_dir().is_ok_and(|mut found| found.next().is_some()));
        Ok(Self {
            has_skills,
            has_ui: (has_ui || has_code).then_some(has_ui),
            commands,
            tests,
            roles_folder: crate::config::ROLE_FOLDERS[usize::from(taken)],
        })
    }
}

fn is_ui(root: &Path, path: &Path) -> bool {
    let is_aside = path.iter().any(|part| SIDE_FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder)));
    let is_manifest = path.ends_with("package.json") || path.ends_with("pubspec.yaml");
    let has_mark =
        || std::fs::read_to_string(root.join(path)).is_ok_and(|text| UI_MARKS.iter().any(|mark| text.contains(mark)));
    !is_aside
        && (path.extension().is_some_and(|end| UI_FILES.iter().any(|known| end == *known))
            || (is_manifest && has_mark()))
}

/// The pattern that this path is a sign of.
fn test_pattern(path: &Path, is_folder: bool) -> Option<String> {
    let parts: Vec<_> = path.iter().filter_map(|part| part.to_str()).collect();
    let (name, folders) =
        if is_folder { ("", &parts[..]) } else { parts.split_last().map(|(name, folders)| (*name, folders))? };
    let is_spec = name.contains("_spec.") || name.contains(".spec.");
    match folders.iter().position(|folder| TEST_FOLDERS.contains(folder) || (*folder == "spec" && is_spec)) {
        Some(0) => return Some(format!("{}/**", folders[0])),
        Some(at) => return Some(format!("**/{}/**", folders[at])),
        None => {}
    }
    if let Some(ending) =
        [".Tests", ".Test", "Tests"].into_iter().find(|ending| folders.iter().any(|folder| folder.ends_with(ending)))
    {
        return Some(format!("**/*{ending}/**"));
    }
    let (stem, extension) = name.rsplit_once('.')?;
    match (stem.rsplit_once('.'), extension) {
        (Some((_, kind @ ("test" | "test-d" | "spec" | "cy"))), _) if SCRIPTS.contains(&extension) => {
            Some(format!("**/*.{kind}.*"))
        }
        (None, _) if stem == "test" && SCRIPTS.contains(&extension) => Some(format!("**/{name}")),
        (_, "py") if stem == "tests" || stem == "conftest" => Some(format!("**/{name}")),
        (_, "py") if stem.starts_with("test_") => Some("**/test_*.py".into()),
        (_, "rs") if stem == "tests" || stem == "test" => Some(format!("**/{name}")),
        (_, "rs") if stem.ends_with("_tests") => Some("**/*_tests.rs".into()),
        (_, "ts" | "rs" | "go" | "py" | "rb" | "exs" | "dart" | "cc") if stem.ends_with("_test") => {
            Some(format!("**/*_test.{extension}"))
        }
        _ => None,
    }
}
