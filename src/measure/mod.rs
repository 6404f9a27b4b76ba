//! Bits per ply, with slices and intervals.

mod faults;
mod interval;
mod report;
mod score;

pub use faults::Faults;
pub use report::{Comparison, Figures, Report, Totals};
pub use score::{GameScore, PlyScore, Scorer};
