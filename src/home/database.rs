//! Transactions on the home folder's SQLite file.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, ToSql, TransactionBehavior};

use crate::base::{files, locked};

/// Version 1 of the home folder had no database.
const FORMAT_VERSION: u32 = 2;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Database {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Database {
    pub fn open(path: PathBuf) -> Result<Self> {
        let database = Self { path, idle: Mutex::default() };
        let made = database.write(|db| {
            match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
                0 => db.execute_batch(include_str!("schema.sql"))?,
                version => return Ok(files::check_version(version, FORMAT_VERSION)),
            }
            db.pragma_update(None, "user_version", FORMAT_VERSION)?;
            Ok(Ok(()))
        })?;
        made.map_err(|error| database.named(error)).map(|()| database)
    }

    fn named(&self, error: anyhow::Error) -> anyhow::Error {
        error.context(self.path.display().to_string())
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(PATIENCE)?;
        // With a write-ahead log, an import holds up no reader.
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")?;
        Ok(connection)
    }

    fn run<T>(
        &self,
        how: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let run = || -> Result<T> {
            let idle = locked(&self.idle).pop();
            let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
            let transaction = connection.transaction_with_behavior(how)?;
            let done = work(&transaction);
            if done.is_ok() { transaction.commit() } else { transaction.rollback() }?;
            locked(&self.idle).push(connection);
            done
        };
        run().map_err(|error| if error.is::<rusqlite::Error>() { self.named(error) } else { error })
    }

    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.run(TransactionBehavior::Deferred, work)
    }

    /// All of it or nothing, and with no other writer between its reads and its writes.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.run(TransactionBehavior::Immediate, work)
    }
}

pub fn setting<T: FromSql>(db: &Connection, name: &str) -> Result<Option<T>> {
    Ok(db
        .query_row("SELECT value FROM settings WHERE name = ?", [name], |row| row.get(0))
        .optional()?)
}

pub fn set(db: &Connection, name: &str, value: impl ToSql) -> Result<()> {
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))?;
    Ok(())
}
