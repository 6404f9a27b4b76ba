//! What the ordering knows about a move.

use shakmaty::{Bitboard, Color, Role, Square, attacks};

use crate::search::history::{History, Situation};
use crate::search::node::Node;
use crate::search::see::{self, value};
use crate::search::step::{Packed, Step};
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
/// History: by squares, after the last move, after the mover's own, and by victim.
pub const COUNTS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub flags: [u16; GROUPS.len()],
    counts: [i32; COUNTS],
    pub(super) gain: i32,
    pub(super) checks: bool,
}

impl Features {
    /// As shares of the limit of one count.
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
    pub killers: [Packed; 2],
    pub last: Option<Step>,
    /// `Worker::survey` fills these two. A node that searches only captures leaves them stale.
    pub situation: Situation,
    pub enemy: Threats,
}

/// What all the moves of a node share.
pub struct Context<'a> {
    node: &'a Node,
    history: &'a History,
    hints: Hints,
    table_move: Packed,
    countermove: Packed,
    /// For each role, the squares from which it gives check. A discovered check is not seen.
    pub checking_squares: [Bitboard; 6],
    last_target: Bitboard,
    last_was_forcing: bool,
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn new(node: &'a Node, history: &'a History, hints: &Hints, table_move: Packed) -> Self {
        let (board, them) = (&node.board, !node.turn);
        let king = board.king(them);
        let diagonals = attacks::bishop_attacks(king, board.occupied());
        let lines = attacks::rook_attacks(king, board.occupied());
        let (pawns, knights) = (attacks::pawn_attacks(them, king), attacks::knight_attacks(king));
        Self {
            node,
            history,
            hints: *hints,
            table_move,
            countermove: history.countermove(hints.situation.recent[0]),
            checking_squares: [pawns, knights, diagonals, lines, diagonals | lines, Bitboard(0)],
            last_target: hints.last.map_or(Bitboard::EMPTY, |last| last.to().into()),
            last_was_forcing: node.in_check() || hints.last.is_some_and(Step::is_noisy),
        }
    }

    /// A piece that steps under a cheaper one is taken to be lost for it, which saves the exchange.
    #[inline(always)]
    fn quiet_gain(&self, step: Step) -> i32 {
        let (enemy, to) = (&self.hints.enemy, step.to());
        if step.promotion().is_none() && !enemy.all.contains(to) {
            0
        } else if enemy.by_cheaper(step.role()).contains(to) {
            let [pawn, minor, _] = enemy.up_to.map(|squares| i32::from(squares.contains(to)));
            value(Role::Rook) - 2 * (pawn + minor) - value(step.role())
        } else {
            see::gain(self.node, step)
        }
    }

    /// `noisy` is the move's own, and is given so that each kind gets its own code.
    #[inline(always)]
    pub fn features(&self, step: Step, noisy: bool) -> Features {
        let Self { node, history, hints, .. } = self;
        let (role, packed) = (step.role(), step.packed());
        let (from, to, piece) = (step.origin(), step.to(), role as usize - 1);
        let checks = self.checking_squares[step.standing() as usize - 1].contains(to);
        let (counts, threat, gain) = if noisy {
            ([0, 0, 0, history.of_noisy(step, node.turn)], 0, see::gain(node, step))
        } else {
            let [squares, after_last, after_own] = history.of_quiet(step, &hints.situation);
            let by_cheaper = hints.enemy.by_cheaper(role).contains(from);
            let threat = usize::from(hints.enemy.all.contains(from)) + usize::from(by_cheaper);
            ([squares, after_last, after_own, 0], threat, self.quiet_gain(step))
        };
        let is_killer = |which: usize| !noisy & (hints.killers[which] == packed);
        let killer = if is_killer(0) { 2 } else { usize::from(is_killer(1)) };
        let kind = match step.promotion() {
            Some(_) => 3 - usize::from(noisy),
            None if step.is_castling() => 4,
            None => usize::from(noisy),
        };
        let relative =
            |square: Square| square as usize ^ if node.turn == Color::White { 0 } else { 56 };
        let bits = |bits: &[bool]| bits.iter().fold(0, |sum, &bit| 2 * sum + usize::from(bit));
        let values = [
            4 * killer + bits(&[packed == self.table_move, !noisy & (packed == self.countermove)]),
            (piece * 5 + kind) * 2 + usize::from(node.in_check()),
            piece * 64 + relative(from),
            (piece * 64 + relative(to)) * 2 + usize::from(noisy),
            piece * 6 + step.victim().map_or(0, |victim| victim as usize % 6),
            (gain.clamp(-4, 4) + 4) as usize * 2 + usize::from(noisy),
            piece * 3 + threat,
            bits(&[checks, noisy, gain < 0, self.last_target.contains(to), self.last_was_forcing]),
        ];
        let flags = std::array::from_fn(|group| (STARTS[group] + values[group]) as u16);
        Features { flags, counts, gain, checks }
    }
}
