//! Any table, row by row and with all its columns: CSV, NDJSON, Parquet, or a file of EPD.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::csv::{DELIMITERS, Header, read_cells};
use super::ndjson::{Object, is_no_row, mended};
use super::parquet::read_values;
use super::positions::{PUZZLE_HEADER, is_solution};
use super::{Cell, unfolded};
use crate::chess::read_fen;
use crate::data::pgn::{Decoding, Lines};
use crate::data::{Epd, Source};

/// A header is looked for this far, since a title may stand above it.
const FIRST_LINES: usize = 30;

#[derive(Clone)]
pub struct Record {
    /// Of the file; for Parquet, the row's number.
    pub line: u64,
    pub names: Arc<[String]>,
    /// One for each name.
    pub cells: Vec<Cell>,
    /// Why its cells cannot be trusted.
    pub fault: Option<String>,
    /// It came as a JSON object.
    pub is_json: bool,
}

impl Record {
    pub(super) fn new(line: u64, names: &Arc<[String]>, cells: Vec<Cell>) -> Self {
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
        if let Some(line) = Epd::content(line).filter(|it| !is_no_row(it)) {
            visit(number, line)?;
        }
    }
    Ok(())
}

fn read_objects(lines: Lines, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    let mut known: Arc<[String]> = [].into();
    for_each_line(lines, |number, line| {
        let parse = |line: &str| {
            let members = serde_json::from_str::<Object>(line)?.into_iter();
            serde_json::Result::Ok(
                members.map(|(name, json)| (name, Cell::from_json(json))).unzip(),
            )
        };
        let ((names, cells), fault): ((Vec<_>, _), _) = match parse(line)
            .or_else(|_| parse(&mended(line)))
        {
            Ok(members) => (members, None),
            Err(error) => (
                Default::default(),
                Some(format!("it is no JSON object, at column {}: {line:.300}", error.column())),
            ),
        };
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
        let [id, best] = ["id", "bm"].map(|code| Cell::of(Epd::operand_in(&operations, code)));
        let cells = vec![Cell::Text(fen), id, best, Cell::Text(operations)];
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
        if line.trim_start().starts_with('{') {
            return read_objects(lines, visit);
        }
        let headers = DELIMITERS.map(|delimiter| Header::of(line, index, delimiter)).into_iter();
        let (usable, mut others): (Vec<_>, Vec<_>) =
            headers.partition(|it| it.names.iter().any(|name| is_wanted(name)));
        if let Some(header) = usable.into_iter().max_by_key(|it| it.names.len()) {
            return read_cells(lines, header, visit);
        }
        let is_puzzle = |it: &Header| matches!(&it.names[..], [_, fen, moves, _, ..] if read_fen(fen).is_ok() && is_solution(moves));
        if let Some(at) = others.iter().position(is_puzzle) {
            let mut header = others.swap_remove(at);
            for (index, name) in header.names.iter_mut().enumerate() {
                *name = PUZZLE_HEADER
                    .get(index)
                    .map_or_else(|| (index + 1).to_string(), |&it| it.into());
            }
            header.lines -= 1;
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
        _ => bail!("no positions; they are read from CSV with a header, JSON, Parquet and EPD"),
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
        (false, &Default::default()),
        &mut |name, stream| {
            let read =
                read_text(unfolded(stream, decoding), is_wanted, |record| visit(name, record));
            read.context(name.to_owned())
        },
        &mut |_| Ok(()),
    )
}
