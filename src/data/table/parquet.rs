//! Parquet, a page at a time, and only the columns that are used.

use std::collections::HashMap;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use parquet::basic::ConvertedType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;
use serde_json::Value;

use super::columns::Claim;
use super::row::Row;
use super::{Columns, Record, RowVisitor};

pub const PARQUET_MAGIC: &[u8] = b"PAR1";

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

fn fill(row: &mut Row, name: &str, field: &Field, claims: &HashMap<String, Claim>) {
    if let Field::Group(members) = field {
        for (member, field) in members.get_column_iter() {
            fill(row, &format!("{name}.{member}"), field, claims);
        }
    } else if let Some(&claim) = claims.get(name) {
        row.set(claim, text(field));
    }
}

fn open(file: File) -> Result<SerializedFileReader<File>> {
    SerializedFileReader::new(file).context("the Parquet file is cut off or damaged")
}

fn unreadable(row: u64) -> String {
    format!("cannot read row {row}; the compressions read are snappy, zstd and gzip")
}

fn read(file: File, columns: &Columns, visit: &mut RowVisitor) -> Result<()> {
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
    for (cells, number) in reader.get_row_iter(Some(projection))?.zip(1..) {
        let cells = cells.with_context(|| unreadable(number))?;
        let mut row = Row::default();
        cells.get_column_iter().for_each(|(name, field)| fill(&mut row, name, field, &claims));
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

pub fn read_parquet(file: File, columns: &Columns, visit: &mut RowVisitor) -> Result<()> {
    guarded(|| read(file, columns, visit))
}

fn value(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => (*flag).into(),
        Field::Str(_) | Field::Bytes(_) => text(field).into(),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::Group(members) => {
            members.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect()
        }
        Field::Float(_) | Field::Double(_) => {
            text(field).parse().map_or(Value::Null, Value::Number)
        }
        other => other.to_string().parse().map_or_else(|_| other.to_string().into(), Value::Number),
    }
}

/// Every row with all its cells.
pub fn read_values(file: File, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
    guarded(|| {
        let reader = open(file)?;
        let columns = reader.metadata().file_metadata().schema().get_fields();
        let names = columns.iter().map(|column| column.name().to_owned()).collect();
        for (cells, number) in reader.get_row_iter(None)?.zip(1..) {
            let cells = cells.with_context(|| unreadable(number))?;
            visit(Record::new(
                number,
                &names,
                cells.get_column_iter().map(|it| value(it.1)).collect(),
            ))?;
        }
        Ok(())
    })
}
