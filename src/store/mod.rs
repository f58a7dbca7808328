//! The state database: records that the engine keeps, and the log.

mod migrations;

use crate::{
    error::{Error, Result},
    model::{LogEntry, LogPosition, Record},
};
use rusqlite::{Connection, ErrorCode, OpenFlags, params};
use std::path::{Path, PathBuf};

/// The format's version. A change to a table or to a stored record raises it and adds a migration.
const VERSION: u32 = 4;
const SCHEMA: &str = "
    CREATE TABLE records (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key));
    CREATE TABLE log (id INTEGER PRIMARY KEY, sender TEXT NOT NULL, recipient TEXT, entry TEXT NOT NULL);
";
/// Past this size, the oldest tenth of the log is dropped and its pages are used again.
const SIZE_LIMIT: i64 = 256 << 20;

/// What a commit holds against. The second costs a flush to disk.
#[derive(Clone, Copy)]
pub enum Survives {
    Crash,
    PowerCut,
}

pub struct Store {
    db: Connection,
    path: PathBuf,
    /// Older than `VERSION` only in a reader.
    version: u32,
    log_end: LogPosition,
    size_limit: i64,
    /// Log bytes written since the size was last looked at.
    unchecked: i64,
}

impl Store {
    /// Opens the database for the holder of the project's lock, creating it if need be.
    pub fn open(path: &Path) -> Result<Self> {
        let mut store = Self::connect(path, OpenFlags::default())?;
        store.execute("PRAGMA fullfsync = ON; PRAGMA cache_size = -256; PRAGMA journal_size_limit = 4194304;")?;
        match store.version {
            0 => store.execute(&format!(
                "PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"
            ))?,
            VERSION => {}
            _ => {
                let records = store.records()?;
                store.upgrade(&records).map_err(|error| failed(path, error))?;
            }
        }
        store.version = VERSION;
        let last = store.db.query_one("SELECT ifnull(max(id), 0) FROM log", [], |row| row.get(0));
        store.log_end = LogPosition(last.map_err(|error| failed(path, error))?);
        Ok(store)
    }

    /// Opens the database to read it, if there is one yet.
    pub fn reader(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let store = Self::connect(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        Ok((store.version > 0).then_some(store))
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let db = Connection::open_with_flags(path, flags).map_err(|error| failed(path, error))?;
        let version =
            db.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(|error| failed(path, error))?;
        if version > VERSION {
            return Err(Error::new(
                format!("{} has format {version}, and this teamctl reads up to {VERSION}", path.display()),
                "upgrade teamctl; the file has not been changed",
            ));
        }
        let log_end = LogPosition::default();
        Ok(Self { db, path: path.into(), version, log_end, size_limit: SIZE_LIMIT, unchecked: SIZE_LIMIT })
    }

    fn execute(&self, statements: &str) -> Result<()> {
        self.db.execute_batch(statements).map_err(|error| failed(&self.path, error))
    }

    /// Replaces an older format's records with these, all at once or not at all.
    fn upgrade(&mut self, records: &[Record]) -> rusqlite::Result<()> {
        let db = self.db.transaction()?;
        db.execute("DELETE FROM records", [])?;
        write_records(&db, records)?;
        if self.version < 3 {
            db.execute(migrations::LOG_FROM_2, [])?;
        }
        db.pragma_update(None, "user_version", VERSION)?;
        db.commit()
    }

    /// Has every write fail, as it would on a full disk.
    #[cfg(test)]
    pub fn refuse_writes(&self, refuse: bool) {
        self.db.pragma_update(None, "query_only", refuse).unwrap();
    }

    /// Every record, in today's format.
    pub fn records(&self) -> Result<Vec<Record>> {
        let read = || {
            let mut select = self.db.prepare("SELECT kind, key, value FROM records")?;
            let rows =
                select.query_map([], |row| Ok(Record { kind: row.get(0)?, key: row.get(1)?, value: row.get(2)? }))?;
            rows.collect::<rusqlite::Result<Vec<_>>>()
        };
        let records = read().map_err(|error| failed(&self.path, error))?;
        match self.version {
            3.. => Ok(records),
            _ => migrations::records_from_2(&records).map_err(|error| self.damaged(error)),
        }
    }

    /// The error for a record that is not what its kind should be.
    pub fn damaged(&self, error: serde_json::Error) -> Error {
        failed(&self.path, unreadable(error))
    }

    /// The place of the last log entry, for the holder of the lock.
    pub fn log_end(&self) -> LogPosition {
        self.log_end
    }

    /// Stores all of it or none.
    pub fn commit(&mut self, records: &[Record], log: &[LogEntry], survives: Survives) -> Result<()> {
        if records.is_empty() && log.is_empty() {
            return Ok(());
        }
        self.execute(match survives {
            Survives::Crash => "PRAGMA synchronous = NORMAL",
            Survives::PowerCut => "PRAGMA synchronous = FULL",
        })?;
        self.write(records, log).map_err(|error| failed(&self.path, error))
    }

    fn write(&mut self, records: &[Record], log: &[LogEntry]) -> rusqlite::Result<()> {
        let db = self.db.transaction()?;
        write_records(&db, records)?;
        let mut log_end = self.log_end;
        for entry in log {
            let json = serde_json::to_string(entry).map_err(unreadable)?;
            self.unchecked += json.len() as i64;
            let row = params![entry.from.as_str(), entry.to.as_ref().map(|to| to.as_str()), json];
            log_end = LogPosition(
                db.prepare_cached("INSERT INTO log (sender, recipient, entry) VALUES (?, ?, ?)")?.insert(row)?,
            );
        }
        if self.unchecked > self.size_limit / 1000 {
            self.unchecked = 0;
            let trim = "DELETE FROM log WHERE id < (
                SELECT (SELECT min(id) FROM log) * 0.9 + (SELECT max(id) FROM log) * 0.1
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size
                WHERE (page_count - freelist_count) * page_size > ?)";
            db.execute(trim, [self.size_limit])?;
        }
        db.commit()?;
        self.log_end = log_end;
        Ok(())
    }

