//! Self-contained HTML pages, with no script and nothing to fetch, and tables.

mod board;
mod chart;
mod curves;
mod entropy;
mod page;
mod ply_table;

pub use curves::curves_page;
pub use entropy::EntropyPage;
pub use ply_table::PlyTable;
