//! Keeping a team from outliving this process, however that ends.

use crate::{
    error::{Error, Result},
    project::Project,
};
use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

/// A child that runs `down` when its standard input closes.
pub struct Tether(Child);

impl Tether {
    pub fn new(project: &Project) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command.arg("-C").arg(&project.root);
        Self::through(command)
    }

    /// `teamctl` is this program, set up to find the team.
    pub fn through(mut teamctl: Command) -> Result<Self> {
        // In a group of its own, it is out of reach of a Ctrl-C.
        teamctl.args(["down", "--at-end-of-input"]).process_group(0);
        teamctl.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self).map_err(failed)
    }
}

fn failed(error: io::Error) -> Error {
    Error::io("run", "teamctl".as_ref(), error)
}

impl Drop for Tether {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
