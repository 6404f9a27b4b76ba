//! The opponents that a player remembers: while it lives, or in a folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::rivalry::Rivalry;
use crate::base::files;

const FORMAT_VERSION: u32 = 1;
const MOST_IN_MEMORY: usize = 10_000;

#[derive(Serialize, Deserialize)]
struct Stored {
    format_version: u32,
    name: String,
    #[serde(flatten)]
    rivalry: Rivalry,
}

#[derive(Default)]
pub struct Opponents {
    /// With a file for each, since a bot may start a process for each game, and several at once.
    pub folder: Option<PathBuf>,
    known: HashMap<String, Rivalry>,
}

fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{:016x}.json", xxh3_64(name.as_bytes())))
}

impl Opponents {
    pub fn get(&self, name: &str) -> Result<Rivalry> {
        match self.folder.as_deref().map(|folder| path(folder, name)) {
            Some(path) if path.exists() => {
                let stored =
                    files::parse_versioned::<Stored>(&files::read_small(&path)?, FORMAT_VERSION);
                Ok(stored.with_context(|| path.display().to_string())?.rivalry)
            }
            _ => Ok(self.known.get(name).cloned().unwrap_or_default()),
        }
    }

    /// A file that cannot be read is left as it is.
    pub fn update(&mut self, name: String, change: impl FnOnce(&mut Rivalry)) -> Result<()> {
        let mut rivalry = self.get(&name)?;
        change(&mut rivalry);
        let Some(folder) = &self.folder else {
            if self.known.len() == MOST_IN_MEMORY {
                self.known.clear();
            }
            self.known.insert(name, rivalry);
            return Ok(());
        };
        std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        files::write_json(
            &path(folder, &name),
            &Stored { format_version: FORMAT_VERSION, name, rivalry },
        )
    }
}
