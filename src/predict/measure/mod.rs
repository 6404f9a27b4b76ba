//! Bits per ply, with slices and intervals.

mod correlation;
mod faults;
mod interval;
mod mean;
mod page;
mod plies;
mod ply_columns;
mod report;
mod score;
mod scoring;
pub mod slices;

pub use faults::Faults;
pub use mean::{Mean, t_quantile};
pub use plies::{Quality, ScoredPly, scored_plies};
pub use report::{Comparison, Figures, Report, Slice, TimeFit, Totals, Unmasked};
pub use score::{GameScore, Judge, PlyScore};
pub use scoring::{Scores, Scoring};
