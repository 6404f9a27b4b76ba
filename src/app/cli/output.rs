//! Results go to standard output; notes and progress to standard error. Neither panics when closed.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use crate::{Monitor, Progress, Tally};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    BARS.suspend(|| out.write_all(text.as_ref()).and_then(|()| out.flush()))
        .context("cannot write to standard output")
}

/// Standard output, for a job that writes as it goes.
pub struct Printer;

impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

pub fn note(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "{text}"));
}

/// After a blank line. Without lines and without `otherwise`, it is left out.
pub fn section(title: &str, lines: Vec<String>, otherwise: &str) -> String {
    match lines.is_empty() {
        true if otherwise.is_empty() => String::new(),
        true => format!("\n\n{title}\n  {otherwise}"),
        false => format!("\n\n{title}\n  {}", lines.join("\n  ")),
    }
}

pub fn warn_of_skips(tally: &Tally) {
    tally.warnings.iter().for_each(note);
}

/// A download's thread may outlive its job, and keep a bar alive.
pub fn clear_bars() {
    let _ = BARS.clear();
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}

/// Drawn only on a terminal, and cleared when dropped.
pub fn progress(template: &str) -> Result<ProgressBar> {
    Ok(BARS.add(ProgressBar::new(1000).with_style(ProgressStyle::with_template(template)?)))
}

/// Shows a job's notes and downloads, and counts what it has `done`. The bars go with the last clone.
pub fn monitor(done: &str) -> Result<Monitor> {
    watched(Monitor::new(), done)
}

/// The same for a monitor that can cancel.
pub fn watched(monitor: Monitor, done: &str) -> Result<Monitor> {
    let count = progress(&format!("{{spinner}} {{human_pos}} {done}, {{elapsed}}"))?;
    let bar = format!("{{bar:30}} {{human_pos}} of {{human_len}} {done}, {{eta}} left");
    let bar = ProgressStyle::with_template(&bar)?;
    let download = progress("{bar:30} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left")?;
    Ok(monitor.on_progress(move |progress| match progress {
        Progress::Done(done) => count.set_position(done),
        Progress::Total(total) => {
            count.set_style(bar.clone());
            count.set_length(total);
        }
        Progress::Note(text) => note(text),
        Progress::Download { bytes, total } if total == Some(bytes) => download.finish_and_clear(),
        Progress::Download { bytes, total } => download.update(|state| {
            state.set_len(total.unwrap_or(bytes));
            state.set_pos(bytes);
        }),
        Progress::Pass { number, bits_per_ply } => {
            note(format_args!("pass {number}: {bits_per_ply:.4} bits"))
        }
        Progress::Step(_) => {}
    }))
}

#[derive(clap::Args)]
pub struct Format {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn print(&self, figures: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        print(&(if self.json { serde_json::to_string(figures)? } else { text() } + "\n"))
    }
}
