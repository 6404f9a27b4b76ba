//! What one thread has learned during a game: which moves cut off, and where the evaluation errs.

use shakmaty::{Color, Move, Position};

use super::moves::{Packed, is_noisy};
use super::node::{Node, PLACEMENTS, placement};

/// No count goes beyond this, either way.
pub const HISTORY_LIMIT: i32 = 16_384;
/// In place of a move's [`landing`], at the root and after a null move.
pub const NO_LANDING: usize = PLACEMENTS;
const CORRECTION_SLOTS: usize = 16_384;

/// The piece that moves, on its new square.
#[inline]
pub fn landing(played: Move, mover: Color) -> usize {
    placement(played.role().of(mover), played.to())
}

/// The nearer a count is to the limit, the less it moves toward it.
fn nudge(count: &mut i16, bonus: i32) {
    *count += (bonus - i32::from(*count) * bonus.abs() / HISTORY_LIMIT) as i16;
}

pub struct History {
    by_squares: Vec<i16>,
    /// By an earlier move's landing, then this one's.
    continuations: Vec<[i16; PLACEMENTS]>,
    by_victim: Vec<[i16; 8]>,
    countermoves: Vec<Packed>,
    /// By the hashes of the pawns and of each side's pieces, then by the side to move.
    corrections: [Vec<[i16; 2]>; 3],
}

impl Default for History {
    fn default() -> Self {
        Self {
            by_squares: vec![0; 2 * 4096],
            continuations: vec![[0; PLACEMENTS]; PLACEMENTS + 1],
            by_victim: vec![[0; 8]; PLACEMENTS],
            countermoves: vec![Packed::NONE; PLACEMENTS + 1],
            corrections: std::array::from_fn(|_| vec![[0; 2]; CORRECTION_SLOTS]),
        }
    }
}

#[inline]
fn squares(played: Move, mover: Color) -> usize {
    mover as usize * 4096 + usize::from(Packed::of(played).0 & 4095)
}

#[inline]
fn victim(played: Move) -> usize {
    played.capture().map_or(0, |role| role as usize)
}

#[inline]
fn correction_slots(node: &Node) -> [usize; 3] {
    [node.pawn_hash, node.piece_hashes.white, node.piece_hashes.black]
        .map(|hash| hash as usize % CORRECTION_SLOTS)
}

impl History {
    /// A quiet move's counts: by its squares, and after each of the two `recent` landings.
    #[inline(always)]
    pub fn of_quiet(&self, played: Move, mover: Color, recent: [usize; 2]) -> [i32; 3] {
        let after = |earlier: usize| self.continuations[earlier][landing(played, mover)].into();
        [self.by_squares[squares(played, mover)].into(), after(recent[0]), after(recent[1])]
    }

    #[inline]
    pub fn of_noisy(&self, played: Move, mover: Color) -> i32 {
        self.by_victim[landing(played, mover)][victim(played)].into()
    }

    #[inline]
    pub fn countermove(&self, last: usize) -> Packed {
        self.countermoves[last]
    }

    /// Rewards the move that cut off, at the cost of those tried before it.
    pub fn learn_cutoff(
        &mut self,
        best: Move,
        failed: &[Move],
        mover: Color,
        recent: [usize; 2],
        depth: i32,
    ) {
        let bonus = (300 * depth - 200).min(2400);
        self.adjust(best, mover, recent, bonus);
        if !is_noisy(best) {
            self.countermoves[recent[0]] = Packed::of(best);
        }
        // That a capture won says nothing against quiet moves.
        for &played in failed.iter().filter(|&&played| is_noisy(played) || !is_noisy(best)) {
            self.adjust(played, mover, recent, -bonus);
        }
    }

    fn adjust(&mut self, played: Move, mover: Color, recent: [usize; 2], bonus: i32) {
        let landing = landing(played, mover);
        if is_noisy(played) {
            return nudge(&mut self.by_victim[landing][victim(played)], bonus);
        }
        nudge(&mut self.by_squares[squares(played, mover)], bonus);
        for earlier in recent.into_iter().filter(|&earlier| earlier != NO_LANDING) {
            nudge(&mut self.continuations[earlier][landing], bonus);
        }
    }

    /// Centipawns by which searches of like positions have beaten the evaluation.
    #[inline]
    pub fn correction(&self, node: &Node) -> i32 {
        let side = node.position.turn() as usize;
        let counts = self.corrections.iter().zip(correction_slots(node));
        counts.map(|(table, slot)| i32::from(table[slot][side])).sum::<i32>() / 300
    }

    pub fn learn_error(&mut self, node: &Node, error: i32, depth: i32) {
        let bonus = (2 * error * depth).clamp(-HISTORY_LIMIT / 4, HISTORY_LIMIT / 4);
        for (table, slot) in self.corrections.iter_mut().zip(correction_slots(node)) {
            nudge(&mut table[slot][node.position.turn() as usize], bonus);
        }
    }
}
