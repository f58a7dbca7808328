//! The team's work, for any front end. The rules say which changes are meant, and the rest is read without a lock.

use super::Link;
use crate::{
    error::Result,
    model::{Change, FileChange, Selection, op},
    project::Project,
    view::Review,
};

pub use crate::engine::{changed_files, patches};

pub fn of(project: &Project, what: Selection) -> Result<Review> {
    Link::open(project)?.ask(op::Review { what })
}

/// Every file of one of the review's changes, which itself names only the first few.
pub fn files_of(project: &Project, review: &Review, change: &Change) -> Result<Vec<FileChange>> {
    if change.files.len() == change.file_count {
        return Ok(change.files.clone());
    }
    let mut one = Review { site: review.site.clone(), ..Review::default() };
    one.add_to_diff(change);
    changed_files(project, &one)
}
