//! Parquet, a page at a time, and only the columns that are used.

use std::collections::HashMap;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use parquet::basic::{ConvertedType, Type as PhysicalType};
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::Int96Type;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::columns::Claim;
use super::pages::Pages;
use super::parquet_cells::{cell, require_small, timestamp};
use super::row::Row;
use super::{Cell, Columns, Record, RowVisitor};
use crate::data::budget::Budget;

pub const PARQUET_MAGIC: &[u8] = b"PAR1";
/// Each may hold a page of its own in memory.
const ROWS_AT_ONCE: usize = 16;

/// A member of a group is named as in `players.white.rating`.
fn names(column: &Type) -> Vec<String> {
    if !column.is_group() || column.get_basic_info().converted_type() != ConvertedType::NONE {
        return vec![column.name().into()];
    }
    let members = column.get_fields().iter().flat_map(|member| names(member));
    members.map(|member| format!("{}.{member}", column.name())).collect()
}

fn text(field: &Field) -> String {
    let time = |seconds: i64| {
        format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Field::Float(number) => number.to_string(),
        Field::Double(number) => number.to_string(),
        Field::Date(days) => {
            let day = chrono::DateTime::from_timestamp(86_400 * i64::from(*days), 0);
            day.map_or(String::new(), |day| day.date_naive().to_string().replace('-', "."))
        }
        Field::TimeMillis(time_of_day) => time(i64::from(*time_of_day) / 1000),
        Field::TimeMicros(time_of_day) => time(time_of_day / 1_000_000),
        Field::TimestampMillis(moment) | Field::TimestampMicros(moment) => moment.to_string(),
        Field::ListInternal(list) => list.elements().iter().map(text).join(" "),
        other => other.to_string(),
    }
}

/// Returns the bytes of its text.
fn fill(
    row: &mut Row,
    name: &str,
    field: &Field,
    claims: &HashMap<String, Claim>,
) -> Result<usize> {
    if let Field::Group(members) = field {
        let of_member = |(member, field)| fill(row, &format!("{name}.{member}"), field, claims);
        return members.get_column_iter().map(of_member).sum();
    }
    let Some(&claim) = claims.get(name) else { return Ok(0) };
    let text = text(field);
    let bytes = text.len();
    row.set(claim, text);
    require_small(bytes).map(|()| bytes)
}

fn open(file: File) -> Result<SerializedFileReader<Pages>> {
    let reader =
        SerializedFileReader::new(Pages(file)).context("the Parquet file is cut off or damaged")?;
    for chunk in reader.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        use parquet::basic::Compression::{GZIP, SNAPPY, UNCOMPRESSED, ZSTD};
        let is_read = matches!(chunk.compression(), UNCOMPRESSED | SNAPPY | ZSTD(_) | GZIP(_));
        ensure!(is_read, "the compressions of Parquet that are read are snappy, zstd and gzip");
    }
    Ok(reader)
}

fn unreadable(row: u64) -> String {
    format!("cannot read row {row}")
}

fn read(file: File, columns: &Columns, budget: &Budget, visit: &mut RowVisitor) -> Result<()> {
    let reader = open(file)?;
    let schema = reader.metadata().file_metadata().schema();
    let all: Vec<_> = schema.get_fields().iter().flat_map(|column| names(column)).collect();
    columns.check(&all)?;
    let claims: HashMap<_, _> = all
        .into_iter()
        .filter_map(|name| columns.claim(&name).map(|claim| (name, claim)))
        .collect();
    let used = schema
        .get_fields()
        .iter()
        .filter(|column| names(column).iter().any(|name| claims.contains_key(name)));
    let projection =
        Type::group_type_builder(schema.name()).with_fields(used.cloned().collect()).build()?;
    for (cells, number) in
        reader.get_row_iter(Some(projection))?.with_batch_size(ROWS_AT_ONCE).zip(1..)
    {
        let cells = cells.with_context(|| unreadable(number))?;
        let mut row = Row::default();
        for (name, field) in cells.get_column_iter() {
            budget
                .spend(fill(&mut row, name, field, &claims).with_context(|| unreadable(number))?)?;
        }
        visit(Ok(row.into_frame(number)))?;
    }
    Ok(())
}

/// The crate panics on some damaged pages, and on types that it has no reader for.
fn guarded(read: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
        Err(anyhow!("the Parquet file is damaged, or a column has a type that is not read"))
    })
}

pub fn read_parquet(
    file: File,
    columns: &Columns,
    budget: &Budget,
    visit: &mut RowVisitor,
) -> Result<()> {
    guarded(|| read(file, columns, budget, visit))
}

/// Spark's timestamps, of which the crate's rows keep only the milliseconds.
fn next_int96(column: &mut ColumnReaderImpl<Int96Type>) -> Result<Cell> {
    let mut values = vec![];
    column.read_records(1, Some(&mut vec![]), None, &mut values)?;
    let exact = values.first().and_then(|it| {
        let nanoseconds = it.to_nanos().wrapping_sub(it.to_seconds().wrapping_mul(1_000_000_000));
        timestamp((it.to_seconds(), nanoseconds as u32), false)
    });
    Ok(exact.unwrap_or(Cell::Null))
}

/// Every row with all its cells.
pub fn read_values(file: File, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
    guarded(|| {
        let (reader, mut numbers) = (open(file)?, 1..);
        let schema = reader.metadata().file_metadata().schema_descr();
        let columns = schema.root_schema().get_fields();
        let names = columns.iter().map(|column| column.name().to_owned()).collect();
        for group in (0..reader.num_row_groups()).map(|index| reader.get_row_group(index)) {
            let (group, mut old_times) = (group?, vec![]);
            for (index, leaf) in schema.columns().iter().enumerate() {
                if leaf.physical_type() == PhysicalType::INT96 {
                    ensure!(
                        leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0,
                        "{} nests times of the old type INT96, which would lose digits",
                        leaf.path()
                    );
                    let column = get_typed_column_reader(group.get_column_reader(index)?);
                    old_times.push((schema.get_column_root_idx(index), column));
                }
            }
            for (row, number) in group.get_row_iter(None)?.zip(&mut numbers) {
                let row = row.with_context(|| unreadable(number))?;
                let cells =
                    row.get_column_iter().zip(columns).map(|(it, column)| cell(it.1, column));
                let mut cells =
                    cells.collect::<Result<Vec<_>>>().with_context(|| unreadable(number))?;
                for (index, column) in &mut old_times {
                    cells[*index] = next_int96(column).with_context(|| unreadable(number))?;
                }
                visit(Record::new(number, &names, cells))?;
            }
        }
        Ok(())
    })
}
