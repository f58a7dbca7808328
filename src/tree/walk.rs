//! Finding the files that may have changed since the last walk.
//!
//! Every file gets one `stat`, so nothing depends on an event that may come late or never. What a walk saves is the
//! rest: a folder is listed, and the ignore rules are matched, only if the folder or the rules have changed.

use super::{
    coverage::Coverage,
    rules::{Chain, Level},
    version::{Stamp, now},
};
use rayon::iter::{IntoParallelRefMutIterator, ParallelIterator};
use rustix::{
    fd::OwnedFd,
    fs::{AtFlags, Mode, OFlags},
    io::Errno,
};
use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io, mem,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

/// Why a path is to be looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Changed,
    Gone,
    /// It was ignored until now. That is no change to the file, and an undo must not remove it.
    Unignored,
    /// It is ignored from now on.
    Ignored,
}

type Findings = Vec<(PathBuf, Finding)>;

/// A folder as it was at the last walk.
#[derive(Default)]
pub struct Folder {
    stamp: Stamp,
    level: Option<Arc<Level>>,
    /// The rules under which it was listed. `None` if this process has not listed it.
    chain: Option<Chain>,
    files: Vec<(Box<OsStr>, Stamp)>,
    folders: BTreeMap<OsString, Folder>,
    /// It was ignored until this walk.
    was_ignored: bool,
}

struct Walk<'a> {
    coverage: &'a Coverage,
    began: Duration,
    rules_changed: AtomicBool,
}

impl Folder {
    /// Adds a file that the store knows of.
    pub fn recall(&mut self, path: &Path, stamp: Stamp) {
        let mut names = path.iter();
        let Some(name) = names.next_back() else { return };
        let folder = names.fold(self, |folder, name| folder.folders.entry(name.into()).or_default());
        folder.files.push((name.into(), stamp));
    }

    /// For the root. The paths are absolute.
    pub fn walk(&mut self, coverage: &Coverage) -> io::Result<Findings> {
        let walk = Walk { coverage, began: now(), rules_changed: AtomicBool::new(false) };
        let opened = open(&coverage.root)?;
        let found = self.walk_open(&walk, &coverage.root, opened, |_, _| coverage.rules.at_root())?;
        if walk.rules_changed.into_inner() {
            coverage.rules.forget_tracked();
        }
        Ok(found)
    }

    fn walk_inner(&mut self, walk: &Walk, path: &Path, outer: &Chain) -> io::Result<Findings> {
        let opened = match open(path) {
            Ok(opened) => opened,
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(mem::take(self).all(path, Finding::Gone)),
            // Neither git nor an agent could get into it. What it had stays on record.
            Err(Errno::ACCESS | Errno::PERM) => return Ok(Vec::new()),
            Err(error) => return Err(error.into()),
        };
        self.walk_open(walk, path, opened, |folder, is_as_listed| {
            if !is_as_listed || folder.level.is_some() {
                folder.level = walk.coverage.rules.level(path);
            }
            outer.enter(path, folder.level.as_ref())
        })
    }

    fn walk_open(
        &mut self,
        walk: &Walk,
        path: &Path,
        opened: OwnedFd,
        rules: impl FnOnce(&mut Self, bool) -> Chain,
    ) -> io::Result<Findings> {
        let stamp = Stamp::of(&rustix::fs::fstat(&opened)?, walk.began);
        let is_as_listed = stamp.is_still(self.stamp);
        let chain = rules(self, is_as_listed);
        let has_same_rules = self.chain.as_ref() == Some(&chain);
        if !has_same_rules && self.chain.as_ref().is_some_and(|old| !old.has_patterns_of(&chain)) {
            walk.rules_changed.store(true, Ordering::Relaxed);
        }
        let mut found = Vec::new();
        if !is_as_listed || !has_same_rules {
            found = self.list(walk.coverage, path, &chain)?;
        }
        self.stamp = stamp;
        self.was_ignored = false;
        for (name, known) in &mut self.files {
            let stat = rustix::fs::statat(&opened, &**name, AtFlags::SYMLINK_NOFOLLOW);
            let stamp = stat.map_or(Stamp::UNSURE, |stat| Stamp::of(&stat, walk.began));
            if !stamp.is_still(*known) && !matches!(stat, Err(Errno::ACCESS)) {
                *known = stamp;
                found.push((path.join(&**name), Finding::Changed));
            }
        }
        drop(opened);
        let inner = self.folders.par_iter_mut().map(|(name, folder)| folder.walk_inner(walk, &path.join(name), &chain));
        found.extend(inner.collect::<io::Result<Vec<_>>>()?.into_iter().flatten());
        self.chain = Some(chain);
        Ok(found)
    }

    /// Brings the names up to date. A new file has no stamp yet, and so is found to have changed.
    fn list(&mut self, coverage: &Coverage, path: &Path, chain: &Chain) -> io::Result<Findings> {
        let mut old_files: BTreeMap<_, _> = mem::take(&mut self.files).into_iter().collect();
        let mut old_folders = mem::take(&mut self.folders);
        let mut found = Vec::new();
        for entry in path.read_dir()? {
            let entry = entry?;
            let Ok(kind) = entry.file_type() else { continue };
            let (name, path) = (entry.file_name(), entry.path());
            let is_covered = coverage.covers_entry(chain, &path, kind.is_dir());
            let was_ignored = || {
                self.was_ignored
                    || self.chain.as_ref().is_some_and(|old| !coverage.covers_entry(old, &path, kind.is_dir()))
            };
            if kind.is_dir() {
                match (old_folders.remove(&name), is_covered) {
                    (Some(folder), true) => drop(self.folders.insert(name, folder)),
                    (None, true) => {
                        drop(self.folders.insert(name, Self { was_ignored: was_ignored(), ..Self::default() }))
                    }
                    (Some(folder), false) => found.extend(folder.all(&path, Finding::Ignored)),
                    (None, false) => {}
                }
            } else if kind.is_file() || kind.is_symlink() {
                let known = old_files.remove(name.as_os_str());
                match (known, is_covered) {
                    (None, true) if was_ignored() => found.push((path, Finding::Unignored)),
                    (Some(_), false) => found.push((path, Finding::Ignored)),
                    _ => {}
                }
                self.files.extend(is_covered.then(|| (name.into(), known.unwrap_or(Stamp::UNSURE))));
            }
        }
        self.files.shrink_to_fit();
        let gone = Self { files: old_files.into_iter().collect(), folders: old_folders, ..Self::default() };
        found.extend(gone.all(path, Finding::Gone));
        Ok(found)
    }

    fn all(self, path: &Path, finding: Finding) -> Findings {
        let files = self.files.iter().map(|(name, _)| (path.join(&**name), finding));
        files.chain(self.folders.into_iter().flat_map(|(name, folder)| folder.all(&path.join(name), finding))).collect()
    }
}

fn open(folder: &Path) -> rustix::io::Result<OwnedFd> {
    rustix::fs::open(folder, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}
