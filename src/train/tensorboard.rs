//! Metrics as TensorBoard reads them: `Event` messages of protobuf, each in a TFRecord frame.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use prost::Message;

use super::Metrics;

/// TensorBoard takes any file with `tfevents` in its name.
const FILE: &str = "events.out.tfevents.plywood";

/// With the fields' numbers in TensorFlow's `event.proto` and `summary.proto`.
#[derive(Message)]
struct Event {
    #[prost(double, tag = 1)]
    wall_time: f64,
    #[prost(uint64, tag = 2)]
    step: u64,
    #[prost(string, optional, tag = 3)]
    file_version: Option<String>,
    #[prost(message, optional, tag = 5)]
    summary: Option<Summary>,
    #[prost(message, optional, tag = 7)]
    session_log: Option<SessionLog>,
}

#[derive(Message)]
struct SessionLog {
    /// 1 for a start, which drops what earlier files have from its step on.
    #[prost(int32, tag = 1)]
    status: i32,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = 1)]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = 1)]
    tag: String,
    #[prost(float, optional, tag = 2)]
    value: Option<f32>,
}

fn checked(bytes: &[u8]) -> Vec<u8> {
    let masked = crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xA282_EAD8);
    [bytes, &masked.to_le_bytes()].concat()
}

fn record(event: Event) -> Vec<u8> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let event = Event { wall_time: now, ..event }.encode_to_vec();
    [checked(&(event.len() as u64).to_le_bytes()), checked(&event)].concat()
}

/// TensorBoard keeps its place in a file and goes on by name, so each start of a run has a later one.
pub fn next_file(run_folder: &Path, steps_done: u64) -> Result<PathBuf> {
    let mut starts = None;
    for entry in std::fs::read_dir(run_folder)? {
        let entry = entry?;
        let number = match entry.file_name().to_string_lossy().strip_prefix(FILE) {
            Some("") => Some(0),
            rest => rest.and_then(|it| it.strip_prefix('.')?.parse::<u32>().ok()),
        };
        starts = starts.max(number);
        if number.is_some() && steps_done == 0 {
            std::fs::remove_file(entry.path())
                .with_context(|| entry.path().display().to_string())?;
        }
    }
    Ok(run_folder.join(starts.map_or(FILE.into(), |it| format!("{FILE}.{:06}", u64::from(it) + 1))))
}

pub fn header(steps_done: u64) -> Vec<u8> {
    let version = Event { file_version: Some("brain.Event:2".into()), ..Event::default() };
    let step = if steps_done == 0 { 0 } else { steps_done + 1 };
    let start = Event { step, session_log: Some(SessionLog { status: 1 }), ..Event::default() };
    [version, start].map(record).concat()
}

pub fn scalars(metrics: &Metrics) -> Vec<u8> {
    let named = [
        ("loss", Some(metrics.loss)),
        ("validation_bits", metrics.validation_bits),
        ("gradient_norm", Some(metrics.gradient_norm)),
        ("rate", Some(metrics.rate)),
        ("plies_per_second", Some(metrics.plies_per_second)),
        ("data_wait", Some(metrics.data_wait)),
    ];
    let scalar = |(tag, value): (&str, Option<f64>)| {
        Some(Scalar { tag: tag.into(), value: Some(value? as f32) })
    };
    let summary = Some(Summary { values: named.into_iter().filter_map(scalar).collect() });
    record(Event { step: metrics.step, summary, ..Event::default() })
}
