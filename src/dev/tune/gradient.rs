//! The evaluation in real numbers, and the gradient of its loss over one game.
//!
//! A game is the unit, since its positions differ by a few pieces: the first layer's sums go forward
//! by those differences, and their slopes come back by the same.

use std::array::from_fn;
use std::ops::Range;

use shakmaty::{Color, Role};

use super::labels::LabelledGame;
use super::sigmoid;
use crate::base::lanes::{LANES, vectorised};
use crate::search::Node;
use crate::search::board::{Board, PLACEMENTS};
use crate::search::eval::attacks::{AttackInputs, attack_inputs};
use crate::search::eval::pawns::pawn_inputs;
use crate::search::eval::pieces::View;
use crate::search::eval::terms::{TERMS, terms};
use crate::search::eval::{
    ATTACK_UNITS, ATTACK_WIDTH, CENTIPAWNS_PER_LOGIT, CHANNELS, Head, NnueWeights, WIDTH, clusters,
};

/// What a pawn's activation counts for in its side's output.
const POOLING: f32 = 0.25;

type Row = [f32; WIDTH];

/// How targets are made.
#[derive(Clone, Copy)]
pub struct Targets {
    /// How much of each target is the next ply's: in people's games, and in self-play.
    pub lambdas: [f32; 2],
    /// How much of a later position's worth is the network's present opinion, and not the stored
    /// score. So old games keep teaching a network that has outgrown the one that played them.
    pub renewal: f32,
}

pub struct Network<'a> {
    pub weights: &'a NnueWeights,
    /// `NnueWeights::row` of each input.
    pub rows: &'a [Row],
}

/// A position that is learned, after the forward pass. Pairs are the mover's, then the opponent's.
struct Sample {
    ply: usize,
    signature: usize,
    terms: [f32; TERMS],
    /// Of `Tape::changes` and `Tape::attacks`.
    changes: Range<usize>,
    attacks: Range<usize>,
    /// By `Color as usize`.
    pawns: [[f32; CHANNELS]; 2],
    logit: f32,
    /// The slope of the loss at the logit.
    error: f32,
}

/// An input that has come or gone since the sample before.
struct InputChange {
    viewer: Color,
    input: usize,
    sign: f32,
}

/// What the backward pass needs of the forward one. It is kept only to save allocations.
#[derive(Default)]
pub struct Tape {
    pub nodes: Vec<Node>,
    samples: Vec<Sample>,
    clipped: Vec<[Row; 2]>,
    changes: Vec<InputChange>,
    attacks: Vec<u16>,
}

#[inline(always)]
fn add<const N: usize>(sum: &mut [f32; N], row: &[f32; N], scale: f32) {
    for (sum, value) in sum.iter_mut().zip(row) {
        *sum = value.mul_add(scale, *sum);
    }
}

/// Of the clipped square, at a sum that is already clipped.
#[inline(always)]
fn slope(clipped: f32) -> f32 {
    if clipped < 1.0 { 2.0 * clipped } else { 0.0 }
}

#[inline(always)]
fn clip(sum: f32) -> f32 {
    let low = if sum > 0.0 { sum } else { 0.0 };
    if low < 1.0 { low } else { 1.0 }
}

#[inline(always)]
fn filtered(weights: &NnueWeights, inputs: &[u8]) -> [f32; CHANNELS] {
    let mut sums = [0.0; CHANNELS];
    for &input in inputs {
        add(&mut sums, &weights.pawn_filters[usize::from(input)], 1.0);
    }
    sums.iter_mut().for_each(|sum| *sum = clip(*sum));
    sums
}

#[inline(always)]
fn pooled_pawns(weights: &NnueWeights, board: &Board) -> [[f32; CHANNELS]; 2] {
    let mut pooled = [[0.0; CHANNELS]; 2];
    for side in Color::ALL {
        for pawn in board.of(side, Role::Pawn) {
            let clipped = filtered(weights, &pawn_inputs(board, side, pawn));
            add(&mut pooled[side as usize], &from_fn(|at| clipped[at] * clipped[at]), POOLING);
        }
    }
    pooled
}

