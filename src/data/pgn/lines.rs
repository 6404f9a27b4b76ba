//! Lines of text, whatever the encoding and the line ends.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub const MAX_LINE_BYTES: usize = 16 << 20;

pub struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    bytes: Vec<u8>,
    decoded: String,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    /// What `peek` has read, for `next_line` to give again.
    ahead: VecDeque<io::Result<String>>,
}

impl<'a> Lines<'a> {
    pub fn new(mut stream: impl Read + 'a) -> io::Result<Self> {
        let mut head = vec![];
        stream.by_ref().take(4).read_to_end(&mut head)?;
        let wide = match head[..] {
            [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
            [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
            _ => None,
        };
        let whole = Cursor::new(head).chain(stream);
        let text: Box<dyn Read> = match wide {
            Some(_) => Box::new(DecodeReaderBytesBuilder::new().encoding(wide).build(whole)),
            None => Box::new(whole),
        };
        let reader = BufReader::with_capacity(1 << 16, text);
        Ok(Self {
            reader,
            bytes: vec![],
            decoded: String::new(),
            after_cr: false,
            ahead: VecDeque::new(),
        })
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
                return Ok((!self.bytes.is_empty()).then(|| self.decode()));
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
                return Ok(Some(self.decode()));
            }
        }
    }

    /// Line by line, since joined files mix encodings and have byte order marks in the middle.
    fn decode(&mut self) -> &str {
        let text = match std::str::from_utf8(&self.bytes) {
            Ok(text) if text.is_ascii() => return text,
            Ok(text) => text.into(),
            Err(_) => {
                WINDOWS_1252
                    .decode_without_bom_handling(crate::base::files::without_bom(&self.bytes))
                    .0
            }
        };
        self.decoded = text.replace(['\u{FEFF}', '\u{200B}'], "").replace('\u{A0}', " ");
        &self.decoded
    }
}
