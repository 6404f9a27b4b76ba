//! CSV, with commas, semicolons or tabs.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use anyhow::Result;

use super::row::{Row, bad_row};
use super::{Columns, RowVisitor};
use crate::data::pgn::{Lines, MAX_GAME_BYTES};

pub const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

pub struct Header {
    pub names: Vec<String>,
    /// Lines of a title may stand above it.
    index: usize,
    delimiter: u8,
}

fn reader<R: Read>(delimiter: u8, text: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

impl Header {
    pub fn of(line: &str, index: usize, delimiter: u8) -> Self {
        let record = reader(delimiter, line.as_bytes()).into_records().flatten().next();
        Self { names: record.iter().flatten().map(Into::into).collect(), index, delimiter }
    }
}

/// The lines as UTF-8, one for each read.
struct Text<'a, 'b> {
    lines: Lines<'a>,
    line: Cursor<Vec<u8>>,
    /// Since the last row ended. A quotation mark that is never closed would swallow the file.
    bytes: &'b Cell<usize>,
}

impl Read for Text<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            let Some(line) = self.lines.next_line()? else { return Ok(0) };
            self.bytes.set(self.bytes.get() + line.len() + 1);
            self.line = Cursor::new([line.trim_end_matches('\x1A').as_bytes(), b"\n"].concat());
        }
        match self.bytes.get() {
            ..=MAX_GAME_BYTES => self.line.read(buffer),
            _ => Err(io::Error::other(format!(
                "the row is longer than {} MiB",
                MAX_GAME_BYTES >> 20
            ))),
        }
    }
}

pub fn read_csv(
    mut lines: Lines,
    header: Header,
    columns: &Columns,
    visit: &mut RowVisitor,
) -> Result<()> {
    columns.check(&header.names)?;
    for _ in 0..=header.index {
        lines.next_line()?;
    }
    let claims: Vec<_> = header.names.iter().map(|name| columns.claim(name)).collect();
    let needed = claims.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let (bytes, mut record) = (Cell::new(0), csv::StringRecord::new());
    let mut rows = reader(header.delimiter, Text { lines, line: Cursor::default(), bytes: &bytes });
    let failure = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    while rows.read_record(&mut record).map_err(failure)? {
        bytes.set(0);
        // The reader has passed the end of the row's last line.
        let breaks: usize = record.iter().map(|cell| cell.matches('\n').count()).sum();
        let line = (header.index as u64 + rows.position().line()).saturating_sub(breaks as u64);
        let filled = record
            .iter()
            .enumerate()
            .filter(|it| !it.1.trim().is_empty())
            .last()
            .map_or(0, |it| it.0 + 1);
        // Joined files repeat their header.
        if filled == 0 || record.iter().eq(&header.names) {
            continue;
        }
        // With a cell too many or too few, any of them may stand in the wrong column.
        if filled > claims.len() || record.len() < needed {
            let span = if breaks > 0 {
                format!(", and spans {} lines", breaks + 1)
            } else {
                String::new()
            };
            visit(Err(bad_row(
                line,
                format!("it has {} cells for {} columns{span}", record.len(), claims.len()),
            )))?;
            continue;
        }
        let mut row = Row::default();
        for (claim, cell) in claims.iter().zip(&record) {
            claim.iter().for_each(|&claim| row.set(claim, cell.into()));
        }
        visit(Ok(row.into_frame(line)))?;
    }
    Ok(())
}
