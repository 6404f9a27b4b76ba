//! Long jobs: on all cores, without the GIL, with their progress shown, and ended by Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use plywood::{Monitor, Progress, Tally};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::raised;

const POLL: Duration = Duration::from_millis(50);

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A fork has none of its parent's threads, so each process makes its own. The GIL keeps a fork from
/// finding the lock taken.
fn pool(_: Python<'_>) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut known, process) = (locked(&POOL), std::process::id());
    if let Some((_, pool)) = known.filter(|it| it.0 == process) {
        return Ok(pool);
    }
    let pool =
        ThreadPoolBuilder::new().build().map_err(|error| PyOSError::new_err(error.to_string()))?;
    Ok(known.insert((process, Box::leak(pool.into()))).1)
}

#[derive(Default)]
struct News {
    done: Option<u64>,
    total: Option<u64>,
    status: Option<String>,
    notes: Vec<String>,
}

impl News {
    fn hear(&mut self, progress: Progress) {
        match progress {
            Progress::Done(done) => self.done = Some(done),
            Progress::Total(total) => self.total = Some(total),
            Progress::Note(text) => self.notes.push(text.into()),
            Progress::Download { bytes, .. } => {
                self.status = Some(format!("{} MB downloaded", bytes >> 20))
            }
            Progress::Pass { number, bits_per_ply, .. } => {
                self.status = Some(format!("pass {number}: {bits_per_ply:.4} bits"))
            }
            Progress::Step(step) => {
                let (number, percent) = (step.number, 100.0 * step.share_done);
                let loss = step.loss.map_or(String::new(), |loss| format!(", loss {loss:.3}"));
                self.status = Some(format!(
                    "step {number}, {percent:.0}%{loss}, {:.0} s left",
                    step.seconds_left
                ));
                self.notes.extend(
                    step.validation_bits
                        .map(|it| format!("step {number:>6}  validation {it:.4} bits")),
                );
            }
            _ => {}
        }
    }
}

/// For short work that may use several threads.
pub fn in_pool<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool(py)?;
    Ok(py.detach(|| pool.install(work)))
}

/// `progress` is a `plywood._progress.Progress`.
pub fn run<T: Send>(
    progress: &Bound<'_, PyAny>,
    job: impl FnOnce(&Monitor) -> Result<T, plywood::Error> + Send,
) -> PyResult<T> {
    let (py, listener, news) =
        (progress.py(), progress.as_unbound(), Arc::new(Mutex::new(News::default())));
    let (pool, heard) = (pool(py)?, news.clone());
    let monitor = &Monitor::new().on_progress(move |progress| locked(&heard).hear(progress));
    let tell = |py: Python<'_>| {
        py.check_signals()?;
        let News { done, total, status, notes } = std::mem::take(&mut *locked(&news));
        listener.call_method1(py, "update", (done, total, status, notes)).map(drop)
    };
    let mut interruption = None;
    let outcome = py.detach(|| {
        let (sender, finished) = channel();
        // A panic drops the sender, and goes on from the scope's end.
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(monitor))));
            loop {
                match finished.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) if interruption.is_none() => {
                        interruption = Python::attach(tell).inspect_err(|_| monitor.cancel()).err();
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    other => break other,
                }
            }
        })
    });
    interruption.map_or_else(|| tell(py), Err)?;
    outcome.map_err(|error| PyOSError::new_err(error.to_string()))?.map_err(raised)
}

pub fn warn(progress: &Bound<'_, PyAny>, tally: &Tally) -> PyResult<()> {
    tally.warnings.iter().try_for_each(|text| progress.call_method1("warn", (text,)).map(drop))
}
