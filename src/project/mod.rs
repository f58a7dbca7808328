//! Where a project and its private state are, and who holds it.

mod identity;
mod lock;
mod trees;
mod trust;

pub use identity::known;
pub use lock::Lock;

use crate::{
    error::{Error, Result},
    files,
    model::TEAM_FILE,
};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use std::{
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{DirBuilderExt, MetadataExt},
    },
    path::{Path, PathBuf},
    sync::Arc,
};

/// macOS allows 103 bytes in a socket's path.
const SOCKET_PATH_LIMIT: usize = 103;

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// The private folder for this project's database, lock and launch files.
    pub state: PathBuf,
    pub socket: PathBuf,
    /// Tells this project's tokens and processes from another's.
    pub id: String,
    /// The folder that was at `root`, held open to tell it from another that takes its place.
    folder: Option<Arc<fs::File>>,
}

impl Project {
    /// The nearest folder with a team.toml, or with a team that still runs though its team.toml is gone.
    pub fn find(start: &Path) -> Result<Self> {
        let start = files::resolve(&std::path::absolute(start).map_err(|error| Error::io("open", start, error))?);
        let start = trees::owner(&start)?.unwrap_or(start);
        let home = xdg()?.state_dir().unwrap_or_default();
        for folder in start.ancestors() {
            let project = Self::at(folder, &home);
            if project.socket.exists() {
                private(project.socket.parent().unwrap_or(&project.state))?;
                return Ok(project);
            }
            if folder.join(TEAM_FILE).exists() {
                return Ok(project);
            }
            if !folder.is_dir() {
                return Err(Error::new(format!("{} is not a folder", folder.display()), "check the path after -C"));
            }
        }
        Err(Error::new(
            format!("there is no {TEAM_FILE} in {} or above it", start.display()),
            "run `teamctl init` in your project, or point to it with -C DIR",
        ))
    }

    /// The project at the canonical path `root`, for the user whose XDG state folder is `state_home`.
    pub fn at(root: &Path, state_home: &Path) -> Self {
        let state = identity::state_folder(&state_home.join("teamctl"), root, |state| socket_for(state).exists());
        Self::with_state(root, state)
    }

    fn with_state(root: &Path, state: PathBuf) -> Self {
        Self {
            root: root.into(),
            socket: socket_for(&state),
            id: id_of(&state),
            state,
            folder: fs::File::open(root).ok().map(Arc::new),
        }
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("state.db")
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.state.join("checkpoints.db")
    }

    /// It has a folder for each agent, with the files of its launch.
    pub fn launch_folders(&self) -> PathBuf {
        self.state.join("agents")
    }

    /// Where the tool calls that are running are written down.
    pub fn open_calls(&self, tree: Option<&str>) -> PathBuf {
        self.state.join(tree.map_or("calls.json".into(), |tree| format!("calls-{tree}.json")))
    }

    /// It is no agent's, so the supervisor turns away whoever has it.
    pub fn job_token(&self) -> String {
        format!("{}-job", self.id)
    }

    /// How the mark in the environment of every agent of this project begins.
    pub fn mark(&self) -> String {
        format!("{}:", self.id)
    }

    /// Creates the private folders.
    pub fn prepare(&self) -> Result<()> {
        for folder in [&self.state, self.socket.parent().unwrap_or(&self.state)] {
            let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
            made.map_err(|error| Error::io("create", folder, error))?;
            private(folder)?;
        }
        if self.has_gone() { Ok(()) } else { self.claim_state() }
    }
}

fn id_of(state: &Path) -> String {
    digest(state.as_os_str().as_bytes()).split_at(16).0.into()
}

fn socket_for(state: &Path) -> PathBuf {
    let socket = Some(state.join("socket")).filter(|socket| socket.as_os_str().len() <= SOCKET_PATH_LIMIT);
    socket.unwrap_or_else(|| format!("/tmp/teamctl-{}/{}", rustix::process::geteuid().as_raw(), id_of(state)).into())
}

pub fn xdg() -> Result<etcetera::base_strategy::Xdg> {
    etcetera::base_strategy::Xdg::new().map_err(|_| Error::new("cannot find your home folder", "set HOME"))
}

/// Fails unless only this user can enter the folder.
fn private(folder: &Path) -> Result<()> {
    let found = fs::symlink_metadata(folder).map_err(|error| Error::io("open", folder, error))?;
    if found.is_dir() && found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(Error::new(
        format!("{} is not private to you", folder.display()),
        "if it is yours, run `chmod 700` on it; if not, have it removed",
    ))
}

/// SHA-256, in hexadecimal.
fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
