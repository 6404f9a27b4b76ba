//! What the ordering knows about a move.

use shakmaty::{Bitboard, Chess, Color, Move, Position, Role, Square, attacks};

use crate::search::history::History;
use crate::search::moves::{Packed, is_noisy, origin, see_gain};
use crate::search::threats::Threats;

/// Each move sets one flag in each group.
pub const GROUPS: [(&str, usize); 8] = [
    ("table move, killer or countermove", 12),
    ("piece by move type, in check or not", 6 * 5 * 2),
    ("piece by from square", 6 * 64),
    ("piece by to square, quiet or noisy", 6 * 64 * 2),
    ("piece by captured piece", 6 * 6),
    ("exchange value, quiet or noisy", 9 * 2),
    ("piece by threat to it", 6 * 3),
    ("check, noisy, losing, on the last move's target, last move forcing", 32),
];

pub const STARTS: [usize; GROUPS.len() + 1] = {
    let mut starts = [0; GROUPS.len() + 1];
    let mut group = 0;
    while group < GROUPS.len() {
        starts[group + 1] = starts[group] + GROUPS[group].1;
        group += 1;
    }
    starts
};
pub const FLAGS: usize = STARTS[GROUPS.len()];
/// History: by squares, after the last move, after the one before, and by victim.
pub const COUNTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub flags: [u16; GROUPS.len()],
    counts: [i32; COUNTS],
    pub(super) gain: i32,
    pub(super) checks: bool,
}

impl Features {
    /// From -1 to 1.
    pub fn counts(&self) -> [f32; COUNTS] {
        self.counts.map(|count| count as f32 / crate::search::history::HISTORY_LIMIT as f32)
    }

    #[inline]
    pub(super) fn whole_counts(&self) -> [i32; COUNTS] {
        self.counts
    }
}

/// What the search so far suggests at a node.
#[derive(Clone, Copy)]
pub struct Hints {
    pub table_move: Packed,
    pub killers: [Packed; 2],
    /// The landings of the last move and the one before.
    pub recent: [usize; 2],
    pub last: Option<Move>,
    pub in_check: bool,
}

/// What all the moves of a node share.
pub struct Context<'a> {
    position: &'a Chess,
    history: &'a History,
    hints: &'a Hints,
    countermove: Packed,
    /// For each role, the squares from which it gives check.
    checking_squares: [Bitboard; 6],
    /// Worked out only where quiet moves are ranked.
    enemy: Threats,
}

impl<'a> Context<'a> {
    #[inline]
    pub fn new(position: &'a Chess, history: &'a History, hints: &'a Hints) -> Self {
        let (board, them) = (position.board(), !position.turn());
        let king = board.king_of(them).unwrap_or(Square::A1);
        let diagonals = attacks::bishop_attacks(king, board.occupied());
        let lines = attacks::rook_attacks(king, board.occupied());
        let (pawns, knights) = (attacks::pawn_attacks(them, king), attacks::knight_attacks(king));
        Self {
            position,
            history,
            hints,
            countermove: history.countermove(hints.recent[0]),
            checking_squares: [pawns, knights, diagonals, lines, diagonals | lines, Bitboard(0)],
            enemy: Threats::default(),
        }
    }

    #[inline]
    pub fn for_quiet_moves(self) -> Self {
        Self { enemy: Threats::of(self.position.board(), !self.position.turn()), ..self }
    }

    /// Directly; a discovered check is not seen.
    #[inline(always)]
    pub fn checks(&self, played: Move) -> bool {
        let standing = played.promotion().unwrap_or(played.role());
        self.checking_squares[standing as usize - 1].contains(played.to())
    }

    #[inline(always)]
    pub fn features(&self, played: Move) -> Features {
        let Self { position, history, hints, enemy, .. } = self;
        let (mover, role, packed) = (position.turn(), played.role(), Packed::of(played));
        let (from, to, piece) = (origin(played), played.to(), role as usize - 1);
        let noisy = is_noisy(played);
        let is_contested = noisy || played.is_promotion() || enemy.all.contains(to);
        let gain = if is_contested { see_gain(position, played) } else { 0 };
        let checks = self.checks(played);
        let (counts, threat) = if noisy {
            ([0, 0, 0, history.of_noisy(played, mover)], 0)
        } else {
            let [squares, after_last, after_own] = history.of_quiet(played, mover, hints.recent);
            let by_cheaper = enemy.by_cheaper(role).contains(from);
            let threat = usize::from(enemy.all.contains(from)) + usize::from(by_cheaper);
            ([squares, after_last, after_own, 0], threat)
        };
        let [first_killer, second_killer] = hints.killers.map(|killer| killer == packed);
        let killer = if first_killer { 2 } else { usize::from(second_killer) };
        let kind = match played.promotion() {
            Some(Role::Queen) => 2,
            Some(_) => 3,
            None if played.is_castle() => 4,
            None => usize::from(noisy),
        };
        let relative =
            |square: Square| square as usize ^ if mover == Color::White { 0 } else { 56 };
        let last_was_forcing = hints.in_check || hints.last.is_some_and(is_noisy);
        let on_last_target = hints.last.is_some_and(|last| last.to() == to);
        let bits = |bits: &[bool]| bits.iter().fold(0, |sum, &bit| 2 * sum + usize::from(bit));
        let values = [
            4 * killer + bits(&[packed == hints.table_move, packed == self.countermove]),
            (piece * 5 + kind) * 2 + usize::from(hints.in_check),
            piece * 64 + relative(from),
            (piece * 64 + relative(to)) * 2 + usize::from(noisy),
            piece * 6 + played.capture().map_or(0, |victim| victim as usize % 6),
            (gain.clamp(-4, 4) + 4) as usize * 2 + usize::from(noisy),
            piece * 3 + threat,
            bits(&[checks, noisy, gain < 0, on_last_target, last_was_forcing]),
        ];
        let flags = std::array::from_fn(|group| (STARTS[group] + values[group]) as u16);
        Features { flags, counts, gain, checks }
    }
}
