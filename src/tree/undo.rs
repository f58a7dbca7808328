//! Taking changes back on the disk: all of them, or nothing.

use super::{
    checkpoint::{Seen, Tree},
    reversal::{Contents, Reversed, stretches},
    version::{Sight, Step, Version},
    walk::Finding,
};
use crate::{
    error::{Error, Result},
    files,
    model::{Blame, Undone},
};
use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs, io,
    io::Write,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

impl Tree {
    /// `blame` says which changes, and who is undoing them.
    pub fn undo(&self, blame: Blame, dry_run: bool) -> Result<Undone> {
        let coverage = self.coverage();
        let root = &coverage.root;
        let files = stretches(&self.store.writer.lock(), &blame.undoes)?;
        let paths: Vec<_> = files.keys().map(|path| root.join(path)).collect();
        self.look_at(paths.iter().map(PathBuf::as_path))?;

        let store = self.store.writer.lock();
        let mut contents = Contents::new(&store);
        let (mut undone, mut steps) = (Undone::default(), Vec::new());
        store.transaction(|| {
            for (path, stretches) in files {
                let Sight { version: before, content, .. } = Sight::of(&root.join(&path));
                store.add_content(before, &content)?;
                let unchanged = Step { path, before, after: before };
                match contents.reverse(before, &stretches)? {
                    Reversed::To(after) if after == before => {}
                    Reversed::To(after) if after.into_iter().chain(before).all(|version| version.is_kept) => {
                        if let Some(version) = after {
                            store.add_content(after, &contents.get(version)?)?;
                        }
                        steps.push(Step { after, ..unchanged });
                    }
                    Reversed::To(_) | Reversed::NotKept => undone.left.push(unchanged.name()),
                    Reversed::Conflict => undone.conflicts.push(unchanged.name()),
                }
            }
            Ok(())
        })?;
        undone.conflicts.extend(obstructed(root, &steps).map(Step::name));
        undone.files = steps.iter().map(Step::summary).collect();
        if dry_run || steps.is_empty() || !undone.conflicts.is_empty() {
            return Ok(undone);
        }

        let recorded = take_steps(root, &steps, &contents).and_then(|()| {
            let covered = steps.iter().map(|step| (root.join(&step.path), step.after));
            let seen = |(path, version)| Seen {
                path,
                sight: Sight { version, ..Sight::default() },
                finding: Finding::Changed,
            };
            let seen: Vec<_> = covered.filter(|(path, _)| coverage.covers_file(path)).map(seen).collect();
            seen.iter().for_each(|seen| self.mark_touched(&seen.path));
            store.transaction(|| {
                self.note(&store, &coverage, &seen).and_then(|_| store.add_change(self.name.as_ref(), blame, &steps))
            })
        });
        if recorded.is_err() {
            put_back(root, &steps, &contents);
        }
        Ok(Undone { changes: vec![recorded?], ..undone })
    }
}

/// The steps that would make a file where a folder is going to stay, or below what is no folder.
fn obstructed<'a>(root: &Path, steps: &'a [Step]) -> impl Iterator<Item = &'a Step> {
    let removed: BTreeSet<_> =
        steps.iter().filter(|step| step.after.is_none()).map(|step| root.join(&step.path)).collect();
    fn is_emptied(path: &Path, removed: &BTreeSet<PathBuf>) -> bool {
        let entries = || path.read_dir().into_iter().flatten().flatten();
        let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        removed.contains(path) || (is_folder && entries().all(|entry| is_emptied(&entry.path(), removed)))
    }
    steps.iter().filter(|step| step.before.is_none()).filter(move |step| {
        // After a change of letter case alone, what is in the way is the file that is to be removed.
        let path = step.path.iter().fold(root.to_owned(), |folder, name| files::as_listed(&folder.join(name)));
        let folders = path.ancestors().skip(1).take_while(|folder| folder != &root);
        let is_no_folder = |place: &&Path| place.symlink_metadata().is_ok_and(|found| !found.is_dir());
        match folders.filter(is_no_folder).last() {
            Some(in_the_way) => !removed.contains(in_the_way),
            None => path.symlink_metadata().is_ok() && !is_emptied(&path, &removed),
        }
    })
}

/// Removals come first, since they may make room.
fn take_steps(root: &Path, steps: &[Step], contents: &Contents) -> Result<()> {
    let (removals, writes): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.after.is_none());
    removals.into_iter().chain(writes).try_for_each(|step| put(root, &step.path, step.after, contents))
}

/// After a failure: as far as it can, gives each file what it had.
fn put_back(root: &Path, steps: &[Step], contents: &Contents) {
    let mut taken: Vec<_> =
        steps.iter().filter(|step| Sight::of(&root.join(&step.path)).version == step.after).collect();
    taken.sort_by_key(|step| step.before.is_some());
    for step in taken {
        let _ = put(root, &step.path, step.before, contents);
    }
}

fn put(root: &Path, path: &Path, version: Option<Version>, contents: &Contents) -> Result<()> {
    let path = root.join(path);
    let Some(version) = version else {
        fs::remove_file(&path).map_err(|error| Error::io("remove", &path, error))?;
        // As git does, it leaves no folder that it has emptied.
        let folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
        let _ = folders.into_iter().try_for_each(fs::remove_dir);
        return Ok(());
    };
    let content = contents.get(version)?;
    files::make_folder_for(&path)?;
    let write = || -> io::Result<()> {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            // It has nothing in it but empty folders.
            fs::remove_dir_all(&path)?;
        }
        let (folder, new) = (path.parent().unwrap_or(root), files::unfinished());
        if version.is_symlink() {
            let link = new.make_in(folder, |link| std::os::unix::fs::symlink(OsStr::from_bytes(&content), link))?;
            return Ok(link.persist(&path)?);
        }
        let mut file = new.tempfile_in(folder)?;
        file.write_all(&content)?;
        file.as_file().set_permissions(fs::Permissions::from_mode(version.permissions()))?;
        file.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| Error::io("write", &path, error))
}
