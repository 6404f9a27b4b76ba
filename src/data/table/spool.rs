//! Rows of any columns as Parquet. A column's type shows only once all its cells are known, so each
//! waits in a temporary file. The columns of a Parquet input are copied as they are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use parquet::column::writer::ColumnCloseResult;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::parquet_writer::{GROUP_ROWS, create, field, write_column};
use super::{Cell, Column};
use crate::base::files;

const MOST_COLUMNS: usize = 1000;
const CELLS_AT_ONCE: usize = 1024;

/// What holds a cell without loss. A later one holds an earlier one's too, but for a truth value's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CellType {
    Boolean,
    Integer,
    Double,
    Text,
}

impl CellType {
    /// `007` is text, and so is a number with more digits than a double has.
    fn of(text: &str) -> Self {
        let digits = text.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "");
        let is_whole = !text.contains(['.', 'e', 'E']);
        let is_number = serde_json::from_str::<f64>(text).is_ok() && text.trim() == text;
        match digits.trim_start_matches('0').len() {
            _ if matches!(text, "true" | "false") => Self::Boolean,
            _ if is_number && text.parse::<i64>().is_ok() => Self::Integer,
            ..=17 if is_number && !is_whole => Self::Double,
            _ => Self::Text,
        }
    }

    fn column(self, texts: Vec<Option<String>>) -> Column {
        fn parsed<T: std::str::FromStr>(texts: Vec<Option<String>>) -> Vec<Option<T>> {
            texts.into_iter().map(|text| text?.parse().ok()).collect()
        }
        match self {
            Self::Boolean => Column::Boolean(parsed(texts)),
            Self::Integer => Column::Integer(parsed(texts)),
            Self::Double => Column::Double(parsed(texts)),
            Self::Text => Column::Text(texts),
        }
    }
}

struct SpooledColumn {
    /// A line of JSON for each cell.
    file: BufWriter<File>,
    cells: usize,
    /// Of the cells so far.
    seen: Option<CellType>,
    has_huge_integer: bool,
}

impl SpooledColumn {
    fn push(&mut self, cell: &Cell, is_from_json: bool) -> Result<()> {
        let (text, is_text) = match cell {
            Cell::Text(text) if is_from_json || !text.is_empty() => (Some(&**text), is_from_json),
            Cell::Json(json) => (Some(json.get()), false),
            _ => (None, false),
        };
        if let Some(text) = text {
            let own = if is_text { CellType::Text } else { CellType::of(text) };
            let (least, most) = self.seen.map_or((own, own), |seen| (seen.min(own), seen.max(own)));
            self.has_huge_integer |= own == CellType::Integer && text.len() > 15;
            let loses = (least == CellType::Boolean && most != least)
                || (most == CellType::Double && self.has_huge_integer);
            self.seen = Some(if loses { CellType::Text } else { most });
        }
        self.cells += 1;
        serde_json::to_writer(&mut self.file, &text)?;
        Ok(self.file.write_all(b"\n")?)
    }

    fn fill_to(&mut self, rows: usize) -> Result<()> {
        (self.cells..rows).try_for_each(|_| self.push(&Cell::Null, false))
    }
}

#[derive(Default)]
pub struct Spool {
    /// The input, if that is Parquet, and the number of its columns.
    source: Option<(File, usize)>,
    /// The types of columns that may have no value at all, by name.
    usual: &'static [(&'static str, CellType)],
    columns: IndexMap<String, SpooledColumn>,
    rows: usize,
}

