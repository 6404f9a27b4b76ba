//! The evaluation, an NNUE: a sparse first layer that is kept up move by move, and heads blended
//! by the kind of position.

pub mod attacks;
mod bare_king;
pub mod clusters;
mod evaluator;
mod file;
mod kpk;
mod nnue;
pub mod pawns;
pub mod pieces;
pub mod terms;
mod weights;

pub use evaluator::Evaluator;
pub use nnue::{CENTIPAWNS_PER_LOGIT, Nnue};
pub use weights::{ATTACK_UNITS, ATTACK_WIDTH, CHANNELS, HEADS, Head, NnueWeights, Tensor, WIDTH};
