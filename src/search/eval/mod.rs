//! The learned evaluation: a sparse first layer, and heads blended by the kind of position.

mod accumulator;
mod bare_king;
pub mod clusters;
mod evaluation;
pub mod terms;
mod weights;

pub(super) use accumulator::Accumulator;
pub use accumulator::inputs;
pub use evaluation::{CENTIPAWNS_PER_LOGIT, Evaluation};
pub use weights::{HEADS, INPUTS, WIDTH, Weights};