impl Spool {
    pub fn new(source: Option<File>, usual: &'static [(&'static str, CellType)]) -> Result<Self> {
        files::allow_many_open();
        let counted = |file: File| {
            let reader = SerializedFileReader::new(file.try_clone()?)?;
            anyhow::Ok((file, reader.metadata().file_metadata().schema().get_fields().len()))
        };
        Ok(Self { source: source.map(counted).transpose()?, usual, ..Self::default() })
    }

    /// In CSV, any text may be a number, and empty text is no value.
    pub fn add(&mut self, row: &IndexMap<String, Cell>, is_from_json: bool) -> Result<()> {
        for (name, cell) in row.iter().skip(self.source.as_ref().map_or(0, |it| it.1)) {
            if !self.columns.contains_key(name) {
                ensure!(
                    self.columns.len() < MOST_COLUMNS,
                    "over {MOST_COLUMNS} columns are not written as Parquet"
                );
                let file = BufWriter::new(tempfile::tempfile()?);
                self.columns.insert(
                    name.clone(),
                    SpooledColumn { file, cells: 0, seen: None, has_huge_integer: false },
                );
            }
            let column = &mut self.columns[name];
            column.fill_to(self.rows).and_then(|()| column.push(cell, is_from_json))?;
        }
        self.rows += 1;
        Ok(())
    }

    pub fn finish(self, out: &mut dyn Write) -> Result<()> {
        let source = self
            .source
            .map(|(file, _)| anyhow::Ok((SerializedFileReader::new(file.try_clone()?)?, file)));
        let source = source.transpose()?;
        let metadata = source.as_ref().map(|it| it.0.metadata());
        let mut fields =
            metadata.map_or(vec![], |it| it.file_metadata().schema().get_fields().to_vec());
        let mut columns = vec![];
        for (name, mut column) in self.columns {
            column.fill_to(self.rows)?;
            let usual =
                self.usual.iter().find(|it| it.0 == name.trim_end_matches("_2")).map(|it| it.1);
            let (kind, mut file) =
                (column.seen.or(usual).unwrap_or(CellType::Text), column.file.into_inner()?);
            file.rewind()?;
            fields.push(field(&name, &kind.column(vec![]))?);
            columns.push((kind, BufReader::new(file).lines()));
        }
        let sizes = match metadata {
            Some(metadata) => {
                metadata.row_groups().iter().map(|it| it.num_rows() as usize).collect_vec()
            }
            None => (0..self.rows)
                .step_by(GROUP_ROWS)
                .map(|first| GROUP_ROWS.min(self.rows - first))
                .collect(),
        };
        let mut writer = create(tempfile::tempfile()?, fields)?;
        for (index, rows) in sizes.into_iter().enumerate().filter(|it| it.1 > 0) {
            let mut group = writer.next_row_group()?;
            if let Some((reader, file)) = &source {
                for chunk in reader.metadata().row_group(index).columns() {
                    let copied = ColumnCloseResult {
                        bytes_written: chunk.compressed_size() as u64,
                        rows_written: rows as u64,
                        metadata: chunk.clone(),
                        bloom_filter: None,
                        column_index: None,
                        offset_index: None,
                    };
                    group.append_column(file, copied)?;
                }
            }
            for (kind, lines) in &mut columns {
                let cells = lines
                    .take(rows)
                    .map(|line| Ok(serde_json::from_str(&line?)?))
                    .chunks(CELLS_AT_ONCE);
                write_column(
                    &mut group,
                    cells
                        .into_iter()
                        .map(|some| some.collect::<Result<_>>().map(|it| kind.column(it))),
                )?;
            }
            group.close()?;
        }
        let mut file = writer.into_inner()?;
        file.rewind()
            .and_then(|()| io::copy(&mut file, out))
            .map(drop)
            .context("cannot write the table")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::table::parquet::read_values;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn no_cell_of_csv_changes_by_the_type_that_it_gets(
            texts in proptest::collection::vec("true|0?[0-9]{0,2}|-?[0-9]\\.[0-9]{1,2}|[1-9][0-9]{16,19}|a", 1..4),
        ) {
            let (mut spool, mut file, mut read) = (Spool::default(), tempfile::tempfile().unwrap(), vec![]);
            for text in &texts {
                spool.add(&[("a".into(), Cell::Text(text.clone()))].into(), false).unwrap();
            }
            spool.finish(&mut file).unwrap();
            read_values(file, &mut |record| {
                read.extend(record.cells);
                Ok(())
            })
            .unwrap();
            prop_assert_eq!(read.len(), texts.len());
            for (cell, text) in read.iter().zip(&texts) {
                let is_short_number = matches!(cell, Cell::Json(_)) && text.len() < 6 && !text.starts_with("00");
                prop_assert!(cell.text() == *text || (is_short_number && cell.text().parse::<f64>() == text.parse()));
            }
        }
    }
}
