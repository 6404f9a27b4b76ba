//! Results go to standard output; notes and progress to standard error. Neither panics when closed.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::data::{Tally, Transfer};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_ref())
        .and_then(|()| out.flush())
        .context("cannot write to standard output")
}

pub fn note(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "{text}"));
}

pub fn warn_of_skips(tally: &Tally) {
    tally.warnings.iter().for_each(note);
}

/// Drawn only on a terminal, and cleared when dropped.
pub fn progress(template: &str) -> Result<ProgressBar> {
    Ok(BARS.add(ProgressBar::new(1000).with_style(ProgressStyle::with_template(template)?)))
}

/// Shows how far a download is, and each retry.
pub fn download_watcher() -> Result<impl Fn(Transfer)> {
    let bar = progress("{bar:30} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left")?;
    Ok(move |transfer| match transfer {
        Transfer::Retrying(notice) => note(notice),
        Transfer::Advanced { bytes, total } if total == Some(bytes) => bar.finish_and_clear(),
        Transfer::Advanced { bytes, total } => bar.update(|state| {
            state.set_len(total.unwrap_or(bytes));
            state.set_pos(bytes);
        }),
    })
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
