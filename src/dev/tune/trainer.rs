//! Passes of AdamW over labelled games, streamed from their shards.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::gradient::{Network, Tape, Targets};
use super::labels::LabelledGame;
use super::store;
use crate::base::lanes::vectorised;
use crate::model::kernels::math::{self, AdamStep, adam};
use crate::search::board::PLACEMENTS;
use crate::search::eval::{NnueWeights, WIDTH};

/// Shards whose games are shuffled together.
const WINDOW: usize = 48;
/// A batch's parts are summed in order, so the threads that work on them do not matter.
const PARTS: usize = 2;
const BATCH_GAMES: usize = 384;
const TARGETS: Targets = Targets { lambdas: [0.94, 0.6], renewal: 0.5 };
const RATE: f32 = 0.003;
const WARM_UP_STEPS: f32 = 50.0;
const DECAY: f32 = 0.03;
const KING_DECAY: f32 = 2.0;
const BETAS: [f32; 2] = [0.9, 0.995];
/// Values that one thread updates at a time.
const CHUNK: usize = 8192;

/// A game, and the shard that it came from.
type Sourced<'a> = (LabelledGame, &'a PathBuf);

#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub nats: f64,
    pub positions: usize,
}

impl Loss {
    fn add(&mut self, nats: f64, positions: usize) {
        *self = Self { nats: self.nats + nats, positions: self.positions + positions };
    }
}

pub struct NnueTrainer {
    pub weights: NnueWeights,
    rows: Vec<[f32; WIDTH]>,
    parts: Vec<(NnueWeights, Tape)>,
    mean: NnueWeights,
    square: NnueWeights,
    steps: u32,
}

vectorised! {
    fn merge(weights: &NnueWeights, first_input: usize, rows: &mut [[f32; WIDTH]]) {
        for (input, row) in (first_input..).zip(rows) {
            *row = weights.row(input);
        }
    }
}

vectorised! {
    fn clamp(values: &mut [f32], largest: f32) {
        for value in values {
            *value = value.clamp(-largest, largest);
        }
    }
}

impl NnueTrainer {
    pub fn new(weights: NnueWeights) -> Self {
        let zero = || NnueWeights::zero(weights.has_pawn_network());
        Self {
            rows: (0..weights.king.len()).map(|input| weights.row(input)).collect(),
            parts: (0..PARTS).map(|_| (zero(), Tape::default())).collect(),
            mean: zero(),
            square: zero(),
            weights,
            steps: 0,
        }
    }

    /// The rate falls evenly to nothing over the passes. Returns the last one's loss.
    pub fn train(
        &mut self,
        shards: &[PathBuf],
        passes: usize,
        random: &mut impl Rng,
    ) -> Result<Loss> {
        let (mut shards, mut loss) = (shards.to_vec(), Loss::default());
        for pass in 0..passes {
            loss = Loss::default();
            shards.shuffle(random);
            for (index, window) in shards.chunks(WINDOW).enumerate() {
                let read: Vec<_> =
                    window.par_iter().map(|path| store::read(path)).collect::<Result<_>>()?;
                let sourced = read
                    .into_iter()
                    .zip(window)
                    .flat_map(|(games, path)| games.into_iter().map(move |game| (game, path)));
                let mut games: Vec<Sourced> = sourced.collect();
                games.shuffle(random);
                let batches = games.len().div_ceil(BATCH_GAMES);
                for number in 0..batches {
                    let batch = &games
                        [number * games.len() / batches..(number + 1) * games.len() / batches];
                    let done = (pass * shards.len() + index * WINDOW) as f32
                        + (window.len() * number) as f32 / batches as f32;
                    let found = self.differentiate(batch)?;
                    let warm = ((self.steps + 1) as f32 / WARM_UP_STEPS).min(1.0);
                    self.update(
                        warm * RATE * (1.0 - done / (passes * shards.len()) as f32),
                        found.positions,
                    );
                    loss.add(found.nats, found.positions);
                }
            }
        }
        Ok(loss)
    }

