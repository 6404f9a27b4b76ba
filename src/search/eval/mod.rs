//! The evaluation, an NNUE: a sparse first layer that is kept up move by move, and heads blended by the kind of position.

mod accumulator;
mod bare_king;
pub mod clusters;
mod nnue;
pub mod terms;
mod weights;

pub(super) use accumulator::Accumulator;
pub use accumulator::inputs;
pub use nnue::{CENTIPAWNS_PER_LOGIT, Nnue};
pub use weights::{HEADS, INPUTS, NnueWeights, WIDTH};
