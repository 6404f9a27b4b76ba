//! The one long job that may run at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, ensure};
use axum::Json;
use axum::extract::State;
use serde::Serialize;

use super::App;
use super::call::{Shared, conflict};
use crate::base::locked;
use crate::home::Home;
use crate::{Monitor, Progress, Search};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Fit,
    Review,
    Import,
    Puzzles,
    Scout,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum JobState {
    Running,
    Done,
    Cancelled,
    Failed,
}

#[derive(Clone, Serialize)]
pub struct Job {
    kind: JobKind,
    name: String,
    state: JobState,
    done: u64,
    total: Option<u64>,
    passes: usize,
    /// Bytes.
    downloaded: u64,
    /// The id of what it has made, or how many.
    result: Option<String>,
    error: Option<String>,
    #[serde(skip)]
    monitor: Monitor,
}

#[derive(Default)]
pub struct Jobs(Mutex<Option<Job>>);

impl Jobs {
    fn update(&self, change: impl FnOnce(&mut Job)) {
        locked(&self.0).as_mut().map(change);
    }
}

/// Lets the routes and the browser run first. Only on Linux has a thread a niceness of its own.
fn give_way() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes plain numbers, and touches no memory of ours.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 19);
    }
}

/// It gets threads of its own, so that the routes never queue behind it.
pub fn start(
    app: &Arc<App>,
    kind: JobKind,
    name: String,
    work: impl FnOnce(&Home, &Monitor) -> Result<String> + Send + 'static,
) -> Result<Job> {
    let mut current = locked(&app.jobs.0);
    let is_free = current.as_ref().is_none_or(|job| job.state != JobState::Running);
    ensure!(is_free, conflict("another job is running; wait for it, or cancel it"));
    let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let (pool, stop) = (
        threads.stack_size(Search::STACK_BYTES).start_handler(|_| give_way()).build()?,
        Monitor::new(),
    );
    let (listener, app) = (app.clone(), app.clone());
    let monitor = stop.clone().on_progress(move |progress| {
        listener.jobs.update(|job| match progress {
            Progress::Done(done) => job.done = done,
            Progress::Total(total) => job.total = Some(total),
            Progress::Pass { number, .. } => job.passes = number,
            Progress::Download { bytes, .. } => job.downloaded = bytes,
            _ => {}
        })
    });
    std::thread::Builder::new().spawn(move || {
        let outcome = catch_unwind(AssertUnwindSafe(|| pool.install(|| work(&app.home, &monitor))));
        app.jobs.update(|job| match outcome.unwrap_or_else(|_| Err(anyhow!("the job crashed"))) {
            Ok(id) => (job.state, job.result) = (JobState::Done, Some(id)),
            Err(_) if monitor.is_cancelled() => job.state = JobState::Cancelled,
            Err(error) => (job.state, job.error) = (JobState::Failed, Some(format!("{error:#}"))),
        });
    })?;
    let (result, error, total) = (None, None, None);
    let job = Job {
        kind,
        name,
        state: JobState::Running,
        done: 0,
        total,
        passes: 0,
        downloaded: 0,
        result,
        error,
        monitor: stop,
    };
    Ok(current.insert(job).clone())
}

pub async fn show(State(app): Shared) -> Json<Option<Job>> {
    Json(locked(&app.jobs.0).clone())
}

pub async fn cancel(app: Shared) -> Json<Option<Job>> {
    app.jobs.update(|job| job.monitor.cancel());
    show(app).await
}
