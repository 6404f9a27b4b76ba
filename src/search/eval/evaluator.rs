//! One thread's evaluations. It brings the first layer's sums up to date only when a score is wanted.

use shakmaty::{Color, Role};

use super::attacks::{AttackInputs, attack_inputs};
use super::nnue::{CENTIPAWNS_PER_LOGIT, FIRST_UNIT, Nnue, OUTPUT_UNIT, Row};
use super::pawns::pawn_inputs;
use super::pieces::View;
use super::terms::terms;
use super::{ATTACK_UNITS, ATTACK_WIDTH, CHANNELS, WIDTH, bare_king, clusters};
use crate::base::lanes::vectorised;
use crate::search::board::Board;
use crate::search::node::{Change, Node};
use crate::search::score::MAX_PLY;
use crate::search::step::Step;

const LARGEST_SCORE: i32 = 10_000;
const PAWN_SLOTS: usize = 4096;

/// One ply of the path from the root. Pairs are by `Color as usize`.
#[derive(Clone, Copy)]
struct Level {
    /// The move that led here, and whose it was.
    last: Option<Step>,
    mover: Color,
    is_summed: [bool; 2],
    /// Whether the side's sums cannot follow from the level before.
    is_new_view: [bool; 2],
}

pub struct Evaluator {
    levels: Vec<Level>,
    sums: Vec<[Row; 2]>,
    /// For each view, the last board that it saw and its sums without the bias. A king that changes
    /// the view has usually been there before, so few pieces differ.
    last_seen: Vec<(Board, Row)>,
    /// The pawn network's output for each side, under the pawn hash. Empty until it is first used.
    pawn_hashes: Vec<u64>,
    pawn_outputs: Vec<[Row<CHANNELS>; 2]>,
    pawn_probes: u64,
    pawn_misses: u64,
}

const ROOT: Level =
    Level { last: None, mover: Color::White, is_summed: [false; 2], is_new_view: [true; 2] };

impl Default for Evaluator {
    fn default() -> Self {
        Self {
            levels: vec![ROOT; MAX_PLY + 2],
            sums: vec![[Row::ZERO; 2]; MAX_PLY + 2],
            last_seen: vec![(Board::default(), Row::ZERO); View::COUNT],
            pawn_hashes: vec![],
            pawn_outputs: vec![],
            pawn_probes: 0,
            pawn_misses: 0,
        }
    }
}

#[inline(always)]
fn activated(sum: i16) -> i16 {
    let clipped = sum.clamp(0, FIRST_UNIT) as u16;
    ((clipped * clipped) >> 3) as i16
}

impl Evaluator {
    /// For a new root. The network must be the same as before.
    pub fn begin(&mut self) {
        self.levels[0] = ROOT;
    }

    /// Notes the move, or the null move, that is made at `ply`.
    #[inline(always)]
    pub fn descend(&mut self, ply: usize, last: Option<Step>, mover: Color) {
        let mut is_new_view = [false; 2];
        if let Some(step) = last.filter(|step| step.role() == Role::King) {
            let (from, to) = (step.origin(), Change::of(step, mover).placed.1);
            is_new_view[mover as usize] = View::new(mover, from) != View::new(mover, to);
        }
        self.levels[ply + 1] = Level { last, mover, is_summed: [false; 2], is_new_view };
    }

