//! The layers, each with its backward pass. All are written three times: as fused kernels for the CPU,
//! as fused kernels for CUDA, and from candle's plain ops, which are the reference and run on Metal.

pub mod bridge;
mod cuda;
mod fused;
mod plain;
mod spans;
mod tape;
mod weight;

use std::cell::OnceCell;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use candle_core::{D, Result, Tensor};
pub use cuda::Cuda;
pub use fused::Fused;
pub use plain::Plain;
pub use spans::Spans;
pub use weight::{Gradient, OnCard, Weight};

pub use crate::model::kernels::Precision;
use crate::model::kernels::attention::Attention;
use crate::model::kernels::math;

/// The ops that work on candle's tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Plain(Precision),
    /// Exact in f32.
    Fused(Precision),
}

impl Backend {
    pub const EXACT: Self = Self::Fused(Precision::F32);

    pub fn is_fused(self) -> bool {
        matches!(self, Self::Fused(_))
    }

    /// A matrix product without a gradient. Either side may be a transposed view.
    pub fn product(self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        match self {
            Self::Plain(precision) => plain::product(precision, left, right),
            Self::Fused(precision) => fused::product(precision, left, right),
        }
    }

    /// A scalar where the tensor is.
    pub fn sum_of_squares(self, tensor: &Tensor) -> Result<Tensor> {
        match self {
            // In two rounds, since a GPU gives each sum to one block of threads.
            Self::Plain(_) => tensor.sqr()?.sum_keepdim(D::Minus1)?.sum_all(),
            // candle's own sum has other bits on other processors.
            Self::Fused(_) => {
                Tensor::new(math::sum_of_squares(&bridge::read(tensor)?), tensor.device())
            }
        }
    }

    /// The product with a scalar, which is not copied back from a GPU.
    pub fn scaled(self, tensor: &Tensor, scalar: &Tensor) -> Result<Tensor> {
        match self {
            Self::Plain(_) => tensor.broadcast_mul(scalar),
            Self::Fused(_) => tensor * f64::from(scalar.to_scalar::<f32>()?),
        }
    }
}

fn kept<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// `x + down(relu(up(norm(x)))²)`
pub struct MlpLayer {
    pub gain: Weight,
    pub up: Weight,
    pub down: Weight,
}

/// `x + out(attend(qkv(norm(x))))`
pub struct AttentionLayer {
    pub shape: Attention,
    pub gain: Weight,
    pub qkv: Weight,
    pub out: Weight,
}

/// For a group of logits: which one was right, and how much that counts.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Choice {
    pub chosen: u32,
    pub weight: f32,
}

impl Choice {
    pub fn new(chosen: usize, weight: f32) -> Self {
        Self { chosen: chosen as u32, weight }
    }
}

/// The best few rows of each group, best first.
pub struct Shortlist<'a, O: Pass<'a> + ?Sized> {
    /// Their ids, and one more for their place on the list.
    pub ids: O::Ids,
    pub groups: O::Groups,
    pub places: O::Places,
}

/// One pass through a network whose weights and inputs live for `'a`. If it learns, it records how to
/// go back.
pub trait Pass<'a> {
    /// Rows of floats.
    type Value;
    /// Rows of ids.
    type Ids;
    type Groups;
    type Places;
    /// The sum of the losses in nats, unless it stays on a card.
    type Loss;

    fn ids(&self, ids: &'a [u16], per_row: usize) -> Result<Self::Ids>;

    fn groups(&self, spans: Spans) -> Self::Groups;

    /// One value a row, to which no gradient goes.
    fn column(&self, values: &[f32]) -> Result<Self::Value>;

    fn read(&self, value: &Self::Value) -> Result<Vec<f32>>;

    /// Gives `losses` the rows in parts of whatever size suits. It may use no other value.
    fn in_parts(
        &self,
        value: &Self::Value,
        rows: usize,
        losses: impl FnMut(&Self::Value, Range<usize>) -> Result<()>,
    ) -> Result<()>;

    /// Adds the gradient of all losses to the weights'.
    fn finish(self) -> Result<Self::Loss>;
}

/// A matrix is stored `[inputs, outputs]`.
pub trait Dense<'a>: Pass<'a> {
    fn linear(&self, input: &Self::Value, matrix: &'a Weight) -> Result<Self::Value>;

    /// `base + given * matrix`
    fn add_linear(
        &self,
        base: &Self::Value,
        given: &'a [f32],
        matrix: &'a Weight,
    ) -> Result<Self::Value>;

    /// RMS normalisation of each row.
    fn norm(&self, input: &Self::Value, gain: &'a Weight) -> Result<Self::Value>;

    fn mlp(&self, input: &Self::Value, layer: &'a MlpLayer) -> Result<Self::Value>;
}

pub trait Attend<'a>: Pass<'a> {
    /// Each group is a sequence of its own. With a `cache`, which only the CPU's ops take, there is one,
    /// and it continues the rows in there.
    fn attention(
        &self,
        input: &Self::Value,
        groups: &Self::Groups,
        cache: Option<&mut Vec<f32>>,
        layer: &'a AttentionLayer,
    ) -> Result<Self::Value>;
}

pub trait Embed<'a>: Pass<'a> {
    /// For each row of `ids`, the sum of those rows of the table.
    fn embed(&self, ids: &Self::Ids, table: &'a Weight) -> Result<Self::Value>;

    /// `input * (1 + gate) + shift`. Each group's row of `context` is its gate, then its shift.
    fn gate(
        &self,
        input: &Self::Value,
        context: &Self::Value,
        groups: &Self::Groups,
    ) -> Result<Self::Value>;

    /// Adds to each score the dot product of its embedding with its group's row of `context`.
    fn add_dots(
        &self,
        scores: &Self::Value,
        embedding: (&Self::Ids, &'a Weight),
        context: &Self::Value,
        groups: &Self::Groups,
    ) -> Result<Self::Value>;
}

pub trait Rerank<'a>: Pass<'a> {
    /// `first_place` is the id of the best row's place.
    fn shortlist(
        &self,
        scores: &Self::Value,
        rows: (&Self::Ids, &Self::Groups),
        limit: usize,
        first_place: usize,
    ) -> Result<Shortlist<'a, Self>>;

    /// Adds one of `corrections` to the score of each row on the list.
    fn correct(
        &self,
        scores: &Self::Value,
        groups: &Self::Groups,
        shortlist: &Shortlist<'a, Self>,
        corrections: &Self::Value,
    ) -> Result<Self::Value>;
}

pub trait Lose<'a>: Pass<'a> {
    /// Adds `share` of the weighted cross-entropy of each group of the flattened logits to the loss.
    fn cross_entropy(
        &self,
        logits: &Self::Value,
        groups: &Self::Groups,
        choices: &[Choice],
        share: f32,
    ) -> Result<()>;

    /// For each group, those columns of its row of `logits`.
    fn pick(
        &self,
        logits: &Self::Value,
        columns: &Self::Ids,
        groups: &Self::Groups,
    ) -> Result<Self::Value>;
}

pub trait Ops<'a>: Dense<'a> + Attend<'a> + Embed<'a> + Rerank<'a> + Lose<'a> {}

impl<'a> Ops<'a> for Cuda<'a> {}
impl<'a> Ops<'a> for Fused<'a> {}
impl<'a> Ops<'a> for Plain<'a> {}
