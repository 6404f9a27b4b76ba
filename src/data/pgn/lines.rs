//! Lines of text, whatever their ends.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

const NOT_UTF8: &str = "the text is not UTF-8; name its encoding, as in --encoding windows-1252";
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// In a row. They pack so well that a small file could hold hours of them.
const MOST_BLANK_LINES: u32 = 1_000_000;

/// How bytes become text. A byte order mark overrules the encoding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decoding {
    /// UTF-8 without one.
    pub encoding: Option<&'static Encoding>,
    /// For a job that writes the text back. Otherwise, bytes that are no text become U+FFFD.
    pub is_strict: bool,
}

impl Decoding {
    pub fn named(label: Option<&str>) -> Result<Self> {
        let known = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).with_context(|| {
                format!(
                    "{label:?} is no encoding; some are windows-1252, windows-1251 and utf-16le"
                )
            })
        };
        Ok(Self { encoding: label.map(known).transpose()?, is_strict: false })
    }

    pub fn decoded<R: Read>(self, stream: R) -> impl Read + use<R> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(self.encoding).bom_override(true).utf8_passthru(true).build(stream)
    }
}

pub struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    bytes: Vec<u8>,
    decoded: String,
    is_strict: bool,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    blank_lines: u32,
    /// What `peek` has read, for `next_line` to give again.
    ahead: VecDeque<io::Result<String>>,
}

impl<'a> Lines<'a> {
    pub fn new(stream: impl Read + 'a, decoding: Decoding) -> Self {
        Self::of_decoded(Box::new(decoding.decoded(stream)), decoding.is_strict)
    }

    pub fn of_decoded(text: Box<dyn Read + 'a>, is_strict: bool) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 16, text),
            blank_lines: 0,
            bytes: vec![],
            decoded: String::new(),
            is_strict,
            after_cr: false,
            ahead: VecDeque::new(),
        }
    }

    /// The line that is this many ahead. `None` at the end, and from an error on.
    pub fn peek(&mut self, index: usize) -> Option<&str> {
        while self.ahead.len() <= index && self.ahead.back().is_none_or(Result::is_ok) {
            let line = self.read_line().transpose()?.map(String::from);
            self.ahead.push_back(line);
        }
        self.ahead.get(index)?.as_deref().ok()
    }

    pub fn next_line(&mut self) -> io::Result<Option<&str>> {
        let Some(line) = self.ahead.pop_front() else { return self.read_line() };
        self.decoded = line?;
        Ok(Some(&self.decoded))
    }

    fn read_line(&mut self) -> io::Result<Option<&str>> {
        self.bytes.clear();
        loop {
            let available = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            if available.is_empty() {
                return (!self.bytes.is_empty()).then(|| self.decode()).transpose();
            }
            if std::mem::take(&mut self.after_cr) && available[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', available);
            let length = end.unwrap_or(available.len());
            self.bytes.extend_from_slice(&available[..length]);
            self.after_cr = available.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if self.bytes.len() > MAX_LINE_BYTES {
                let limit = MAX_LINE_BYTES >> 20;
                return Err(io::Error::other(format!("the line is longer than {limit} MiB")));
            }
            if end.is_some() {
                return self.decode().map(Some);
            }
        }
    }

    fn decode(&mut self) -> io::Result<&str> {
        self.blank_lines =
            if self.bytes.trim_ascii().is_empty() { self.blank_lines + 1 } else { 0 };
        if self.blank_lines > MOST_BLANK_LINES {
            return Err(io::Error::other(format!(
                "over {MOST_BLANK_LINES} lines in a row are blank"
            )));
        }
        match std::str::from_utf8(&self.bytes) {
            Ok(text) if text.is_ascii() => return Ok(text),
            Err(_) if self.is_strict => {
                return Err(io::Error::new(io::ErrorKind::InvalidData, NOT_UTF8));
            }
            _ => {}
        }
        // Joined files have byte order marks in the middle, and web pages leave odd spaces.
        let text = String::from_utf8_lossy(&self.bytes);
        self.decoded = text.replace(['\u{FEFF}', '\u{200B}'], "").replace('\u{A0}', " ");
        Ok(&self.decoded)
    }
}
