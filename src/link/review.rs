//! The team's work, for any front end. The rules say which changes are meant, and the store is read without a lock.

use super::Link;
use crate::{
    error::Result,
    model::{Change, FileChange, Selection, op},
    project::Project,
    tree::{self, FilePatch},
    view::Review,
};

pub fn of(project: &Project, what: Selection) -> Result<Review> {
    Link::open(project)?.ask(op::Review { what })
}

pub fn patches(project: &Project, review: &Review) -> Result<Vec<FilePatch>> {
    tree::patches(&project.checkpoints(), &project.root, &review.diffed)
}

/// Every file of a change, which itself names only the first few.
pub fn files(project: &Project, change: &Change) -> Result<Vec<FileChange>> {
    let is_whole = change.files.len() == change.file_count;
    if is_whole { Ok(change.files.clone()) } else { tree::files(&project.checkpoints(), &[change.id]) }
}
