//! Bits per ply, with slices and intervals.

mod compare;
mod correlation;
mod faults;
mod interval;
mod mean;
mod plies;
mod report;
mod score;

pub use compare::{Contest, Standing};
pub use faults::Faults;
pub use mean::Mean;
pub use plies::{ScoredPly, scored_plies};
pub use report::{Comparison, Figures, Report, Slice, TimeFit, Totals, Unmasked};
pub use score::{GameScore, PlyScore, Scorer};
