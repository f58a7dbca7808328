//! A team as it was loaded: what it is, and which files it came from.

use super::Config;
use crate::files::Stamp;
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// `up` loads this once, and sends it to the supervisor. So what runs is what the user has confirmed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub config: Arc<Config>,
    pub sources: Sources,
    /// What is worth mentioning, though it is no error.
    pub notes: Vec<String>,
}

impl Setup {
    /// The root is not sent with the rest, since JSON cannot hold every path.
    pub fn set_root(&mut self, root: &Path) {
        Arc::make_mut(&mut self.config).root = root.into();
    }
}

/// Every path that was looked at, present or not, with its stamp from just before.
/// If none has changed, neither has the team.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources(Vec<(PathBuf, Stamp)>);

impl Sources {
    /// `path` is relative to `root`, and is about to be read.
    pub fn add(&mut self, root: &Path, path: impl Into<PathBuf>) {
        let path = path.into();
        let stamp = Stamp::of(&root.join(&path));
        self.0.push((path, stamp));
    }

    /// The same paths, with the stamps that they have now.
    pub fn restamped(&self, root: &Path) -> Self {
        Self(self.0.iter().map(|(path, _)| (path.clone(), Stamp::of(&root.join(path)))).collect())
    }
}
