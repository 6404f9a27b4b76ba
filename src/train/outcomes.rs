//! Keeping a model's chances of winning through a fit.
//!
//! Tuning moves the states that the head for the result reads, and a person's games have too few
//! results to train it on. So the head is fitted, by ridge regression, to say what the base said.

use anyhow::Result;
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use crate::model::{Batch, Transformer};

const HEAD: &str = "outcome";
/// Holds the head where it is in the directions that the games say little about.
const RIDGE: f64 = 3.0;

/// By Gauss-Jordan elimination. The rows are a positive definite matrix, and then the right sides.
fn solve(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let count = rows.len();
    for pivot in 0..count {
        let lead: Vec<_> = rows[pivot].iter().map(|it| it / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut().zip(&lead).for_each(|(it, lead)| *it -= factor * lead);
        }
        rows[pivot] = lead;
    }
    rows.iter().flat_map(|row| &row[count..]).copied().collect()
}

/// `batch` gives the inputs of one of so many games.
pub fn with_outcomes_of(
    base: &Transformer,
    tuned: &Transformer,
    games: usize,
    batch: impl Fn(usize) -> Batch + Sync,
) -> Result<Transformer> {
    let (mut weights, model) = (tuned.parameters.to_tensors()?, &base.config.model);
    if let (Some(head), Some(old_head)) =
        (weights.get_mut(HEAD), base.parameters.to_tensors()?.get(HEAD))
    {
        let networks = [base.parameters.network(model)?, tuned.parameters.network(model)?];
        let of_game = |index| {
            let batch = batch(index);
            let [old, new] = networks.each_ref().map(|network| -> Result<_> {
                Ok(Tensor::new(network.states(&batch)?, &Device::Cpu)?
                    .reshape(((), model.width))?)
            });
            let new = new?;
            let errors = (old?.matmul(old_head)? - new.matmul(head)?)?;
            Ok(new.t()?.matmul(&Tensor::cat(&[&new, &errors], 1)?)?)
        };
        let parts = (0..games).into_par_iter().map(of_game).collect::<Result<Vec<_>>>()?;
        let mut rows = Tensor::stack(&parts, 0)?.to_dtype(DType::F64)?.sum(0)?.to_vec2::<f64>()?;
        rows.iter_mut().enumerate().for_each(|(index, row)| row[index] += RIDGE);
        let change = Tensor::from_vec(solve(rows), head.shape(), &Device::Cpu)?;
        *head = (&*head + change.to_dtype(DType::F32)?)?;
    }
    Transformer::new(tuned.config.clone(), &weights, tuned.tables.clone())
}
