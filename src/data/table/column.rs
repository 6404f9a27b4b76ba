//! Typed columns, in which `None` is a value that is not known.

use chrono::NaiveDate;

use super::Cell;

/// The values of one column of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Truth values.
    Boolean(Vec<Option<bool>>),
    /// Whole numbers.
    Integer(Vec<Option<i64>>),
    /// Numbers of single precision.
    Float(Vec<Option<f32>>),
    /// Numbers of double precision.
    Double(Vec<Option<f64>>),
    /// Text.
    Text(Vec<Option<String>>),
    /// Days since 1970.
    Date(Vec<Option<i32>>),
}

/// Some rows, by column.
pub type Block = Vec<(&'static str, Column)>;

impl Column {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Boolean(values) => values.len(),
            Self::Integer(values) => values.len(),
            Self::Float(values) => values.len(),
            Self::Double(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Date(values) => values.len(),
        }
    }

    pub(super) fn cell(&self, row: usize) -> Cell {
        match self {
            Self::Boolean(values) => Cell::of(values[row]),
            Self::Integer(values) => Cell::of(values[row]),
            Self::Float(values) => Cell::of(values[row]),
            Self::Double(values) => Cell::of(values[row]),
            Self::Text(values) => values[row].clone().map_or(Cell::Null, Cell::Text),
            Self::Date(values) => values[row]
                .and_then(NaiveDate::from_epoch_days)
                .map_or(Cell::Null, |it| Cell::Text(it.to_string())),
        }
    }
}
