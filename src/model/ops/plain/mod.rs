//! The layers from candle's ops, in as few kernels as they allow. They are the reference for the
//! fused ones, and what Metal runs.

mod attention;
mod dense;
mod embed;
mod grid;
mod loss;
mod shortlist;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use candle_core::{DType, Device, Result, Tensor};
use grid::Grid;

use super::tape::{Slot, Sum, Tape};
use super::{Pass, Precision, Spans, Weight};

/// Tensor cores are slow unless the rows of a matrix are a multiple of this long.
const ALIGNMENT: usize = 8;

pub struct Plain<'a> {
    precision: Precision,
    device: &'a Device,
    tape: Tape<'a, Tensor>,
    losses: RefCell<Vec<Tensor>>,
}

/// Always f32. Scores are `[rows, 1]`.
#[derive(Clone)]
pub struct Value {
    tensor: Tensor,
    slot: Slot,
}

impl Sum for Tensor {
    fn plus(self, other: Self) -> Result<Self> {
        self + other
    }
}

fn lower(precision: Precision, tensor: &Tensor) -> Result<Tensor> {
    tensor.to_dtype(if precision == Precision::Bf16 { DType::BF16 } else { DType::F32 })
}

fn raise(tensor: &Tensor) -> Result<Tensor> {
    tensor.to_dtype(DType::F32)
}

pub(super) fn product(precision: Precision, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    raise(&lower(precision, left)?.matmul(&lower(precision, right)?)?)
}

/// With zeros along one axis up to the alignment. Padding a tiny one would cost more than it saves.
fn aligned(tensor: &Tensor, axis: usize) -> Result<Tensor> {
    let length = tensor.dim(axis)?;
    let padding = if length < ALIGNMENT { 0 } else { length.next_multiple_of(ALIGNMENT) - length };
    tensor.pad_with_zeros(axis, 0, padding)
}

impl Weight {
    /// Once for all of a step's batches. `axis` is the one that may need [aligning](aligned).
    fn lowered(&self, precision: Precision, axis: usize) -> Result<Tensor> {
        if let Some(lowered) = self.forms.lowered.get() {
            return Ok(lowered.clone());
        }
        let lowered = aligned(&lower(precision, &self.value)?, axis)?;
        Ok(self.forms.lowered.get_or_init(|| lowered).clone())
    }

    /// It may have padding.
    fn accumulate(&self, gradient: &Tensor) -> Result<()> {
        let (mut sum, mut gradient) = (self.gradient()?, gradient.clone());
        for (axis, &length) in self.value.dims().iter().enumerate() {
            gradient = gradient.narrow(axis, 0, length)?;
        }
        *sum = (&*sum + raise(&gradient)?)?;
        Ok(())
    }
}

impl<'a> Plain<'a> {
    pub fn new(precision: Precision, device: &'a Device, learns: bool) -> Self {
        Self { precision, device, tape: Tape::new(learns), losses: RefCell::default() }
    }

    fn result(
        &self,
        tensor: Tensor,
        backward: impl FnOnce(Tensor, &Tape<'a, Tensor>) -> Result<()> + 'a,
    ) -> Result<Value> {
        Ok(Value { tensor, slot: self.tape.record(backward) })
    }
}

impl<'a> Pass<'a> for Plain<'a> {
    type Value = Value;
    type Ids = Tensor;
    type Groups = Rc<Grid>;
    /// `[groups, longest]`: the rows' places in their groups.
    type Places = Tensor;
    type Loss = Tensor;

    /// Ids are most of what crosses to a card, so they go as two bytes each.
    fn ids(&self, ids: &'a [u16], per_row: usize) -> Result<Tensor> {
        let bytes =
            Tensor::from_slice(bytemuck::cast_slice::<_, u8>(ids), (ids.len(), 2), self.device)?;
        let byte = |place| bytes.narrow(1, place, 1)?.to_dtype(DType::U32);
        let high = usize::from(cfg!(target_endian = "little"));
        (byte(1 - high)? + (byte(high)? * 256.0)?)?.reshape(((), per_row))
    }

    fn groups(&self, spans: Spans) -> Rc<Grid> {
        Grid::new(spans, self.device).into()
    }

    fn column(&self, values: &[f32]) -> Result<Value> {
        self.result(Tensor::from_slice(values, (values.len(), 1), self.device)?, |_, _| Ok(()))
    }

    fn read(&self, value: &Value) -> Result<Vec<f32>> {
        value.tensor.flatten_all()?.to_vec1()
    }

    fn in_parts(
        &self,
        whole: &Value,
        rows: usize,
        mut losses: impl FnMut(&Value, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        losses(whole, 0..rows)
    }

    fn finish(self) -> Result<Tensor> {
        self.tape.rewind()?;
        Tensor::stack(&self.losses.take(), 0)?.sum_all()
    }
}
