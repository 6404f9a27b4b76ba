//! Training the correction of `--think`: search the model's likeliest moves, then learn from those.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::config::{OptimizerSettings, Schedule};
use super::optimizer::{Optimizer, Update};
use super::stream::{Draw, GameStream};
use super::{ProcessGroup, TrainingConfig};
use crate::base::{Monitor, Progress, memory, random};
use crate::data::{Dataset, Split};
use crate::model::ops::{Backend, Choice, Gradient};
use crate::model::{Example, Parameters, Transformer};
use crate::predict::think::{Correction, Layout, Lists, Shortlist};

const BYTES_PER_PLY: f64 = 1500.0;
/// A step's parts, whatever the number of cores, so that the result does not depend on it.
const PARTS: usize = 4;
const LISTS_PER_PART: usize = 256;

pub struct ThinkPlan {
    /// Those that the model was trained on, in the same order.
    pub data: Vec<PathBuf>,
    /// Games are drawn as at the end of a run with it.
    pub config: TrainingConfig,
    pub plies: u32,
    pub passes: u16,
    pub seed: u64,
}

#[derive(Serialize)]
pub struct ThinkReport {
    pub plies: usize,
    /// Those of which the model was not sure.
    pub searched: usize,
    /// For each pass, the bits per ply that were saved while it ran.
    pub gains: Vec<f64>,
}

/// A shortlist, and the row of the move played.
type Case = (Shortlist, usize);

fn cases(model: &Transformer, stream: &GameStream, draw: &Draw) -> Result<Vec<Case>> {
    let (examples, own) = stream.examples(draw)?;
    let mut cases = vec![];
    for Example { line, condition, scored, .. } in &examples {
        let predictions = model.predict_counting(line, *condition, &own)?;
        for (ply, prediction) in predictions.iter().enumerate().filter(|it| scored[it.0]) {
            let played = prediction.moves.iter().take_while(|&&it| it != line.moves()[ply]).count();
            let list = Shortlist::new((line, ply), condition, prediction)?;
            cases.extend(list.map(|list| (list.row_of(played), list)).map(|it| (it.1, it.0)));
        }
    }
    Ok(cases)
}

/// With the number of plies that they come from.
fn gather(model: &Transformer, plan: &ThinkPlan, monitor: &Monitor) -> Result<(Vec<Case>, usize)> {
    memory::check("--plies", &[("their searches", BYTES_PER_PLY * f64::from(plan.plies))])?;
    let mut config = TrainingConfig { model: model.config.model.clone(), ..plan.config.clone() };
    (config.data.seed, config.data.plies_per_step) = (plan.seed, plan.plies.min(20_000) as usize);
    let dataset = Dataset::open(&plan.data, Split::Train)?;
    let mut stream = GameStream::new(&dataset, &config, (0, None))?;
    stream.set_tables(&model.tables)?;
    let (mut all, mut plies, mut position) = (vec![], 0, 0);
    while plies < plan.plies as usize {
        monitor.check()?;
        let drawn = stream.draw_step(&ProcessGroup::alone(), position, 1.0)?;
        let found = drawn.own.par_iter().map(|draw| cases(model, &stream, draw));
        all.extend(found.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        (plies, position) = (plies + drawn.plies, drawn.position);
        monitor.report(Progress::Done(plies as u64));
    }
    Ok((all, plies))
}

/// Of some cases: the nats that the network saves, and its gradients.
fn differentiate(parameters: &Parameters, cases: &[Case]) -> Result<(f32, Vec<Tensor>)> {
    let zeros = parameters.0.iter().map(|it| Gradient::zeros_like(&it.value));
    let gradients = zeros.collect::<Result<Vec<_>, _>>()?;
    let network = parameters.networks(&Layout, [&gradients[..]])?.remove(0);
    let chosen: Vec<_> = cases.iter().map(|it| Choice::new(it.1, 1.0)).collect();
    let nats = network.learn(&cases.iter().map(|it| &it.0).collect::<Lists>(), &chosen)?;
    let before: f32 = cases.iter().map(|(list, row)| list.cost(*row)).sum();
    Ok((before - nats, gradients.iter().map(|it| it.sum().clone()).collect()))
}

pub fn train_correction(
    model: &Transformer,
    plan: &ThinkPlan,
    monitor: &Monitor,
) -> Result<(Correction, ThinkReport)> {
    let (mut cases, plies) = gather(model, plan, monitor)?;
    let parameters = Parameters::random(&Layout, plan.seed)?.into_trainable(&Device::Cpu)?;
    let settings = OptimizerSettings {
        learning_rate: 0.002,
        embedding_rate: 0.005,
        muon_rate: 0.006,
        weight_decay: 0.05,
        ..OptimizerSettings::default()
    };
    let optimizer = Optimizer::new(&settings, Backend::EXACT, &parameters)?;
    let schedule = Schedule { decay: 0.9, ..Schedule::default() };
    let steps = f64::from(plan.passes) * cases.len().div_ceil(PARTS * LISTS_PER_PART) as f64;
    let (mut step, mut gains) = (0, vec![]);
    for pass in 0..plan.passes {
        cases.shuffle(&mut random::stream(plan.seed, pass.into()));
        let mut saved = 0.0;
        for cases in cases.chunks(PARTS * LISTS_PER_PART) {
            monitor.check()?;
            let parts = cases.par_chunks(LISTS_PER_PART).map(|it| differentiate(&parameters, it));
            let (nats, parts): (Vec<f32>, Vec<Vec<Tensor>>) =
                parts.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            let sum = |index: usize| {
                parts[1..].iter().try_fold(parts[0][index].clone(), |sum, it| sum + &it[index])
            };
            let gradients = (0..parameters.0.len()).map(sum).collect::<Result<Vec<_>, _>>()?;
            step += 1;
            let rate = schedule.rate_at((step as f64 - 0.5) / steps);
            let scale = &Tensor::new(1.0 / cases.len() as f32, &Device::Cpu)?;
            optimizer.update(&parameters, (&gradients, scale), Update { step, rate })?;
            saved += f64::from(nats.iter().sum::<f32>());
        }
        ensure!(saved.is_finite(), "training diverged");
        gains.push(saved / std::f64::consts::LN_2 / plies as f64);
    }
    Ok((Correction::new(parameters)?, ThinkReport { plies, searched: cases.len(), gains }))
}