#[inline(always)]
fn note_changes(viewer: Color, seen: &Board, board: &Board, changes: &mut Vec<InputChange>) {
    let [before, view] = [seen, board].map(|board| View::new(viewer, board.king(viewer)));
    let [kept, old] = if before == view { [*board, *seen] } else { [Board::default(); 2] };
    let mut note = |input, sign| changes.push(InputChange { viewer, input, sign });
    seen.for_each_not_in(&kept, |piece, square| note(before.input((piece, square)), -1.0));
    board.for_each_not_in(&old, |piece, square| note(view.input((piece, square)), 1.0));
}

/// A sum for each lane, so that the order of the additions is the same on every machine.
#[inline(always)]
fn add_products(
    sums: &mut [f32; LANES],
    units: &[f32],
    weights: &[f32],
    shaped: impl Fn(f32) -> f32,
) {
    for (units, weights) in units.as_chunks::<LANES>().0.iter().zip(weights.as_chunks::<LANES>().0)
    {
        for lane in 0..LANES {
            sums[lane] = shaped(units[lane]).mul_add(weights[lane], sums[lane]);
        }
    }
}

vectorised! {
    fn forward(network: &Network, game: &LabelledGame, tape: &mut Tape) {
        let (weights, Tape { nodes, samples, clipped, changes, attacks }) = (network.weights, tape);
        samples.clear();
        changes.clear();
        attacks.clear();
        clipped.resize(clipped.len().max(nodes.len()), [[0.0; WIDTH]; 2]);
        let mut sums = [weights.first[PLACEMENTS]; 2];
        let (mut seen, mut head, mut head_signature) = (Board::default(), Head::ZERO, usize::MAX);
        let (mut pawns, mut pawn_hash) = ([[0.0; CHANNELS]; 2], 0);
        for (ply, node) in nodes.iter().enumerate().filter(|&(ply, _)| game.plies[ply].is_learned) {
            let (board, first_change) = (&node.board, changes.len());
            for viewer in Color::ALL {
                note_changes(viewer, &seen, board, changes);
            }
            seen = *board;
            for change in &changes[first_change..] {
                add(&mut sums[change.viewer as usize], &network.rows[change.input], change.sign);
            }

            let (mut inputs, mut attack_sums) = (AttackInputs::new(), [0.0; ATTACK_WIDTH]);
            attack_inputs(node, &mut inputs);
            for &input in &inputs {
                add(&mut attack_sums, &weights.attacks[usize::from(input)], 1.0);
            }
            attacks.extend_from_slice(&inputs);
            if weights.has_pawn_network() && node.pawn_hash != pawn_hash {
                (pawns, pawn_hash) = (pooled_pawns(weights, board), node.pawn_hash);
            }
            let signature = clusters::signature(board);
            if signature != head_signature {
                (head, head_signature) = (weights.head(signature), signature);
            }

            let mut products = [0.0f32; LANES];
            for (index, side) in [node.turn, !node.turn].into_iter().enumerate() {
                let (units, sums) = (&mut clipped[samples.len()][index], &sums[side as usize]);
                for unit in 0..ATTACK_UNITS {
                    units[unit] = clip(sums[unit] + attack_sums[index * ATTACK_UNITS + unit]);
                }
                for unit in ATTACK_UNITS..WIDTH {
                    units[unit] = clip(sums[unit]);
                }
                add_products(&mut products, units, &head.units[index], |unit| unit * unit);
                add_products(&mut products, &pawns[side as usize], &head.pawns[index], |unit| unit);
            }
            let terms = terms(board, node.turn).map(|count| count as f32);
            let linear: f32 = terms.iter().zip(head.terms).map(|(a, b)| a * b).sum();
            samples.push(Sample {
                ply,
                signature,
                terms,
                changes: first_change..changes.len(),
                attacks: attacks.len() - inputs.len()..attacks.len(),
                pawns,
                logit: linear + products.iter().sum::<f32>(),
                error: 0.0,
            });
        }
    }
}

