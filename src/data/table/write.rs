//! Rows of any columns, in any format.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Cell, Spool};
use crate::base::ErrorKind;

/// How a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// With a header.
    Csv,
    /// The same with tabs.
    Tsv,
    /// A JSON object on each line.
    Ndjson,
    /// With types and nulls.
    Parquet,
}

impl TableFormat {
    pub(crate) fn of_file(path: &Path) -> Result<Self> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "csv" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "ndjson" | "jsonl" => Ok(Self::Ndjson),
            "parquet" | "pq" => Ok(Self::Parquet),
            _ => bail!(ErrorKind::InvalidInput.because(format_args!(
                "{}: name it .csv, .tsv, .ndjson or .parquet",
                path.display()
            ))),
        }
    }
}

pub(super) fn csv_writer<W: Write>(format: TableFormat, out: W) -> csv::Writer<W> {
    let delimiter = if format == TableFormat::Tsv { b'\t' } else { b',' };
    csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(1024).from_writer(out)
}

/// A spreadsheet would run a cell that starts like a formula.
pub(super) fn inert_text(cell: Cell) -> String {
    match cell {
        Cell::Null => String::new(),
        Cell::Json(json) => Box::<str>::from(json).into(),
        Cell::Text(text) => {
            let shown = text.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
            // Neither a number nor PGN's `-` is a formula.
            let is_formula = shown.starts_with(['=', '+', '-', '@'])
                && text != "-"
                && text.parse::<f64>().is_err();
            if is_formula { format!("'{text}") } else { text }
        }
    }
}

pub enum TableWriter {
    /// With the columns of the first row.
    Text(TableFormat, Vec<String>),
    Parquet(Spool),
}

fn write_line(
    format: TableFormat,
    out: &mut dyn Write,
    cells: impl Iterator<Item = Cell>,
) -> Result<()> {
    let mut line = csv_writer(format, vec![]);
    line.write_record(cells.map(inert_text))?;
    Ok(out.write_all(&line.into_inner()?)?)
}

impl TableWriter {
    pub fn add(
        &mut self,
        out: &mut dyn Write,
        mut row: IndexMap<String, Cell>,
        is_from_json: bool,
    ) -> Result<()> {
        let (format, columns) = match self {
            Self::Parquet(spool) => return spool.add(&row, is_from_json),
            Self::Text(TableFormat::Ndjson, _) => {
                return Ok(writeln!(out, "{}", serde_json::to_string(&row)?)?);
            }
            Self::Text(format, columns) => (*format, columns),
        };
        if columns.is_empty() {
            *columns = row.keys().cloned().collect();
            write_line(format, out, columns.iter().cloned().map(Cell::Text))?;
        }
        if !row.keys().eq(&*columns) {
            let new = row.keys().filter(|name| !columns.contains(name)).join(", ");
            ensure!(
                new.is_empty(),
                "the first row has no {new}, so write NDJSON or Parquet, and not CSV"
            );
        }
        write_line(
            format,
            out,
            columns.iter().map(|name| row.swap_remove(name).unwrap_or(Cell::Null)),
        )
    }

    pub fn finish(self, out: &mut dyn Write) -> Result<()> {
        if let Self::Parquet(spool) = self { spool.finish(out) } else { Ok(()) }
    }
}