    /// Centipawns for the side to move.
    #[inline]
    pub fn score(&mut self, nnue: &Nnue, ply: usize, node: &Node) -> i32 {
        let score = match bare_king::score(&node.board, node.turn) {
            Some(score) => node.turn.fold_wb(score, -score),
            None => output(self, nnue, ply, node),
        };
        score.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    /// Hits, and probes.
    pub fn pawn_cache_use(&self) -> [u64; 2] {
        [self.pawn_probes - self.pawn_misses, self.pawn_probes]
    }

    #[inline(always)]
    fn catch_up(&mut self, nnue: &Nnue, ply: usize, board: &Board, viewer: Color) {
        let (side, view) = (viewer as usize, View::new(viewer, board.king(viewer)));
        let mut known = ply;
        while !self.levels[known].is_summed[side] {
            if self.levels[known].is_new_view[side] {
                refresh(
                    nnue,
                    view,
                    board,
                    &mut self.last_seen[view.number()],
                    &mut self.sums[ply][side],
                );
                self.levels[ply].is_summed[side] = true;
                return;
            }
            known -= 1;
        }
        for next in known + 1..=ply {
            let level = &mut self.levels[next];
            level.is_summed[side] = true;
            let [before, after, ..] = &mut self.sums[next - 1..] else { return };
            let (before, after) = (&before[side], &mut after[side]);
            let Some(step) = level.last else {
                *after = *before;
                continue;
            };
            let change = Change::of(step, level.mover);
            let row = |piece| &nnue.first[view.input(piece)];
            let (lifted, placed) = (row(change.lifted), row(change.placed));
            match change.also_lifted {
                None => shift(after, before, placed, [lifted]),
                Some(other) => shift(after, before, placed, [lifted, row(other)]),
            }
            if let Some(rook) = change.also_placed {
                after.add(row(rook), 1);
            }
        }
    }

    #[inline(always)]
    fn pawns(&mut self, nnue: &Nnue, node: &Node) -> &[Row<CHANNELS>; 2] {
        if self.pawn_hashes.is_empty() {
            // Zero is the hash of no pawns, and their output.
            self.pawn_hashes = vec![0; PAWN_SLOTS];
            self.pawn_outputs = vec![[Row::ZERO; 2]; PAWN_SLOTS];
        }
        let slot = node.pawn_hash as usize % PAWN_SLOTS;
        self.pawn_probes += 1;
        if std::mem::replace(&mut self.pawn_hashes[slot], node.pawn_hash) != node.pawn_hash {
            self.pawn_misses += 1;
            convolve(nnue, &node.board, &mut self.pawn_outputs[slot]);
        }
        &self.pawn_outputs[slot]
    }
}

#[inline(always)]
fn shift<const N: usize>(after: &mut Row, before: &Row, placed: &Row, lifted: [&Row; N]) {
    for unit in 0..WIDTH {
        let sum = before.0[unit].wrapping_add(placed.0[unit]);
        after.0[unit] = lifted.iter().fold(sum, |sum, row| sum.wrapping_sub(row.0[unit]));
    }
}

vectorised! {
    fn refresh(nnue: &Nnue, view: View, board: &Board, last_seen: &mut (Board, Row), sums: &mut Row) {
        let (seen, kept) = last_seen;
        for (these, others, sign) in [(&*seen, board, -1), (board, &*seen, 1)] {
            these.for_each_not_in(others, #[inline(always)] |piece, square| {
                kept.add(&nnue.first[view.input((piece, square))], sign);
            });
        }
        (*seen, *sums) = (*board, *kept);
        sums.add(&nnue.bias, 1);
    }
}

vectorised! {
    /// Each channel's sum over a side's pawns, divided by four.
    fn convolve(nnue: &Nnue, board: &Board, outputs: &mut [Row<CHANNELS>; 2]) {
        for side in Color::ALL {
            let mut pooled = Row::<CHANNELS>::ZERO;
            for pawn in board.of(side, Role::Pawn) {
                let mut sums = Row::ZERO;
                for &input in &pawn_inputs(board, side, pawn) {
                    sums.add(&nnue.pawn_filters[usize::from(input)], 1);
                }
                for (pooled, sum) in pooled.0.iter_mut().zip(sums.0) {
                    *pooled = pooled.saturating_add(activated(sum) >> 2);
                }
            }
            outputs[side as usize] = pooled;
        }
    }
}

#[inline(always)]
fn dot<const N: usize>(units: &[i16; N], weights: &[i16; N], shaped: impl Fn(i16) -> i16) -> i32 {
    let mut total = 0i32;
    for (&unit, &weight) in units.iter().zip(weights) {
        total = total.wrapping_add(i32::from(shaped(unit)) * i32::from(weight));
    }
    total
}

vectorised! {
    fn output(evaluator: &mut Evaluator, nnue: &Nnue, ply: usize, node: &Node) -> i32 {
        let (board, sides) = (&node.board, [node.turn, !node.turn]);
        for viewer in sides {
            evaluator.catch_up(nnue, ply, board, viewer);
        }
        let mut inputs = AttackInputs::new();
        attack_inputs(node, &mut inputs);
        let mut attacks = Row::<ATTACK_WIDTH>::ZERO;
        for &input in &inputs {
            attacks.add(&nnue.attacks[usize::from(input)], 1);
        }
        let head = &nnue.heads[clusters::signature(board)];
        let mut total = 0;
        for (count, weight) in terms(board, node.turn).into_iter().zip(head.terms) {
            total += i64::from(count) * i64::from(weight);
        }
        for (index, side) in sides.into_iter().enumerate() {
            let mut sums = evaluator.sums[ply][side as usize];
            let own = &attacks.0[index * ATTACK_UNITS..][..ATTACK_UNITS];
            for (sum, attack) in sums.0.iter_mut().zip(own) {
                *sum = sum.saturating_add(*attack);
            }
            total += i64::from(dot(&sums.0, &head.units[index].0, activated));
        }
        if !nnue.pawn_filters.is_empty() {
            let outputs = evaluator.pawns(nnue, node);
            for (side, weights) in sides.into_iter().zip(&head.pawns) {
                total += i64::from(dot(&outputs[side as usize].0, &weights.0, |unit| unit));
            }
        }
        (total * CENTIPAWNS_PER_LOGIT as i64 / OUTPUT_UNIT) as i32
    }
}