/// Sets each sample's error, and returns their cross-entropy. A target is a temporal difference: the
/// position's own score, mixed with the later ones' worth back from the result. Without a result the
/// last score stands for it.
fn judge(game: &LabelledGame, tape: &mut Tape, targets: Targets) -> f32 {
    let lambda = targets.lambdas[usize::from(game.is_self_play)];
    let mut later = game.result.map(|half_points| f32::from(half_points) / 2.0);
    let (mut samples, mut loss) = (tape.samples.iter_mut().rev().peekable(), 0.0);
    for (ply, (label, node)) in game.plies.iter().zip(&tape.nodes).enumerate().rev() {
        let turned = |share: f32| node.turn.fold_wb(share, 1.0 - share);
        let mut own = sigmoid(f32::from(label.score) / CENTIPAWNS_PER_LOGIT);
        let ahead = later.map_or(own, turned);
        if let Some(sample) = samples.next_if(|sample| sample.ply == ply) {
            let (target, opinion) = (own + lambda * (ahead - own), sigmoid(sample.logit));
            sample.error = opinion - target;
            loss += (1.0 - target) * sample.logit - libm::logf(opinion.max(1e-20));
            own += targets.renewal * (opinion - own);
        }
        later = Some(turned(own + lambda * (ahead - own)));
    }
    loss
}

vectorised! {
    /// The slopes of the first layer's rows go to `gradient.king`.
    fn backward(weights: &NnueWeights, tape: &Tape, gradient: &mut NnueWeights) {
        // A row's slope is that of all later samples when it comes, less that of those after it goes.
        let (mut later, mut index) = ([[0.0; WIDTH]; 2], tape.samples.len());
        for run in tape.samples.chunk_by(|a, b| a.signature == b.signature).rev() {
            let (head, mut head_slopes) = (weights.head(run[0].signature), Head::ZERO);
            let pawn_hash = |sample: &Sample| tape.nodes[sample.ply].pawn_hash;
            for same_pawns in run.chunk_by(|a, b| pawn_hash(a) == pawn_hash(b)).rev() {
                let mut pawn_slopes = [[0.0; CHANNELS]; 2];
                for sample in same_pawns.iter().rev() {
                    index -= 1;
                    let (error, mover) = (sample.error, tape.nodes[sample.ply].turn);
                    add(&mut head_slopes.terms, &sample.terms, error);
                    let mut attack_slopes = [0.0; ATTACK_WIDTH];
                    for (half, side) in [mover, !mover].into_iter().enumerate() {
                        let (units, side) = (&tape.clipped[index][half], side as usize);
                        let (weights, slopes) = (&head.units[half], &mut head_slopes.units[half]);
                        for at in 0..ATTACK_UNITS {
                            attack_slopes[half * ATTACK_UNITS + at] = slope(units[at]) * weights[at];
                        }
                        for (at, later) in later[side].iter_mut().enumerate() {
                            *later = (slope(units[at]) * weights[at]).mul_add(error, *later);
                            slopes[at] = (units[at] * units[at]).mul_add(error, slopes[at]);
                        }
                        add(&mut head_slopes.pawns[half], &sample.pawns[side], error);
                        add(&mut pawn_slopes[side], &head.pawns[half], error * POOLING);
                    }
                    for &input in &tape.attacks[sample.attacks.clone()] {
                        add(&mut gradient.attacks[usize::from(input)], &attack_slopes, error);
                    }
                    for &InputChange { viewer, input, sign } in &tape.changes[sample.changes.clone()] {
                        add(&mut gradient.king[input], &later[viewer as usize], sign);
                    }
                }
                let board = &tape.nodes[same_pawns[0].ply].board;
                for side in Color::ALL.into_iter().filter(|_| weights.has_pawn_network()) {
                    for pawn in board.of(side, Role::Pawn) {
                        let inputs = pawn_inputs(board, side, pawn);
                        let clipped = filtered(weights, &inputs);
                        let slopes = from_fn(|at| slope(clipped[at]) * pawn_slopes[side as usize][at]);
                        for &input in &inputs {
                            add(&mut gradient.pawn_filters[usize::from(input)], &slopes, 1.0);
                        }
                    }
                }
            }
            let point = clusters::point(run[0].signature);
            gradient.spread(&head_slopes, clusters::memberships(&weights.centres, point));
        }
        for slopes in &later {
            add(&mut gradient.first[PLACEMENTS], slopes, 1.0);
        }
    }
}

