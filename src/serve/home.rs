//! The folder of all that a user keeps: a versioned JSON file for each thing, written by rename.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::call::missing;

const FORMAT_VERSION: u32 = 1;
const SCRATCH: &str = "scratch";
/// After this long, a scratch file is no running server's.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 3600);

/// Something with a folder of its kind.
pub trait Kept: Serialize + DeserializeOwned {
    const FOLDER: &str;
    /// For messages.
    const NAME: &str;
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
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
        let scratch = folder.join(SCRATCH);
        fs::create_dir_all(&scratch)
            .with_context(|| format!("{}: cannot write", folder.display()))?;
        for entry in fs::read_dir(&scratch)?.flatten() {
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
        Ok(Self(folder.into()))
    }

    pub fn scratch(&self) -> PathBuf {
        self.0.join(SCRATCH)
    }

    /// Only an id of ours becomes part of a path.
    pub fn place<T: Kept>(&self, id: &str) -> Result<PathBuf> {
        let is_id = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_id, missing(format!("there is no such {}", T::NAME)));
        Ok(self.0.join(T::FOLDER).join(id))
    }

    fn file<T: Kept>(&self, id: &str) -> Result<PathBuf> {
        Ok(self.place::<T>(id)?.with_extension("json"))
    }

    pub fn find<T: Kept>(&self, id: &str) -> Result<Option<T>> {
        let path = self.file::<T>(id)?;
        let read = || {
            let bytes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                other => other?,
            };
            let version = serde_json::from_slice::<Versioned<()>>(&bytes)?.format_version;
            ensure!(version <= FORMAT_VERSION, "version {version} needs a newer plywood");
            Ok(Some(serde_json::from_slice::<Versioned<T>>(&bytes)?.content))
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn read<T: Kept>(&self, id: &str) -> Result<T> {
        self.find(id)?.ok_or_else(|| {
            missing(format!("there is no such {}; it may have been deleted", T::NAME))
        })
    }

    pub fn write<T: Kept>(&self, id: &str, content: &T) -> Result<()> {
        let path = self.file::<T>(id)?;
        let write = || -> Result<()> {
            fs::create_dir_all(self.0.join(T::FOLDER))?;
            let mut file = NamedTempFile::new_in(self.scratch())?;
            file.write_all(&serde_json::to_vec(&Versioned {
                format_version: FORMAT_VERSION,
                content,
            })?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("{}: cannot write", path.display()))
    }

    pub fn delete<T: Kept>(&self, id: &str) -> Result<()> {
        let _lock = self.lock()?;
        let path = self.file::<T>(id)?;
        ensure!(path.exists(), missing(format!("there is no such {}", T::NAME)));
        fs::remove_file(&path).with_context(|| path.display().to_string())
    }

    /// The latest first. One that cannot be read does not hide the others.
    pub fn list<T: Kept>(&self) -> impl Iterator<Item = (String, Result<T>)> {
        let names = fs::read_dir(self.0.join(T::FOLDER)).into_iter().flatten().flatten();
        let id = |entry: fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned())
        };
        let mut ids: Vec<_> =
            names.filter_map(id).filter(|id| self.place::<T>(id).is_ok()).collect();
        ids.sort_unstable();
        ids.into_iter().rev().map(|id| {
            let content = self.read(&id);
            (id, content)
        })
    }

    /// Held from a read to its write, against other threads and other servers.
    pub fn lock(&self) -> Result<File> {
        let path = self.0.join(".lock");
        let file = File::create(&path).and_then(|file| file.lock().map(|()| file));
        file.with_context(|| format!("{}: cannot lock", path.display()))
    }

    /// As the routes list things: each with its `id`, and an `error` if it cannot be read.
    pub fn summaries<T: Kept>(
        &self,
        summary: impl Fn(T) -> serde_json::Value,
    ) -> serde_json::Value {
        let row = |(id, content): (String, Result<T>)| {
            let mut row = content.map_or_else(
                |error| serde_json::json!({ "error": format!("{error:#}") }),
                &summary,
            );
            row["id"] = id.into();
            row
        };
        self.list().map(row).collect()
    }
}
