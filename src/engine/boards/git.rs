//! What git says of the project's files.

use crate::terminal::processes;
use std::{path::Path, process::Command, time::Duration};

/// git is rarely asked. It answers in milliseconds, and the engine waits.
const PATIENCE: Duration = Duration::from_secs(1);

/// Whether this text is what git has staged for the file, as it is after a stash, a checkout or a switch of branch.
pub fn has_put_back(root: &Path, file: &Path, text: &str) -> bool {
    let Some(staged) = git(root, &["cat-file", "blob", &format!(":./{}", file.display())]) else { return false };
    // git writes the files first, and the index last.
    let is_at_work =
        || git(root, &["rev-parse", "--git-path", "index.lock"]).is_some_and(|lock| root.join(lock.trim()).exists());
    staged.lines().eq(text.lines()) || is_at_work()
}

pub fn ignores(root: &Path, file: &Path) -> bool {
    git(root, &["check-ignore", "--quiet", "--", &file.to_string_lossy()]).is_some()
}

fn git(root: &Path, arguments: &[&str]) -> Option<String> {
    let output = processes::output_within(Command::new("git").args(arguments).current_dir(root), PATIENCE).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
