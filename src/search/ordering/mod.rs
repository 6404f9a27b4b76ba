//! Move ordering by the linear part of a logistic regression that predicts a beta cutoff.

mod cutoffs;
mod features;
mod picker;
mod weights;

pub use cutoffs::{CutoffSampler, Trial};
pub(super) use features::Hints;
pub use features::{COUNTS, FLAGS};
pub(super) use picker::{Picker, ScoredMove};
pub use weights::Ordering;
