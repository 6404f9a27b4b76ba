//! Any table, row by row and with all its columns: CSV, NDJSON, Parquet, or a file of EPD.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::Value;

use super::csv::{DELIMITERS, Header, read_cells};
use super::parquet::read_values;
use crate::chess::read_fen;
use crate::data::pgn::{Decoding, Lines};
use crate::data::{Epd, Source};

/// A header is looked for this far, since a title may stand above it.
const FIRST_LINES: usize = 30;

pub struct Record {
    /// Of the file; for Parquet, the row's number.
    pub line: u64,
    pub names: Arc<[String]>,
    /// One for each name.
    pub cells: Vec<Value>,
    /// Why its cells cannot be trusted.
    pub fault: Option<String>,
    /// It came as a JSON object.
    pub is_json: bool,
}

impl Record {
    pub(super) fn new(line: u64, names: &Arc<[String]>, cells: Vec<Value>) -> Self {
        Self { line, names: names.clone(), cells, fault: None, is_json: false }
    }
}

/// Hears the name of the file, and a row.
pub type RecordVisitor<'a> = dyn FnMut(&str, Record) -> Result<()> + 'a;

fn for_each_line(mut lines: Lines, mut visit: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
    for number in 1.. {
        let Some(line) = lines.next_line().with_context(|| format!("line {number}"))? else {
            break;
        };
        if let Some(line) = Epd::content(line) {
            visit(number, line)?;
        }
    }
    Ok(())
}

fn read_objects(lines: Lines, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    let mut known: Arc<[String]> = [].into();
    for_each_line(lines, |number, line| {
        let parse = serde_json::from_str::<IndexMap<String, Value>>;
        // Python writes a missing number so.
        let (members, fault) = match parse(line)
            .or_else(|_| serde_json::from_str(&line.replace(": NaN", ": null")))
        {
            Ok(members) => (members, None),
            Err(error) => (
                IndexMap::new(),
                Some(format!("it is no JSON object, at column {}: {line:.300}", error.column())),
            ),
        };
        let (names, cells): (Vec<_>, _) = members.into_iter().unzip();
        if *names != *known {
            known = names.into();
        }
        visit(Record { fault, is_json: true, ..Record::new(number, &known, cells) })
    })
}

fn read_epd(lines: Lines, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    let names = ["fen", "id", "bm", "operations"].map(String::from).into();
    for_each_line(lines, |number, line| {
        let (fen, operations) = Epd::split(line);
        let [id, best] =
            ["id", "bm"].map(|code| Epd::operand_in(&operations, code).map(String::from));
        let cells = vec![fen.into(), id.into(), best.into(), operations.into()];
        visit(Record::new(number, &names, cells))
    })
}

fn read_text(
    mut lines: Lines,
    is_wanted: &dyn Fn(&str) -> bool,
    visit: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut first = None;
    for index in 0..FIRST_LINES {
        let Some(line) = lines.peek(index) else { break };
        if Epd::content(line).is_none()
            && !matches!(line.as_bytes(), [b'#', next, ..] if DELIMITERS.contains(next))
        {
            continue;
        }
        ensure!(!line.starts_with("[{"), "this is one JSON array; write an object on each line");
        if line.trim_start().starts_with('{') {
            return read_objects(lines, visit);
        }
        let headers = DELIMITERS.map(|delimiter| Header::of(line, index, delimiter)).into_iter();
        let (usable, others): (Vec<_>, Vec<_>) =
            headers.partition(|it| it.names.iter().any(|name| is_wanted(name)));
        if let Some(header) = usable.into_iter().max_by_key(|it| it.names.len()) {
            return read_cells(lines, header, visit);
        }
        let (fen, operations) = Epd::split(line);
        let has_cells = fen.contains(',')
            || operations.starts_with(|first: char| first.is_ascii_digit())
            || first.as_ref().is_some_and(|it: &Header| it.fits(line));
        if !has_cells && read_fen(&fen).is_ok() {
            return read_epd(lines, visit);
        }
        first = first.or(others.into_iter().max_by_key(|it| it.names.len()));
    }
    match first {
        // The caller knows what to say of its columns.
        Some(header) if header.names.len() > 1 => read_cells(lines, header, visit),
        _ => bail!("no positions; they are read from CSV with a header, NDJSON, Parquet and EPD"),
    }
}

/// `is_wanted` knows a column that the table must have.
pub fn read_records(
    source: &Source,
    decoding: Decoding,
    is_wanted: &dyn Fn(&str) -> bool,
    visit: &mut RecordVisitor,
) -> Result<()> {
    if let Some(file) = source.parquet_file() {
        let name = source.name();
        return read_values(file, &mut |record| visit(&name, record)).context(name.clone());
    }
    source.for_each_stream(
        false,
        &mut |name, stream| {
            let read =
                read_text(Lines::new(stream, decoding), is_wanted, |record| visit(name, record));
            read.context(name.to_owned())
        },
        &mut |_| Ok(()),
    )
}
