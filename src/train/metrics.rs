//! `metrics.jsonl`: one line for every few steps, and the same for TensorBoard.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::tensorboard;
use crate::base::{Mark, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics {
    pub step: u64,
    pub seconds: f64,
    pub plies: u64,
    /// The mean since the line before, in bits for each ply.
    pub loss: f64,
    pub gradient_norm: f64,
    /// The schedule's share of the full rates.
    pub rate: f64,
    pub plies_per_second: f64,
    /// The share of the time so far spent waiting for batches.
    #[serde(default)]
    pub data_wait: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_bits: Option<f64>,
}

impl Metrics {
    pub const FILE: (&str, Mark) = ("metrics.jsonl", Mark::Holds("\"plies_per_second\""));

    /// All that a run has logged so far.
    pub fn read(run_folder: &Path) -> Result<Vec<Self>> {
        let path = run_folder.join(Self::FILE.0);
        let log = if path.exists() { files::read(&path)? } else { vec![] };
        Ok(log
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }
}

/// A file that starts with some bytes, and grows.
struct Growing(PathBuf, File);

impl Growing {
    fn new(path: PathBuf, bytes: &[u8]) -> Result<Self> {
        files::write_atomically(&path, bytes)?;
        let file = fs::OpenOptions::new().append(true).open(&path);
        file.with_context(|| path.display().to_string()).map(|file| Self(path, file))
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.1.write_all(bytes).with_context(|| format!("{}: cannot write", self.0.display()))
    }
}

pub struct MetricsLog {
    lines: Growing,
    events: Growing,
    /// Before the first step.
    pub first_validation_bits: Option<f64>,
}

impl MetricsLog {
    /// Drops the lines after `step`, which a killed run wrote beyond its last checkpoint.
    pub fn open(run_folder: &Path, step: u64) -> Result<Self> {
        let mut kept = Metrics::read(run_folder)?;
        kept.retain(|metrics| step > 0 && metrics.step <= step);
        let mut lines = String::new();
        for metrics in &kept {
            lines += &(serde_json::to_string(metrics)? + "\n");
        }
        Ok(Self {
            lines: Growing::new(run_folder.join(Metrics::FILE.0), lines.as_bytes())?,
            events: Growing::new(
                tensorboard::next_file(run_folder, step)?,
                &tensorboard::header(step),
            )?,
            first_validation_bits: kept
                .first()
                .filter(|it| it.step == 0)
                .and_then(|it| it.validation_bits),
        })
    }

    pub fn append(&mut self, metrics: &Metrics) -> Result<()> {
        self.lines.append((serde_json::to_string(metrics)? + "\n").as_bytes())?;
        self.events.append(&tensorboard::scalars(metrics))
    }
}
