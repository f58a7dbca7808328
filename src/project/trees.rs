//! Where a project's worktrees are, and the ports of those who work in them.
//!
//! The trees are outside the project, where no test runner finds them, and outside its state, which no agent may edit.

use super::{Project, xdg};
use crate::{
    error::{Error, Result},
    files,
};
use etcetera::BaseStrategy;
use std::{
    fs,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

/// In a project's folder of trees, it names the project.
const OWNER: &str = "project";
/// All of a project's ports are in one of a few blocks below those that the system gives out.
const FIRST_PORT: u16 = 20_000;
const PORTS_EACH: u16 = 20;
const BLOCK: u16 = 2000;
const BLOCKS: u16 = 6;

fn all_trees() -> Result<PathBuf> {
    Ok(files::resolve(&xdg()?.data_dir().join("teamctl")))
}

/// The project that a folder in a worktree belongs to. A copy of team.toml there is no team of its own.
pub(super) fn owner(folder: &Path) -> Result<Option<PathBuf>> {
    let all = all_trees()?;
    let own = folder.strip_prefix(&all).ok().and_then(|rest| rest.iter().next());
    Ok(own.and_then(|name| fs::read_to_string(all.join(name).join(OWNER)).ok()).map(PathBuf::from))
}

impl Project {
    /// Makes the folder for its trees, as private as its state, since they get copies of files such as `.env`.
    pub fn claim_trees(&self) -> Result<PathBuf> {
        let folder = all_trees()?.join(&self.id);
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .map_err(|error| Error::io("create", &folder, error))?;
        files::write(&folder.join(OWNER), &self.root.to_string_lossy())?;
        Ok(folder)
    }

    /// The variables for the agent of this number, or with 0 for a check. `PORT` is set only `with_port`.
    pub fn ports(&self, number: u16, with_port: bool) -> Vec<(String, String)> {
        let block = self.id.get(..2).and_then(|start| u16::from_str_radix(start, 16).ok()).unwrap_or_default() % BLOCKS;
        let first = FIRST_PORT + block * BLOCK + number % (BLOCK / PORTS_EACH) * PORTS_EACH;
        let own = [
            ("TEAMCTL_AGENT_NUMBER", number.to_string()),
            ("TEAMCTL_PORTS", format!("{first}-{}", first + PORTS_EACH - 1)),
        ];
        own.into_iter()
            .chain(with_port.then(|| ("PORT", first.to_string())))
            .map(|(name, value)| (name.into(), value))
            .collect()
    }
}
