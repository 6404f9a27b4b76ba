//! Rows of any columns, as CSV or NDJSON.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::Cell;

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
}

impl TableFormat {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_string_lossy().to_lowercase() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "ndjson" | "jsonl" => Some(Self::Ndjson),
            _ => None,
        }
    }
}

pub struct TableWriter {
    format: TableFormat,
    /// Those of the first row.
    columns: Vec<String>,
}

/// A spreadsheet would run a cell that starts like a formula.
pub fn inert(text: &str) -> String {
    let shown = text.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
    if shown.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}

fn text(cell: &Cell) -> String {
    match cell {
        Cell::Null => String::new(),
        // Neither a number nor PGN's `-` is a formula.
        Cell::Text(text) if text == "-" || text.parse::<f64>().is_ok() => text.clone(),
        Cell::Text(text) => inert(text),
        Cell::Json(json) => json.get().into(),
    }
}

impl TableWriter {
    pub fn new(format: TableFormat) -> Self {
        Self { format, columns: vec![] }
    }

    fn line(&self, out: &mut dyn Write, cells: impl Iterator<Item = String>) -> Result<()> {
        let delimiter = if self.format == TableFormat::Tsv { b'\t' } else { b',' };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .buffer_capacity(1024)
            .from_writer(vec![]);
        writer.write_record(cells)?;
        Ok(out.write_all(&writer.into_inner()?)?)
    }

    pub fn add(&mut self, out: &mut dyn Write, row: &IndexMap<String, Cell>) -> Result<()> {
        if self.format == TableFormat::Ndjson {
            return Ok(writeln!(out, "{}", serde_json::to_string(row)?)?);
        }
        if self.columns.is_empty() {
            self.columns = row.keys().cloned().collect();
            self.line(out, self.columns.iter().map(|name| inert(name)))?;
        }
        if !row.keys().eq(&self.columns) {
            let new = row.keys().filter(|name| !self.columns.contains(name)).join(", ");
            ensure!(new.is_empty(), "the first row has no {new}, so write NDJSON and not CSV");
        }
        self.line(out, self.columns.iter().map(|name| row.get(name).map(text).unwrap_or_default()))
    }
}
