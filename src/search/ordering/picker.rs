//! Hands out a node's moves, likeliest cutoff first, generating as few as it can.

use arrayvec::ArrayVec;
use shakmaty::{Chess, Move, Position};

use super::Ordering;
use super::features::{Context, Hints};
use crate::search::history::History;
use crate::search::moves::{Packed, for_each_noisy, is_noisy, keeps_king_safe, see_gain};

/// Above the legal moves of any position, with the illegal captures.
const MOST_MOVES: usize = 320;
const INDEX_BITS: u32 = 9;

#[derive(Clone, Copy)]
pub struct ScoredMove {
    pub played: Move,
    /// The exchange value, in pawns.
    pub gain: i16,
    pub checks: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    TableMove,
    RankNoisy,
    /// Those that lose no material.
    Noisy,
    Rest,
}

/// Which quiet moves are handed out, fewest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Quiet {
    None,
    SafeChecks,
    All,
}

pub struct Picker {
    hints: Hints,
    stage: Stage,
    quiet: Quiet,
    candidates: ArrayVec<ScoredMove, MOST_MOVES>,
    /// Ranks, with an index into `candidates` in the low bits.
    waiting: ArrayVec<i32, MOST_MOVES>,
    /// Losing captures, which compete with the quiet moves.
    deferred: ArrayVec<i32, 96>,
}

impl Picker {
    #[inline]
    pub fn new(hints: Hints, wants_quiet: bool) -> Self {
        Self {
            hints,
            stage: Stage::TableMove,
            quiet: if wants_quiet { Quiet::All } else { Quiet::None },
            candidates: ArrayVec::new(),
            waiting: ArrayVec::new(),
            deferred: ArrayVec::new(),
        }
    }

    /// From now on, only noisy moves, and checks that lose nothing.
    pub fn skip_quiet(&mut self) {
        if self.quiet == Quiet::All {
            self.quiet = Quiet::SafeChecks;
            let candidates = &self.candidates;
            self.waiting.retain(|key| {
                let ScoredMove { played, gain, checks } = candidates[index_of(*key)];
                is_noisy(played) || (checks && gain >= 0)
            });
        }
    }

    #[inline]
    pub fn next(
        &mut self,
        position: &Chess,
        history: &History,
        ordering: &Ordering,
    ) -> Option<ScoredMove> {
        if self.stage == Stage::TableMove {
            self.stage = Stage::RankNoisy;
            if self.hints.table_move != Packed::NONE
                && let Some(played) = self.hints.table_move.legal_in(position)
                && (self.quiet > Quiet::None || is_noisy(played))
            {
                let gain = if self.quiet > Quiet::None { 0 } else { see_gain(position, played) };
                return Some(ScoredMove { played, gain: gain as i16, checks: false });
            }
        }
        if self.stage == Stage::RankNoisy {
            self.rank_noisy(position, history, ordering);
        }
        loop {
            match self.take_best() {
                Some(best) if !is_noisy(best.played) || keeps_king_safe(position, best.played) => {
                    return Some(best);
                }
                Some(_) => {}
                None if self.stage == Stage::Rest => return None,
                None => self.rank_rest(position, history, ordering),
            }
        }
    }

    fn rank_noisy(&mut self, position: &Chess, history: &History, ordering: &Ordering) {
        self.stage = Stage::Noisy;
        let hints = self.hints;
        let context = Context::new(position, history, &hints);
        for_each_noisy(position, |played| {
            if Packed::of(played) != hints.table_move {
                let (key, gain) = self.add(played, &context, ordering);
                if gain >= 0 || self.deferred.try_push(key).is_err() {
                    self.waiting.push(key);
                }
            }
        });
    }

    fn rank_rest(&mut self, position: &Chess, history: &History, ordering: &Ordering) {
        self.stage = Stage::Rest;
        self.waiting.extend(self.deferred.drain(..));
        if self.quiet == Quiet::None {
            return;
        }
        let hints = self.hints;
        let context = Context::new(position, history, &hints).for_quiet_moves();
        let wants_all = self.quiet == Quiet::All;
        for &played in &position.legal_moves() {
            let is_wanted = wants_all || context.checks(played);
            if is_wanted && !is_noisy(played) && Packed::of(played) != hints.table_move {
                let (key, gain) = self.add(played, &context, ordering);
                if wants_all || gain >= 0 {
                    self.waiting.push(key);
                }
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, played: Move, context: &Context, ordering: &Ordering) -> (i32, i32) {
        let features = context.features(played);
        let key = ordering.rank(&features) << INDEX_BITS | self.candidates.len() as i32;
        let (gain, checks) = (features.gain, features.checks);
        self.candidates.push(ScoredMove { played, gain: gain as i16, checks });
        (key, gain)
    }

    #[inline]
    fn take_best(&mut self) -> Option<ScoredMove> {
        let key = self.waiting.iter().copied().max()?;
        self.waiting.swap_remove(self.waiting.iter().position(|&other| other == key)?);
        Some(self.candidates[index_of(key)])
    }
}

fn index_of(key: i32) -> usize {
    (key & ((1 << INDEX_BITS) - 1)) as usize
}
