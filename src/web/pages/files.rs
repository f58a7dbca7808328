//! A diff, file by file. What is large is folded, and its lines are fetched when it is opened.

use crate::{
    error::Result,
    link::review,
    model::{Change, TaskId},
    project::Project,
    text,
    view::Review,
    web::diff,
};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

/// A file whose diff has more bytes is folded, and so is each that would take the page past the second figure.
const OPEN_FILE: usize = 16_000;
const OPEN_PAGE: usize = 60_000;
/// Beyond these, `teamctl diff` is the better tool.
const LARGEST_FILE: usize = 2_000_000;
const MOST_FILES: usize = 500;

/// With `only`, just the file of that id, unfolded.
pub fn files(project: &Project, review: &Review, only: Option<&str>) -> Result<Value> {
    let patches = review::patches(project, review)?;
    let mut room = OPEN_PAGE;
    let mut files = Vec::new();
    // A file can come twice: as it has landed, and with what has been done to it since.
    let mut times_seen = BTreeMap::<&str, usize>::new();
    for patch in patches.iter().take(MOST_FILES) {
        let earlier = *times_seen.entry(&patch.file.path).and_modify(|times| *times += 1).or_default();
        let id = format!("file-{}", digest((&patch.file.path, earlier)));
        if only.is_some_and(|only| only != id) {
            continue;
        }
        let size = patch.text.len();
        let is_open = only.is_some() || size <= OPEN_FILE.min(room);
        room = room.saturating_sub(if is_open { size } else { 0 });
        let task = task_of(review, &patch.file.path);
        let has_rows = patch.lines.is_some() && size <= LARGEST_FILE;
        files.push(json!({
            "id": id,
            "stamp": digest((&patch.text, task)),
            "path": text::name(&patch.file.path),
            "renamed_from": patch.renamed_from.as_deref().map(text::name),
            "kind": patch.file.kind,
            "is_later": earlier > 0,
            "lines": patch.lines,
            "task": task,
            "is_open": is_open,
            "is_binary": patch.lines.is_none() && size > 0,
            "has_rows": has_rows,
            "rows": (is_open && has_rows).then(|| diff::rows(&patch.readable(), task.is_some())),
        }));
    }
    let counts = || patches.iter().filter_map(|patch| patch.lines);
    Ok(json!({
        "takes_comments": files.iter().any(|file| !file["task"].is_null()),
        "files": files,
        "count": BTreeSet::from_iter(patches.iter().map(|patch| &patch.file.path)).len(),
        "more": patches.len().saturating_sub(MOST_FILES),
        "added": counts().map(|(added, _)| added).sum::<usize>(),
        "removed": counts().map(|(_, removed)| removed).sum::<usize>(),
    }))
}

/// The task that a comment on this file corrects: the page's own, or else the last that has changed the file.
fn task_of(review: &Review, path: &str) -> Option<TaskId> {
    let has_file = |change: &&Change| change.files.iter().any(|file| file.path == path);
    let last = || review.changes.iter().rev().filter(has_file).find_map(|change| change.task);
    review.task.as_ref().map(|task| task.id).or_else(last).filter(|_| review.is_current_run)
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
