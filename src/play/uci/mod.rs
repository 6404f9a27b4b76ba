//! The Universal Chess Interface, as far as both ends share it, and the GUI's end. Moves and positions are only text here.

mod client;
mod command;
mod reply;

use std::io::{BufRead, Read};

pub use client::{Connection, Silence};
pub use command::{Command, Go};
pub use reply::Reply;

/// Above the longest game's moves.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// `None` at the end. What lies beyond the limit on a line's length is dropped.
pub fn read_line(reader: &mut impl BufRead) -> Option<String> {
    let mut bytes = vec![];
    let length = reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).ok()?;
    if length as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n').ok()?;
    }
    let text = String::from_utf8_lossy(crate::base::files::without_bom(&bytes));
    (length > 0).then(|| text.trim().to_owned())
}