    /// The last `most` log entries after `after`, oldest first. With `party`, only those from or to it.
    pub fn log(
        &self,
        after: LogPosition,
        party: Option<&str>,
        most: Option<u32>,
    ) -> Result<Vec<(LogPosition, LogEntry)>> {
        let run = || {
            let mut select = self.db.prepare_cached(
                "SELECT id, entry FROM log WHERE id > ?1 AND (?2 IS NULL OR sender = ?2 OR recipient = ?2)
                 ORDER BY id DESC LIMIT ?3",
            )?;
            let rows = select.query_map(params![after.0, party, most.map_or(-1, i64::from)], |row| {
                Ok((LogPosition(row.get(0)?), serde_json::from_str(row.get_ref(1)?.as_str()?).map_err(unreadable)?))
            })?;
            rows.collect::<rusqlite::Result<Vec<_>>>()
        };
        let mut entries = run().map_err(|error| failed(&self.path, error))?;
        entries.reverse();
        Ok(entries)
    }
}

fn write_records(db: &Connection, records: &[Record]) -> rusqlite::Result<()> {
    for Record { kind, key, value } in records {
        match value {
            Some(value) => db
                .prepare_cached("INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?3")?
                .execute([kind, key, value])?,
            None => db.prepare_cached("DELETE FROM records WHERE kind = ? AND key = ?")?.execute([kind, key])?,
        };
    }
    Ok(())
}

fn unreadable(error: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
}

fn failed(path: &Path, error: rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            "it is damaged: move it aside and run `teamctl up`. The boards stay; tasks, mail and the log start anew"
        }
        _ => "check the free disk space and the folder's permissions, then try again",
    };
    Error::new(format!("cannot use the state database {}: {error}", path.display()), hint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Actor, LogKind, Time};

    #[test]
    fn a_full_log_drops_its_oldest_entries_and_stops_growing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.db");
        let mut store = Store { size_limit: 200_000, ..Store::open(&path).unwrap() };
        for n in 0..2000 {
            let text = format!("{n:>1000}");
            let entry = LogEntry {
                translated: None,
                at: Time::default(),
                kind: LogKind::Message,
                from: Actor::User,
                to: None,
                text,
                state: None,
            };
            store.commit(&[], &[entry], Survives::Crash).unwrap();
        }
        let log = store.log(LogPosition(0), None, None).unwrap();
        assert_eq!(log.last().unwrap().1.text.trim(), "1999");
        assert!((100..200).contains(&log.len()), "{}", log.len());
        drop(store);
        assert!(path.metadata().unwrap().len() < 250_000);
    }
}
