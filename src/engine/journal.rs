//! Writing the user's files in a way that can be undone, and why an attempt at an operation can fail.

use crate::{
    error::Error,
    files::{self, Stamp},
    model::Refusal,
};
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

pub enum AttemptError {
    Refused(Refusal),
    Failed(Error),
    /// A file changed after it was read, so the operation has to start over.
    FileChanged,
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Refusal> for AttemptError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Dropping it puts back every file that it has written, unless someone else has changed that file since.
#[derive(Default)]
pub struct FileJournal {
    written: BTreeMap<PathBuf, Written>,
}

struct Written {
    /// `None` if there was no such file.
    original: Option<String>,
    stamp: Stamp,
}

impl FileJournal {
    /// Replaces a file that still has the stamp `expected`. Returns its new stamp, unless it has changed again already.
    pub fn replace(&mut self, path: &Path, text: &str, expected: Stamp) -> Result<Option<Stamp>, AttemptError> {
        let before = files::read(path, u64::MAX)?;
        let replaced = files::replace(path, text, expected)?;
        if !replaced {
            return Err(AttemptError::FileChanged);
        }
        // The stamp is taken before the check, so an edit that comes between the two is still noticed later.
        let stamp = Stamp::of(path);
        let is_intact = fs::read(path).is_ok_and(|found| found == text.as_bytes());
        let original = self.written.remove(path).map_or(before, |earlier| earlier.original);
        if is_intact {
            self.written.insert(path.into(), Written { original, stamp });
        }
        Ok(is_intact.then_some(stamp))
    }

    /// What has been written so far is not put back.
    pub fn keep(&mut self) {
        self.written.clear();
    }
}

impl Drop for FileJournal {
    /// A file that cannot be put back is seen at the next look, like an edit by hand.
    fn drop(&mut self) {
        for (path, Written { original, stamp }) in &self.written {
            match original {
                Some(text) => drop(files::replace(path, text, *stamp)),
                None if Stamp::of(path) == *stamp => drop(fs::remove_file(files::resolve(path))),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_put_back_unless_they_are_kept_or_someone_else_has_saved_them() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new, theirs] = ["old", "new", "theirs"].map(|name| folder.path().join(name));
        fs::write(&old, "original").unwrap();
        let mut journal = FileJournal::default();
        for path in [&old, &old, &new, &theirs] {
            assert!(journal.replace(path, "ours", Stamp::of(path)).is_ok());
        }
        fs::write(&theirs, "saved since").unwrap();
        drop(journal);
        let texts = [&old, &new, &theirs].map(|path| fs::read_to_string(path).ok());
        assert_eq!(texts, [Some("original".into()), None, Some("saved since".into())]);

        let mut journal = FileJournal::default();
        assert!(journal.replace(&new, "ours", Stamp::of(&new)).is_ok());
        journal.keep();
        drop(journal);
        assert!(new.exists());
    }
}
