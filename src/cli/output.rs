//! Results go to standard output; notes and progress to standard error. Neither panics when closed.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::data::Tally;

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_ref())
        .and_then(|()| out.flush())
        .context("cannot write to standard output")
}

pub fn note(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warn_of_skips(tally: &Tally) {
    tally.warnings.iter().for_each(note);
}

/// Drawn only on a terminal, and cleared when dropped.
pub fn progress(template: &str) -> Result<ProgressBar> {
    Ok(ProgressBar::new(1000).with_style(ProgressStyle::with_template(template)?))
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
