//! Finding files, writing them so that a crash loses nothing, and reading versioned JSON.

use std::fmt::Display;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

pub use super::partial::{publish, publish_together, temporary_in};
use super::{Error, checksum, partial, require};

const SMALL_BYTES: u64 = 16 << 20;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The bytes on disk beside `path`, ready for [`publish`].
pub fn stage(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    let mut file = temporary_in(folder_of(path))?;
    file.write_all(bytes).with_context(|| format!("{}: cannot write", path.display()))?;
    Ok(file)
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    publish(stage(path, bytes)?, path)
}

/// Raises the limit on open files as far as the system lets it. Past that, opening one says so.
pub fn allow_many_open() {
    #[cfg(unix)]
    let _ = rlimit::increase_nofile_limit(u64::MAX);
}

/// A file of that name may be another program's, so it is never emptied.
pub fn open_lock(folder: &Path) -> std::io::Result<fs::File> {
    fs::File::options().append(true).create(true).open(folder.join(".lock"))
}

pub struct Lock(fs::File);

impl Drop for Lock {
    /// Closing is not enough: a child that another thread is just starting has the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Creates `folder` and keeps other plywood processes out of it until the lock is dropped.
pub fn lock(folder: &Path) -> Result<Lock> {
    let failure = || format!("{}: cannot write to this folder", folder.display());
    fs::create_dir_all(folder).with_context(failure)?;
    let file = open_lock(folder).with_context(failure)?;
    require!(
        partial::try_lock(&file),
        AlreadyExists,
        "{}: another plywood run is using this folder",
        folder.display()
    );
    partial::sweep(folder);
    Ok(Lock(file))
}

/// Neither need exist yet.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let resolved = |path: &Path| {
        path.canonicalize()
            .ok()
            .or_else(|| Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?)))
    };
    resolved(one).is_some_and(|one| Some(one) == resolved(other))
}

/// Expands `*` and `?` where the shell has not, as on Windows. Any other path stays as it is.
pub fn expand(paths: &[PathBuf]) -> Vec<PathBuf> {
    let options = glob::MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_leading_dot: true,
        ..Default::default()
    };
    let matches = |path: &Path| {
        // Brackets are common in folders' names, and no Windows shell gives them a meaning.
        let pattern = path.to_str().filter(|_| !path.exists())?.replace('[', "[[]");
        let found: Vec<_> = glob::glob_with(&pattern, options).ok()?.flatten().collect();
        (!found.is_empty()).then_some(found)
    };
    paths.iter().flat_map(|path| matches(path).unwrap_or(vec![path.clone()])).collect()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("{}: cannot read", path.display()))
}

/// For a file that is never large, so that a wrong one is refused at once.
pub fn read_small(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = vec![];
    fs::File::open(path)
        .and_then(|file| file.take(SMALL_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("{}: cannot read", path.display()))?;
    let megabytes = SMALL_BYTES >> 20;
    ensure!(bytes.len() as u64 <= SMALL_BYTES, "{}: larger than {megabytes} MB", path.display());
    Ok(bytes)
}

/// An object, with a checksum that [`parse_versioned`] verifies.
pub fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    checksum::added_to_json(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, &json(value)?)
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

pub fn check_version<T: PartialEq + Display>(found: T, supported: T) -> Result<()> {
    ensure!(found == supported, Error::unknown_version("format", found));
    Ok(())
}

/// For a format whose later versions only add keys. It checks `format_version` first, so that a
/// newer file is reported as newer and not as damaged.
pub fn parse_versioned<T: DeserializeOwned>(json: &[u8], newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let json = without_bom(json);
    let Versioned { format_version } = serde_json::from_slice(json)?;
    check_version(format_version, format_version.clamp(1, newest))?;
    checksum::verify_json(json)?;
    Ok(serde_json::from_slice(json)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lock_ends_though_its_file_is_still_open_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let lock = super::lock(folder.path()).unwrap();
        let _inherited = lock.0.try_clone().unwrap();
        assert!(super::lock(folder.path()).is_err());
        drop(lock);
        assert!(super::lock(folder.path()).is_ok());
    }
}
