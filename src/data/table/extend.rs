//! Writing a table of positions back with further columns, on all cores and in flat memory.

use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::Serialize;

use super::{
    Cell, CellType, Places, PositionColumns, Record, Spool, TableFormat, TableWriter, read_records,
};
use crate::base::{Monitor, Progress};
use crate::data::{Decoding, Source};

const ROWS_AT_ONCE: usize = 4096;
/// Further bad rows are only counted.
const MOST_NOTED: u64 = 5;

/// What became of a table's rows.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RowCounts {
    /// As many as were read.
    pub rows: u64,
    /// Those that could not be understood. They are written too, without the new figures.
    pub bad_rows: u64,
}

/// What is made of one row.
pub struct Addition {
    /// `None` leaves the row out.
    pub cells: Option<Vec<(&'static str, Cell)>>,
    pub fault: Option<anyhow::Error>,
    /// See [`PositionRow`](super::PositionRow).
    pub is_turn_guessed: bool,
}

pub struct Extension<'a> {
    pub columns: &'a PositionColumns,
    pub decoding: Decoding,
    /// By default CSV, or NDJSON for NDJSON.
    pub format: Option<TableFormat>,
    /// Of the new columns. The rest are text.
    pub types: &'static [(&'static str, CellType)],
    /// How many rows one core takes together.
    pub rows_at_once: usize,
}

/// A new column whose name is taken gets a number.
fn joined(record: Record, added: Vec<(&str, Cell)>) -> IndexMap<String, Cell> {
    let mut row = IndexMap::new();
    for (name, cell) in record.names.iter().map(String::as_str).zip(record.cells).chain(added) {
        let others = (2..).map(|number| format!("{name}_{number}"));
        let free = [name.to_owned()].into_iter().chain(others).find(|it| !row.contains_key(it));
        row.extend(free.map(|name| (name, cell)));
    }
    row
}

impl Extension<'_> {
    /// `add` has a state for each core, some rows, and whether they will be JSON.
    pub fn run<S>(
        &self,
        (sources, out): (&[Source], &mut dyn Write),
        monitor: &Monitor,
        state: impl Fn() -> S + Sync + Send,
        add: impl Fn(&mut S, &[(&Record, &Places)], bool) -> Result<Vec<Addition>> + Sync + Send,
    ) -> Result<RowCounts> {
        let (mut out, mut writer, mut counts) = (BufWriter::new(out), None, RowCounts::default());
        let mut has_guessed_turn = false;
        let start = |format| match (format, sources) {
            (TableFormat::Parquet, [only]) => {
                Spool::new(only.parquet_file(), self.types).map(TableWriter::Parquet)
            }
            (TableFormat::Parquet, _) => Spool::new(None, self.types).map(TableWriter::Parquet),
            _ => Ok(TableWriter::Text(format, vec![])),
        };
        // `first` is the file's first sound row, if it has come.
        let mut flush = |name: &str, first: &Option<Record>, records: Vec<Record>| -> Result<()> {
            let Some(first) = first.as_ref().or(records.first()) else { return Ok(()) };
            let usual = if first.is_json { TableFormat::Ndjson } else { TableFormat::Csv };
            let writer = match &mut writer {
                Some(writer) => writer,
                none => none.insert(start(self.format.unwrap_or(usual))?),
            };
            let (is_json, is_from_json) =
                (matches!(writer, TableWriter::Text(TableFormat::Ndjson, _)), first.is_json);
            let (names, shared) = (first.names.clone(), self.columns.places(first));
            let complete = |state: &mut S, records: Vec<Record>| {
                monitor.check()?;
                let own = records
                    .iter()
                    .map(|it| (it.names != names).then(|| self.columns.places(it)))
                    .collect_vec();
                let rows =
                    izip!(&records, &own).map(|(it, own)| (it, own.as_ref().unwrap_or(&shared)));
                let added = add(state, &rows.collect_vec(), is_json)?;
                let row = |(record, it): (Record, Addition)| {
                    (
                        record.line,
                        it.cells.map(|cells| joined(record, cells)),
                        it.fault,
                        it.is_turn_guessed,
                    )
                };
                Ok(izip!(records, added).map(row).collect_vec())
            };
            let rows = records.into_par_iter().chunks(self.rows_at_once).map_init(&state, complete);
            for (line, row, fault, is_turn_guessed) in
                rows.collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                if is_turn_guessed && !std::mem::replace(&mut has_guessed_turn, true) {
                    let advice = "name a column with --column turn=NAME";
                    monitor.note(format_args!(
                        "{name}:{line}: a bare board is taken for White's move; {advice}"
                    ));
                }
                counts.rows += 1;
                counts.bad_rows += u64::from(fault.is_some());
                if let Some(fault) = fault.filter(|_| counts.bad_rows <= MOST_NOTED) {
                    monitor.note(format_args!("{name}:{line}: {fault:#}"));
                }
                if let Some(row) = row {
                    writer
                        .add(&mut out, row, is_from_json)
                        .with_context(|| format!("line {line}"))?;
                }
            }
            monitor.report(Progress::Done(counts.rows));
            Ok(())
        };
        for source in sources {
            let (mut waiting, mut file, mut first) = (vec![], String::new(), None);
            read_records(
                source,
                Decoding { is_strict: true, ..self.decoding },
                &|name| self.columns.holds_positions(name),
                &mut |name, record| {
                    if name != file || waiting.len() == ROWS_AT_ONCE {
                        flush(&file, &first, std::mem::take(&mut waiting))?;
                    }
                    if name != file && !record.names.is_empty() {
                        self.columns.check(&record.names)?;
                    }
                    first.take_if(|_| name != file);
                    if first.is_none() && record.fault.is_none() {
                        let places = self.columns.places(first.insert(record.clone()));
                        monitor.note(format_args!("{name}: {}", places.describe(&record.names)));
                    }
                    name.clone_into(&mut file);
                    waiting.push(record);
                    Ok(())
                },
            )?;
            flush(&file, &first, waiting)?;
        }
        writer.map(|writer| writer.finish(&mut out)).transpose()?;
        out.flush().context("cannot write the table")?;
        Ok(counts)
    }
}
