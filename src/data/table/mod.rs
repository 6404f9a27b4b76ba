//! Games in tables: CSV, JSON and Parquet. Each row is turned into PGN text, so that it is parsed,
//! repaired and counted as any other game is.

mod blocks;
mod cell;
mod column;
mod columns;
mod csv;
mod document;
mod extend;
mod ndjson;
mod pages;
mod parquet;
mod parquet_cells;
mod parquet_writer;
mod positions;
mod records;
mod row;
mod sniff;
mod spool;
mod write;

use anyhow::Result;
pub use blocks::BlockWriter;
pub use cell::Cell;
pub use column::{Block, Column};
pub use columns::Columns;
pub use document::unfolded;
pub use extend::{Addition, Extension, RowCounts};
pub use positions::{PUZZLE_HEADER, Places, PositionColumns, PositionRow};
pub use records::{Record, read_records};
pub use sniff::{FORMATS, Format, sniff};
pub use spool::{CellType, Spool};
pub use write::{TableFormat, TableWriter};

pub use self::csv::read_csv;
pub use self::ndjson::read_ndjson;
pub use self::parquet::{PARQUET_MAGIC, read_parquet};
use super::pgn::Frame;
use super::skip::Skip;

/// Called for each row. An error of the stream itself comes back as a bare `io::Error`.
pub type RowVisitor<'a> = dyn FnMut(Result<Frame, Skip>) -> Result<()> + 'a;
