//! The layers as fused kernels for a CUDA card.

mod attention;
mod dense;
mod embed;
mod loss;
mod rows;
mod shortlist;
mod sort;

use std::ops::Range;
use std::rc::Rc;

use candle_core::{Result, bail};
use rows::{Groups, Ids};

use super::tape::{Slot, Sum, Tape};
use super::weight::OnCard;
use super::{Pass, Precision, Spans, Weight};
use crate::model::kernels::cuda::{Matrix, Queue, WARP};

pub struct Cuda<'a> {
    work: Work,
    tape: Tape<'a, Slopes>,
    /// The one value to which losses are added, if the pass learns.
    nats: Option<Matrix>,
}

/// Where launches go, and the precision in which they multiply.
#[derive(Clone)]
struct Work {
    queue: Queue,
    precision: Precision,
}

/// `base + change`. The sum is left to the next norm, which reads both anyway.
#[derive(Clone)]
pub struct Value {
    base: Matrix,
    change: Option<Matrix>,
    slot: Slot,
}

/// A gradient, with a copy for products if the kernel that made it wrote that too.
struct Slopes {
    work: Work,
    values: Matrix,
    lowered: Option<Matrix>,
}

impl Slopes {
    fn lowered(&self) -> Matrix {
        self.lowered.clone().unwrap_or_else(|| self.work.lowered(&self.values))
    }
}

impl Sum for Slopes {
    fn plus(self, other: Self) -> Result<Self> {
        Ok(self.work.slopes(self.work.sum(&self.values, Some(&other.values))))
    }
}

impl Work {
    fn slopes(&self, values: Matrix) -> Slopes {
        Slopes { work: self.clone(), values, lowered: None }
    }

    /// In f32, and without gaps.
    fn sum(&self, left: &Matrix, right: Option<&Matrix>) -> Matrix {
        let sum = left.like(Precision::F32);
        self.queue.combine(left, right, &sum);
        sum
    }

    fn settled(&self, Value { base, change, .. }: &Value) -> Matrix {
        change.as_ref().map_or_else(|| base.clone(), |change| self.sum(base, Some(change)))
    }

    /// As products take it. The kernels of large matrices write them so already.
    fn lowered(&self, matrix: &Matrix) -> Matrix {
        let lowered = Matrix::aligned(matrix.rows, matrix.columns, self.precision);
        if (matrix.precision, matrix.stride) == (lowered.precision, lowered.stride) {
            return matrix.clone();
        }
        self.queue.combine(matrix, None, &lowered);
        lowered
    }
}

/// How many threads share the work on so many values, of which each takes about eight.
fn lanes(values: usize) -> usize {
    values.div_ceil(8).next_power_of_two().min(WARP)
}

impl Weight {
    fn on_card(&self) -> Result<&OnCard> {
        let Some(placed) = &self.on_card else { bail!("this network is not on a card") };
        Ok(placed)
    }
}

impl OnCard {
    fn gradient(&self) -> Result<&Matrix> {
        let Some(gradient) = &self.gradient else { bail!("this network is not being trained") };
        Ok(gradient)
    }
}

impl<'a> Cuda<'a> {
    pub fn new(precision: Precision, queue: Queue, nats: Option<Matrix>) -> Self {
        Self { work: Work { queue, precision }, tape: Tape::new(nats.is_some()), nats }
    }

    fn result(
        &self,
        (base, change): (Matrix, Option<Matrix>),
        backward: impl FnOnce(&Work, Slopes, &Tape<'a, Slopes>) -> Result<()> + 'a,
    ) -> Result<Value> {
        let work = self.work.clone();
        let slot = self.tape.record(move |gradient, tape| backward(&work, gradient, tape));
        Ok(Value { base, change, slot })
    }

    fn upload(&self, values: &[f32], columns: usize) -> Result<Matrix> {
        let shape = [values.len() / columns, columns];
        Ok(Matrix::within(self.work.queue.upload(values)?, shape, Precision::F32))
    }
}

impl<'a> Pass<'a> for Cuda<'a> {
    type Value = Value;
    type Ids = Ids;
    type Groups = Rc<Groups>;
    type Places = shortlist::Places;
    type Loss = ();

    fn ids(&self, ids: &'a [u16], per_row: usize) -> Result<Ids> {
        Ok(Ids { values: self.work.queue.upload(ids)?, rows: ids.len() / per_row, per_row })
    }

    fn groups(&self, spans: Spans) -> Rc<Groups> {
        Groups::new(spans, &self.work.queue).into()
    }

    fn column(&self, values: &[f32]) -> Result<Value> {
        self.result((self.upload(values, 1)?, None), |_, _, _| Ok(()))
    }

    fn read(&self, value: &Value) -> Result<Vec<f32>> {
        self.work.queue.read(&self.work.sum(&value.base, value.change.as_ref()))
    }

    fn in_parts(
        &self,
        whole: &Value,
        rows: usize,
        mut losses: impl FnMut(&Value, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        losses(whole, 0..rows)
    }

    fn finish(self) -> Result<()> {
        self.tape.rewind()
    }
}
