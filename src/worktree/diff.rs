//! What has landed, as files and as a diff.

use super::repository::Repository;
use crate::{
    error::Result,
    model::{CommitId, FileChange, FileChangeKind},
    tree::FilePatch,
};
use std::path::Path;

/// Plumbing, so that none of the user's settings changes its form.
pub(super) const PLAIN_DIFF: &[&str] = &["-c", "core.quotepath=false", "diff-tree", "-r"];

fn kind(status: &Path) -> FileChangeKind {
    match status.as_os_str().as_encoded_bytes() {
        b"A" => FileChangeKind::Added,
        b"D" => FileChangeKind::Deleted,
        _ => FileChangeKind::Modified,
    }
}

/// Pairs of trees whose differences add up to these commits' changes, and to nothing that came between them. There is
/// one pair, unless someone else has changed a file between two of the commits that change it.
pub fn net_ranges(repository: &Repository, commits: &[CommitId]) -> Vec<(CommitId, CommitId)> {
    let mut ranges = Vec::<(CommitId, CommitId)>::new();
    for commit in commits {
        let sum = ranges.last().and_then(|(_, tree)| applied(repository, commit, tree));
        match ranges.last_mut().zip(sum) {
            Some(((_, tree), sum)) => *tree = sum,
            None => ranges.push((commit.parent(), commit.clone())),
        }
    }
    ranges
}

/// The tree with the commit's change made to it, if no file needs merging.
fn applied(repository: &Repository, commit: &CommitId, tree: &CommitId) -> Option<CommitId> {
    let scratch = tempfile::tempdir().ok()?;
    let git = repository.git.with("GIT_INDEX_FILE", scratch.path().join("index"));
    git.ask(&["read-tree", "-i", "-m", "--aggressive", commit.parent().as_str(), tree.as_str(), commit.as_str()])?;
    git.ask(&["write-tree"]).map(|tree| tree.as_str().into())
}

pub fn files_between(repository: &Repository, from: &CommitId, to: &CommitId) -> Result<Vec<FileChange>> {
    let fields = repository.git.paths(&[PLAIN_DIFF, &["-z", "--name-status", from.as_str(), to.as_str()]].concat())?;
    Ok(fields
        .as_chunks()
        .0
        .iter()
        .map(|[status, path]| FileChange { path: repository.shown(path), kind: kind(status) })
        .collect())
}

pub fn patches_between(repository: &Repository, from: &CommitId, to: &CommitId) -> Result<Vec<FilePatch>> {
    let diff = |form: &[&'static str]| [PLAIN_DIFF, form, &["--find-renames", from.as_str(), to.as_str()]].concat();
    let text = repository.git.bytes(&diff(&["--patch", "--binary"]))?;
    let starts = [0].into_iter().chain(memchr::memmem::find_iter(&text, b"\ndiff --git ").map(|at| at + 1));
    let bounds: Vec<_> = starts.chain([text.len()]).collect();
    let mut sections = bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]);
    let (mut fields, mut patches) = (repository.git.paths(&diff(&["-z", "--name-status"]))?.into_iter(), Vec::new());
    while let Some(status) = fields.next() {
        let letter = status.to_string_lossy().chars().next();
        let renamed_from = (letter == Some('R')).then(|| fields.next()).flatten().map(|path| repository.shown(&path));
        let path = repository.shown(&fields.next().unwrap_or_default());
        // A file that has become a link is removed, and then added.
        let text = sections.by_ref().take(if letter == Some('T') { 2 } else { 1 }).collect::<Vec<_>>().concat();
        patches.push(FilePatch {
            file: FileChange { path, kind: kind(&status) },
            renamed_from,
            lines: counts(&text),
            text,
        });
    }
    Ok(patches)
}

fn counts(patch: &[u8]) -> Option<(usize, usize)> {
    let lines = || patch.split(|byte| *byte == b'\n');
    let count = |sign: u8| {
        lines().skip_while(|line| !line.starts_with(b"@@")).filter(|line| line.first() == Some(&sign)).count()
    };
    (!lines().any(|line| line == b"GIT binary patch")).then(|| (count(b'+'), count(b'-')))
}
