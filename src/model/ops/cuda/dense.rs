//! Linear maps, normalisation and the MLP.

use candle_core::Result;

use super::{Cuda, Slopes, Value, Work, lanes};
use crate::model::kernels::cuda::{BLOCK, Grid, Matrix, Product};
use crate::model::kernels::math::NORM_EPSILON;
use crate::model::ops::Precision::{Bf16, F32};
use crate::model::ops::weight::OnCard;
use crate::model::ops::{Dense, MlpLayer, Precision, Weight};

/// What a block of the norm's backward pass takes: few enough that a batch fills the card.
const BLOCK_VALUES: usize = 8192;

pub(super) struct Normed<'a> {
    /// With its change added.
    pub input: Matrix,
    pub output: Matrix,
    gain: &'a OnCard,
}

impl Normed<'_> {
    /// `residual` is the gradient of a block's output, to which the input was added.
    pub fn backward(
        &self,
        work: &Work,
        gradient: &Matrix,
        residual: Option<&Slopes>,
    ) -> Result<Slopes> {
        let (Self { input, gain, .. }, width) = (self, self.input.columns);
        let block_rows = (BLOCK_VALUES / width).clamp(8, BLOCK);
        let shares = Matrix::new(input.rows.div_ceil(block_rows), width, F32);
        let (out, lowered) = (input.like(F32), (work.precision == Bf16).then(|| input.like(Bf16)));
        let residual = residual.map(|it| &it.values);
        work.queue.launch(
            "rms_norm_backward",
            Grid::blocks(shares.rows),
            &[
                input,
                &gain.value,
                gradient,
                &residual,
                &NORM_EPSILON,
                &lanes(width),
                &block_rows,
                &out,
                &lowered,
                &shares,
            ],
        );
        work.add_rows(&shares, gain.gradient()?);
        Ok(Slopes { lowered, ..work.slopes(out) })
    }
}

impl Work {
    pub(super) fn norm<'a>(
        &self,
        Value { base, change, .. }: &Value,
        gain: &'a Weight,
    ) -> Result<Normed<'a>> {
        let input = if change.is_some() { base.like(F32) } else { base.clone() };
        let (gain, output, lanes) =
            (gain.on_card()?, base.like(self.precision), lanes(base.columns));
        self.queue.launch(
            "rms_norm",
            Grid::threads(base.rows * lanes),
            &[base, change, &input, &gain.value, &NORM_EPSILON, &lanes, &output],
        );
        Ok(Normed { input, output, gain })
    }

    pub(super) fn add_rows(&self, terms: &Matrix, sums: &Matrix) {
        self.queue.launch("add_rows", Grid::blocks(terms.columns.div_ceil(8)), &[terms, sums]);
    }

    /// The input is lowered already.
    pub(super) fn apply(
        &self,
        input: &Matrix,
        weight: &Weight,
        written: Precision,
    ) -> Result<Matrix> {
        let weight = &weight.on_card()?.lowered;
        let out = Matrix::aligned(input.rows, weight.columns, written);
        self.queue.multiply(Product::new(input, weight, &out));
        Ok(out)
    }

    /// Adds to the matrix's gradient, and returns the input's.
    pub(super) fn apply_backward(
        &self,
        (input, weight): (&Matrix, &Weight),
        gradient: &Matrix,
        written: Precision,
    ) -> Result<Matrix> {
        let (weight, to_input) = (weight.on_card()?, input.like(written));
        self.queue.multiply(
            Product::new(input, gradient, weight.gradient()?).left_transposed().added(1.0),
        );
        self.queue.multiply(Product::new(gradient, &weight.lowered, &to_input).right_transposed());
        Ok(to_input)
    }
}

impl<'a> Dense<'a> for Cuda<'a> {
    fn linear(&self, input: &Value, matrix: &'a Weight) -> Result<Value> {
        let (slot, input) = (input.slot, self.work.lowered(&self.work.settled(input)));
        self.result((self.work.apply(&input, matrix, F32)?, None), move |work, gradient, tape| {
            tape.give(
                slot,
                work.slopes(work.apply_backward((&input, matrix), &gradient.lowered(), F32)?),
            )
        })
    }

    /// In f32, since the product is small and what is given may need its digits.
    fn add_linear(&self, base: &Value, given: &'a [f32], matrix: &'a Weight) -> Result<Value> {
        let (slot, base, matrix) = (base.slot, self.work.settled(base), matrix.on_card()?);
        let (given, change) = (self.upload(given, matrix.value.rows)?, base.like(F32));
        self.work.queue.multiply(Product::new(&given, &matrix.value, &change));
        self.result((base, Some(change)), move |work, gradient, tape| {
            let learn = Product::new(&given, &gradient.values, matrix.gradient()?);
            work.queue.multiply(learn.left_transposed().added(1.0));
            tape.give(slot, gradient)
        })
    }

    fn norm(&self, input: &Value, gain: &'a Weight) -> Result<Value> {
        let (slot, normed) = (input.slot, self.work.norm(input, gain)?);
        self.result((normed.output.clone(), None), move |work, gradient, tape| {
            tape.give(slot, normed.backward(work, &gradient.values, None)?)
        })
    }

    fn mlp(&self, input: &Value, layer: &'a MlpLayer) -> Result<Value> {
        let (work, precision) = (&self.work, self.work.precision);
        let (slot, normed) = (input.slot, work.norm(input, &layer.gain)?);
        let hidden = work.apply(&normed.output, &layer.up, precision)?;
        let grid = Grid::eights(hidden.rows, hidden.columns);
        work.queue.launch("squared_relu", grid, &[&hidden]);
        let change = work.apply(&hidden, &layer.down, precision)?;
        self.result((normed.input.clone(), Some(change)), move |work, gradient, tape| {
            let to_hidden =
                work.apply_backward((&hidden, &layer.down), &gradient.lowered(), precision)?;
            work.queue.launch("squared_relu_backward", grid, &[&hidden, &to_hidden]);
            let to_normed =
                work.apply_backward((&normed.output, &layer.up), &to_hidden, precision)?;
            tape.give(slot, normed.backward(work, &to_normed, Some(&gradient))?)
        })
    }
}
