//! One file under several names. macOS finds a file whatever the letter case of its name, and whether an accent or a
//! voicing mark in it is composed or not.

use crate::text;
use std::{
    borrow::Cow,
    ffi::OsStr,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};
use unicode_normalization::UnicodeNormalization;

/// The path with its last name as its folder lists it.
pub fn as_listed(path: &Path) -> PathBuf {
    let listed = || {
        let name = path.file_name()?.to_str().filter(|name| has_other_spelling(path, name))?;
        let names: Vec<_> = path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect();
        Some(path.with_file_name(spelling_among(&names, name)?))
    };
    listed().unwrap_or_else(|| path.into())
}

/// The path as a pattern is matched against it.
pub fn composed(path: &Path) -> Cow<'_, Path> {
    path.to_str().filter(|path| !path.is_ascii()).map_or(path.into(), |path| PathBuf::from(text::composed(path)).into())
}

/// Whether the file is found under another spelling too. That spares most systems the listing.
fn has_other_spelling(path: &Path, name: &str) -> bool {
    let inode = |path: &Path| path.symlink_metadata().ok().map(|file| file.ino());
    let others = [name.to_uppercase(), name.to_lowercase(), text::composed(name), name.nfd().collect()];
    let mut found = others.iter().filter(|other| *other != name).filter_map(|other| inode(&path.with_file_name(other)));
    found.any(|other| Some(other) == inode(path))
}

fn spelling_among<'a>(names: &'a [impl AsRef<OsStr>], wanted: &str) -> Option<&'a str> {
    let names = || names.iter().filter_map(|name| name.as_ref().to_str());
    let folded = text::fold_path(wanted);
    names().find(|name| *name == wanted).or_else(|| names().find(|name| text::fold_path(name) == folded))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_spelt_as_it_is_listed_and_an_exact_match_comes_first() {
        let names = ["Tests", "README", "readme", "ハ\u{3099}ッシ\u{3099}"];
        let found = ["tests", "readme", "バッジ", "src"].map(|name| spelling_among(&names, name));
        assert_eq!(found, [Some(names[0]), Some(names[2]), Some(names[3]), None]);
    }
}
