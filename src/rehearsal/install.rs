//! Installing the pinned Claude Code from npm.

use crate::{
    claude::PINNED,
    error::{Error, Result},
    text,
};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The pinned program under `cache`, installed there first if need be.
pub fn install(cache: &Path) -> Result<PathBuf> {
    let folder = cache.join(format!("claude-code-{PINNED}"));
    let failed = |error| Error::io("install into", cache, error);
    fs::create_dir_all(cache).map_err(failed)?;
    let lock = File::create(cache.join("claude-code.lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;
    if let Some(program) = program(&folder) {
        return Ok(program);
    }
    // It is moved into place when whole, so an install that was interrupted is never taken for one.
    let partial = tempfile::tempdir_in(cache).map_err(failed)?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix"]).arg(partial.path());
    let output =
        npm.arg(format!("@anthropic-ai/claude-code@{PINNED}")).stdin(Stdio::null()).output().map_err(|error| {
            let cause = format!("npm is needed to install Claude Code {PINNED}, and cannot be run: {error}");
            Error::new(cause, "install Node.js with npm, then try again")
        })?;
    let not_installed = || {
        let said = text::clip(String::from_utf8_lossy(&output.stderr).trim(), 2000);
        Error::new(
            format!("npm did not install Claude Code {PINNED}:\n{said}"),
            "check your connection to the npm registry",
        )
    };
    program(partial.path()).filter(|_| output.status.success()).ok_or_else(not_installed)?;
    let _ = fs::remove_dir_all(&folder);
    fs::rename(partial.path(), &folder).map_err(failed)?;
    program(&folder).ok_or_else(not_installed)
}

/// npm picks the one package that has this platform's native program.
fn program(prefix: &Path) -> Option<PathBuf> {
    let packages = prefix.join("node_modules/@anthropic-ai").read_dir().ok()?;
    packages
        .flatten()
        .map(|package| package.path().join("claude"))
        .filter(|path| path.is_file())
        .min_by_key(|path| path.as_os_str().len())
}
