//! Parquet's values as cells, with every digit that they have.

use anyhow::{Result, ensure};
use chrono::{DateTime, NaiveTime};
use indexmap::IndexMap;
use itertools::Itertools;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::record::Field;
use parquet::schema::types::Type;
use serde_json::value::RawValue;

use super::Cell;
use crate::data::pgn::MAX_GAME_BYTES;

pub fn require_small(bytes: usize) -> Result<()> {
    ensure!(bytes <= MAX_GAME_BYTES, "a cell is longer than {} MiB", MAX_GAME_BYTES >> 20);
    Ok(())
}

/// Seconds and nanoseconds.
fn split(count: i64, unit: &TimeUnit) -> (i64, u32) {
    let per_second = match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => 1_000_000_000,
    };
    (
        count.div_euclid(per_second),
        (count.rem_euclid(per_second) * (1_000_000_000 / per_second)) as u32,
    )
}

pub fn timestamp((seconds, nanoseconds): (i64, u32), is_utc: bool) -> Option<Cell> {
    let moment = DateTime::from_timestamp(seconds, nanoseconds)?.naive_utc();
    Some(Cell::Text(format!("{moment}{}", if is_utc { "+00:00" } else { "" })))
}

fn time(count: i64, column: &Type) -> Option<Cell> {
    match column.get_basic_info().logical_type_ref()? {
        LogicalType::Timestamp(it) => timestamp(split(count, &it.unit), it.is_adjusted_to_u_t_c),
        LogicalType::Time(it) => {
            let (seconds, nanoseconds) = split(count, &it.unit);
            let time = NaiveTime::from_num_seconds_from_midnight_opt(
                seconds.try_into().ok()?,
                nanoseconds,
            )?;
            Some(Cell::Text(time.to_string()))
        }
        _ => None,
    }
}

/// The type of a member, or the column's own where there is none.
fn member(column: &Type, index: usize) -> &Type {
    column.is_group().then(|| column.get_fields().get(index)).flatten().map_or(column, |it| it)
}

/// A list has a repeated group around its element, unless it is of an old writer.
fn element(column: &Type) -> &Type {
    if column.get_basic_info().converted_type() != ConvertedType::LIST {
        return column;
    }
    let repeated = member(column, 0);
    let is_wrapper =
        repeated.is_group() && repeated.get_fields().len() == 1 && repeated.name() != "array";
    if is_wrapper { member(repeated, 0) } else { repeated }
}

/// Text if it is, and otherwise hexadecimal.
fn binary(bytes: &[u8], column: &Type) -> String {
    let hex = |part: &[u8]| part.iter().map(|byte| format!("{byte:02x}")).join("");
    if column.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid) {
        return [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-");
    }
    str::from_utf8(bytes).map_or_else(|_| hex(bytes), Into::into)
}

pub fn cell(field: &Field, column: &Type) -> Result<Cell> {
    let number = |digits: String| {
        RawValue::from_string(digits.clone()).map_or(Cell::Text(digits), Cell::Json)
    };
    Ok(match field {
        Field::Null => Cell::Null,
        Field::Str(text) => require_small(text.len()).map(|()| Cell::Text(text.clone()))?,
        Field::Bytes(bytes) => {
            require_small(bytes.len()).map(|()| Cell::Text(binary(bytes.data(), column)))?
        }
        Field::Float(float) => number(format!("{float:?}")),
        Field::Double(float) => number(format!("{float:?}")),
        Field::Long(count)
        | Field::TimeMicros(count)
        | Field::TimestampMillis(count)
        | Field::TimestampMicros(count) => {
            time(*count, column).unwrap_or_else(|| number(field.to_string()))
        }
        Field::ListInternal(list) => {
            let items = list.elements().iter().map(|item| cell(item, element(column)));
            Cell::of(items.collect::<Result<Vec<_>>>()?)
        }
        Field::Group(members) => {
            let named = |(index, (name, field))| Ok((name, cell(field, member(column, index))?));
            Cell::of(
                members
                    .get_column_iter()
                    .enumerate()
                    .map(named)
                    .collect::<Result<IndexMap<_, _>>>()?,
            )
        }
        Field::MapInternal(map) => {
            let [keys, values] = [0, 1].map(|index| member(member(column, 0), index));
            let entries = map
                .entries()
                .iter()
                .map(|it| Ok((cell(&it.0, keys)?.text(), cell(&it.1, values)?)));
            Cell::of(entries.collect::<Result<IndexMap<_, _>>>()?)
        }
        // A decimal without places ends in a point.
        other => number(other.to_string().trim_end_matches('.').into()),
    })
}
