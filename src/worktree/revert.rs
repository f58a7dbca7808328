//! Taking commits back on the run's branch. It needs no tree, and so works after `finish` too.

use super::{
    diff::{PLAIN_DIFF, files_between},
    repository::{Repository, signed},
};
use crate::{
    error::{Error, Result},
    model::{CommitId, Undone},
};
use std::{ffi::OsStr, fs};

impl Repository {
    /// Adds one commit that reverts all of these, which are given oldest first. With the result comes that commit.
    pub fn revert(&self, commits: &[CommitId], dry_run: bool) -> Result<(Undone, Option<CommitId>)> {
        let scratch =
            tempfile::tempdir().map_err(|error| Error::io("make a folder in", &std::env::temp_dir(), error))?;
        let (git, patch) =
            (self.git.with("GIT_INDEX_FILE", scratch.path().join("index")), scratch.path().join("patch"));
        let gone = || {
            Error::new(
                format!("the branch {} is no longer there", self.site.branch),
                "if you have merged it, use `git revert`",
            )
        };
        loop {
            let tip = git.commit(&format!("refs/heads/{}", self.site.branch)).ok_or_else(gone)?;
            git.run(&["read-tree", tip.as_str()])?;
            let mut subjects = Vec::new();
            for commit in commits.iter().rev() {
                let reverse = git
                    .bytes(&[PLAIN_DIFF, &["--patch", "--binary", commit.as_str(), &format!("{commit}^")]].concat())?;
                fs::write(&patch, reverse).map_err(|error| Error::io("write", &patch, error))?;
                let apply = ["apply", "--cached", "--3way", "--whitespace=nowarn"].map(OsStr::new);
                if git.run(&[&apply[..], &[patch.as_os_str()]].concat()).is_err() {
                    return Ok((Undone { conflicts: self.in_the_way(&git, commit, &tip)?, ..Undone::default() }, None));
                }
                subjects.insert(0, git.run(&["log", "-1", "--format=%h %s", commit.as_str()])?);
            }
            let message = match &subjects[..] {
                [one] => format!(
                    "Revert \"{}\"\n\nThis reverts commit {}.",
                    one.split_once(' ').unwrap_or_default().1,
                    commits[0]
                ),
                all => format!("Revert {} commits\n\n{}", all.len(), all.join("\n")),
            };
            let unsigned = git.record(&tip, &message)?;
            let undone = Undone {
                branch: Some(self.site.branch.clone()),
                files: files_between(self, &tip, &unsigned)?,
                ..Undone::default()
            };
            self.require_branch_free()?;
            if dry_run || undone.files.is_empty() {
                return Ok((undone, None));
            }
            let commit = signed(&git, &format!("{unsigned}^{{tree}}"), &tip, &message)?.unwrap_or(unsigned);
            if self.move_branch(&tip, &commit)? {
                return Ok((undone, Some(commit)));
            }
        }
    }

    /// git names no conflict in a file that has been added or removed since.
    fn in_the_way(&self, git: &super::Git, commit: &CommitId, tip: &CommitId) -> Result<Vec<String>> {
        let named: Vec<_> = git.conflicts()?.iter().map(|path| self.shown(path)).collect();
        let (own, later) = (files_between(self, &commit.parent(), commit)?, files_between(self, commit, tip)?);
        let both =
            own.iter().filter(|file| later.iter().any(|other| other.path == file.path)).map(|file| file.path.clone());
        let all = own.iter().map(|file| file.path.clone()).collect();
        Ok([named, both.collect(), all].into_iter().find(|files| !files.is_empty()).unwrap_or_default())
    }
}
