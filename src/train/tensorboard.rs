//! Metrics as TensorBoard reads them: `Event` messages of protobuf, each in a TFRecord frame.

use std::time::SystemTime;

use prost::Message;

use super::Metrics;

/// TensorBoard takes any file with `tfevents` in its name.
pub const FILE: &str = "events.out.tfevents.plywood";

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

fn record(event: Event, seconds_ago: f64) -> Vec<u8> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let event = Event { wall_time: now - seconds_ago, ..event }.encode_to_vec();
    [checked(&(event.len() as u64).to_le_bytes()), checked(&event)].concat()
}

pub fn header(seconds_ago: f64) -> Vec<u8> {
    record(Event { file_version: Some("brain.Event:2".into()), ..Event::default() }, seconds_ago)
}

pub fn scalars(metrics: &Metrics, seconds_ago: f64) -> Vec<u8> {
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
    record(Event { step: metrics.step, summary, ..Event::default() }, seconds_ago)
}
