//! Where games come from: files, folders, shards, web servers and standard input.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::budget::Budget;
use super::table::PARQUET_MAGIC;
use super::unpack::{Unpacker, Visitor, is_hidden, looks_like_games, read_head};
use super::{Remote, manifest};
use crate::base::files;

#[derive(Clone)]
pub enum Source {
    StandardInput,
    File(PathBuf),
    /// An archive or a table in a folder, whose name does not say that it holds PGN.
    Guess(PathBuf),
    /// A folder that `prepare` wrote.
    Shards(PathBuf),
    Remote(Box<Remote>),
    Memory {
        name: String,
        bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    },
}

fn names_pgn(name: &OsStr) -> bool {
    name.to_string_lossy().to_lowercase().contains(".pgn")
}

impl Source {
    /// Expands patterns and folders, in the order of their files' names.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut sources = vec![];
        for path in &files::expand(paths) {
            if path.as_os_str() == "-" {
                sources.push(Self::StandardInput);
            } else if let Some(remote) = Remote::named(&path.to_string_lossy())? {
                sources.push(Self::Remote(remote.into()));
            } else if !path.metadata().with_context(|| path.display().to_string())?.is_dir() {
                sources.push(Self::File(path.clone()));
            } else if manifest::holds_shards(path) {
                sources.push(Self::Shards(path.clone()));
            } else {
                let found = |path: PathBuf| match path.file_name().is_some_and(names_pgn) {
                    true => Self::File(path),
                    false => Self::Guess(path),
                };
                sources.extend(files_in(path)?.into_iter().map(found));
            }
        }
        Ok(sources)
    }

    pub fn name(&self) -> String {
        match self {
            Self::StandardInput => "standard input".into(),
            Self::File(path) | Self::Guess(path) | Self::Shards(path) => path.display().to_string(),
            Self::Remote(remote) => remote.url.clone(),
            Self::Memory { name, .. } => name.clone(),
        }
    }

    /// What no output may replace.
    pub fn path(&self) -> Option<PathBuf> {
        match self {
            Self::StandardInput => Some("-".into()),
            Self::File(path) | Self::Guess(path) | Self::Shards(path) => Some(path.clone()),
            Self::Remote(_) | Self::Memory { .. } => None,
        }
    }

    /// A plain file that holds Parquet, which is read in place.
    pub fn parquet_file(&self) -> Option<File> {
        let (Self::File(path) | Self::Guess(path)) = self else { return None };
        let mut file = path.is_file().then(|| File::open(path).ok())??;
        (read_head(&mut file).ok()? == PARQUET_MAGIC).then_some(file)
    }

    pub fn for_each_stream(
        &self,
        (allow_truncated, budget): (bool, &Budget),
        visit: &mut Visitor,
        warn: &mut dyn FnMut(String) -> Result<()>,
    ) -> Result<()> {
        let name = self.name();
        let mut unpacker = Unpacker { allow_truncated, budget, visit, warn };
        match self {
            Self::StandardInput => unpacker.unpack(&name, &mut io::stdin().lock(), 0),
            Self::Memory { bytes, .. } => unpacker.unpack(&name, &mut (**bytes).as_ref(), 0),
            Self::Remote(remote) => unpacker.unpack(&name, &mut remote.open(), 0),
            Self::Shards(_) => bail!("{name}: this folder holds prepared shards, not PGN"),
            Self::File(path) | Self::Guess(path) => {
                unpacker.unpack_file(&name, File::open(path).context(name.clone())?)
            }
        }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| {
        entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
    });
    let mut files = vec![];
    for entry in visible {
        let is_wanted = |name: &OsStr| names_pgn(name) && !is_hidden(&name.to_string_lossy());
        let entry = match entry {
            // A link to nothing, as editors leave behind.
            Err(error)
                if error.path().is_some_and(|path| {
                    !path.exists() && !path.file_name().is_some_and(is_wanted)
                }) =>
            {
                continue;
            }
            entry => entry?,
        };
        if entry.file_type().is_file() && looks_like_games(&entry.file_name().to_string_lossy()) {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "{}: no PGN file or table in this folder", folder.display());
    Ok(files)
}
