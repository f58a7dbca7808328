//! What a path held at some time, and reading that from the disk.

use crate::{
    files,
    model::{FileChange, FileChangeKind},
};
use rustix::fs::{CWD, FileType, Mode, OFlags, Stat};
use sha2::{Digest, Sha256};
use std::{
    fs, io,
    io::Read,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// Of a larger file, only the fact that it has changed is kept.
pub const FILE_LIMIT: u64 = 50 << 20;
const SYMLINK: u32 = 0o120_000;
const REGULAR: u32 = 0o100_000;

pub type Hash = [u8; 16];

pub fn hash(bytes: &[u8]) -> Hash {
    let mut hash = Hash::default();
    hash.copy_from_slice(&Sha256::digest(bytes)[..size_of::<Hash>()]);
    hash
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Version {
    /// The type and the permissions, as `stat` has them.
    pub mode: u32,
    pub hash: Hash,
    /// If not, it was too large or could not be read, and `hash` is of its size and time.
    pub is_kept: bool,
}

impl Version {
    pub fn of_file(content: &[u8], permissions: u32) -> Self {
        Self { mode: REGULAR | permissions, hash: hash(content), is_kept: true }
    }

    pub fn is_symlink(self) -> bool {
        self.mode & 0o170_000 == SYMLINK
    }

    pub fn permissions(self) -> u32 {
        self.mode & 0o7777
    }

    /// The hash comes first, where the store's queries look for it.
    pub fn encode(self) -> Vec<u8> {
        [&self.hash[..], &self.mode.to_be_bytes(), &[self.is_kept.into()]].concat()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (hash, rest) = bytes.split_first_chunk()?;
        let (mode, rest) = rest.split_first_chunk()?;
        Some(Self { hash: *hash, mode: u32::from_be_bytes(*mode), is_kept: rest == [1] })
    }

    /// Its part in the tree's id, which is all the parts XORed.
    pub fn part_of_tree(self, path: &Path) -> u64 {
        u128::from_be_bytes(hash(&[&self.encode(), path.as_os_str().as_bytes()].concat())) as u64
    }
}

/// Changes whenever the file does. No program can set a file's ctime back.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp(pub i64);

impl Stamp {
    /// Stands for a file that could change again within the same tick of its file system's clock.
    pub const UNSURE: Self = Self(0);

    /// `now` is a time before the `stat`.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub fn of(stat: &Stat, now: Duration) -> Self {
        let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
        let tick = if stat.st_ctime_nsec == 0 { Duration::from_secs(2) } else { Duration::from_millis(50) };
        if changed + tick > now && changed < now + Duration::from_secs(60) {
            return Self::UNSURE;
        }
        let modified = [stat.st_mtime as u64, stat.st_mtime_nsec as u64];
        let fields = [stat.st_ino as u64, stat.st_size as u64, changed.as_nanos() as u64, modified[0], modified[1]];
        let mix = |sum: u64, field: u64| (sum.rotate_left(23) ^ field).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(fields.into_iter().fold(stat.st_mode.into(), mix) as i64 | 1)
    }

    /// Whether a file that had `earlier` is known to be as it was.
    pub fn is_still(self, earlier: Self) -> bool {
        self == earlier && self != Self::UNSURE
    }
}

pub fn now() -> Duration {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// What a path has now.
#[derive(Default)]
pub struct Sight {
    /// `None` if it is neither a file nor a link.
    pub version: Option<Version>,
    pub content: Vec<u8>,
    pub stamp: Stamp,
    /// Its ctime.
    pub changed: Duration,
}

impl Sight {
    /// Follows no link, in any part of the path. A file that is listed under another spelling is not this path's.
    pub fn of(path: &Path) -> Self {
        if path.parent().is_some_and(|folder| files::resolve(folder) != folder) || files::as_listed(path) != path {
            return Self::default();
        }
        Self::in_real_folder(path)
    }

    pub fn in_real_folder(path: &Path) -> Self {
        let now = now();
        let Ok(stat) = rustix::fs::lstat(path) else { return Self::default() };
        let (mode, content) = match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => (SYMLINK, fs::read_link(path).map(|target| target.into_os_string().into_vec())),
            FileType::RegularFile => (stat.st_mode as _, read(path, stat.st_size as u64)),
            _ => return Self::default(),
        };
        let version = match &content {
            Ok(content) => Version { mode, hash: hash(content), is_kept: true },
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Self::default(),
            Err(_) => {
                let look = format!("{} {} {}", stat.st_size, stat.st_mtime, stat.st_mtime_nsec);
                Version { mode, hash: hash(look.as_bytes()), is_kept: false }
            }
        };
        Self {
            version: Some(version),
            content: content.unwrap_or_default(),
            stamp: Stamp::of(&stat, now),
            changed: Duration::from_secs(stat.st_ctime.max(0) as u64),
        }
    }
}

fn read(path: &Path, size: u64) -> io::Result<Vec<u8>> {
    if size > FILE_LIMIT {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // It may have become a link or a pipe since the `stat`.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = fs::File::from(rustix::fs::openat(CWD, path, flags, Mode::empty())?);
    let mut content = Vec::with_capacity(size as usize + 1);
    file.take(FILE_LIMIT + 1).read_to_end(&mut content)?;
    if content.len() as u64 > FILE_LIMIT { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(content) }
}

/// One path's part in a change.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: PathBuf,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Step {
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into()
    }

    pub fn is_kept(&self) -> bool {
        self.before.into_iter().chain(self.after).all(|version| version.is_kept)
    }

    pub fn summary(&self) -> FileChange {
        let kind = match (self.before, self.after) {
            (None, _) => FileChangeKind::Added,
            (_, None) => FileChangeKind::Deleted,
            _ => FileChangeKind::Modified,
        };
        FileChange { path: self.name(), kind }
    }
}
