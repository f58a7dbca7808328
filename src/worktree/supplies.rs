//! What a checkout alone does not give a tree: ignored files, submodules, and its installed packages.

use super::{git::Git, repository::Repository};
use crate::{
    error::{Error, Result},
    files,
    guard::Scope,
    model::TreeName,
    tree::git::private_folders,
};
use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};
use wildmatch::WildMatch;

/// `setup` is run again when a file of one of these names has changed.
const MANIFESTS: &[&str] = &[
    "*.lock",
    "*-lock.*",
    "*.lockb",
    "package.json",
    "npm-shrinkwrap.json",
    "pyproject.toml",
    "requirements*.txt",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "Gemfile",
    "composer.json",
    "go.mod",
    "mix.exs",
    "pubspec.yaml",
];

/// These are kept with git's own files for the tree, and go when it does.
const SETUP_NOTE: &str = "teamctl-setup";
const GENERATED_NOTE: &str = "teamctl-generated";

#[derive(Clone, Default)]
pub struct Supplies {
    /// Patterns for the ignored files to copy, from the project's root.
    pub copy: Vec<String>,
    /// The boards, from the project's root, each with the text that is to stand in for an old copy of it.
    pub boards: Vec<(PathBuf, String)>,
}

impl Repository {
    /// The ignored files that the patterns, or those of a `.worktreeinclude`, name. Paths are from the top.
    pub(super) fn to_copy(&self, supplies: &Supplies) -> Result<BTreeSet<PathBuf>> {
        let (top, mut found) = (self.git.folder(), BTreeSet::new());
        let included = |folder: &Path| {
            let text = files::read(&top.join(folder).join(".worktreeinclude"), 1 << 20)?.unwrap_or_default();
            Ok::<_, Error>(
                text.trim_start_matches('\u{feff}').lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>(),
            )
        };
        for folder in BTreeSet::from([Path::new(""), &self.site.prefix]) {
            let own = if folder == self.site.prefix { &supplies.copy[..] } else { &[] };
            let patterns: Vec<_> = included(folder)?
                .iter()
                .chain(own)
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .cloned()
                .collect();
            if patterns.is_empty() {
                continue;
            }
            let scope = Scope::from(patterns.clone());
            let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
            let mut pending = self.git.at(&top.join(folder)).paths(&ignored)?;
            while let Some(path) = pending.pop() {
                let real = top.join(folder).join(&path);
                let is_named = |pattern: &String| {
                    Path::new(pattern.trim_start_matches(['/', '.']))
                        .starts_with(path.to_string_lossy().trim_start_matches('.'))
                };
                if !real.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    found.extend(scope.allows(&path).then(|| folder.join(&path)));
                } else if !is_python_environment(&real)
                    && (scope.allows_folder(&path) == Some(true) || patterns.iter().any(is_named))
                {
                    pending.extend(
                        real.read_dir().into_iter().flatten().flatten().map(|entry| path.join(entry.file_name())),
                    );
                }
            }
        }
        found.retain(|path| !is_python_environment(&top.join(path)));
        Ok(found)
    }

    pub(super) fn copy_into(&self, name: &TreeName, supplies: &Supplies) -> Result<()> {
        for path in self.to_copy(supplies)? {
            let (from, to) = (self.git.folder().join(&path), self.site.tree(name).join(&path));
            files::make_folder_for(&to)?;
            let copied = match fs::read_link(&from) {
                _ if to.symlink_metadata().is_ok() => Ok(()),
                Ok(target) => std::os::unix::fs::symlink(target, &to),
                Err(_) if from.is_file() => fs::copy(&from, &to).map(drop),
                Err(_) => Ok(()),
            };
            copied.map_err(|error| Error::io("copy", &from, error))?;
        }
        Ok(())
    }

    /// After each move: the submodules, the project's folder if no commit has it, and a note in place of each old board.
    pub(super) fn furnish(&self, name: &TreeName, supplies: &Supplies) -> Result<()> {
        update_submodules(&self.in_tree(name), self.git.folder())?;
        let folder = self.site.folder(name);
        fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, error))?;
        for (board, note) in supplies.boards.iter().filter(|_| *name != TreeName::landing()) {
            let path = folder.join(board);
            let is_old_copy = path.symlink_metadata().is_ok_and(|found| found.is_file())
                && fs::read_to_string(&path).ok().as_ref() != Some(note);
            let hide = [OsStr::new("update-index"), "--skip-worktree".as_ref(), "--".as_ref(), board.as_os_str()];
            if is_old_copy && self.git.at(&folder).run(&hide).is_ok() {
                files::write(&path, note)?;
            }
        }
        Ok(())
    }

    /// What `setup` would now be run on, unless it has been run on just that.
    pub fn setup_due(&self, name: &TreeName, commands: &[String]) -> Result<Option<String>> {
        if commands.is_empty() {
            return Ok(None);
        }
        let manifests: Vec<_> = MANIFESTS.iter().map(|name| WildMatch::new(name)).collect();
        let is_manifest = |entry: &&str| {
            manifests.iter().any(|name| name.matches(entry.rsplit(['/', '\t']).next().unwrap_or_default()))
        };
        let listing = self.in_tree(name).run(&["ls-tree", "-r", "HEAD"])?;
        let state = commands
            .iter()
            .map(String::as_str)
            .chain(listing.lines().filter(is_manifest))
            .collect::<Vec<_>>()
            .join("\n");
        Ok((fs::read_to_string(self.note(name, SETUP_NOTE)).ok().as_ref() != Some(&state)).then_some(state))
    }

    /// Returns what git has not been told of so far. Until `end_setup`, the tree is set up for nothing.
    pub fn begin_setup(&self, name: &TreeName) -> Result<Vec<PathBuf>> {
        files::write(&self.note(name, SETUP_NOTE), "")?;
        self.untracked(name)
    }

    /// With no `state`, it has failed.
    pub fn end_setup(&self, name: &TreeName, state: Option<&str>, before: &[PathBuf]) -> Result<()> {
        let made = self
            .untracked(name)?
            .into_iter()
            .filter(|path| !before.contains(path))
            .map(|path| path.to_string_lossy().into());
        let all: Vec<String> = self.generated(name).into_iter().chain(made).collect();
        files::write(&self.note(name, GENERATED_NOTE), &all.join("\n"))?;
        files::write(&self.note(name, SETUP_NOTE), state.unwrap_or_default())
    }

    fn untracked(&self, name: &TreeName) -> Result<Vec<PathBuf>> {
        self.in_tree(name).paths(&[
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "--directory",
            "--no-empty-directory",
        ])
    }

    /// The files and folders that `setup` has made, and git does not ignore.
    pub(super) fn generated(&self, name: &TreeName) -> Vec<String> {
        fs::read_to_string(self.note(name, GENERATED_NOTE)).unwrap_or_default().lines().map(String::from).collect()
    }

    fn note(&self, name: &TreeName, note: &str) -> PathBuf {
        private_folders(&self.site.tree(name)).0.join(note)
    }
}

/// Its editable installs point at the user's checkout, so a copy would test the wrong code.
pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// Each comes from the user's own checkout of it if that has the commit, which needs no network.
fn update_submodules(git: &Git, users: &Path) -> Result<()> {
    if !git.folder().join(".gitmodules").exists() {
        return Ok(());
    }
    let listed = git
        .ask(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"])
        .unwrap_or_default();
    for (key, path) in listed.split('\0').filter_map(|entry| entry.split_once('\n')) {
        let (name, local) = (key.trim_end_matches(".path"), users.join(path));
        let (url, active) = (format!("{name}.url={}", local.display()), format!("{name}.active=true"));
        let from_local =
            ["-c", "protocol.file.allow=always", "-c", &url, "-c", &active, "submodule", "update", "--", path];
        let is_tracked = git.ask(&["ls-files", "--error-unmatch", "--", path]).is_some();
        if is_tracked && !(local.join(".git").exists() && git.ask(&from_local).is_some()) {
            git.run(&["submodule", "update", "--init", "--", path])?;
        }
        if is_tracked {
            update_submodules(&git.at(&git.folder().join(path)), &local)?;
        }
    }
    Ok(())
}
