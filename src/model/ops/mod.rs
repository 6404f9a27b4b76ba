//! The layers. Each is written from plain candle ops, which run on any device and are the
//! reference, and again as one fused CPU op with its own backward pass.

mod attention;
pub mod bridge;
mod cross_entropy;
mod dense;
mod embed;
mod padding;
mod plain;
mod plain_attention;
mod shortlist;
mod spans;

pub use attention::AttentionLayer;
use candle_core::Tensor;
pub use cross_entropy::{Choices, Masked, cross_entropy, masked_cross_entropy};
pub use dense::{MlpLayer, linear, norm, product, scaled};
pub use embed::{embed, embed_dot, embed_gated};
pub use plain::{Precision, sum_of_squares};
pub use shortlist::Shortlist;
pub use spans::Spans;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Plain(Precision),
    Fused,
}

/// A parameter as one worker sees it.
#[derive(Clone)]
pub struct Weight {
    pub value: Tensor,
    /// Fused ops add straight to this. Going through candle's gradient store would cost three
    /// passes over every weight for every batch. `None` outside training.
    pub gradient: Option<Tensor>,
}
