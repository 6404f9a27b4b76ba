//! Games in tables: CSV, NDJSON and Parquet. Each row is turned into PGN text, so that it is parsed,
//! repaired and counted as any other game is.

mod columns;
mod csv;
mod ndjson;
mod parquet;
mod positions;
mod records;
mod row;
mod sniff;
mod write;

use anyhow::Result;
pub use columns::Columns;
pub use positions::{Places, PositionColumns, PositionRow};
pub use records::{Record, read_records};
pub use sniff::{FORMATS, Format, sniff};
pub use write::{TableFormat, TableWriter, inert};

pub use self::csv::read_csv;
pub use self::ndjson::read_ndjson;
pub use self::parquet::{PARQUET_MAGIC, read_parquet};
use super::pgn::Frame;
use super::skip::Skip;

/// Called for each row. An error of the stream itself comes back as a bare `io::Error`.
pub type RowVisitor<'a> = dyn FnMut(Result<Frame, Skip>) -> Result<()> + 'a;
