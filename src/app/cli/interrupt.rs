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
    // `mpirun` passes this one on, and does not kill the ranks a moment later.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGUSR1, stop.clone())?;
    Ok(Monitor::new().cancelled_by(stop))
}

/// For a command without a [`monitor`]: a signal still ends it at once, but takes its partial files
/// along. Elsewhere than on Unix, the next run in that folder sweeps them.
pub fn leave_nothing_behind() -> Result<()> {
    #[cfg(unix)]
    {
        use crate::base::partial;

        let ending = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
        let ending: Vec<_> = ending.into_iter().filter(|&signal| !is_ignored(signal)).collect();
        let mut signals = signal_hook::iterator::Signals::new(&ending)?;
        for signal in ending {
            signal_hook::flag::register(signal, partial::IS_DOOMED.clone())?;
        }
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                // Held to the end, so that no more are made.
                let ours = partial::ours();
                ours.iter().for_each(|path| drop(std::fs::remove_file(path)));
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
    }
    Ok(())
}

/// As under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
