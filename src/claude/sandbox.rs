//! A write scope as a list of read-only paths, which is all that Claude Code's sandbox can be given.

use crate::{
    error::{Error, Result},
    guard::Scope,
    model::RoleName,
    text,
};
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// Each path stands twice in one argument of the sandbox's command, and Linux allows an argument 128 KiB.
const LIST_LIMIT: usize = 45_000;

/// The files and whole folders outside the scope, the shallowest first.
/// What git ignores is left writable, since builds and tests write there.
fn outside(root: &Path, scope: &Scope) -> Vec<PathBuf> {
    if scope.is_empty() {
        return vec![root.into()];
    }
    let verdict = {
        let (root, scope) = (root.to_owned(), scope.clone());
        move |path: &Path, is_folder| {
            let path = path.strip_prefix(&root).unwrap_or(path);
            if is_folder { scope.allows_folder(path) } else { Some(scope.allows(path)) }
        }
    };
    let folder_verdict = verdict.clone();
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).require_git(false).filter_entry(move |entry| {
        let undecided = |folder| entry.depth() == 1 || folder_verdict(folder, true).is_none();
        entry.file_name() != ".git" && !entry.path_is_symlink() && entry.path().parent().is_some_and(undecided)
    });
    let closed = |entry: &ignore::DirEntry| {
        verdict(entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir())) == Some(false)
    };
    let mut found: Vec<_> =
        walk.build().flatten().skip(1).filter(closed).map(|entry| (entry.depth(), entry.into_path())).collect();
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

pub(super) fn read_only(root: &Path, role: &RoleName, writes: &Scope) -> Result<Vec<PathBuf>> {
    let paths = outside(root, writes);
    if paths.iter().map(|path| path.as_os_str().len() + 8).sum::<usize>() > LIST_LIMIT {
        return Err(Error::new(
            format!(
                "role `{role}` needs {} paths made read-only one by one, which is more than the sandbox takes",
                paths.len()
            ),
            "give it `writes` that name whole folders, or turn its `sandbox` off",
        ));
    }
    Ok(paths)
}

/// Fails if the sandbox would not start for one of these roles.
pub fn require_sandbox(root: &Path, roles: &[(&RoleName, &Scope)]) -> Result<()> {
    for (role, writes) in roles {
        read_only(root, role, writes)?;
    }
    // macOS has its sandbox built in.
    let Some((role, _)) = roles.first().filter(|_| cfg!(target_os = "linux")) else { return Ok(()) };
    let unusable = |why: String, hint| Err(Error::new(format!("role `{role}` has sandbox = true, but {why}"), hint));
    let missing: Vec<_> = ["bwrap", "socat"].into_iter().filter(|program| which::which(program).is_err()).collect();
    if !missing.is_empty() {
        return unusable(format!("PATH lacks {}", missing.join(" and ")), "install the packages bubblewrap and socat");
    }
    let probe =
        Command::new("bwrap").args(["--ro-bind", "/", "/", "--unshare-net", "true"]).stdin(Stdio::null()).output();
    let said = match probe {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => text::line(&String::from_utf8_lossy(&output.stderr)),
        Err(error) => error.to_string(),
    };
    unusable(
        format!("bubblewrap cannot start: {said}"),
        "allow unprivileged user namespaces for bwrap, or turn `sandbox` off",
    )
}
