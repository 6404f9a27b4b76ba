//! CSV, with commas, semicolons or tabs.

use std::io::{self, Cursor, Read};

use anyhow::Result;
use csv::StringRecord;
use itertools::Itertools;

use super::row::{Row, bad_row};
use super::{Cell, Columns, Record, RowVisitor, ndjson};
use crate::data::pgn::{Lines, MAX_GAME_BYTES};

pub const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

/// The objects of Lichess's API, as JSON in one cell each.
const GROUPS: [&str; 2] = ["players", "clock"];
/// A quotation mark that is open for longer is a stray one.
const MOST_LINES_IN_A_ROW: usize = 100_000;
const STRAY_QUOTE: &str = "a quotation mark is not closed";

pub struct Header {
    pub names: Vec<String>,
    /// Its own, and those of a title above it.
    pub lines: usize,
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
        Self {
            names: record.iter().flatten().map(Into::into).collect(),
            lines: index + 1,
            delimiter,
        }
    }

    /// Whether it has several columns, and the line a cell for each.
    pub fn fits(&self, line: &str) -> bool {
        self.names.len() > 1 && Self::of(line, 0, self.delimiter).names.len() == self.names.len()
    }

    fn misfit(&self, record: &StringRecord) -> String {
        format!("it has {} cells for {} columns", record.len(), self.names.len())
    }

    /// Whether a quoted cell is open at the line's end. `None` if one that was open at its start does
    /// not close where a cell ends.
    fn ends_open(&self, line: &str, mut is_open: bool, delimiters: &mut usize) -> Option<bool> {
        let (mut rest, mut is_carried_over) = (line.as_bytes(), is_open);
        loop {
            if let Some(inside) = rest.strip_prefix(b"\"").filter(|_| !is_open) {
                (rest, is_open) = (inside, true);
            }
            while is_open {
                let Some(quote) = memchr::memchr(b'"', rest) else { return Some(true) };
                is_open = rest.get(quote + 1) == Some(&b'"');
                rest = &rest[quote + 1 + usize::from(is_open)..];
            }
            let end = memchr::memchr(self.delimiter, rest);
            let after_quote = &rest[..end.unwrap_or(rest.len())];
            (!std::mem::take(&mut is_carried_over) || after_quote.trim_ascii().is_empty())
                .then_some(())?;
            let Some(end) = end else { return Some(false) };
            (rest, *delimiters) = (&rest[end + 1..], *delimiters + 1);
        }
    }

    /// How many lines the next row has. `None` if a stray quotation mark would swallow other rows.
    fn row_lines(&self, lines: &mut Lines) -> Option<usize> {
        let (mut delimiters, mut bytes, mut are_rows) = (0, 0, self.names.len() > 1);
        for index in 0..MOST_LINES_IN_A_ROW {
            let line = lines.peek(index)?.trim_end_matches('\x1A');
            let is_open = self.ends_open(line, index > 0, &mut delimiters)?;
            bytes += line.len();
            are_rows = are_rows
                && (index > 0 || is_open)
                && memchr::memchr_iter(self.delimiter, line.as_bytes()).count() + 1
                    == self.names.len();
            (index == 0 || (delimiters <= self.names.len() && bytes <= MAX_GAME_BYTES))
                .then_some(())?;
            if !is_open {
                // Two stray marks in one column pair up. Two lines that look like rows may be a note's.
                return (!are_rows || index < 2).then_some(index + 1);
            }
        }
        None
    }
}

/// The rows as UTF-8, one for each read.
struct Text<'a> {
    lines: Lines<'a>,
    header: &'a Header,
    row: Cursor<String>,
    /// The row's first line, and the one after its last.
    span: [u64; 2],
    /// Its quotation marks were made plain text.
    has_stray_quote: bool,
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row.position() == self.row.get_ref().len() as u64 {
            let (count, mut row) = (self.header.row_lines(&mut self.lines), String::new());
            for _ in 0..count.unwrap_or(1) {
                let Some(line) = self.lines.next_line()? else { return Ok(0) };
                row.extend([line.trim_end_matches('\x1A'), "\n"]);
            }
            if count.is_none() {
                let delimiter = char::from(self.header.delimiter).to_string();
                let mut cells = row[..row.len() - 1]
                    .split(&delimiter)
                    .map(|it| format!("\"{}\"", it.replace('"', "\"\"")));
                row = cells.join(&delimiter) + "\n";
            }
            self.span = [self.span[1], self.span[1] + count.unwrap_or(1) as u64];
            (self.row, self.has_stray_quote) = (Cursor::new(row), count.is_none());
        }
        self.row.read(buffer)
    }
}

