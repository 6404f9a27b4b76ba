//! Metrics as TensorBoard reads them: `Event` messages of protobuf, each in a TFRecord frame.

use std::time::SystemTime;

use super::Metrics;

/// TensorBoard takes any file with `tfevents` in its name.
pub const FILE: &str = "events.out.tfevents.plywood";

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = vec![];
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

/// A string or a message, as the field with this number.
fn nested(field: u8, bytes: &[u8]) -> Vec<u8> {
    [&[field << 3 | 2][..], &varint(bytes.len() as u64), bytes].concat()
}

fn checked(bytes: &[u8]) -> Vec<u8> {
    let masked = crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xA282_EAD8);
    [bytes, &masked.to_le_bytes()].concat()
}

fn event(seconds_ago: f64, step: u64, content: &[u8]) -> Vec<u8> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let (wall_time, step) = ((now - seconds_ago).to_le_bytes(), varint(step));
    let event = [&[1 << 3 | 1][..], &wall_time, &[2 << 3], &step, content].concat();
    [checked(&(event.len() as u64).to_le_bytes()), checked(&event)].concat()
}

pub fn header(seconds_ago: f64) -> Vec<u8> {
    event(seconds_ago, 0, &nested(3, b"brain.Event:2"))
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
    let value = |(tag, value): (&str, Option<f64>)| {
        let number = (value? as f32).to_le_bytes();
        Some(nested(1, &[&nested(1, tag.as_bytes())[..], &[2 << 3 | 5], &number].concat()))
    };
    let summary: Vec<u8> = named.into_iter().filter_map(value).flatten().collect();
    event(seconds_ago, metrics.step, &nested(5, &summary))
}
