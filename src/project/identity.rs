//! Which state folder belongs to a project's folder, wherever that has been moved to.
//!
//! A folder is known by its inode and its time of birth, which a rename keeps and a copy does not. `folders/<that>`
//! names its state folder, and the state folder's `owner` file names the folder in return. Where the file system has
//! no time of birth, or neither file has been written yet, the folder's path decides.

use super::{Project, digest};
use crate::{error::Result, files};
use etcetera::BaseStrategy;
use std::{
    fs, io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

const OWNER: &str = "owner";

pub(super) fn of_folder(folder: &Path) -> Option<String> {
    let found = fs::metadata(folder).ok()?;
    Some(format!("{}-{}", found.ino(), found.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
}

/// The identity of the folder that last used this state, and where it was then.
fn owner(state: &Path) -> Option<(String, PathBuf)> {
    let text = fs::read_to_string(state.join(OWNER)).ok()?;
    text.split_once('\n').map(|(identity, path)| (identity.into(), path.into()))
}

/// `states` is the folder that has every project's state. `is_running` says whether a supervisor serves one of them.
pub(super) fn state_folder(states: &Path, root: &Path, is_running: impl Fn(&Path) -> bool) -> PathBuf {
    let named = |key: &[u8]| states.join(digest(key).split_at(16).0);
    let by_path = named(root.as_os_str().as_bytes());
    let Some(identity) = of_folder(root) else { return by_path };
    let indexed = fs::read_to_string(states.join("folders").join(&identity)).map(|name| states.join(name));
    if let Some(state) = indexed.ok().filter(|state| owner(state).is_some_and(|(owner, _)| owner == identity)) {
        return state;
    }
    // A folder that has been restored or cloned anew takes over what its path had, unless that is known to live on.
    // A running supervisor holds its folder open, so the inode is enough; an overlay can change the time of birth.
    let inode = |identity: &str| identity.split('-').next().map(String::from);
    let lives_on = |(owner, path): (String, PathBuf)| match is_running(&by_path) {
        true => inode(&owner) != inode(&identity),
        false => owner != identity && of_folder(&path) == Some(owner),
    };
    if owner(&by_path).is_some_and(lives_on) { named(identity.as_bytes()) } else { by_path }
}

/// Every project that has state here, at the place where it last used it.
pub fn known() -> Result<Vec<Project>> {
    let home = super::xdg()?.state_dir().unwrap_or_default();
    let states = home.join("teamctl").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let project = |state: PathBuf| Some(Project::with_state(&owner(&state)?.1, state));
    Ok(states.filter_map(project).collect())
}

impl Project {
    /// Records that the state is this folder's, so that it is found after a move.
    pub(super) fn claim_state(&self) -> Result<()> {
        let (identity, name) = (of_folder(&self.root).unwrap_or_default(), self.state.file_name().unwrap_or_default());
        if owner(&self.state) == Some((identity.clone(), self.root.clone())) {
            return Ok(());
        }
        if !identity.is_empty() {
            files::write(&self.state.with_file_name("folders").join(&identity), &name.to_string_lossy())?;
        }
        files::write(&self.state.join(OWNER), &format!("{identity}\n{}", self.root.display()))
    }

    /// Whether `root` is no longer the folder that it was when the project was found.
    pub fn has_gone(&self) -> bool {
        let place = |found: io::Result<fs::Metadata>| found.ok().map(|folder| (folder.dev(), folder.ino()));
        let held = self.folder.as_ref().and_then(|folder| place(folder.metadata()));
        held.is_none() || held != place(fs::metadata(&self.root))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_folder_keeps_its_state_and_a_new_one_in_its_place_does_not_get_it() {
        let scratch = tempfile::tempdir().unwrap();
        let [home, old, new] = ["home", "old", "new"].map(|name| scratch.path().join(name));
        let open = |root: &Path| {
            fs::create_dir_all(root).unwrap();
            let project = Project::at(root, &home);
            project.prepare().unwrap();
            project
        };
        let first = open(&old);
        fs::rename(&old, &new).unwrap();
        assert!(first.has_gone());
        assert_eq!(open(&new).state, first.state);
        assert_ne!(open(&old).state, first.state);
        assert!(first.has_gone());
        assert_eq!(open(&new).state, first.state);
    }
}
