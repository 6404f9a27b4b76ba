//! A JSON document as an object on each line: an array, chess.com's `{"games": [...]}`, or objects that
//! are spread over lines. It streams. Its brackets must balance, since nothing else shows where a row ends.

use std::io::{self, Cursor, Read};

use crate::data::pgn::{Decoding, Lines};

const HEAD_BYTES: u64 = 256;

/// Gives back an error that came while the head was read.
struct Deferred(Option<io::Error>);

impl Read for Deferred {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// How many brackets stand around the rows. `None` for any other text.
fn level_of(head: &str) -> Option<usize> {
    let dense: String = head.split_whitespace().collect();
    let first_key = dense.strip_prefix("{\"").and_then(|rest| rest.split_once('"'));
    let is_spread = head.trim_start().lines().next().is_some_and(|line| line.trim() == "{");
    match first_key {
        Some(_) if dense.contains("\"games\":[{") || dense.starts_with("{\"games\":[]") => Some(2),
        Some((_, rest)) if is_spread && rest.starts_with(':') => Some(0),
        _ => dense.starts_with("[{\"").then_some(1),
    }
}

#[derive(Default)]
struct Scanner {
    level: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    owes_break: bool,
    /// What is around the rows is an object, so they are none.
    is_beside_rows: bool,
}

impl Scanner {
    /// What is written for a byte, if anything.
    fn take(&mut self, byte: u8) -> Option<u8> {
        let (was_inside, was_in_string) = (self.depth > self.level, self.in_string);
        match byte {
            _ if std::mem::take(&mut self.is_escaped) => {}
            b'"' => self.in_string = !self.in_string,
            b'\\' => self.is_escaped = self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => {
                self.depth += 1;
                if self.depth == self.level {
                    self.is_beside_rows = byte == b'{';
                }
            }
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        let is_inside = (was_inside || self.depth > self.level) && !self.is_beside_rows;
        match std::mem::replace(&mut self.owes_break, is_inside) {
            _ if is_inside => (was_in_string || !byte.is_ascii_whitespace()).then_some(byte),
            owes_break => owes_break.then_some(b'\n'),
        }
    }
}

struct Unfolded<R>(R, Scanner);

impl<R: Read> Read for Unfolded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.0.read(buffer)?, 0);
            for index in 0..length {
                if let Some(byte) = self.1.take(buffer[index]) {
                    (buffer[kept], kept) = (byte, kept + 1);
                }
            }
            if length == 0 && (self.1.depth > 0 || self.1.in_string) {
                return Err(io::Error::other(
                    "the JSON is cut off, or a quotation mark or a bracket is not closed",
                ));
            } else if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

/// Other text has its own lines.
pub fn unfolded<'a>(stream: impl Read + 'a, decoding: Decoding) -> Lines<'a> {
    let (mut text, mut head) = (decoding.decoded(stream), vec![]);
    let fault = text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).err();
    let level = level_of(String::from_utf8_lossy(&head).trim_start_matches('\u{FEFF}'));
    let whole = Cursor::new(head).chain(Deferred(fault)).chain(text);
    let text: Box<dyn Read> = match level {
        Some(level) => Box::new(Unfolded(whole, Scanner { level, ..Scanner::default() })),
        None => Box::new(whole),
    };
    Lines::of_decoded(text, decoding.is_strict)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn every_layout_gives_the_same_lines(texts in proptest::collection::vec(r#"[a \n"\\{}\[\],]{0,9}"#, 1..5)) {
            let rows: Vec<_> = texts.iter().map(|text| json!({ "a": text, "b": [{ "c": text }] })).collect();
            let (array, month) = (json!(rows), json!({ "games": rows }));
            let spread = rows.iter().map(|row| format!("{row:#}\n")).collect();
            for text in [format!("{array}"), format!("{array:#}"), format!("{month}\n"), format!("{month:#}"), spread] {
                let mut lines = unfolded(text.as_bytes(), Decoding::default());
                for row in rows.iter().map(Value::to_string) {
                    prop_assert_eq!(lines.next_line().unwrap(), Some(&*row));
                }
                prop_assert_eq!(lines.next_line().unwrap(), None);
            }
        }
    }
}
