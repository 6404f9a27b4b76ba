//! CSV, with commas, semicolons or tabs.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, ensure};

use super::row::{Row, bad_row};
use super::{Columns, Record, RowVisitor, ndjson};
use crate::data::pgn::{Lines, MAX_GAME_BYTES};

pub const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

/// The objects of Lichess's API, as JSON in one cell each.
const GROUPS: [&str; 2] = ["players", "clock"];

fn members(name: &str, cell: &str) -> Result<Vec<(String, serde_json::Value)>> {
    let mut members = vec![];
    if cell.starts_with('{') {
        let object = serde_json::from_str(cell).with_context(|| {
            format!(
                "the cell of {name} is not JSON; in pandas, `json_normalize` makes columns of it"
            )
        })?;
        ndjson::flatten(name.into(), object, &mut members);
    }
    Ok(members)
}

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

    /// Whether it has several columns, and the line a cell for each.
    pub fn fits(&self, line: &str) -> bool {
        self.names.len() > 1 && Self::of(line, 0, self.delimiter).names.len() == self.names.len()
    }

    fn misfit(&self, record: &csv::StringRecord) -> String {
        format!("it has {} cells for {} columns", record.len(), self.names.len())
    }

    /// A cell whose quotation mark is not closed runs on over whole rows, and into one more.
    fn rows_inside(&self, cell: &str) -> usize {
        let lines: Vec<_> = cell.lines().skip(1).filter(|line| !line.is_empty()).collect();
        let is_row = |line: &&str| {
            line.bytes().filter(|&it| it == self.delimiter).count() + 1 >= self.names.len().max(2)
        };
        let whole = &lines[..lines.len().saturating_sub(1).max(1).min(lines.len())];
        if whole.iter().all(is_row) { lines.len() } else { 0 }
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

/// `visit` gets each row's line, its cells, and the count of those up to the last that is filled.
fn for_each_row(
    mut lines: Lines,
    header: &Header,
    mut visit: impl FnMut(u64, &csv::StringRecord, usize) -> Result<()>,
) -> Result<()> {
    for _ in 0..=header.index {
        lines.next_line()?;
    }
    let (bytes, mut record) = (Cell::new(0), csv::StringRecord::new());
    let mut rows = reader(header.delimiter, Text { lines, line: Cursor::default(), bytes: &bytes });
    let failure = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    let mut unread = header.index as u64 + 2;
    while rows.read_record(&mut record).map_err(failure)? {
        bytes.set(0);
        // The reader has passed the end of the row's last line.
        let breaks: usize = record.iter().map(|cell| cell.matches('\n').count()).sum();
        let last = header.index as u64 + rows.position().line();
        let line = last.saturating_sub(breaks as u64).max(std::mem::replace(&mut unread, last + 1));
        let filled = record
            .iter()
            .enumerate()
            .filter(|it| !it.1.trim().is_empty())
            .last()
            .map_or(0, |it| it.0 + 1);
        // Joined files repeat their header.
        if (filled > 0 || record.len() == header.names.len()) && !record.iter().eq(&header.names) {
            visit(line, &record, filled)?;
        }
    }
    Ok(())
}

pub fn read_csv(
    lines: Lines,
    header: Header,
    columns: &Columns,
    visit: &mut RowVisitor,
) -> Result<()> {
    columns.check(&header.names)?;
    let claims: Vec<_> = header.names.iter().map(|name| columns.claim(name)).collect();
    let needed = claims.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    for_each_row(lines, &header, |line, record, filled| {
        if filled == 0 {
            return Ok(());
        }
        // With a cell too many or too few, any of them may stand in the wrong column.
        let is_ragged = filled > claims.len() || record.len() < needed;
        let used = record
            .iter()
            .enumerate()
            .filter(|it| is_ragged || claims.get(it.0).is_some_and(Option::is_some));
        let swallowed: usize = used.map(|it| header.rows_inside(it.1)).sum();
        if swallowed > 0 {
            let detail = format!("a quotation mark on line {line} is not closed");
            return (line..=line + swallowed as u64)
                .try_for_each(|line| visit(Err(bad_row(line, &detail))));
        }
        if is_ragged {
            return visit(Err(bad_row(line, header.misfit(record))));
        }
        let mut row = Row::default();
        for (claim, cell) in claims.iter().zip(record) {
            claim.iter().for_each(|&claim| row.set(claim, cell.into()));
        }
        for (name, cell) in header.names.iter().zip(record).filter(|it| GROUPS.contains(&&**it.0)) {
            for (member, value) in members(name, cell).with_context(|| format!("line {line}"))? {
                columns
                    .claim(&member)
                    .into_iter()
                    .for_each(|claim| row.set(claim, ndjson::text(value.clone())));
            }
        }
        visit(Ok(row.into_frame(line)))
    })
}

/// Every row with all its cells.
pub fn read_cells(
    lines: Lines,
    header: Header,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let names = header.names.clone().into();
    for_each_row(lines, &header, |line, record, filled| {
        // One line with a comma in it is more often a note's, unless the file ends there.
        let swallows =
            record.iter().any(|it| header.rows_inside(it) > usize::from(!it.ends_with('\n')));
        ensure!(!swallows, "line {line}: a quotation mark is not closed");
        let fault = (filled > header.names.len()).then(|| header.misfit(record));
        let cells = (0..header.names.len()).map(|index| record.get(index).into()).collect();
        visit(Record { fault, ..Record::new(line, &names, cells) })
    })
}
