//! How near a device's loss and gradients come to those of the CPU's fused ops.

use anyhow::Result;
use candle_core::{Device, Tensor};
use serde::Serialize;

use super::collator::Collator;
use super::stream::example;
use super::trainer::Trainer;
use super::{OptimizerKind, ProcessGroup, Recipe};
use crate::chess::{GameRecord, Tiers};
use crate::data::{GameReader, ShardRecord};
use crate::model::ops::{Backend, Precision};
use crate::model::{Batch, Compute, Condition, Parameters};

const GAMES_PER_STEP: usize = 3;
/// Half the matrices start at zero, and would hide the layers behind them.
const STIRRING_STEPS: u64 = 4;

/// Errors are relative.
#[derive(Serialize)]
pub struct Agreement {
    pub precision: Precision,
    pub loss_error: f64,
    pub worst_tensor: String,
    /// In the gradient of that tensor.
    pub gradient_error: f64,
    pub agrees: bool,
}

fn length(tensor: &Tensor) -> Result<f64> {
    Ok(f64::from(Compute::CPU.backend.sum_of_squares(tensor)?.to_scalar::<f32>()?).sqrt())
}

/// On some example games, in each precision or `only` in one.
pub fn agreement(
    recipe: &Recipe,
    device: &Device,
    only: Option<Precision>,
) -> Result<Vec<Agreement>> {
    let mut recipe = recipe.clone();
    recipe.optimizer.kind = OptimizerKind::Adamw;
    super::memory::check_training(&recipe, &Compute::CPU, 1)?;
    let games = GameReader::example().collect()?.0;
    let examples = |game: &GameRecord, batch: &mut Batch| {
        let record = ShardRecord { scored: vec![true; game.moves.len()], game: game.clone() };
        batch.push(
            &example(record, Condition::of_game(game).classified(&Tiers::REFERENCE)),
            Default::default(),
            None,
        );
        Ok(())
    };
    let global = |number: u64, compute: &Compute| {
        let games = &games[number as usize * GAMES_PER_STEP..][..GAMES_PER_STEP];
        Collator::new(&recipe, compute).collate(games, |game| game.moves.len(), examples)
    };
    let mut cpu = Trainer::new(&recipe, Parameters::random(&recipe.model, 0)?, &Compute::CPU)?;
    for step in 1..=STIRRING_STEPS {
        cpu.step(&ProcessGroup::alone(), &global(step, &Compute::CPU)?, step, 0.3)?;
    }
    let expected = cpu.differentiate(&global(0, &Compute::CPU)?)?.to_scalar::<f32>()?;
    let compare = |(precision, tolerance): (Precision, f64)| {
        let compute = Compute { device: device.clone(), backend: Backend::Plain(precision) };
        let parameters = Parameters::from_tensors(&recipe.model, &cpu.parameters.to_tensors()?)?;
        let mut other = Trainer::new(&recipe, parameters, &compute)?;
        let loss = other.differentiate(&global(0, &compute)?)?.to_scalar::<f32>()?;
        let (mut worst_tensor, mut gradient_error) = (String::new(), 0.0);
        let pairs = cpu.gradients().into_iter().zip(other.gradients());
        for ((expected, found), parameter) in pairs.zip(&cpu.parameters.0) {
            let miss = length(&(found.to_device(&Device::Cpu)? - &expected)?)?;
            let error = miss / length(&expected)?.max(f64::MIN_POSITIVE);
            if error > gradient_error || error.is_nan() {
                (worst_tensor, gradient_error) = (parameter.name.clone(), error);
            }
        }
        let loss_error = f64::from(loss / expected - 1.0).abs();
        let agrees = gradient_error <= tolerance && loss_error <= tolerance / 20.0;
        Ok(Agreement { precision, loss_error, worst_tensor, gradient_error, agrees })
    };
    // Rounding reorders moves of nearly equal score on the shortlist, which moves the gradients too.
    let tolerances = [(Precision::F32, 0.02), (Precision::Bf16, 0.25)].into_iter();
    tolerances.filter(|it| only.is_none_or(|only| only == it.0)).map(compare).collect()
}
