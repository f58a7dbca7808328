//! Changes and checks, as they are shown.

use crate::{
    model::{
        Change, ChangeId, Check, CheckReason, CommandResult, CommitId, ExitCause, FileChangeKind, FileList, GoalResult,
        RunId, Site, Task,
    },
    text,
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt};

/// A run, a task or one change, with all that belongs to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub run: RunId,
    /// That run has not been finished, so its tasks can still be corrected.
    #[serde(default)]
    pub is_current_run: bool,
    pub task: Option<Task>,
    pub changes: Vec<Change>,
    /// Those of them that its diff is made of.
    pub diffed: Vec<ChangeId>,
    /// With worktrees, the diff is also made of these commits, or of all that the run's branch has.
    pub commits: Vec<CommitId>,
    pub is_whole_branch: bool,
    pub site: Option<Site>,
    pub checks: Vec<Check>,
}

impl Review {
    /// Its changes, with work that has landed only once: as its commit.
    pub fn listed(&self) -> impl DoubleEndedIterator<Item = &Change> {
        let landed: BTreeSet<_> =
            self.changes.iter().filter(|change| change.commit.is_some()).filter_map(|change| change.task).collect();
        self.changes
            .iter()
            .filter(move |change| !(change.is_settled && change.task.is_some_and(|task| landed.contains(&task))))
    }

    pub fn add_to_diff(&mut self, change: &Change) {
        match &change.commit {
            Some(commit) => self.commits.push(commit.clone()),
            None => self.diffed.push(change.id),
        }
    }
}

/// `a.rs, b.rs and 3 more`.
impl fmt::Display for FileList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&text::join(self.paths.iter().map(|path| text::name(path))))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}

impl Change {
    /// Who made it.
    pub fn author(&self) -> String {
        match (&self.blame.by[..], self.blame.is_undo()) {
            ([], true) => "user".into(),
            ([], false) => "nobody".into(),
            (agents, _) => text::join(agents),
        }
    }

    /// What there is to say of it besides its files.
    pub fn remarks(&self) -> Vec<String> {
        let unkept = text::join(self.unkept.iter().map(|path| text::name(path)));
        let remarks = [
            self.blame.is_stray().then(|| "stray".into()),
            self.blame.is_undo().then(|| format!("undoes {}", text::clip(&text::join(&self.blame.undoes), 60))),
            self.commit.as_ref().map(|commit| format!("on the branch as {}", commit.short())),
            self.tree.as_ref().filter(|_| !self.is_settled).map(|tree| format!("in {}", tree.words())),
            self.undone_by.map(|undo| format!("undone by {undo}")),
            (!unkept.is_empty()).then(|| format!("too large or unreadable, so not kept: {unkept}")),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// Its files, each with what became of it, and then the remarks.
    pub fn words(&self) -> String {
        let paths = self.file_list().paths.into_iter().zip(&self.files).map(|(path, file)| match file.kind {
            FileChangeKind::Modified => path,
            kind => format!("{path} ({kind})"),
        });
        let files = FileList { paths: paths.collect(), ..self.file_list() }.to_string();
        [files].into_iter().chain(self.remarks()).collect::<Vec<_>>().join("; ")
    }
}

impl CommandResult {
    /// How it ended.
    pub fn ending(&self) -> String {
        match &self.end {
            ExitCause::Status(0) => "passed".into(),
            ExitCause::Status(127) => "failed: a program was not found (status 127)".into(),
            ExitCause::Status(status) => format!("failed with status {status}"),
            ExitCause::TimedOut => {
                format!("failed: it was stopped after {:.0} s, its time limit", self.seconds)
            }
            other => format!("failed: it {other}"),
        }
    }

    pub fn line(&self) -> String {
        format!("`{}` {}", text::line(&self.command), self.ending())
    }
}

impl fmt::Display for CheckReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Baseline => f.write_str("the start"),
            Self::Task(task) => write!(f, "task {task}"),
            Self::Goal => f.write_str("the goal"),
        }
    }
}

impl Check {
    pub fn colour(&self) -> &'static str {
        if self.is_green() { "green" } else { "red" }
    }

    /// On one line, with no output.
    pub fn words(&self) -> String {
        let results = self.results.iter().map(CommandResult::line);
        let reused = self.reused.then(|| "the same files had been checked already".into());
        let changed = (!self.changed.is_empty()).then(|| format!("changed while it ran: {}", self.changed));
        let details: Vec<_> = results.chain(reused).chain(changed).collect();
        format!("{} for {}: {}", self.colour(), text::join(&self.reasons), details.join("; "))
    }

    /// The same, and then the end of each failed command's output.
    pub fn story(&self) -> String {
        let output = self.results.iter().flat_map(|result| result.output.lines()).map(|line| format!("\n  │ {line}"));
        [self.words()].into_iter().chain(output).collect()
    }
}

impl GoalResult {
    /// How far the lead's word has been checked.
    pub fn verdict(&self) -> String {
        match (&self.check, self.met) {
            (_, false) => "The lead reports that the goal is not met.".into(),
            (None, true) => "Nothing was checked: team.toml has no `verify`.".into(),
            (Some(check), true) => format!("Checked: {}.", text::join(check.results.iter().map(CommandResult::line))),
        }
    }
}

/// What a line of a unified diff is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiffLine {
    Header,
    Hunk,
    Added,
    Removed,
    Context,
}

pub fn diff_lines(diff: &str) -> impl Iterator<Item = (DiffLine, &str)> {
    diff.lines().scan(false, |in_hunk, line| {
        let kind = match line.as_bytes().first() {
            Some(b'@') => DiffLine::Hunk,
            Some(b'+') if *in_hunk => DiffLine::Added,
            Some(b'-') if *in_hunk => DiffLine::Removed,
            Some(b' ' | b'\\') | None if *in_hunk => DiffLine::Context,
            _ => DiffLine::Header,
        };
        *in_hunk = kind != DiffLine::Header;
        Some((kind, line))
    })
}
