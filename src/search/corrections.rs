//! By how much searches have beaten the evaluation during a game, in positions that are alike.

use super::Parameters;
use super::board::PLACEMENTS;
use super::history::{HISTORY_LIMIT, nudge, zeroed};
use super::node::Node;

const SLOTS: usize = 16_384;

/// Ways to be alike: the pawns, each side's pieces, and the last two moves.
#[derive(Clone, Copy)]
pub struct Likeness([usize; 4]);

impl Likeness {
    #[inline(always)]
    pub fn of(node: &Node, landings: [usize; 2]) -> Self {
        let moves = ((landings[0] * (PLACEMENTS + 1) + landings[1]) as u64)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            >> 40;
        let hashes = [node.pawn_hash, node.piece_hashes[0], node.piece_hashes[1], moves];
        Self(hashes.map(|hash| (2 * (hash as u32 as usize % SLOTS)) + node.turn as usize))
    }
}

pub struct Corrections(Box<[[i16; 2 * SLOTS]; 4]>);

impl Default for Corrections {
    fn default() -> Self {
        Self(zeroed([0; 2 * SLOTS]))
    }
}

impl Corrections {
    /// In centipawns.
    #[inline(always)]
    pub fn of(&self, Likeness(slots): Likeness, parameters: &Parameters) -> i32 {
        let count = |kind: usize| i32::from(self.0[kind][slots[kind]]);
        (count(0) * parameters.correction_pawns
            + (count(1) + count(2)) * parameters.correction_pieces
            + count(3) * parameters.correction_moves)
            / HISTORY_LIMIT
    }

    #[inline]
    pub fn learn(&mut self, Likeness(slots): Likeness, bonus: i32) {
        for (table, slot) in self.0.iter_mut().zip(slots) {
            nudge(&mut table[slot], bonus.clamp(-HISTORY_LIMIT / 4, HISTORY_LIMIT / 4));
        }
    }
}
