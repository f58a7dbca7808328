//! The checkpoint store: every content, what each path had when it was last seen, and each change step by step.

use super::version::{Hash, Stamp, Step, Version};
use crate::{
    error::{Error, Result},
    model::{Blame, Change, ChangeId, Time, TreeId, TreeName},
};
use flate2::{Compression, bufread::ZlibDecoder, write::ZlibEncoder};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params};
use std::{
    cell::RefCell,
    ffi::OsStr,
    io::{Read, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// It is released with the state database, and has the same format numbers.
const VERSION: u32 = 4;
const SCHEMA: &str = "
    CREATE TABLE contents (hash BLOB PRIMARY KEY, zlib BLOB NOT NULL);
    CREATE TABLE files (
        area TEXT, path BLOB, version BLOB NOT NULL, stamp INTEGER NOT NULL, PRIMARY KEY (area, path)
    ) WITHOUT ROWID;
    CREATE TABLE areas (area TEXT PRIMARY KEY, tree INTEGER NOT NULL, has_baseline INTEGER NOT NULL);
    CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL);
    CREATE TABLE steps (
        change INTEGER, path BLOB, before BLOB, after BLOB, PRIMARY KEY (change, path)
    ) WITHOUT ROWID;
";
/// Past this size no checkpoint can be made.
pub const SIZE_LIMIT: u64 = 4 << 30;
const PAGE: u64 = 4096;

pub struct Store {
    db: Connection,
    path: PathBuf,
}

/// A content, ready to be stored. Making it is the slow part, and needs no lock.
pub struct Packed(Hash, Vec<u8>);

impl Packed {
    /// `None` if there is no content to keep.
    pub fn of(version: Option<Version>, content: &[u8]) -> Option<Self> {
        thread_local! {
            /// Setting one up takes longer than packing a small file.
            static PACKER: RefCell<ZlibEncoder<Vec<u8>>> = RefCell::new(ZlibEncoder::new(Vec::new(), Compression::fast()));
        }
        let hash = version.filter(|version| version.is_kept)?.hash;
        let packed = PACKER.with_borrow_mut(|packer| packer.write_all(content).and_then(|()| packer.reset(Vec::new())));
        Some(Self(hash, packed.expect("writing to memory cannot fail")))
    }
}

/// What is known of one folder that is checkpointed.
#[derive(Clone, Copy, Default)]
pub struct AreaState {
    pub tree: TreeId,
    /// All of it has been seen since the run began.
    pub has_baseline: bool,
}

impl Store {
    /// Opens the store for the holder of the project's lock, creating it if need be. No change gets a number up to
    /// `last_known`, even if the store has been deleted.
    pub fn open(path: &Path, last_known: ChangeId) -> Result<Self> {
        let store = Self::connect(path, OpenFlags::default())?;
        if store.version()? == 0 {
            store.execute(&format!(
                "PRAGMA page_size = {PAGE}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                BEGIN; {SCHEMA} INSERT INTO sqlite_sequence VALUES ('changes', {last_known});
                PRAGMA user_version = {VERSION}; COMMIT;"
            ))?;
        }
        store.execute(&format!(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -1024; PRAGMA journal_size_limit = 4194304;
            PRAGMA wal_autocheckpoint = 5000;
            PRAGMA max_page_count = {}",
            SIZE_LIMIT / PAGE
        ))?;
        Ok(store)
    }

    pub fn reader(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let db = Connection::open_with_flags(path, flags).map_err(|error| failed(path, error))?;
        let store = Self { db, path: path.into() };
        match store.version()? {
            0..=VERSION => Ok(store),
            newer => Err(Error::new(
                format!("{} has format {newer}, and this teamctl reads up to {VERSION}", path.display()),
                "upgrade teamctl; the file has not been changed",
            )),
        }
    }

    fn run<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        query(&self.db).map_err(|error| failed(&self.path, error))
    }

    fn execute(&self, statements: &str) -> Result<()> {
        self.run(|db| db.execute_batch(statements))
    }

    fn version(&self) -> Result<u32> {
        self.run(|db| db.pragma_query_value(None, "user_version", |row| row.get(0)))
    }

    /// Stores all that `write` does, or none of it.
    pub fn transaction<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.db.unchecked_transaction().map_err(|error| failed(&self.path, error))?;
        let result = write()?;
        self.run(|_| transaction.commit())?;
        Ok(result)
    }

    pub fn area(&self, area: &str) -> Result<AreaState> {
        let read = |row: &Row| Ok(AreaState { tree: TreeId(row.get::<_, i64>(0)? as u64), has_baseline: row.get(1)? });
        let select = "SELECT tree, has_baseline FROM areas WHERE area = ?";
        Ok(self.run(|db| db.prepare_cached(select)?.query_one([area], read).optional())?.unwrap_or_default())
    }

    pub fn set_area(&self, area: &str, state: AreaState) -> Result<()> {
        let row = params![area, state.tree.0 as i64, state.has_baseline];
        self.run(|db| db.prepare_cached("REPLACE INTO areas VALUES (?, ?, ?)")?.execute(row)).map(drop)
    }

    /// What the user's folder has next is where a new run starts from. The worktrees have gone.
    pub fn drop_baselines(&self) -> Result<()> {
        self.transaction(|| self.execute("UPDATE areas SET has_baseline = 0; DELETE FROM areas WHERE area != ''; DELETE FROM files WHERE area != ''"))
    }

    pub fn add_packed(&self, Packed(hash, packed): &Packed) -> Result<()> {
        self.run(|db| db.prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?)")?.execute(params![hash, packed]))
            .map(drop)
    }

    pub fn add_content(&self, version: Option<Version>, content: &[u8]) -> Result<()> {
        let has =
            |hash: Hash| self.run(|db| db.prepare_cached("SELECT 1 FROM contents WHERE hash = ?")?.exists([hash]));
        if version.map_or(Ok(true), |version| has(version.hash))? {
            return Ok(());
        }
        Packed::of(version, content).map_or(Ok(()), |packed| self.add_packed(&packed))
    }

    pub fn content(&self, hash: &Hash) -> Result<Vec<u8>> {
        let unpack = |row: &Row| {
            let mut content = Vec::new();
            ZlibDecoder::new(row.get_ref(0)?.as_blob()?).read_to_end(&mut content).map_err(unreadable)?;
            Ok(content)
        };
        self.run(|db| db.prepare_cached("SELECT zlib FROM contents WHERE hash = ?")?.query_one([hash], unpack))
    }

    pub fn file(&self, area: &str, path: &Path) -> Result<Option<(Version, Stamp)>> {
        let read = |row: &Row| Ok(version(row, 0)?.zip(Some(Stamp(row.get(1)?))));
        let select = "SELECT version, stamp FROM files WHERE area = ? AND path = ?";
        Ok(self.run(|db| db.prepare_cached(select)?.query_one(params![area, bytes(path)], read).optional())?.flatten())
    }

    pub fn for_each_file(&self, area: &str, mut take: impl FnMut(&Path, Stamp)) -> Result<()> {
        self.run(|db| {
            let mut select = db.prepare("SELECT path, stamp FROM files WHERE area = ?")?;
            let mut rows = select.query([area])?;
            while let Some(row) = rows.next()? {
                take(path(row, 0)?, Stamp(row.get(1)?));
            }
            Ok(())
        })
    }

    pub fn set_file(&self, area: &str, path: &Path, seen: Option<(Version, Stamp)>) -> Result<()> {
        self.run(|db| match seen {
            Some((version, stamp)) => db.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?)")?.execute(params![
                area,
                bytes(path),
                version.encode(),
                stamp.0
            ]),
            None => {
                db.prepare_cached("DELETE FROM files WHERE area = ? AND path = ?")?.execute(params![area, bytes(path)])
            }
        })
        .map(drop)
    }

    pub fn add_change(&self, tree: Option<&TreeName>, blame: Blame, steps: &[Step]) -> Result<ChangeId> {
        let unkept = steps.iter().filter(|step| !step.is_kept()).take(Change::FILES_NAMED).map(Step::name).collect();
        let files: Vec<_> = steps.iter().map(Step::summary).collect();
        self.add_summary(&Change { tree: tree.cloned(), unkept, ..Change::of(blame, &files) }, steps)
    }

    pub fn add_summary(&self, change: &Change, steps: &[Step]) -> Result<ChangeId> {
        let summary = Change { at: Time::now(), ..change.clone() };
        self.run(|db| {
            let summary = serde_json::to_string(&summary).map_err(unreadable)?;
            let id = db.prepare_cached("INSERT INTO changes (summary) VALUES (?)")?.insert([summary])?;
            let mut insert = db.prepare_cached("INSERT INTO steps VALUES (?, ?, ?, ?)")?;
            for Step { path, before, after } in steps {
                insert.execute(params![id, bytes(path), before.map(Version::encode), after.map(Version::encode)])?;
            }
            Ok(ChangeId(id as u64))
        })
    }

    pub fn changes_after(&self, known: ChangeId) -> Result<Vec<Change>> {
        let read = |row: &Row| {
            let summary = serde_json::from_str(row.get_ref(1)?.as_str()?).map_err(unreadable)?;
            Ok(Change { id: ChangeId(row.get::<_, i64>(0)? as u64), ..summary })
        };
        let select = "SELECT id, summary FROM changes WHERE id > ? ORDER BY id";
        self.run(|db| db.prepare_cached(select)?.query_map([known.0 as i64], read)?.collect())
    }

    pub fn steps(&self, change: ChangeId) -> Result<Vec<Step>> {
        let read =
            |row: &Row| Ok(Step { path: path(row, 0)?.into(), before: version(row, 1)?, after: version(row, 2)? });
        let select = "SELECT path, before, after FROM steps WHERE change = ?";
        let steps: Vec<_> = self.run(|db| db.prepare_cached(select)?.query_map([change.0 as i64], read)?.collect())?;
        if steps.is_empty() {
            let cause = format!("change {change} is no longer in {}", self.path.display());
            return Err(Error::new(cause, "only changes that were made since the file was removed can be used"));
        }
        Ok(steps)
    }

    /// Moves what has been written into the file proper. That waits for the disk, and holds up no writer.
    pub fn settle(&self) -> Result<()> {
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// Drops the changes before this one, and every content that nothing needs any more.
    pub fn prune(&self, first_kept: ChangeId) -> Result<()> {
        self.transaction(|| {
            self.execute(&format!(
                "DELETE FROM changes WHERE id < {first_kept}; DELETE FROM steps WHERE change < {first_kept};
                DELETE FROM contents WHERE hash IN (
                    SELECT hash FROM contents EXCEPT SELECT substr(version, 1, 16) FROM files
                    EXCEPT SELECT substr(before, 1, 16) FROM steps EXCEPT SELECT substr(after, 1, 16) FROM steps)"
            ))
        })?;
        self.run(|db| db.pragma_query(None, "incremental_vacuum", |_| Ok(())))
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn path<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a Path> {
    Ok(OsStr::from_bytes(row.get_ref(column)?.as_blob()?).as_ref())
}

fn version(row: &Row, column: usize) -> rusqlite::Result<Option<Version>> {
    Ok(row.get_ref(column)?.as_blob_or_null()?.and_then(Version::decode))
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Blob, error.into())
}

fn failed(path: &Path, error: rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => format!(
            "free some disk space. If the file has reached its limit of {} GiB, have git ignore the large files, and \
             delete it with the team down",
            SIZE_LIMIT >> 30
        ),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            "it is damaged: delete it with the team down. Earlier changes can then no longer be shown or undone".into()
        }
        _ => "check the free disk space and the folder's permissions".into(),
    };
    Error::new(format!("cannot use the checkpoint store {}: {error}", path.display()), hint)
}
