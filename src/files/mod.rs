//! Reading and replacing the user's files.

mod spelling;

pub use spelling::{as_listed, composed};

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::{
    ffi::OsStr,
    fs,
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

/// How the name of a file begins until it replaces the real one. Six letters or digits follow.
const NEW_FILE: &str = ".teamctl-";

/// Changes whenever the file does, and costs one `stat`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec())))
    }
}

/// The file's text, or `None` if there is no such file.
pub fn read(path: &Path, limit: u64) -> Result<Option<String>> {
    let failed = |error| Error::io("read", path, error);
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failed(error)),
        Ok(file) if !file.is_file() => Err(Error::new(format!("{} is not a file", path.display()), "name a text file")),
        Ok(file) if file.len() > limit => Err(Error::new(
            format!("{} has {} bytes, and the limit is {limit}", path.display(), file.len()),
            "move what is no longer needed to another file",
        )),
        Ok(_) => fs::read_to_string(path).map(Some).map_err(failed),
    }
}

/// Replaces the file atomically, keeping its mode and any symbolic link to it.
/// Returns false, and changes nothing, if it no longer has the stamp `expected`.
pub fn replace(path: &Path, text: &str, expected: Stamp) -> Result<bool> {
    let real = resolve(path);
    let write = || -> io::Result<bool> {
        let folder = real.parent().unwrap_or(&real);
        let mut new = unfinished().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&real) {
            if old.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file_mut().write_all(text.as_bytes())?;
        new.as_file().sync_data()?;
        if Stamp::of(&real) != expected {
            return Ok(false);
        }
        new.persist(&real)?;
        Ok(true)
    };
    write().map_err(|error| Error::io("write", path, error))
}

/// Makes files that are to replace another.
pub fn unfinished() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(NEW_FILE);
    builder
}

pub fn is_unfinished(name: &OsStr) -> bool {
    let rest = name.as_encoded_bytes().strip_prefix(NEW_FILE.as_bytes());
    rest.is_some_and(|rest| rest.len() == 6 && rest.iter().all(u8::is_ascii_alphanumeric))
}

/// Removes the new files that a killed writer has left in the folder. Nobody else may be writing there.
pub fn remove_unfinished(folder: &Path) {
    for file in folder.read_dir().into_iter().flatten().flatten() {
        if is_unfinished(&file.file_name()) {
            let _ = fs::remove_file(file.path());
        }
    }
}

/// Calls `changed` with the paths of each change in the folders that it is then told to watch. A read is no change.
pub fn watcher(changed: impl Fn(&[PathBuf]) + Send + 'static) -> notify::Result<notify::RecommendedWatcher> {
    notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
            changed(&event.paths);
        }
    })
}

pub fn make_folder_for(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, error))
}

/// Writes the file atomically whatever it holds now, and makes its folder if need be.
pub fn write(path: &Path, text: &str) -> Result<()> {
    make_folder_for(path)?;
    loop {
        let replaced = replace(path, text, Stamp::of(path))?;
        if replaced {
            return Ok(());
        }
    }
}

/// Where a write to the absolute `path` would land. Unlike `canonicalize`, the end of it need not exist, and
/// each name is spelt as its folder lists it.
pub fn resolve(path: &Path) -> PathBuf {
    fn follow(mut real: PathBuf, path: &Path, links_left: &mut u8) -> PathBuf {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                _ => real = as_listed(&real.join(part)),
            }
            if let (1.., Ok(target)) = (*links_left, fs::read_link(&real)) {
                *links_left -= 1;
                real.pop();
                real = follow(real, &target, links_left);
            }
        }
        real
    }
    // The kernel gives up after 40 links too.
    follow(PathBuf::new(), path, &mut 40)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dangling_link_resolves_to_the_file_that_a_write_would_create() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("tests")).unwrap();
        std::os::unix::fs::symlink("../src/new", root.join("tests/link")).unwrap();
        assert_eq!(resolve(&root.join("tests/link/a/../b.rs")), root.join("src/new/b.rs"));
    }

    #[test]
    fn a_file_that_changed_since_it_was_read_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "one").unwrap();
        let stamp = Stamp::of(&path);
        fs::write(&path, "theirs").unwrap();
        assert!(!replace(&path, "ours", stamp).unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
    }
}
