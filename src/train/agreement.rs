//! How near a device's loss and gradients come to those of the CPU's exact ops.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use rand::Rng;
use serde::Serialize;

use super::TrainingConfig;
use super::stream::example;
use crate::base::{Monitor, random};
use crate::chess::Tiers;
use crate::data::{Games, ShardRecord};
use crate::model::ops::{Backend, Precision};
use crate::model::{
    Architecture, Batch, Compute, Condition, ParameterKind, Parameters, loss_and_gradients,
};

/// At least so many, in whole games.
const PLIES: usize = 150;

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

/// Of a gradient; the loss gets a tenth. `docs/gpu.md` has the errors that rounding was seen to make.
fn tolerance(precision: Precision) -> f64 {
    if precision == Precision::Bf16 { 0.05 } else { 1e-4 }
}

impl Agreement {
    pub fn require(&self) -> Result<()> {
        let Self { precision, loss_error, worst_tensor, gradient_error, agrees } = self;
        ensure!(
            agrees,
            "the device disagrees with the CPU: the gradient of {worst_tensor} is off by {gradient_error:.1e} and the loss by {loss_error:.1e}, where rounding explains {:.0e} and a tenth of that; try {}another driver or card, and report it",
            tolerance(*precision),
            if *precision == Precision::Bf16 { "--precision f32, or " } else { "" }
        );
        Ok(())
    }
}

fn length(tensor: &Tensor) -> Result<f64> {
    Ok(f64::from(Backend::EXACT.sum_of_squares(tensor)?.to_scalar::<f32>()?).sqrt())
}

/// Each block's output starts at zero, which would hide the layers behind it, and each gain at one.
fn stirred(model: &Architecture, random: &mut impl Rng) -> Result<Parameters> {
    let mut parameters = Parameters::random(model, 0)?;
    for parameter in &mut parameters.0 {
        let reach = match parameter.kind {
            ParameterKind::Hidden => 0.3 / (parameter.value.dim(0)? as f32).sqrt(),
            ParameterKind::Gain => 0.3,
            _ => continue,
        };
        let noise = (0..parameter.value.elem_count()).map(|_| random.random_range(-reach..reach));
        let noise = Tensor::from_iter(noise, &Device::Cpu)?.reshape(parameter.value.shape())?;
        parameter.value = (&parameter.value + noise)?;
    }
    Ok(parameters)
}

/// Rounding would reorder the shortlists, and so move the gradients, unless they were held fixed.
fn example_batch(model: &Architecture, random: &mut impl Rng) -> Result<Batch> {
    let (mut batch, mut plies) = (Batch::new(model), 0);
    for game in Games::example().collect(&Monitor::new())?.0 {
        if plies >= PLIES {
            break;
        }
        plies += game.moves.len();
        let condition = Condition::of_game(&game).classified(&Tiers::REFERENCE);
        let mut example =
            example(ShardRecord { scored: vec![true; game.moves.len()], game }, condition);
        // The head for thinking time learns nothing from a game without clocks.
        example.seconds =
            example.scored.iter().map(|_| Some(random.random_range(0.0..8.0))).collect();
        batch.push(&example, Default::default(), None);
    }
    batch.fix_shortlists(random);
    Ok(batch)
}

/// On one small batch, with weights of the config's shape.
pub fn agreement(config: &TrainingConfig, compute: &Compute) -> Result<Agreement> {
    super::memory::check_training(config, compute, 1)?;
    let (model, random) = (&config.model, &mut random::stream(0, 0));
    let (parameters, batch) = (stirred(model, random)?, example_batch(model, random)?);
    let of = |compute| {
        loss_and_gradients(
            model,
            &parameters,
            compute,
            &batch,
            config.optimizer.unmasked_loss as f32,
        )
    };
    compared(&parameters, compute.precision(), of(&Compute::CPU)?, of(compute)?)
}

fn compared(
    parameters: &Parameters,
    precision: Precision,
    (exact_loss, exact): (f32, Vec<Tensor>),
    (loss, found): (f32, Vec<Tensor>),
) -> Result<Agreement> {
    let (mut worst_tensor, mut gradient_error) = (String::new(), -1.0);
    for ((exact, found), parameter) in exact.iter().zip(found).zip(&parameters.0) {
        let error = length(&(found - exact)?)? / length(exact)?.max(f64::MIN_POSITIVE);
        if error > gradient_error || error.is_nan() {
            (worst_tensor, gradient_error) = (parameter.name.clone(), error);
        }
    }
    let (loss_error, tolerance) = (f64::from(loss / exact_loss - 1.0).abs(), tolerance(precision));
    let agrees = gradient_error <= tolerance && loss_error <= tolerance / 10.0;
    Ok(Agreement { precision, loss_error, worst_tensor, gradient_error, agrees })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gradient_that_is_a_little_off_or_no_number_is_refused_by_name() {
        let parameters =
            Parameters::random(&TrainingConfig::open("tiny".as_ref()).unwrap().model, 0).unwrap();
        let exact: Vec<_> = parameters.0.iter().map(|it| it.value.clone()).collect();
        let check = |factor: f64, loss: f32| {
            let mut found = exact.clone();
            found[2] = (&found[2] * factor).unwrap();
            compared(&parameters, Precision::F32, (1.0, exact.clone()), (loss, found))
                .unwrap()
                .require()
        };
        assert!(check(1.00001, 1.0).is_ok() && check(1.0, 1.001).is_err());
        for factor in [1.001, f64::NAN] {
            assert!(check(factor, 1.0).unwrap_err().to_string().contains("trunk.0.attention.qkv"));
        }
    }
}