    fn differentiate(&mut self, batch: &[Sourced]) -> Result<Loss> {
        let network = Network { weights: &self.weights, rows: &self.rows };
        let parts = self.parts.par_iter_mut().enumerate().map(|(part, (gradient, tape))| {
            let mut loss = Loss::default();
            for (game, path) in batch.iter().skip(part).step_by(PARTS) {
                game.replay(&mut tape.nodes).with_context(|| path.display().to_string())?;
                let (nats, positions) = network.learn(game, TARGETS, tape, gradient);
                loss.add(nats.into(), positions);
            }
            Ok(loss)
        });
        let mut total = Loss::default();
        for part in parts.collect::<Result<Vec<_>>>()? {
            total.add(part.nats, part.positions);
        }
        Ok(total)
    }

    /// Leaves the gradients at zero.
    fn update(&mut self, rate: f32, positions: usize) {
        let [(total, _), others @ ..] = &mut self.parts[..] else { return };
        for (other, _) in others {
            for (sum, part) in total.learned().into_iter().zip(other.learned()) {
                sum.values.par_chunks_mut(CHUNK).zip(part.values.par_chunks_mut(CHUNK)).for_each(
                    |(sum, part)| {
                        math::add(sum, part);
                        part.fill(0.0);
                    },
                );
            }
        }
        for bucket in total.king.chunks(PLACEMENTS) {
            math::add(total.first[..PLACEMENTS].as_flattened_mut(), bucket.as_flattened());
        }
        self.steps += 1;
        let [first, second] = BETAS.map(|beta| 1.0 - libm::powf(beta, self.steps as f32));
        let state = total.learned().into_iter().zip(self.mean.learned()).zip(self.square.learned());
        for (tensor, ((gradient, mean), square)) in self.weights.learned().into_iter().zip(state) {
            // What is particular to a king bucket has the fewest games behind it.
            let (rate, decay) =
                if tensor.name == "king" { (rate / 2.0, KING_DECAY) } else { (rate, DECAY) };
            let step = AdamStep {
                rate: rate * second.sqrt() / first,
                betas: BETAS,
                epsilon: 1e-8,
                retained: 1.0 - rate * decay,
                gradient_scale: 1.0 / positions.max(1) as f32,
            };
            let [values, gradient, mean, square] =
                [tensor.values, gradient.values, mean.values, square.values]
                    .map(|it| it.par_chunks_mut(CHUNK));
            (values, gradient, mean, square).into_par_iter().for_each(
                |(values, gradient, mean, square)| {
                    adam(values, gradient, mean, square, step);
                    clamp(values, tensor.largest);
                    gradient.fill(0.0);
                },
            );
        }
        let buckets = self.rows.par_chunks_mut(PLACEMENTS).enumerate();
        buckets.for_each(|(bucket, rows)| merge(&self.weights, bucket * PLACEMENTS, rows));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::stream;

    #[test]
    fn training_lowers_the_loss_and_moves_the_rows_that_buckets_share() {
        let folder = tempfile::tempdir().unwrap();
        let shards = store::Store::open(folder.path()).unwrap();
        shards.write(0, &[0, 1, 2].map(|seed| LabelledGame::random(seed, 60, None))).unwrap();
        let (start, paths) = (NnueWeights::random(0), shards.paths().unwrap());
        let mut trainer = NnueTrainer::new(start.clone());
        let [first, later] =
            [1, 80].map(|passes| trainer.train(&paths, passes, &mut stream(0, 0)).unwrap());
        assert!(later.positions == first.positions && later.nats < 0.95 * first.nats);
        // A pawn on the second rank, which decay alone would hardly move.
        let pawn = 6 * 64 + 8;
        let moved =
            start.first[pawn].iter().zip(trainer.weights.first[pawn]).map(|(a, b)| (a - b).abs());
        assert!(moved.fold(0.0, f32::max) > 0.005);
    }
}