/// `visit` gets each row's line, its cells, and why they cannot be trusted.
fn for_each_row(
    mut lines: Lines,
    header: &Header,
    mut visit: impl FnMut(u64, &StringRecord, Option<String>) -> Result<()>,
) -> Result<()> {
    for _ in 0..header.lines {
        lines.next_line()?;
    }
    let (span, mut record) = ([header.lines as u64 + 1; 2], StringRecord::new());
    let text = Text { lines, header, row: Cursor::default(), span, has_stray_quote: false };
    let mut rows = reader(header.delimiter, text);
    let failure = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    while rows.read_record(&mut record).map_err(failure)? {
        let Text { span: [line, _], has_stray_quote, .. } = *rows.get_ref();
        let filled =
            record.iter().positions(|it| !it.trim().is_empty()).last().map_or(0, |it| it + 1);
        let fault = match has_stray_quote {
            true => Some(STRAY_QUOTE.into()),
            false => (filled > header.names.len()).then(|| header.misfit(&record)),
        };
        // Joined files repeat their header.
        let is_no_row =
            record.iter().eq(&header.names) || (record.len() == 1 && &record[0] == "```");
        if (filled > 0 || record.len() == header.names.len()) && !is_no_row {
            visit(line, &record, fault)?;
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
    for_each_row(lines, &header, |line, record, fault| {
        if record.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        // With a cell too many or too few, any of them may stand in the wrong column.
        if let Some(fault) =
            fault.or_else(|| (record.len() < needed).then(|| header.misfit(record)))
        {
            return visit(Err(bad_row(line, fault)));
        }
        let mut row = Row::default();
        for (claim, cell) in claims.iter().zip(record) {
            claim.iter().for_each(|&claim| row.set(claim, cell.into()));
        }
        let cells = header.names.iter().zip(record);
        for (name, cell) in cells.filter(|it| GROUPS.contains(&&**it.0) && it.1.starts_with('{')) {
            let Ok(object) = serde_json::from_str(cell) else {
                let advice = "in pandas, `json_normalize` makes columns of it";
                return visit(Err(bad_row(
                    line,
                    format!("the cell of {name} is not JSON; {advice}"),
                )));
            };
            ndjson::flatten(&format!("{name}."), object, 1, &mut |member, value| {
                let claim = columns.claim(&member);
                claim.into_iter().for_each(|claim| row.set(claim, Cell::from_json(value).text()));
            });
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
    for_each_row(lines, &header, |line, record, fault| {
        let cell = |index| record.get(index).map_or(Cell::Null, |text| Cell::Text(text.into()));
        visit(Record {
            fault,
            ..Record::new(line, &names, (0..header.names.len()).map(cell).collect())
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn a_stray_quote_costs_its_row_and_no_other(
            rows in proptest::collection::vec(["[a-c][a ,\"]{0,3}\n?[a \"]{0,3}"; 3], 1..8),
            place in 0..8usize,
            stray in prop::sample::select(vec!["\"x,y,z\n", "x,\"y,z\n", "x,y,\"z\n"]),
        ) {
            let written = |row: &[String; 3]| {
                let mut writer = csv::Writer::from_writer(vec![]);
                writer.write_record(row).unwrap();
                String::from_utf8(writer.into_inner().unwrap()).unwrap()
            };
            let mut texts = rows.iter().map(written).collect_vec();
            texts.insert(place.min(rows.len()), stray.into());
            let (text, mut read) = (format!("p,q,r\n{}", texts.concat()), vec![]);
            let lines = Lines::new(text.as_bytes(), Default::default());
            read_cells(lines, Header::of("p,q,r", 0, b','), |record| { read.push(record); Ok(()) }).unwrap();
            let bad = read.remove(place.min(rows.len()));
            prop_assert_eq!(bad.fault.as_deref(), Some(STRAY_QUOTE));
            prop_assert!(text.lines().nth(bad.line as usize - 1) == Some(stray.trim_end()));
            prop_assert!(read.iter().map(|it| it.cells.iter().map(Cell::text).collect_vec()).eq(rows));
        }
    }
}
