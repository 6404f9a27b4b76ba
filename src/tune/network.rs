//! The evaluation in real numbers, its gradient, and the optimizer.

use rayon::prelude::*;

use super::labels::Sample;
use super::sigmoid;
use crate::kernels::math::{self, AdamStep, adam};
use crate::kernels::{LANES, vectorised};
use crate::search::eval::clusters::{self, SIGNATURES};
use crate::search::eval::terms::terms;
use crate::search::eval::{HEADS, NnueWeights, WIDTH, inputs};

const BATCH: usize = 4096;
/// A batch's parts are summed in order, so the threads that work on them do not matter.
const PARTS: usize = 4;
const BETAS: [f32; 2] = [0.9, 0.998];
const WEIGHT_DECAY: f32 = 0.02;

type Row = [f32; WIDTH];

#[inline(always)]
fn add(sum: &mut Row, row: &Row, scale: f32) {
    for (sum, value) in sum.iter_mut().zip(row) {
        *sum = value.mul_add(scale, *sum);
    }
}

vectorised! {
    /// Adds the gradient of the sample's cross-entropy, and returns the logit.
    fn learn(weights: &NnueWeights, memberships: &[[f32; HEADS]], sample: &Sample, gradient: &mut NnueWeights) -> f32 {
        let (board, mover) = (sample.board(), sample.mover);
        let shares = memberships[clusters::signature(&board)];
        let terms = terms(&board, mover).map(|count| count as f32);
        let mut logit = 0.0;
        for (term, count) in terms.into_iter().enumerate() {
            logit += count * (0..HEADS).map(|head| weights.terms[term][head] * shares[head]).sum::<f32>();
        }

        let inputs = [inputs(&board, mover), inputs(&board, !mover)];
        let (mut units, mut slopes) = ([[0.0; WIDTH]; 2], [[0.0; WIDTH]; 2]);
        let mut products = [0.0f32; LANES];
        for side in 0..2 {
            let (mut sums, mut blended) = ([0.0; WIDTH], [0.0; WIDTH]);
            for &index in &inputs[side] {
                add(&mut sums, &weights.first[index], 1.0);
            }
            for (head, &share) in shares.iter().enumerate() {
                add(&mut blended, &weights.heads[2 * head + side], share);
            }
            for unit in 0..WIDTH {
                let clipped = sums[unit].clamp(0.0, 1.0);
                units[side][unit] = clipped * clipped;
                slopes[side][unit] = if clipped < 1.0 { 2.0 * clipped * blended[unit] } else { 0.0 };
            }
            for (units, blended) in units[side].as_chunks::<LANES>().0.iter().zip(blended.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    products[lane] = units[lane].mul_add(blended[lane], products[lane]);
                }
            }
        }
        logit += products.iter().sum::<f32>();

        let error = sigmoid(logit) - sample.target;
        for (term, count) in terms.into_iter().enumerate() {
            for (sum, share) in gradient.terms[term].iter_mut().zip(shares) {
                *sum += error * count * share;
            }
        }
        for side in 0..2 {
            for (head, share) in shares.iter().enumerate() {
                add(&mut gradient.heads[2 * head + side], &units[side], error * share);
            }
            let slopes = slopes[side];
            for &index in &inputs[side] {
                add(&mut gradient.first[index], &slopes, error);
            }
        }
        logit
    }
}

fn cross_entropy(logit: f32, target: f32) -> f32 {
    logit.max(0.0) + libm::log1pf(libm::expf(-logit.abs())) - target * logit
}

pub struct NnueTrainer {
    pub weights: NnueWeights,
    /// By material signature.
    memberships: Vec<[f32; HEADS]>,
    gradients: Vec<NnueWeights>,
    mean: NnueWeights,
    square: NnueWeights,
    steps: u32,
}

impl NnueTrainer {
    pub fn new(weights: NnueWeights) -> Self {
        let memberships = (0..SIGNATURES)
            .map(|signature| clusters::memberships(&weights.centres, clusters::point(signature)));
        Self {
            memberships: memberships.collect(),
            weights,
            gradients: vec![NnueWeights::zero(); PARTS],
            mean: NnueWeights::zero(),
            square: NnueWeights::zero(),
            steps: 0,
        }
    }

