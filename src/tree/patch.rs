//! Some changes as a diff that `git apply` takes.

use super::{
    git,
    reversal::{Contents, Reversed, Stretch, stretches},
    store::Store,
    version::{Step, Version},
};
use crate::{
    error::{Error, Result},
    model::{ChangeId, FileChange, FileChangeKind},
    text,
};
use git2::{Delta, Diff, DiffFindOptions, DiffOptions, Index, IndexEntry, IndexTime, Odb, Patch, Repository};
use std::{
    ffi::OsStr,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

/// One file's part of a diff.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePatch {
    pub file: FileChange,
    pub renamed_from: Option<String>,
    /// The lines added and removed, unless it is binary or was not kept.
    pub lines: Option<(usize, usize)>,
    /// As git writes it. It is empty if the file was not kept.
    pub text: Vec<u8>,
}

impl FilePatch {
    /// The file's name, and what became of it.
    pub fn name(&self) -> String {
        let path = text::name(&self.file.path);
        match (&self.renamed_from, self.file.kind) {
            (Some(old), _) => format!("{} → {path}", text::name(old)),
            (None, FileChangeKind::Modified) => path,
            (None, kind) => format!("{path} ({kind})"),
        }
    }

    /// The text for reading: with no binary data, and nothing that a terminal would act on.
    pub fn readable(&self) -> String {
        let text = String::from_utf8_lossy(&self.text);
        match text.split_once("\nGIT binary patch\n") {
            _ if text.is_empty() => {
                format!("{} was {}, and is too large to show\n", text::name(&self.file.path), self.file.kind)
            }
            Some((header, _)) => format!("{}\nBinary file\n", text::visible(header)),
            None => text::visible(&text.replace("\r\n", "\n")),
        }
    }
}

/// The files that the changes come to. It needs no lock, and reads no content.
pub fn files(store: &Path, changes: &[ChangeId]) -> Result<Vec<FileChange>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let overall = |(path, stretches): (PathBuf, Vec<Stretch>)| Step {
        path,
        before: stretches[0][0],
        after: stretches[stretches.len() - 1][1],
    };
    let steps = stretches(&Store::reader(store)?, changes)?.into_iter().map(overall);
    Ok(steps.filter(|step| step.before != step.after).map(|step| step.summary()).collect())
}

/// What the changes come to, without what others have done to the same files between them.
/// It needs no lock. In a repository, the text has paths from its top, as `git apply` wants them.
pub fn patches(store: &Path, root: &Path, changes: &[ChangeId]) -> Result<Vec<FilePatch>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let store = Store::reader(store)?;
    let mut contents = Contents::new(&store);
    let mut steps = Vec::new();
    for (path, stretches) in stretches(&store, changes)? {
        let (first, after) = (stretches[0][0], stretches[stretches.len() - 1][1]);
        let before = if let Reversed::To(before) = contents.reverse(after, &stretches)? { before } else { first };
        steps.extend((before != after).then_some(Step { path, before, after }));
    }
    let (kept, unkept): (Vec<_>, Vec<_>) = steps.into_iter().partition(Step::is_kept);
    let prefix = git::prefix(root);
    let mut patches = written(&diff(&kept, prefix, &contents)?, prefix)?;
    let unshown = |step: &Step| FilePatch { file: step.summary(), renamed_from: None, lines: None, text: Vec::new() };
    patches.extend(unkept.iter().map(unshown));
    Ok(patches)
}

/// A repository in memory, and the two sides of the diff as its indexes.
struct Sides(Repository, [Index; 2]);

fn diff(steps: &[Step], prefix: &Path, contents: &Contents) -> Result<Sides> {
    let objects = Odb::new()?;
    objects.add_new_mempack_backend(1)?;
    let repository = Repository::from_odb(objects)?;
    let mut indexes = [Index::new()?, Index::new()?];
    for Step { path, before, after } in steps {
        for (index, version) in indexes.iter_mut().zip([before, after]) {
            let Some(version) = *version else { continue };
            let content = contents.get(version)?;
            index.add(&entry(prefix.join(path), version, repository.blob(&content)?, content.len()))?;
        }
    }
    Ok(Sides(repository, indexes))
}

fn entry(path: PathBuf, version: Version, id: git2::Oid, size: usize) -> IndexEntry {
    let mode = match version.permissions() & 0o100 {
        _ if version.is_symlink() => 0o120_000,
        0 => 0o100_644,
        _ => 0o100_755,
    };
    let never = IndexTime::new(0, 0);
    let (path, file_size) = (path.into_os_string().into_vec(), size as u32);
    IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode,
        uid: 0,
        gid: 0,
        file_size,
        id,
        flags: 0,
        flags_extended: 0,
        path,
    }
}

fn written(Sides(repository, [old, new]): &Sides, prefix: &Path) -> Result<Vec<FilePatch>> {
    // `git apply` takes a binary patch only with whole ids.
    let mut diff: Diff =
        repository.diff_index_to_index(old, new, Some(DiffOptions::new().show_binary(true).id_abbrev(40)))?;
    diff.find_similar(Some(DiffFindOptions::new().renames(true)))?;
    let name = |file: git2::DiffFile| {
        let path = Path::new(OsStr::from_bytes(file.path_bytes().unwrap_or_default()));
        path.strip_prefix(prefix).unwrap_or(path).to_string_lossy().into_owned()
    };
    let mut patches = Vec::new();
    for at in 0..diff.deltas().len() {
        let Some(mut patch) = Patch::from_diff(&diff, at)? else { continue };
        let text = with_readable_names(&patch.to_buf()?);
        let (delta, (_, added, removed)) = (patch.delta(), patch.line_stats()?);
        let kind = match delta.status() {
            Delta::Added => FileChangeKind::Added,
            Delta::Deleted => FileChangeKind::Deleted,
            _ => FileChangeKind::Modified,
        };
        patches.push(FilePatch {
            file: FileChange { path: name(delta.new_file()), kind },
            renamed_from: (delta.status() == Delta::Renamed).then(|| name(delta.old_file())),
            lines: (!delta.flags().is_binary()).then_some((added, removed)),
            text,
        });
    }
    Ok(patches)
}

/// In the header, a name's bytes beyond ASCII are written in octal. git reads them as they are, too.
fn with_readable_names(patch: &[u8]) -> Vec<u8> {
    let (mut header, body) = patch.split_at(memchr::memmem::find(patch, b"\n@@").unwrap_or(patch.len()));
    let mut text = Vec::with_capacity(patch.len());
    loop {
        let (bytes, rest): (&[u8], _) = match header {
            [b'\\', high @ b'2'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                (&[(high & 7) << 6 | (middle & 7) << 3 | low & 7], rest)
            }
            [b'\\', _, rest @ ..] => (&header[..2], rest),
            [_, rest @ ..] => (&header[..1], rest),
            [] => break,
        };
        text.extend(bytes);
        header = rest;
    }
    text.extend(body);
    text
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::new(format!("cannot make the diff: {}", error.message()), "`teamctl changes` lists the files")
    }
}
