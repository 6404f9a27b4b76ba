//! Ending long work in good order on Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;

use crate::{Error, ErrorKind, Monitor};

/// The error for which the exit status is 130.
pub fn interrupted(what_stands: &str) -> Error {
    ErrorKind::Cancelled.because(format_args!("interrupted; {what_stands}"))
}

/// Cancelled by the signals that would otherwise end the process.
pub fn monitor() -> Result<Monitor> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(*signal, stop.clone())?;
    }
    Ok(Monitor::new().cancelled_by(stop))
}
