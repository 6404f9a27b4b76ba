//! Things that are kept whole, each as versioned JSON under an id.

use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::{Error, ErrorKind, checksum, files};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Game,
    Opponent,
    Review,
    Study,
    Preparation,
}

#[derive(Serialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

/// A row of a list. One that cannot be read does not hide the others.
#[derive(Serialize)]
pub struct Listed<T> {
    pub id: String,
    #[serde(flatten)]
    pub content: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl<T> Listed<T> {
    pub fn map<S>(self, summary: impl FnOnce(T) -> S) -> Listed<S> {
        Listed { id: self.id, content: self.content.map(summary), error: self.error }
    }
}

/// Later ones sort later.
pub fn new_id() -> String {
    let milliseconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    format!("{milliseconds:011x}{:05x}", rand::random::<u32>() >> 12)
}

/// Always the same for the same text.
pub fn id_of(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

pub fn is_id(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn missing(what: impl std::fmt::Display) -> Error {
    ErrorKind::NotFound.because(format_args!("there is no such {what}; it may have been deleted"))
}

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    files::parse_versioned(json, FORMAT_VERSION)
}

impl Kind {
    fn parse<T: DeserializeOwned>(self, id: &str, json: &[u8]) -> Result<T> {
        parse(json).with_context(|| format!("the {self} {id} cannot be read"))
    }

    pub fn find<T: DeserializeOwned>(self, db: &Connection, id: &str) -> Result<Option<T>> {
        let sql = "SELECT json FROM records WHERE kind = ? AND id = ?";
        let json: Option<Vec<u8>> =
            db.query_row(sql, (self.to_string(), id), |row| row.get(0)).optional()?;
        json.map(|json| self.parse(id, &json)).transpose()
    }

    pub fn read<T: DeserializeOwned>(self, db: &Connection, id: &str) -> Result<T> {
        Ok(self.find(db, id)?.ok_or_else(|| missing(self))?)
    }

    pub fn write(self, db: &Connection, id: &str, content: &impl Serialize) -> Result<()> {
        let json = serde_json::to_string(&Versioned { format_version: FORMAT_VERSION, content })?;
        self.write_bytes(db, id, &checksum::added_to_json(&json)?)
    }

    pub fn write_bytes(self, db: &Connection, id: &str, json: &[u8]) -> Result<()> {
        db.execute("REPLACE INTO records VALUES (?, ?, ?)", (self.to_string(), id, json))?;
        Ok(())
    }

    pub fn delete(self, db: &Connection, id: &str) -> Result<()> {
        let count =
            db.execute("DELETE FROM records WHERE kind = ? AND id = ?", (self.to_string(), id))?;
        ensure!(count > 0, missing(self));
        Ok(())
    }

    /// The latest first.
    pub fn list<T: DeserializeOwned>(self, db: &Connection) -> Result<Vec<Listed<T>>> {
        let mut all = db.prepare("SELECT id, json FROM records WHERE kind = ? ORDER BY id DESC")?;
        let listed = |row: &rusqlite::Row| {
            let id: String = row.get(0)?;
            Ok(match self.parse(&id, &row.get::<_, Vec<u8>>(1)?) {
                Ok(content) => Listed { id, content: Some(content), error: None },
                Err(error) => Listed { id, content: None, error: Some(format!("{error:#}")) },
            })
        };
        Ok(all.query_map([self.to_string()], listed)?.collect::<Result<_, _>>()?)
    }
}
