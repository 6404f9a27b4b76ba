//! The first layer's other inputs: what the pieces attack, and what stands in their way.
//!
//! Squares alone would need far more games to teach this. These inputs change all over the board with
//! any move, so they are found afresh for each evaluation, and feed only a few units.

use arrayvec::ArrayVec;
use shakmaty::{Bitboard, Color, Rank, Role, Square, attacks};

use crate::search::Node;
use crate::search::board::{Board, beside, for_roles, forward, pawn_reach, reach_of};

/// Each group's first input follows the last one's inputs.
macro_rules! groups {
    ($start:expr; $end:ident) => { const $end: usize = $start; };
    ($start:expr; $(#[$doc:meta])* $name:ident: $size:expr, $($rest:tt)+) => {
        $(#[$doc])*
        const $name: usize = $start;
        groups!($name + $size; $($rest)+);
    };
}

groups! { 0;
    /// By the squares that it can go to, and by those that it attacks near the enemy king.
    KNIGHT: 9 * 3,
    BISHOP: 14 * 3,
    ROOK: 15 * 3,
    QUEEN: 28 * 3,
    /// A knight, by whether a pawn guards it and whether one could ever attack it.
    OUTPOST: 4,
    /// A bishop, by its side's pawns on its colour, and whether the enemy has a bishop there.
    BISHOP_PAWNS: 9 * 2,
    /// A rook, by whose pawns are on its file.
    ROOK_FILE: 4,
    /// A piece that is attacked or loose, by its cheapest attacker, a second one, and its guards.
    PERIL: 5 * 6 * 2 * 4,
    /// By the squares around the enemy king that are attacked and weak, and attacked twice.
    SIEGE: 6 * 5,
    /// By the kinds of piece that can check from a safe square, and whether any other can.
    CHECKS: 16 * 2,
    /// By the king's free squares, and whether it may castle.
    KING: 9 * 2,
    /// A piece that alone shields this side's king, by whose it is.
    BLOCKER: 6 * 2,
    /// By the enemy pieces that a safe push would attack.
    PUSH: 2,
    /// A passed pawn, by its rank and: its path and a guarding pawn; each king's distance.
    PASSER: 6 * 4 * 2,
    OWN_KING: 6 * 8,
    ENEMY_KING: 6 * 8,
    /// A passed pawn that no piece is left to stop, and the king cannot.
    RUNNER: 6,
    PER_SIDE
}

/// The mover's, then the opponent's.
pub const ATTACK_INPUTS: usize = 2 * PER_SIDE;

/// Room for a board full of pieces.
pub type AttackInputs = ArrayVec<u16, 384>;

/// The squares that one side attacks.
#[derive(Clone, Copy)]
struct Reach {
    /// By `Role as usize - 1`.
    by: [Bitboard; 6],
    all: Bitboard,
    twice: Bitboard,
}

/// Collects one side's inputs.
struct Survey<'a> {
    board: &'a Board,
    side: Color,
    start: usize,
    inputs: &'a mut AttackInputs,
}

/// The squares ahead of any of these.
#[inline(always)]
fn span(squares: Bitboard, side: Color) -> Bitboard {
    let mut ahead = forward(squares, side).0;
    for shift in [8, 16, 32] {
        ahead |= side.fold_wb(ahead << shift, ahead >> shift);
    }
    Bitboard(ahead)
}

#[inline(always)]
fn has(squares: Bitboard, square: Square) -> usize {
    usize::from(squares.contains(square))
}

#[inline(always)]
fn any(squares: Bitboard) -> usize {
    usize::from(squares.any())
}

impl Survey<'_> {
    #[inline(always)]
    fn note(&mut self, input: usize) {
        self.inputs.push((self.start + input) as u16);
    }

    #[inline(always)]
    fn pieces(&mut self) -> Reach {
        let (board, side) = (self.board, self.side);
        let (pawns, enemy_pawns) = (board.of(side, Role::Pawn), board.of(!side, Role::Pawn));
        let [left, right] = beside(forward(pawns, side));
        let (guarded, king) = (left | right, attacks::king_attacks(board.king(side)));
        let mut reach = Reach {
            by: [Bitboard::EMPTY; 6],
            all: guarded | king,
            twice: left & right | guarded & king,
        };
        (reach.by[0], reach.by[5]) = (guarded, king);
        let open = !(pawn_reach(enemy_pawns, !side) | pawns | board.of(side, Role::King));
        let ring = attacks::king_attacks(board.king(!side));
        let zone = ring | forward(ring, !side);
        let [left, right] = beside(span(enemy_pawns, !side));
        for_roles!(role in [Knight, Bishop, Rook, Queen] {
            for from in board.of(side, role) {
                let squares = reach_of(role.of(side), from, board.occupied());
                reach.twice |= reach.all & squares;
                reach.all |= squares;
                reach.by[role as usize - 1] |= squares;
                let start = [KNIGHT, BISHOP, ROOK, QUEEN][role as usize - 2];
                self.note(start + 3 * (squares & open).count() + (squares & zone).count().min(2));
                if role == Role::Knight {
                    self.note(OUTPOST + 2 * has(guarded, from) + has(left | right, from));
                } else if role == Role::Bishop {
                    let dark = Bitboard::DARK_SQUARES;
                    let colour = if from.is_dark() { dark } else { !dark };
                    let rival = any(board.of(!side, Role::Bishop) & colour);
                    self.note(BISHOP_PAWNS + 2 * (pawns & colour).count().min(8) + rival);
                } else if role == Role::Rook {
                    let file = Bitboard::from_file(from.file());
                    self.note(ROOK_FILE + 2 * any(pawns & file) + any(enemy_pawns & file));
                }
            }
        });
        reach
    }

    #[inline(always)]
    fn perils(&mut self, node: &Node, own: &Reach, enemy: &Reach) {
        let (board, side) = (self.board, self.side);
        let minors = enemy.by[0] | enemy.by[1] | enemy.by[2];
        let rooks = minors | enemy.by[3];
        let up_to = [enemy.by[0], minors, rooks, rooks | enemy.by[4], enemy.all];
        let loose = !own.all & !board.all(Role::Pawn);
        for square in board.side(side) & !board.all(Role::King) & (enemy.all | loose) {
            let role = node.role_at(square).map_or(0, |role| role as usize - 1);
            let attacker: usize = up_to.iter().map(|&squares| has(squares, square)).sum();
            let guards =
                has(own.all, square) + has(own.twice | own.by[0], square) + has(own.by[0], square);
            self.note(PERIL + ((role * 6 + attacker) * 2 + has(enemy.twice, square)) * 4 + guards);
        }
        let empty = !board.occupied();
        let steps = forward(board.of(side, Role::Pawn), side) & empty;
        let pushes = steps | forward(steps, side) & empty & side.relative_rank(Rank::Fourth);
        let safe = pushes & !enemy.by[0] & (own.all | !enemy.all);
        self.note(PUSH + any(pawn_reach(safe, side) & board.side(!side) & !board.all(Role::Pawn)));
    }

    #[inline(always)]
    fn kings(&mut self, node: &Node, own: &Reach, enemy: &Reach) {
        let (board, side) = (self.board, self.side);
        let (target, ring) = (board.king(!side), enemy.by[5]);
        let weak = own.all & !enemy.twice & (!enemy.all | ring | enemy.by[4]);
        self.note(SIEGE + 5 * (ring & weak).count().min(5) + (ring & own.twice).count().min(4));
        let safe = !enemy.all | weak & own.twice;
        let diagonals = attacks::bishop_attacks(target, board.occupied());
        let lines = attacks::rook_attacks(target, board.occupied());
        let checking = [attacks::knight_attacks(target), diagonals, lines, diagonals | lines];
        let (mut kinds, mut risky) = (0, Bitboard::EMPTY);
        for (kind, squares) in checking.into_iter().enumerate() {
            let checks = squares & own.by[kind + 1] & !board.side(side);
            (kinds, risky) = (2 * kinds + any(checks & safe), risky | checks & !safe);
        }
        self.note(CHECKS + 2 * kinds + any(risky));
        let free = own.by[5] & !board.side(side) & !enemy.all;
        self.note(KING + 2 * free.count() + any(node.castling & board.side(side)));
        for square in board.blockers(side) {
            let role = node.role_at(square).map_or(0, |role| role as usize - 1);
            self.note(BLOCKER + 2 * role + has(board.side(side), square));
        }
    }

    #[inline(always)]
    fn passers(&mut self, node: &Node, own: &Reach, enemy: &Reach) {
        let (board, side) = (self.board, self.side);
        let (pawns, barred) =
            (board.of(side, Role::Pawn), span(board.of(!side, Role::Pawn), !side));
        let [left, right] = beside(barred);
        for pawn in pawns & !(barred | left | right | span(pawns, !side)) {
            let rank = side.relative_rank(pawn.rank()) as usize - 1;
            let stop = Square::new((pawn as u32).wrapping_add_signed(side.fold_wb(8, -8)) & 63);
            let is_clear = (span(pawn.into(), side) & (board.occupied() | enemy.all)).is_empty();
            let can_step = !board.occupied() & (own.all | !enemy.all);
            let path = has(!board.occupied(), stop) + has(can_step, stop) + usize::from(is_clear);
            self.note(PASSER + (rank * 4 + path) * 2 + has(own.by[0], pawn));
            self.note(OWN_KING + rank * 8 + board.king(side).distance(stop) as usize);
            self.note(ENEMY_KING + rank * 8 + board.king(!side).distance(stop) as usize);
            let goal = Square::from_coords(pawn.file(), (!side).backrank());
            let steps = (6 - rank).min(5) + usize::from(node.turn != side);
            if !board.has_pieces(!side) && board.king(!side).distance(goal) as usize > steps {
                self.note(RUNNER + rank);
            }
        }
    }
}

/// Adds the node's inputs to those given.
#[inline(always)]
pub fn attack_inputs(node: &Node, inputs: &mut AttackInputs) {
    let (board, sides) = (&node.board, [node.turn, !node.turn]);
    let reaches = [
        Survey { board, side: sides[0], start: 0, inputs }.pieces(),
        Survey { board, side: sides[1], start: PER_SIDE, inputs }.pieces(),
    ];
    for (index, side) in sides.into_iter().enumerate() {
        let mut survey = Survey { board, side, start: index * PER_SIDE, inputs };
        let (own, enemy) = (&reaches[index], &reaches[1 - index]);
        survey.perils(node, own, enemy);
        survey.kings(node, own, enemy);
        survey.passers(node, own, enemy);
    }
}
