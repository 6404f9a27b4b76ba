//! PGN, tables and pages in and out, the one filter, and shards.

mod budget;
mod dataset;
mod download;
mod epd;
mod fact_store;
mod filter;
mod games;
pub mod html;
mod http;
mod iter;
mod latest;
mod lichess;
mod manifest;
mod part;
pub mod pgn;
mod prepare;
mod producer;
mod reader;
mod remark;
mod remote;
mod repeats;
mod shard;
mod skip;
mod source;
mod table;
mod tally;
mod unfinished;
mod unpack;

pub use dataset::{Dataset, Split};
pub use epd::Epd;
pub use fact_store::FactStore;
pub use filter::{Filter, Keep, REFERENCE_MAX_PLIES};
pub use games::{Games, commonest_names};
pub use iter::{GameIter, WrittenGames};
pub use latest::Latest;
pub use part::Part;
pub use pgn::{Decoding, MoveTree, TreeMove};
pub use prepare::{Prepared, Preparing};
pub use reader::{Batches, Written};
pub use remote::Remote;
pub use repeats::Repeats;
pub use shard::{ShardRecord, Summary};
pub(crate) use skip::Reason;
pub use source::Source;
pub use table::{
    Addition, BlockWriter, Cell, CellType, Column, Columns, Extension, PUZZLE_HEADER, Places,
    PositionColumns, PositionRow, Record, RowCounts, TableFormat, read_records,
};
pub use tally::Tally;
pub use unfinished::ShardCounts;
