//! The maintainers' jobs: tuning the search, calibrating the levels, test suites and benchmarks.

pub mod bench;
pub mod calibrate;
mod endings;
mod suite;
pub mod tune;

pub use endings::{EndingsPlan, Goal, PlayedEnding};
pub use suite::{Attempt, solve};

// What the commands for these jobs have to name.
pub use crate::base::lanes::instructions;
pub use crate::predict::{LEVEL_NODES, Level, Tilt};
pub use crate::search::Technique;
pub use crate::train::{Agreement, OptimizerKind, ThinkPlan, ThinkReport, TrainingConfig};
