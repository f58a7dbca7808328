//! Asking the git program about the user's repository, which none of this changes.

use crate::terminal::processes;
use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

const PATIENCE: Duration = Duration::from_secs(60);

/// The top of the repository that the folder is in.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where a repository keeps its index, and where it keeps what its worktrees share.
pub fn private_folders(top: &Path) -> (PathBuf, PathBuf) {
    let named_in =
        |file: PathBuf| Some(fs::read_to_string(file).ok()?.trim_start_matches("gitdir: ").trim().to_owned());
    let own = top.join(named_in(top.join(".git")).unwrap_or(".git".into()));
    let shared = named_in(own.join("commondir")).map_or(own.clone(), |shared| own.join(shared));
    (own, shared)
}

/// What git prints, or nothing if it cannot be run or does not end. Its exit status is not needed.
fn output(folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new("git");
    command.args(["-c", "core.fsmonitor=false", "--no-optional-locks"]).args(arguments).current_dir(folder);
    processes::output_within(&mut command, PATIENCE).map(|output| output.stdout).unwrap_or_default()
}

/// What a command with `-z` has printed.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &Path> {
    output.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(|name| OsStr::from_bytes(name).as_ref())
}

fn paths(top: &Path, arguments: &[&str]) -> Vec<PathBuf> {
    fields(&output(top, arguments)).map(|path| top.join(path)).collect()
}

fn line(folder: &Path, arguments: &[&str]) -> Option<String> {
    Some(String::from_utf8_lossy(&output(folder, arguments)).trim().to_owned()).filter(|line| !line.is_empty())
}

/// The files that git tracks though a pattern says to ignore them.
pub fn tracked_despite_patterns(top: &Path) -> Vec<PathBuf> {
    paths(top, &["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
}

pub fn staged(top: &Path) -> Vec<PathBuf> {
    paths(top, &["diff", "-z", "--cached", "--name-only", "--no-renames", "--no-relative"])
}

/// The id of a commit such as `HEAD`.
pub fn commit(folder: &Path, name: &str) -> Option<String> {
    line(top(folder)?, &["rev-parse", "--quiet", "--verify", name])
}

/// The way from the top of the folder's repository to the folder. Empty if it is in none.
pub fn prefix(folder: &Path) -> &Path {
    top(folder).and_then(|top| folder.strip_prefix(top).ok()).unwrap_or("".as_ref())
}
