//! What any part may need: errors, files, random numbers, progress and cancelling.

mod error;
pub mod files;
pub mod memory;
mod monitor;
pub mod partial;
pub mod random;

pub use error::{Error, ErrorKind};
pub(crate) use error::{OrKind, require};
pub use monitor::{Monitor, NAP, Progress, Step};
