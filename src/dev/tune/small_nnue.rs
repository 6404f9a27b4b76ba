//! Distilling the search's evaluation into the small one that a model's inputs read.

use anyhow::Result;
use arrayvec::ArrayVec;
use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use shakmaty::Position;

use crate::base::lanes::vectorised;
use crate::base::{Monitor, Progress, random};
use crate::chess::GameRecord;
use crate::model::inputs::nnue::{
    Board, HEADS, INPUTS, SCALE, SmallNnue, WIDTH, for_each_input, head,
};
use crate::search::Node;
use crate::search::eval::{Evaluator, Nnue};

/// A step's parts, whatever the number of cores, so that the result does not depend on it.
const PARTS: u64 = 4;
const GAMES_PER_PART: usize = 96;
/// A game's positions are much alike, so few of them are taken.
const SHARE_OF_PLIES: f64 = 0.2;
const RATE: f32 = 0.006;
const BETAS: [f32; 2] = [0.9, 0.99];
/// So that whole-number sums stay within their words.
const LARGEST_WEIGHT: f32 = 1.95;
const ROWS: usize = INPUTS + 2 * HEADS;

/// The first layer's rows, and then the heads'.
type Rows = [[f32; WIDTH]];

vectorised! {
    /// Adds to the gradient, and returns the error in centipawns.
    fn learn(weights: &Rows, board: &Board, centipawns: f32, gradient: &mut Rows) -> f32 {
        let (first_head, mut on) = (INPUTS + 2 * head(board), [const { ArrayVec::<_, 65>::new_const() }; 2]);
        for (side, on) in [board.turn, !board.turn].into_iter().zip(&mut on) {
            for_each_input(board, side, |input| on.push(input));
        }
        let (mut units, mut products) = ([[0.0f32; WIDTH]; 2], [0.0; WIDTH]);
        for side in 0..2 {
            let mut sums = [0.0f32; WIDTH];
            for &input in &on[side] {
                sums.iter_mut().zip(&weights[input]).for_each(|(sum, weight)| *sum += weight);
            }
            for unit in 0..WIDTH {
                units[side][unit] = sums[unit].clamp(0.0, 1.0);
                products[unit] += units[side][unit].powi(2) * weights[first_head + side][unit];
            }
        }
        let wanted = centipawns / SCALE as f32;
        let error = products.iter().sum::<f32>() - wanted;
        // Huber's loss, of an error that matters less in a lopsided position.
        let tolerance = 1.0 + wanted.abs();
        let slope = (error / tolerance).clamp(-0.2, 0.2) / tolerance;
        for side in 0..2 {
            let mut slopes = [0.0; WIDTH];
            for (unit, &value) in units[side].iter().enumerate() {
                gradient[first_head + side][unit] += slope * value * value;
                let passed = if value < 1.0 { 2.0 * value } else { 0.0 };
                slopes[unit] = slope * passed * weights[first_head + side][unit];
            }
            for &input in &on[side] {
                gradient[input].iter_mut().zip(&slopes).for_each(|(sum, slope)| *sum += slope);
            }
        }
        error.abs() * SCALE as f32
    }
}

/// The gradient and the mean error, on positions of the games and others a few random moves away:
/// a search meets both.
fn differentiate(
    (weights, teacher): (&Rows, &Nnue),
    games: &[GameRecord],
    evaluator: &mut Evaluator,
    random: &mut impl Rng,
) -> (Vec<[f32; WIDTH]>, f32) {
    let (mut gradient, mut errors, mut count) = (vec![[0.0; WIDTH]; ROWS], 0.0, 1.0);
    for _ in 0..GAMES_PER_PART {
        let game = &games[random.random_range(0..games.len())];
        let mut position = game.start();
        for &played in &game.moves {
            position.play_unchecked(played);
            if !random.random_bool(SHARE_OF_PLIES) {
                continue;
            }
            let mut near = position.clone();
            for _ in 0..random.random_range(0..3) {
                near.legal_moves().choose(random).inspect(|&&it| near.play_unchecked(it));
            }
            if !near.is_check() {
                evaluator.begin();
                let label = evaluator.score(teacher, 0, &Node::new(&near)).clamp(-2500, 2500);
                errors += learn(weights, &Board::of(&near), label as f32, &mut gradient);
                count += 1.0;
            }
        }
    }
    (gradient, errors / count)
}

/// By Adam. With its mean error in centipawns over the last steps. There must be a game.
pub fn distil(
    games: &[GameRecord],
    steps: u64,
    seed: u64,
    monitor: &Monitor,
) -> Result<(SmallNnue, f32)> {
    let (teacher, mut random) = (Nnue::open(None)?, random::stream(seed, u64::MAX));
    let mut weights = vec![[0.0f32; WIDTH]; ROWS];
    weights.as_flattened_mut().fill_with(|| random.random_range(-0.05..0.05));
    weights[INPUTS - 1].fill(0.3);
    let (mut moments, mut error) = (vec![[0.0f32; 2]; ROWS * WIDTH], 0.0);
    let mut evaluators: Vec<_> = (0..PARTS).map(|part| (part, Evaluator::default())).collect();
    monitor.report(Progress::Total(steps));
    for step in 0..steps {
        monitor.check()?;
        monitor.report(Progress::Done(step));
        let parts = evaluators.par_iter_mut().map(|(part, evaluator)| {
            let mut random = random::stream(seed, step * PARTS + *part);
            differentiate((&weights, &teacher), games, evaluator, &mut random)
        });
        let parts: Vec<_> = parts.collect();
        let latest = parts.iter().map(|it| it.1).sum::<f32>() / PARTS as f32;
        error += (latest - error) / (1 + step).min(50) as f32;
        let rate = RATE * (1.0 - step as f32 / steps as f32) * (step as f32 / 200.0).min(1.0);
        let all = weights.as_flattened_mut().iter_mut().zip(&mut moments);
        for (index, (weight, [mean, square])) in all.enumerate() {
            let slope: f32 = parts.iter().map(|it| it.0.as_flattened()[index]).sum();
            *mean += (slope - *mean) * (1.0 - BETAS[0]);
            *square += (slope * slope - *square) * (1.0 - BETAS[1]);
            *weight -= rate * *mean / (square.sqrt() + 1e-6);
            *weight = weight.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT);
        }
    }
    let (first, heads) = weights.split_at(INPUTS);
    Ok((SmallNnue::rounded(first.as_flattened(), heads.as_flattened()), error))
}
