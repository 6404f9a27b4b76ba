//! The parts of self-contained pages, with no script and nothing to fetch.

mod board;
mod chart;
mod page;
mod pieces;

pub use board::{Board, board};
pub use chart::{Series, chart};
pub use page::{Page, Section, Surprise, Table, interval_text};
pub use pieces::{piece_svg, symbols};
