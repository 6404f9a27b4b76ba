//! Bits per ply, with slices and intervals.

mod correlation;
mod faults;
mod interval;
mod plies;
mod report;
mod score;

pub use faults::Faults;
pub use plies::{ScoredPly, scored_plies};
pub use report::{Comparison, Figures, Report, Slice, TimeFit, Totals, Unmasked};
pub use score::{GameScore, PlyScore, Scorer};
