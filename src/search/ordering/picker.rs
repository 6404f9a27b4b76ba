//! Hands out a node's moves, likeliest cutoff first, generating as few as it can.

use arrayvec::ArrayVec;
use shakmaty::Bitboard;

use super::Ordering;
use super::features::{Context, Features, Hints};
use crate::search::history::History;
use crate::search::node::Node;
use crate::search::see;
use crate::search::step::{Packed, Step};

/// Above the moves of any position, with those that leave the king attacked.
const MOST_MOVES: usize = 384;

/// Sorts by rank. From the low bits up: the move, whether it checks, its gain, and its rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScoredMove(i64);

impl ScoredMove {
    /// Lifts a rank above any that the weights can give.
    const FIRST: i32 = 1 << 20;

    #[inline(always)]
    fn new(step: Step, checks: bool, gain: i32, rank: i32) -> Self {
        let low = step.0 | u32::from(checks) << 23 | (gain as u32) << 24;
        Self(i64::from(rank) << 32 | i64::from(low))
    }

    #[inline(always)]
    pub fn step(self) -> Step {
        Step(self.0 as u32 & ((1 << 23) - 1))
    }

    #[inline(always)]
    pub fn checks(self) -> bool {
        self.0 >> 23 & 1 == 1
    }

    /// The exchange value, in pawns.
    #[inline(always)]
    pub fn gain(self) -> i32 {
        self.0 as i32 >> 24
    }

    #[inline(always)]
    fn comes_first(self) -> bool {
        self.0 >> 32 > i64::from(Self::FIRST / 2)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    TableMove,
    RankNoisy,
    /// Those that lose no material. The others compete with the quiet moves.
    Noisy,
    Rest,
}

/// Which quiet moves are handed out.
#[derive(Clone, Copy, PartialEq)]
enum Quiet {
    None,
    SafeChecks,
    All,
}

pub struct Picker {
    table_move: Packed,
    stage: Stage,
    quiet: Quiet,
    waiting: ArrayVec<ScoredMove, MOST_MOVES>,
}

impl Picker {
    #[inline(always)]
    pub fn new(table_move: Packed, wants_quiet: bool) -> Self {
        let quiet = if wants_quiet { Quiet::All } else { Quiet::None };
        Self { table_move, stage: Stage::TableMove, quiet, waiting: ArrayVec::new() }
    }

    /// From now on, only noisy moves, and checks that lose nothing.
    #[inline]
    pub fn skip_quiet(&mut self) {
        if self.quiet == Quiet::All {
            self.quiet = Quiet::SafeChecks;
            let mut kept = 0;
            for index in 0..self.waiting.len() {
                let it = self.waiting[index];
                self.waiting[kept] = it;
                kept += usize::from(it.step().is_noisy() | (it.checks() & (it.gain() >= 0)));
            }
            self.waiting.truncate(kept);
        }
    }

    #[inline(always)]
    pub fn next(
        &mut self,
        node: &Node,
        hints: &Hints,
        history: &History,
        ordering: &Ordering,
    ) -> Option<ScoredMove> {
        if self.stage == Stage::TableMove {
            self.stage = Stage::RankNoisy;
            if self.table_move != Packed::NONE
                && let Some(step) = node.legal(self.table_move)
                && (self.quiet != Quiet::None || step.is_noisy())
            {
                let gain = if self.quiet == Quiet::None { see::gain(node, step) } else { 0 };
                return Some(ScoredMove::new(step, false, gain, 0));
            }
        }
        if self.stage == Stage::RankNoisy {
            self.stage = Stage::Noisy;
            self.rank_noisy(node, hints, history, ordering);
        }
        loop {
            // The best so far is carried along, and the rest close up behind it.
            let mut best = self.waiting.pop();
            if let Some(best) = &mut best {
                for other in &mut self.waiting {
                    (*best, *other) =
                        (ScoredMove::max(*best, *other), ScoredMove::min(*best, *other));
                }
            }
            if self.stage == Stage::Noisy && !best.is_some_and(ScoredMove::comes_first) {
                self.stage = Stage::Rest;
                if self.quiet != Quiet::None {
                    self.waiting.extend(best);
                    self.rank_quiet(node, hints, history, ordering);
                    continue;
                }
            }
            if node.keeps_king_safe(best?.step()) {
                return best;
            }
        }
    }

    #[inline(never)]
    fn rank_noisy(&mut self, node: &Node, hints: &Hints, history: &History, ordering: &Ordering) {
        let mut steps = ArrayVec::<Step, MOST_MOVES>::new();
        node.for_each_noisy(
            #[inline(always)]
            |step| steps.push(step),
        );
        if steps.is_empty() {
            return;
        }
        let context = Context::new(node, history, hints, Packed::NONE);
        for &step in &steps {
            let features = context.features(step, true);
            let lift = if features.gain >= 0 { ScoredMove::FIRST } else { 0 };
            self.add(step, &features, ordering.rank(&features) + lift);
        }
    }

    #[inline(never)]
    fn rank_quiet(&mut self, node: &Node, hints: &Hints, history: &History, ordering: &Ordering) {
        let context = Context::new(node, history, hints, Packed::NONE);
        let wants_all = self.quiet == Quiet::All;
        let mut wanted = if wants_all { [Bitboard::FULL; 6] } else { context.checking_squares };
        wanted[5] &= !hints.enemy.all;
        node.for_each_quiet(
            wanted,
            #[inline(always)]
            |step| {
                let features = context.features(step, false);
                if wants_all || features.gain >= 0 {
                    self.add(step, &features, ordering.rank(&features));
                }
            },
        );
    }

    #[inline(always)]
    fn add(&mut self, step: Step, features: &Features, rank: i32) {
        if step.packed() != self.table_move {
            let _ =
                self.waiting.try_push(ScoredMove::new(step, features.checks, features.gain, rank));
        }
    }
}
