//! Fitting the difficulty of puzzles to Lichess's ratings of them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use itertools::Itertools;
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use crate::base::{Mark, Monitor, Progress, files, random};
use crate::chess::Line;
use crate::data::{Decoding, PositionColumns, Source, read_records};
use crate::predict::Model;
use crate::review::puzzles::difficulty::Difficulty;
use crate::review::puzzles::features::features;
use crate::review::puzzles::puzzle_line;

pub const DIFFICULTY_MARK: Mark = Difficulty::MARK;
const WIDTH: usize = 128;
const BATCH: usize = 128;
const PASSES: usize = 40;
const DROPOUT: f32 = 0.2;
const LEARNING_RATE: f64 = 0.003;
const WEIGHT_DECAY: f64 = 0.2;

#[derive(Serialize)]
pub struct DifficultyReport {
    pub puzzles: usize,
    /// The root of the mean square, on those same puzzles.
    pub error: f32,
}

fn rated_puzzles(table: &Path) -> Result<Vec<(Line, f32)>> {
    let (columns, mut all) = (PositionColumns::default(), vec![]);
    for source in Source::find(&[table.into()])? {
        read_records(
            &source,
            Decoding::default(),
            &|name| columns.holds_positions(name),
            &mut |_, record| {
                let read = || {
                    let (fen, moves) = columns.places(&record).puzzle(&record)?;
                    let rating = record
                        .names
                        .iter()
                        .position(|it| it == "Rating")
                        .context("it has no Rating")?;
                    let rating: u16 = record.cells[rating].text().parse().context("its Rating")?;
                    anyhow::Ok((puzzle_line(&fen, &moves)?, rating.into()))
                };
                read().map(|it| all.push(it)).with_context(|| format!("line {}", record.line))
            },
        )?;
    }
    Ok(all)
}

fn fitted(rows: &Tensor, ratings: &Tensor, seed: u64) -> Result<Difficulty> {
    let ((count, inputs), mut random) = (rows.dims2()?, random::stream(seed, 0));
    let mut uniform = |shape: (usize, usize), size: f32| {
        let values =
            (0..shape.0 * shape.1).map(|_| size * random.random_range(-1.0..1.0)).collect();
        Tensor::from_vec::<_, f32>(values, shape, &Device::Cpu)
    };
    let shapes = [
        ("hidden", (inputs, WIDTH), 0.08),
        ("hidden_bias", (1, WIDTH), 0.1),
        ("out", (WIDTH, 1), 0.05),
        ("out_bias", (1, 1), 0.0),
    ];
    let variable = |(name, shape, size): (&str, _, _)| {
        anyhow::Ok((name.to_owned(), Var::from_tensor(&uniform(shape, size)?)?))
    };
    let weights: Vec<_> = shapes.into_iter().map(variable).try_collect()?;
    let mut tensors: HashMap<_, _> =
        weights.iter().map(|(name, it)| (name.clone(), it.as_tensor().clone())).collect();
    tensors.insert("mean".into(), rows.mean_keepdim(0)?);
    tensors.insert("scale".into(), (rows.var_keepdim(0)? + 0.01)?.sqrt()?.recip()?);
    let settings = ParamsAdamW { weight_decay: WEIGHT_DECAY, ..ParamsAdamW::default() };
    let mut optimizer = AdamW::new(weights.into_iter().map(|it| it.1).collect(), settings)?;
    let (network, mut order) = (Difficulty(tensors), (0..count as u32).collect_vec());
    for pass in 0..PASSES {
        optimizer.set_learning_rate(LEARNING_RATE * (PASSES - pass) as f64 / PASSES as f64);
        order.shuffle(&mut random);
        for batch in order.chunks(BATCH) {
            let kept = (0..batch.len() * WIDTH)
                .map(|_| f32::from(random.random::<f32>() >= DROPOUT) / (1.0 - DROPOUT));
            let kept = Tensor::from_vec(kept.collect(), (batch.len(), WIDTH), &Device::Cpu)?;
            let chosen = Tensor::new(batch, &Device::Cpu)?;
            let guessed =
                network.forward(&rows.index_select(&chosen, 0)?, |hidden| hidden * &kept)?;
            optimizer.backward_step(&candle_nn::loss::mse(
                &guessed,
                &ratings.index_select(&chosen, 0)?,
            )?)?;
        }
    }
    Ok(network)
}

/// From every row of a table in Lichess's columns, with the built-in model.
pub fn difficulty(
    table: &Path,
    out: &Path,
    seed: u64,
    monitor: &Monitor,
) -> Result<DifficultyReport> {
    let (puzzles, model, done) = (rated_puzzles(table)?, Model::built_in()?, AtomicU64::new(0));
    ensure!(puzzles.len() > 1, "{}: there are too few puzzles", table.display());
    monitor.report(Progress::Total(puzzles.len() as u64));
    let describe = |(line, _): &(Line, f32)| {
        monitor.report(Progress::Done(done.fetch_add(1, Relaxed)));
        features(&model, line)
    };
    let rows: Vec<_> = puzzles.par_iter().map(describe).collect::<Result<_>>()?;
    let rows = Tensor::from_vec(rows.concat(), (puzzles.len(), ()), &Device::Cpu)?;
    let ratings = Tensor::from_iter(puzzles.iter().map(|it| it.1), &Device::Cpu)?;
    let network = fitted(&rows, &ratings, seed)?;
    files::write_atomically(out, &network.to_bytes()?)?;
    let error =
        candle_nn::loss::mse(&network.forward(&rows, Ok)?, &ratings)?.sqrt()?.to_scalar()?;
    Ok(DifficultyReport { puzzles: puzzles.len(), error })
}
