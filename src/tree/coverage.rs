//! Which of a folder's files are checkpointed, and who may edit each.

use super::rules::{Chain, Rules, has_any_in};
use crate::{files, model::AgentName};
use std::{
    collections::BTreeSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

/// Whether the agent may edit the file at this relative path.
pub type MayEdit = Box<dyn Fn(&AgentName, &Path) -> bool + Send + Sync>;

/// Paths are absolute.
pub struct Coverage {
    pub(super) root: PathBuf,
    pub(super) rules: Rules,
    /// Files and folders that are passed over, though git may not ignore them.
    left_out: BTreeSet<PathBuf>,
    /// Files that are covered, though git may ignore them.
    forced: BTreeSet<PathBuf>,
    pub(super) may_edit: MayEdit,
}

impl Coverage {
    pub fn new(root: &Path, left_out: BTreeSet<PathBuf>, forced: BTreeSet<PathBuf>, may_edit: MayEdit) -> Self {
        Self { root: root.into(), rules: Rules::new(root), left_out, forced, may_edit }
    }

    fn is_left_out(&self, path: &Path) -> bool {
        let is_private = |name: &OsStr| name == ".git" || files::is_unfinished(name);
        path.file_name().is_some_and(is_private) || self.left_out.contains(path)
    }

    /// For an entry of a folder that is covered, and in which `chain` holds.
    pub(super) fn covers_entry(&self, chain: &Chain, path: &Path, is_folder: bool) -> bool {
        !self.is_left_out(path) && (!chain.ignores(path, is_folder) || has_any_in(&self.forced, path))
    }

    pub(super) fn covers_file(&self, path: &Path) -> bool {
        let mut inside = path.ancestors().take_while(|place| *place != self.root);
        path.starts_with(&self.root) && !inside.any(|place| self.is_left_out(place)) && !self.ignores(path, false)
    }

    pub(super) fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let is_inside = path.starts_with(&self.root) && path != self.root;
        is_inside && self.rules.ignores(path, is_folder) && !has_any_in(&self.forced, path)
    }

    /// The covered files in a folder, at any depth.
    pub(super) fn files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut pending = Vec::from_iter(self.rules.at(folder).map(|chain| (folder.to_owned(), chain)));
        while let Some((folder, chain)) = pending.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                match (self.covers_entry(&chain, &path, is_folder), is_folder) {
                    (false, _) => {}
                    (true, false) => found.push(path),
                    (true, true) => pending.push((path.clone(), chain.enter(&path, self.rules.level(&path).as_ref()))),
                }
            }
        }
        found.sort();
        found
    }
}
