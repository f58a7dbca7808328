//! Running git, with a time limit and with nobody to answer a prompt.

use crate::{
    error::{Error, Result},
    model::CommitId,
    terminal::processes,
    text,
    tree::git::fields,
};
use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Path, PathBuf},
    process::{Command, Output},
    time::{Duration, Instant},
};

/// Long enough for a commit hook that runs tests, or for fetching a submodule.
const PATIENCE: Duration = Duration::from_mins(15);
/// How long another git's lock is waited for, and how often it is tried meanwhile. Its release has no event.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const LOCK_GLANCE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    env: Vec<(String, OsString)>,
    patience: Duration,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), env: Vec::new(), patience: PATIENCE }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn at(&self, folder: &Path) -> Self {
        Self { folder: folder.into(), ..self.clone() }
    }

    pub fn with(&self, variable: &str, value: impl Into<OsString>) -> Self {
        let mut git = self.clone();
        git.env.push((variable.into(), value.into()));
        git
    }

    pub(super) fn within(&self, patience: Duration) -> Self {
        Self { patience, ..self.clone() }
    }

    /// Fails only if git cannot be run, or does not end.
    pub(super) fn attempt<A: AsRef<OsStr>>(&self, arguments: &[A]) -> Result<Output> {
        let began = Instant::now();
        loop {
            let mut command = Command::new("git");
            command.args(["-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"]);
            command.args(arguments).current_dir(&self.folder).env("GIT_TERMINAL_PROMPT", "0").env("LANGUAGE", "en");
            for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GPG_TTY"] {
                command.env_remove(inherited);
            }
            let output = processes::output_within(command.envs(self.env.clone()), self.patience).map_err(|error| {
                let hint =
                    if error.kind() == io::ErrorKind::TimedOut { "see what it waits for" } else { "install git" };
                Error::new(format!("cannot run `{}` in {}: {error}", line(arguments), self.folder.display()), hint)
            })?;
            let is_locked = !output.status.success() && said(&output).contains(".lock': File exists");
            if !is_locked || began.elapsed() > LOCK_PATIENCE {
                return Ok(output);
            }
            std::thread::sleep(LOCK_GLANCE);
        }
    }

    pub(super) fn bytes<A: AsRef<OsStr>>(&self, arguments: &[A]) -> Result<Vec<u8>> {
        let output = self.attempt(arguments)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let cause = format!("`{}` has failed in {}:\n{}", line(arguments), self.folder.display(), said(&output));
        Err(Error::new(cause, "put that right, then run `teamctl up`"))
    }

    pub(super) fn run<A: AsRef<OsStr>>(&self, arguments: &[A]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim().into())
    }

    /// For a question whose answer may be no.
    pub(super) fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.run(arguments).ok()
    }

    /// For a command with `-z`.
    pub(super) fn paths<A: AsRef<OsStr>>(&self, arguments: &[A]) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.bytes(arguments)?).map(PathBuf::from).collect())
    }

    pub(super) fn commit(&self, name: &str) -> Option<CommitId> {
        self.ask(&["rev-parse", "--quiet", "--verify", name]).map(|id| id.as_str().into())
    }

    pub(super) fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> bool {
        earlier == later || self.ask(&["merge-base", "--is-ancestor", earlier.as_str(), later.as_str()]).is_some()
    }

    /// A commit of what is staged that is teamctl's own affair: no hook sees it, and it is on no branch.
    pub(super) fn record(&self, parent: &CommitId, subject: &str) -> Result<CommitId> {
        self.record_tree(&self.run(&["write-tree"])?, parent, subject)
    }

    pub(super) fn record_tree(&self, tree: &str, parent: &CommitId, subject: &str) -> Result<CommitId> {
        Ok(self.run(&["commit-tree", "--no-gpg-sign", tree, "-p", parent.as_str(), "-m", subject])?.as_str().into())
    }

    /// Makes the tree what the commit has, on no branch. Files that git has never been told of stay.
    pub(super) fn reset_to(&self, commit: &CommitId) -> Result<()> {
        self.run(&["update-ref", "--no-deref", "HEAD", commit.as_str()])?;
        self.run(&["reset", "--quiet", "--hard", "--no-recurse-submodules"]).map(drop)
    }

    /// Makes the commit's change in the tree and the index. Returns the files that conflict.
    pub(super) fn apply(&self, commit: &CommitId) -> Result<Vec<PathBuf>> {
        let applied = self.run(&["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", commit.as_str()]);
        let Err(error) = applied else { return Ok(Vec::new()) };
        Some(self.conflicts()?).filter(|conflicts| !conflicts.is_empty()).ok_or(error)
    }

    pub(super) fn conflicts(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.paths(&["ls-files", "-z", "--unmerged"])?;
        let name = |entry: &PathBuf| entry.to_string_lossy().split_once('\t').map(|(_, name)| name.into());
        paths.dedup_by_key(|entry| name(entry));
        Ok(paths.iter().filter_map(name).collect())
    }
}

fn line<A: AsRef<OsStr>>(arguments: &[A]) -> String {
    let words: Vec<_> = arguments.iter().map(|word| word.as_ref().to_string_lossy()).collect();
    text::clip(&text::line(&format!("git {}", words.join(" "))), 120)
}

/// The end of what it has printed.
pub(super) fn said(output: &Output) -> String {
    let all = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    text::tail(text::without_colour(&all).trim(), 60, 4000)
}
