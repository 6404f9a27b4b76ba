//! `metrics.jsonl`: one line for every few steps.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::files;

#[derive(Clone, Debug, Serialize, Deserialize)]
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

const FILE: &str = "metrics.jsonl";

impl Metrics {
    /// All that a run has logged so far.
    pub fn read(run_folder: &Path) -> Result<Vec<Self>> {
        let path = run_folder.join(FILE);
        let log = if path.exists() { files::read(&path)? } else { vec![] };
        Ok(log
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }
}

pub struct MetricsLog {
    path: PathBuf,
    file: File,
}

impl MetricsLog {
    /// Drops the lines after `step`, which a killed run wrote beyond its last checkpoint.
    pub fn open(run_folder: &Path, step: u64) -> Result<Self> {
        let (path, mut kept) = (run_folder.join(FILE), String::new());
        for metrics in Metrics::read(run_folder)?.iter().filter(|metrics| metrics.step <= step) {
            kept += &(serde_json::to_string(metrics)? + "\n");
        }
        files::write_atomically(&path, kept.as_bytes())?;
        let file = fs::OpenOptions::new().append(true).open(&path);
        Ok(Self { file: file.with_context(|| path.display().to_string())?, path })
    }

    pub fn append(&mut self, metrics: &Metrics) -> Result<()> {
        let line = serde_json::to_string(metrics)? + "\n";
        self.file
            .write_all(line.as_bytes())
            .with_context(|| format!("{}: cannot write", self.path.display()))
    }
}
