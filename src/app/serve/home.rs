//! The folder of all that a user keeps: a versioned JSON file for each thing, written by rename.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::{Nothing, missing};
use crate::base::{checksum, files, partial};

const FORMAT_VERSION: u32 = 1;

/// A kind of thing that has a folder.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Game,
    Opponent,
    Review,
    Drill,
    /// What an opponent who adapts has learned. The player reads and writes it.
    #[strum(serialize = "rival")]
    Rivalry,
}

#[derive(Serialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

/// A thing as the routes list it. One that cannot be read does not hide the others.
#[derive(Serialize)]
pub struct Listed<T> {
    id: String,
    #[serde(flatten)]
    pub summary: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub struct Home(PathBuf);

/// Seconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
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

impl Home {
    pub fn open(folder: &Path) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        // One's games are nobody else's to read.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(folder)
            .with_context(|| format!("{}: cannot write", folder.display()))?;
        let home = Self(folder.into());
        home.lock().map(|_| home)
    }

    pub fn folder(&self, kind: Kind) -> PathBuf {
        self.0.join(format!("{kind}s"))
    }

    /// Only an id of ours becomes part of a path.
    pub fn place(&self, kind: Kind, id: &str) -> Result<PathBuf> {
        let is_id = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_id, missing(format!("there is no such {kind}")));
        Ok(self.folder(kind).join(id))
    }

    fn file(&self, kind: Kind, id: &str) -> Result<PathBuf> {
        Ok(self.place(kind, id)?.with_extension("json"))
    }

    pub fn find<T: DeserializeOwned>(&self, kind: Kind, id: &str) -> Result<Option<T>> {
        let path = self.file(kind, id)?;
        let parse = |json: Vec<u8>| {
            files::parse_versioned(&json, FORMAT_VERSION)
                .with_context(|| path.display().to_string())
        };
        path.exists().then(|| files::read(&path).and_then(parse)).transpose()
    }

    pub fn read<T: DeserializeOwned>(&self, kind: Kind, id: &str) -> Result<T> {
        self.find(kind, id)?
            .ok_or_else(|| missing(format!("there is no such {kind}; it may have been deleted")))
    }

    pub fn write(&self, kind: Kind, id: &str, content: &impl Serialize) -> Result<()> {
        let (path, folder) = (self.file(kind, id)?, self.folder(kind));
        fs::create_dir_all(&folder)
            .with_context(|| format!("{}: cannot write", folder.display()))?;
        partial::sweep(&folder);
        files::write_atomically(
            &path,
            &checksum::added_to_json(&serde_json::to_string(&Versioned {
                format_version: FORMAT_VERSION,
                content,
            })?)?,
        )
    }

    pub fn delete(&self, kind: Kind, id: &str) -> Result<Nothing> {
        let (_lock, path) = (self.lock()?, self.file(kind, id)?);
        ensure!(path.exists(), missing(format!("there is no such {kind}")));
        fs::remove_file(&path).with_context(|| path.display().to_string()).map(|()| Nothing {})
    }

    /// The latest first.
    pub fn list<T: DeserializeOwned, S>(
        &self,
        kind: Kind,
        summary: impl Fn(T) -> S,
    ) -> Vec<Listed<S>> {
        let names = fs::read_dir(self.folder(kind)).into_iter().flatten().flatten();
        let ids =
            names.filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
        let listed = |id: String| match self.read(kind, &id) {
            Ok(content) => Listed { id, summary: Some(summary(content)), error: None },
            Err(error) => Listed { id, summary: None, error: Some(format!("{error:#}")) },
        };
        ids.filter(|id| self.place(kind, id).is_ok()).sorted().rev().map(listed).collect()
    }

    /// Those that stand beside the files of a kind, with their ids.
    pub fn folders(&self, kind: Kind) -> Vec<(String, PathBuf)> {
        let names = fs::read_dir(self.folder(kind)).into_iter().flatten().flatten();
        let ids = names.filter_map(|it| it.file_name().into_string().ok());
        ids.filter_map(|id| self.place(kind, &id).ok().filter(|it| it.is_dir()).map(|it| (id, it)))
            .collect()
    }

    /// Held from a read to its write, against other threads and other servers.
    pub fn lock(&self) -> Result<File> {
        let path = self.0.join(".lock");
        let file = files::open_lock(&self.0).and_then(|file| file.lock().map(|()| file));
        file.with_context(|| format!("{}: cannot lock", path.display()))
    }
}