impl Network<'_> {
    /// The cross-entropy of a game that `tape.nodes` holds, and its positions. Adds to `gradient`.
    pub fn learn(
        &self,
        game: &LabelledGame,
        targets: Targets,
        tape: &mut Tape,
        gradient: &mut NnueWeights,
    ) -> (f32, usize) {
        forward(self, game, tape);
        let loss = judge(game, tape, targets);
        backward(self.weights, tape, gradient);
        (loss, tape.samples.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::GameResult;
    use crate::search::eval::Nnue;

    const FIXED: Targets = Targets { lambdas: [0.5; 2], renewal: 0.0 };

    fn learn(
        weights: &NnueWeights,
        game: &LabelledGame,
        targets: Targets,
    ) -> (f32, Tape, NnueWeights) {
        let rows: Vec<_> = (0..weights.king.len()).map(|input| weights.row(input)).collect();
        let (mut tape, mut gradient) = (Tape::default(), NnueWeights::zero(true));
        game.replay(&mut tape.nodes).unwrap();
        let (loss, _) =
            Network { weights, rows: &rows }.learn(game, targets, &mut tape, &mut gradient);
        (loss, tape, gradient)
    }

    #[test]
    fn the_search_scores_what_the_trainer_learned() {
        let weights = NnueWeights::random(0);
        let evaluation = Nnue::new(&weights);
        for seed in 0..10 {
            let (_, tape, _) = learn(&weights, &LabelledGame::random(seed, 100, None), FIXED);
            for Sample { ply, logit, .. } in &tape.samples {
                let score = evaluation.of_position(&tape.nodes[*ply].position().unwrap()) as f32;
                assert!((score - logit * CENTIPAWNS_PER_LOGIT).abs() < 8.0, "{score} {logit}");
            }
        }
    }

    #[test]
    fn the_gradient_is_the_slope_of_the_loss() {
        let (weights, game) = (NnueWeights::random(0), LabelledGame::random(1, 90, None));
        let (_, _, mut gradient) = learn(&weights, &game, FIXED);
        // Only the bias gets its slope directly; the other common rows are sums over the buckets.
        for (tensor, slopes) in gradient.learned().into_iter().enumerate() {
            let steepest =
                slopes.values.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let (index, &slope) = steepest.unwrap();
            let [below, above] = [-2e-3, 2e-3].map(|nudge| {
                let mut nudged = weights.clone();
                nudged.learned()[tensor].values[index] += nudge;
                learn(&nudged, &game, FIXED).0
            });
            assert!(((above - below) / 4e-3 / slope - 1.0).abs() < 0.03, "{}", slopes.name);
        }
    }

    #[test]
    fn a_result_fades_toward_the_start_and_is_the_movers() {
        // This network's opinion is always a half, which leaves the target in the error.
        let targets = |result, score, renewal| -> Vec<f32> {
            let mut game = LabelledGame::random(0, 2, result);
            game.plies.iter_mut().for_each(|ply| ply.is_learned = true);
            (game.plies[0].score, game.plies[1].score) = (0, score);
            let (_, tape, _) = learn(&NnueWeights::zero(true), &game, Targets { renewal, ..FIXED });
            tape.samples.iter().map(|sample| 0.5 - sample.error).collect()
        };
        assert_eq!(targets(Some(GameResult::WhiteWins), 0, 0.0), [0.625, 0.25]);
        assert_eq!(targets(None, 30_000, 0.0), [0.25, 1.0]);
        assert_eq!(targets(None, 30_000, 1.0), [0.375, 1.0]);
    }
}
