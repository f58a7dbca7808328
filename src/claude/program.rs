//! Finding a Claude Code that is new enough.

use crate::{
    error::{Error, Result},
    terminal::processes,
    text,
};
use semver::Version;
use std::{io, path::PathBuf, process::Command, time::Duration};

/// The first version with every hook, flag and report that teamctl relies on.
pub const OLDEST: Version = Version::new(2, 1, 335);
/// The version that the tests and the demo install.
pub const PINNED: &str = "2.1.358";
const INSTALL: &str = "install it with `npm install -g @anthropic-ai/claude-code`, or set TEAMCTL_CLAUDE to its path";
const VERSION_PATIENCE: Duration = Duration::from_secs(10);

/// The program that TEAMCTL_CLAUDE or PATH names, and its version.
pub fn locate() -> Result<(PathBuf, Version)> {
    let name = std::env::var_os("TEAMCTL_CLAUDE").filter(|name| !name.is_empty()).unwrap_or("claude".into());
    let missing = || Error::new(format!("cannot find Claude Code: there is no program `{}`", name.display()), INSTALL);
    let path = which::which(&name).ok().and_then(|path| std::path::absolute(path).ok()).ok_or_else(missing)?;
    let unusable = |why: String| Error::new(format!("`{} --version` {why}", path.display()), INSTALL);

    let output = processes::output_within(Command::new(&path).arg("--version"), VERSION_PATIENCE);
    let output = output.map_err(|error| match error.kind() {
        io::ErrorKind::TimedOut => unusable("does not answer".into()),
        _ => unusable(format!("cannot be run: {error}")),
    })?;

    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let version = said.split_whitespace().find_map(|word| Version::parse(word).ok());
    match version.filter(|_| output.status.success()) {
        // A preview of a version counts as that version.
        Some(version) if Version::new(version.major, version.minor, version.patch) >= OLDEST => Ok((path, version)),
        Some(version) => Err(Error::new(
            format!("Claude Code {version} at {} is too old: teamctl needs {OLDEST} or later", path.display()),
            "run `claude update`, or set TEAMCTL_CLAUDE to a newer one",
        )),
        None => Err(unusable(format!("gave no version ({}): {}", output.status, text::clip(said.trim(), 1000)))),
    }
}
