//! Self-contained HTML pages, with no script and nothing to fetch, and tables.

mod board;
mod chart;
mod compare;
mod curves;
mod entropy;
mod page;
mod pieces;
mod ply_table;
mod prediction_table;
mod review;
mod slices;

pub use compare::ComparePage;
pub use curves::curves_page;
pub use entropy::EntropyPage;
pub use pieces::piece_svg;
pub use ply_table::PlyTable;
pub use prediction_table::{TableFormat, TableWriter};
pub use review::review_page;
