//! Reading and writing PGN, filters, and shards.

mod dataset;
mod download;
mod epd;
mod fact_store;
mod filter;
mod manifest;
pub mod pgn;
mod prepare;
mod producer;
mod reader;
mod remark;
mod shard;
mod skip;
mod source;
mod table;
mod tally;
mod unfinished;
mod unpack;

pub use dataset::{Dataset, Split};
pub use download::Remote;
pub use epd::Epd;
pub use fact_store::FactStore;
pub use filter::{Filter, Keep, REFERENCE_MAX_PLIES};
pub use prepare::{PrepareOptions, Prepared, prepare};
pub use reader::{Batches, Bookmark, GameReader, Written};
pub use shard::{ShardRecord, Summary};
pub use skip::Reason;
pub use source::Source;
pub use table::{Columns, Places, PositionColumns, PositionRow, Record, read_records};
pub use tally::Tally;
pub use unfinished::ShardCounts;
