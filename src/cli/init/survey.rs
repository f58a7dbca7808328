//! Where a project keeps its tests, and how it runs them.

use crate::claude;
use std::{collections::BTreeSet, path::Path};

/// A sample this large shows any project's habits.
const FILES: usize = 50_000;
const TEST_FOLDERS: &[&str] = &["tests", "test", "__tests__", "e2e", "cypress", "Tests"];
const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub struct Survey {
    /// Patterns for the test files.
    pub tests: BTreeSet<String>,
    pub commands: Vec<String>,
    pub roles_folder: &'static str,
    pub has_skills: bool,
}

impl Survey {
    pub fn of(root: &Path) -> Self {
        let vendored =
            |name: &std::ffi::OsStr| ["node_modules", "vendor", "target", "venv"].iter().any(|folder| name == *folder);
        let walk = ignore::WalkBuilder::new(root)
            .require_git(false)
            .filter_entry(move |entry| !vendored(entry.file_name()))
            .build();
        let pattern =
            |entry: ignore::DirEntry| test_pattern(entry.path().strip_prefix(root).ok()?, entry.file_type()?.is_dir());
        let mut tests: BTreeSet<_> = walk.flatten().take(FILES).filter_map(pattern).collect();
        if root.join("go.mod").exists() {
            tests.insert("**/*_test.go".into());
        }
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
        Self {
            has_skills,
            commands: commands(root, &tests),
            tests,
            roles_folder: crate::config::ROLE_FOLDERS[usize::from(taken)],
        }
    }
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
    let (stem, extension) = name.rsplit_once('.')?;
    match (stem.rsplit_once('.'), extension) {
        (Some((_, kind @ ("test" | "spec" | "cy"))), _) if SCRIPTS.contains(&extension) => {
            Some(format!("**/*.{kind}.*"))
        }
        (_, "py") if stem == "tests" || stem == "conftest" => Some(format!("**/{name}")),
        (_, "py") if stem.starts_with("test_") => Some("**/test_*.py".into()),
        (_, "go" | "py" | "rb" | "exs" | "dart" | "cc") if stem.ends_with("_test") => {
            Some(format!("**/*_test.{extension}"))
        }
        _ => None,
    }
}

fn commands(root: &Path, tests: &BTreeSet<String>) -> Vec<String> {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| std::fs::read_to_string(root.join(name)).unwrap_or_default();
    let package: serde_json::Value =
        serde_json::from_str(read("package.json").trim_start_matches('\u{feff}')).unwrap_or_default();
    let script = package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
    let runners = [
        ("pnpm-lock.yaml", "pnpm test"),
        ("yarn.lock", "yarn test"),
        ("bun.lock", "bun run test"),
        ("bun.lockb", "bun run test"),
    ];
    let python =
        ["pyproject.toml", "pytest.ini", "setup.py", "setup.cfg", "tox.ini", "requirements.txt"].into_iter().any(has);
    let found = [
        (script, runners.iter().find(|(lock, _)| has(lock)).map_or("npm test", |(_, command)| command)),
        (has("Cargo.toml"), "cargo test"),
        (has("go.mod"), "go test"),
        (has("manage.py"), "python manage.py test"),
        (python && !has("manage.py"), if has("uv.lock") { "uv run pytest" } else { "pytest" }),
        (has("Gemfile"), if tests.contains("spec/**") { "bundle exec rspec" } else { "bundle exec rake test" }),
        (has("pom.xml"), "mvn test"),
        (has("gradlew"), "./gradlew test"),
        (has("mix.exs"), "mix test"),
        (read("Makefile").lines().any(|line| line.starts_with("test:")), "make test"),
    ];
    found.into_iter().filter(|(found, _)| *found).map(|(_, command)| command.into()).collect()
}
