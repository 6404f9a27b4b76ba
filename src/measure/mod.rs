//! Bits per ply, with slices and intervals.

mod interval;
mod report;
mod score;

pub use report::{Figures, Report, Totals};
pub use score::Scorer;
