//! Files that are still being written. They get their names only when whole, and none outlasts the
//! process that made it for long.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::require;

const PREFIX: &str = ".plywood-partial-";
/// An empty file that is younger may be one that its maker is just about to lock.
const GRACE: Duration = Duration::from_secs(60);

/// Set by a signal that is about to end the process. It may have cut the input short too, so nothing
/// is published after it.
pub static IS_DOOMED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static OURS: Mutex<Vec<PathBuf>> = Mutex::new(vec![]);

/// The files that must go if this process is ended by a signal.
pub fn ours() -> MutexGuard<'static, Vec<PathBuf>> {
    super::locked(&OURS)
}

/// Takes the file's lock unless another has it. A file system without locks is no reason to refuse work.
pub(super) fn try_lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// A file in `folder` that disappears unless it is given to [`publish`].
pub fn temporary_in(folder: &Path) -> Result<NamedTempFile> {
    let mut ours = ours();
    let file = tempfile::Builder::new()
        .prefix(PREFIX)
        // Opened by hand, since a temporary file is otherwise readable by its owner alone.
        .make_in(folder, |path| File::create_new(path))
        .with_context(|| format!("{}: cannot create a file there", folder.display()))?;
    try_lock(file.as_file());
    ours.retain(|path| path.exists());
    ours.push(file.path().into());
    Ok(file)
}

/// The file that a link leads to, which is what gets replaced.
pub fn target(path: &Path) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or(path.into())
}

/// A file that is replaced passes on its permissions, so that a private one stays so.
pub fn publish(file: NamedTempFile, path: &Path) -> Result<()> {
    if let Ok(old) = path.metadata() {
        // Not every file system has them.
        let _ = file.as_file().set_permissions(old.permissions());
    }
    publish_together(vec![(file, path.into())])
}

/// A full disk or a signal that can be caught leaves all of them or none.
pub fn publish_together(files: Vec<(NamedTempFile, PathBuf)>) -> Result<()> {
    let failure = |path: &Path| format!("{}: cannot write", path.display());
    for (file, path) in &files {
        file.as_file().sync_all().with_context(|| failure(path))?;
    }
    let _holding_off_signals = ours();
    require!(!IS_DOOMED.load(Ordering::SeqCst), Cancelled, "interrupted");
    for (file, path) in files {
        file.persist(&path).map_err(|error| error.error).with_context(|| failure(&path))?;
    }
    Ok(())
}

/// Deletes what a killed process left half-written, which is known by nobody holding its lock.
pub fn sweep(folder: &Path) {
    let is_orphan = |path: &Path| {
        let file = File::options().write(true).open(path).ok()?;
        let facts = file.metadata().ok()?;
        let is_settled = facts.len() > 0 || facts.modified().ok()?.elapsed().ok()? > GRACE;
        Some(is_settled && file.try_lock().is_ok())
    };
    // What cannot be tidied, such as another user's file, does no harm.
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_partial = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_partial && is_orphan(&entry.path()) == Some(true) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Keeps other plywood runs from writing to one name, until it is dropped.
#[must_use]
pub struct Claim {
    lock: PathBuf,
    _held: same_file::Handle,
}

impl Claim {
    pub(super) fn new(folder: &Path, path: &Path) -> Result<Self> {
        let name =
            xxhash_rust::xxh3::xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes());
        let (lock, mut ours) = (folder.join(format!("{PREFIX}{name:016x}")), ours());
        let failure = || format!("{}: cannot create a file there", folder.display());
        let held =
            File::create(&lock).and_then(same_file::Handle::from_file).with_context(failure)?;
        // The last holder may have deleted this very file since it was opened.
        let is_ours = try_lock(held.as_file())
            && same_file::Handle::from_path(&lock).is_ok_and(|named| named == held);
        require!(
            is_ours,
            AlreadyExists,
            "{}: another plywood run is writing this file",
            path.display()
        );
        ours.push(lock.clone());
        Ok(Self { lock, _held: held })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        ours().retain(|path| *path != self.lock);
        // If it stays, it is unlocked, and a later run sweeps it.
        let _ = fs::remove_file(&self.lock);
    }
}