    /// One pass, over which the rate goes evenly from the first to the second. Returns the mean
    /// cross-entropy, in nats.
    pub fn pass(&mut self, samples: &[Sample], rates: [f32; 2]) -> f64 {
        let batches = samples.len().div_ceil(BATCH) as f32;
        let losses = samples.chunks(BATCH).enumerate().map(|(index, batch)| {
            self.step(batch, rates[0] + (rates[1] - rates[0]) * index as f32 / batches)
        });
        losses.sum::<f64>() / samples.len().max(1) as f64
    }

    fn step(&mut self, batch: &[Sample], rate: f32) -> f64 {
        let Self { weights, memberships, gradients, mean, square, steps } = self;
        let parts = gradients.par_iter_mut().enumerate().map(|(part, gradient)| {
            gradient.learned().into_iter().for_each(|(values, _)| values.fill(0.0));
            let samples = &batch[part * batch.len() / PARTS..(part + 1) * batch.len() / PARTS];
            let loss = |sample: &Sample| {
                cross_entropy(learn(weights, memberships, sample, gradient), sample.target)
            };
            samples.iter().map(loss).sum::<f32>()
        });
        let losses: Vec<f32> = parts.collect();
        let (total, others) = gradients.split_at_mut(1);
        for other in others {
            for ((sum, _), (part, _)) in total[0].learned().into_iter().zip(other.learned()) {
                math::add(sum, part);
            }
        }
        *steps += 1;
        let [first, second] = BETAS.map(|beta| 1.0 - libm::powf(beta, *steps as f32));
        let step = AdamStep {
            rate: rate * second.sqrt() / first,
            betas: BETAS,
            epsilon: 1e-8,
            retained: 1.0 - rate * WEIGHT_DECAY,
            gradient_scale: 1.0 / batch.len() as f32,
        };
        let (gradient, mean, square) = (total[0].learned(), mean.learned(), square.learned());
        for (index, (values, largest)) in weights.learned().into_iter().enumerate() {
            adam(values, gradient[index].0, mean[index].0, square[index].0, step);
            values.iter_mut().for_each(|value| *value = value.clamp(-largest, largest));
        }
        losses.into_iter().map(f64::from).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::eval::{CENTIPAWNS_PER_LOGIT, Nnue};
    use crate::testing::random_line;

    fn built_in() -> NnueTrainer {
        NnueTrainer::new(NnueWeights::open(None).unwrap())
    }

    #[test]
    fn the_search_scores_what_the_trainer_learned() {
        let NnueTrainer { weights, memberships, .. } = built_in();
        let evaluation = Nnue::new(&weights);
        for seed in 0..200 {
            let line = random_line(seed, seed as usize / 2);
            let sample = Sample::new(line.position(), 0.5);
            let logit = learn(&weights, &memberships, &sample, &mut NnueWeights::zero());
            let score = evaluation.of_position(line.position()) as f32;
            assert!((score - logit * CENTIPAWNS_PER_LOGIT).abs() < 15.0, "{score} {logit}");
        }
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let NnueTrainer { weights, memberships, .. } = built_in();
        let sample = Sample::new(random_line(1, 21).position(), 0.9);
        let mut gradient = NnueWeights::zero();
        learn(&weights, &memberships, &sample, &mut gradient);
        for (tensor, (slopes, _)) in gradient.learned().into_iter().enumerate() {
            let steepest = slopes.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let (index, &slope) = steepest.unwrap();
            let [below, above] = [-2e-3, 2e-3].map(|nudge| {
                let mut nudged = weights.clone();
                nudged.learned()[tensor].0[index] += nudge;
                cross_entropy(learn(&nudged, &memberships, &sample, &mut NnueWeights::zero()), 0.9)
            });
            assert!(((above - below) / 4e-3 / slope - 1.0).abs() < 0.03, "tensor {tensor}");
        }
    }
}
