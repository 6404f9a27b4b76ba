//! Hearing how a long job goes, and stopping it.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Error, require};

/// How long a wait may go without hearing that it is cancelled.
pub const NAP: Duration = Duration::from_millis(4);

/// News from a long job.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// This many games are done so far: or positions in a batch, or bytes of an archive.
    Done(u64),
    /// There are at least this many games to do. It may grow as more are read.
    Total(u64),
    /// Something for the user to read, such as that a run is resumed.
    Note(&'a str),
    /// A download has advanced.
    #[non_exhaustive]
    Download {
        /// So far.
        bytes: u64,
        /// If the server has said.
        total: Option<u64>,
    },
    /// Fitting has been through the games once more.
    #[non_exhaustive]
    Pass {
        /// From 1.
        number: usize,
        /// On the held-out games.
        bits_per_ply: f64,
    },
    /// Training has made a step.
    Step(Step),
}

/// A training run after one step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// From 1.
    pub number: u64,
    /// Of the whole run, from 0 to 1.
    pub share_done: f64,
    /// Of training so far, across resumes.
    pub seconds: f64,
    /// An estimate.
    pub seconds_left: f64,
    /// Since this process began to train.
    pub plies_per_second: f64,
    /// The share of that time spent waiting for batches.
    pub data_wait: f64,
    /// The mean since the last logged step, in bits for each ply. A GPU gives it at logged steps only.
    pub loss: Option<f64>,
    /// On the held-out games, if they were scored at this step.
    pub validation_bits: Option<f64>,
    /// Whether the step has a line in `metrics.jsonl`.
    pub is_logged: bool,
}

type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// Hears a long job's progress, and can cancel it. Clones watch the same job.
///
/// A cancelled job ends soon with [`ErrorKind::Cancelled`](crate::ErrorKind), and leaves no
/// half-written file. A search and a training run instead return what they have.
///
/// ```
/// use plywood::{ErrorKind, Model, Monitor, Progress, Sampling};
///
/// let stop = Monitor::new();
/// let monitor = stop.clone().on_progress(move |progress| {
///     if let Progress::Done(3..) = progress {
///         stop.cancel();
///     }
/// });
/// let games = Sampling::new(&Model::built_in()?).run(1_000_000, &monitor)?;
/// let error = games.collect::<Result<Vec<_>, _>>().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    pondering: Arc<AtomicBool>,
    listener: Option<Listener>,
}

impl Monitor {
    /// One that hears nothing, and has not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// The listener may be called on any thread.
    #[must_use]
    pub fn on_progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    /// Setting this flag then cancels, which a signal handler may do.
    #[must_use]
    pub fn cancelled_by(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancelled: flag, ..self }
    }

    /// From any thread, and for good.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether it has been told to cancel.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// While this is set, time does not limit a search.
    pub fn set_pondering(&self, pondering: bool) {
        self.pondering.store(pondering, Relaxed);
    }

    pub(crate) fn is_pondering(&self) -> bool {
        self.pondering.load(Relaxed)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        require!(!self.is_cancelled(), Cancelled, "cancelled");
        Ok(())
    }

    pub(crate) fn report(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }

    pub(crate) fn note(&self, text: impl fmt::Display) {
        self.report(Progress::Note(&text.to_string()));
    }

    /// Sleeps until `time`, or until it is cancelled.
    pub(crate) fn wait_until(&self, time: Instant) {
        while !self.is_cancelled() && Instant::now() < time {
            std::thread::sleep(time.saturating_duration_since(Instant::now()).min(NAP));
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Monitor").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}
