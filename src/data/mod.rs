//! Reading and writing PGN, filters, and shards.

mod dataset;
mod download;
mod epd;
mod filter;
mod manifest;
pub mod pgn;
mod prepare;
mod producer;
mod reader;
mod shard;
mod skip;
mod source;
mod unfinished;
mod unpack;

pub use dataset::{Dataset, Split};
pub use download::Remote;
pub use epd::Epd;
pub use filter::{Filter, Keep, REFERENCE_MAX_PLIES};
pub use prepare::{PrepareOptions, Prepared, prepare};
pub use reader::{Batches, Bookmark, GameReader, Written};
pub use shard::{ShardRecord, Summary};
pub use skip::{Reason, Tally};
pub use source::Source;
pub use unfinished::ShardCounts;
