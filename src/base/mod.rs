//! What any part may need: errors, files, random numbers, vector lanes, progress and cancelling.

pub mod checksum;
mod error;
pub mod files;
pub mod lanes;
pub mod memory;
mod monitor;
mod output;
pub mod partial;
pub mod random;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, ErrorKind};
pub(crate) use error::{OrKind, require};
pub use monitor::{Monitor, NAP, Progress, Step};
pub use output::{Mark, OutputFile, claim_output, require_own};
pub use partial::Claim;

/// Whatever we guard is whole between two statements, so another thread's panic is no reason to stop.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A name from a user's file, on one line and without a terminal's escapes.
pub fn shown_name(name: &str) -> String {
    format!("{:.60}", if name.is_empty() { "?" } else { name }.replace(char::is_control, " "))
}
