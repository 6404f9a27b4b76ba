//! A quiescence search: a short search over captures, promotions and a few checks, counting material alone.
//!
//! It sees no castling and no en passant.

use shakmaty::{Bitboard, Board, Chess, Color, Move, Position, Role, Square, attacks};

use super::control::{Control, forward, pawn_captures, reach_of};
use super::see::{attackers, cheapest, see, value};

/// The score of a mate. No other score reaches it.
pub const MATE: i32 = 30;
const DEPTH: u8 = 5;

/// What `side`, to move, can win. At least zero unless it is in check. `control` is that side's, and
/// `defence` the other's.
pub fn best_gain(board: &Board, side: Color, control: &Control, defence: &Control) -> i32 {
    let mut root =
        Node { board, side, alpha: -MATE, beta: MATE, depth: DEPTH, may_check: true, best: 0 };
    if (defence.all & board.kings() & board.by_color(side)).any() {
        return root.search();
    }
    root.attack(control, defence.by_pawns);
    root.best
}

/// The move must be legal.
pub fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

/// What a legal move wins, less what the opponent can then win.
pub fn net_gain(position: &Chess, played: Move) -> i32 {
    let (next, mover) = (after(position, played), position.turn());
    let [theirs, ours] = [!mover, mover].map(|side| Control::of(next.board(), side));
    let promoted = played.promotion().map_or(0, |role| value(role) - value(Role::Pawn));
    played.capture().map_or(0, value) + promoted - best_gain(next.board(), !mover, &theirs, &ours)
}

struct Node<'a> {
    board: &'a Board,
    side: Color,
    alpha: i32,
    beta: i32,
    depth: u8,
    /// Quiet checks are tried at the root, and at the first node below it that is free to choose.
    may_check: bool,
    best: i32,
}

fn role_at(board: &Board, square: Square) -> Option<Role> {
    cheapest(board, square.into()).map(|(role, _)| role)
}

impl Node<'_> {
    #[inline(always)]
    fn search(mut self) -> i32 {
        let (board, side) = (self.board, self.side);
        let Some(king) = board.king_of(side).filter(|_| self.depth > 0) else { return 0 };
        let checkers = board.attacks_to(king, !side, board.occupied());
        if checkers.any() {
            self.best = -MATE;
            self.evade(king, checkers);
        } else if self.beta > 0 {
            let [left, right] = pawn_captures(board.pawns() & board.by_color(!side), !side);
            if std::mem::take(&mut self.may_check) {
                self.attack(&Control::of(board, side), left | right);
            } else {
                // Once inlined, this computes only the two fields of `Control` that captures need.
                self.capture(&Control::of(board, side), left | right, false);
            }
        }
        self.best
    }

    /// Pawns of the other side defend the squares `guarded`.
    #[inline(never)]
    fn attack(&mut self, control: &Control, guarded: Bitboard) -> Option<()> {
        self.capture(control, guarded, true)?;
        self.check(control, guarded)
    }

    /// Tries a move if it is legal. `None` ends the node: a cutoff.
    #[inline(never)]
    fn attempt(&mut self, role: Role, from: Square, to: Square) -> Option<()> {
        let (board, side) = (self.board, self.side);
        let promotes = role == Role::Pawn && Bitboard::BACKRANKS.contains(to);
        let mut after = board.clone();
        after.discard_piece_at(from);
        after.set_piece_at(to, if promotes { Role::Queen } else { role }.of(side));
        if after.attacks_to(after.king_of(side)?, !side, after.occupied()).any() {
            return Some(());
        }
        let won = role_at(board, to).map_or(0, value) + 8 * i32::from(promotes);
        let (alpha, beta) = (won - self.beta, won - self.alpha.max(self.best));
        let reply = Node {
            board: &after,
            side: !side,
            alpha,
            beta,
            depth: self.depth - 1,
            best: 0,
            ..*self
        }
        .search();
        let score =
            if reply.abs() == MATE { -reply } else { (won - reply).clamp(1 - MATE, MATE - 1) };
        self.best = self.best.max(score);
        (self.best < self.beta.min(MATE)).then_some(())
    }

    /// Whether the move loses no material on its own square.
    fn is_sound(&self, role: Role, from: Square, to: Square, won: i32) -> bool {
        let occupied = self.board.occupied().without(from);
        won >= value(role) || won >= see(self.board, to, role, !self.side, occupied)
    }

    #[inline(always)]
    fn capture(&mut self, control: &Control, guarded: Bitboard, may_mate: bool) -> Option<()> {
        let (board, side) = (self.board, self.side);
        let own = board.by_color(side);
        for to in forward(board.pawns() & own, side) & Bitboard::BACKRANKS & !board.occupied() {
            self.attempt(Role::Pawn, forward(to.into(), !side).first()?, to)?;
        }
        let targets = control.all & board.by_color(!side);
        // Only a pawn can afford to take a pawn that a pawn defends.
        let targets = targets & !(guarded & board.pawns() & !control.by_pawns);
        if targets.is_empty() {
            return Some(());
        }
        let near_king = board.king_of(!side).map_or(Bitboard::EMPTY, attacks::king_attacks);
        for victim in [Role::Queen, Role::Rook, Role::Bishop, Role::Knight, Role::Pawn] {
            if !may_mate && value(victim) <= self.alpha.max(self.best) {
                break;
            }
            for to in targets & board.by_role(victim) {
                let could_mate = may_mate && (near_king | Bitboard::BACKRANKS).contains(to);
                if value(victim) <= self.alpha.max(self.best) && !could_mate {
                    continue;
                }
                let mut takers = attackers(board, to, board.occupied()) & own;
                while let Some((role, from)) = cheapest(board, takers) {
                    takers.discard(from);
                    if self.is_sound(role, from, to, value(victim)) {
                        self.attempt(role, from, to)?;
                        if !may_mate {
                            break;
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// Direct checks by pieces, from empty squares where they cannot be won.
    fn check(&mut self, control: &Control, guarded: Bitboard) -> Option<()> {
        let (board, side) = (self.board, self.side);
        let (king, occupied) = (board.king_of(!side)?, board.occupied());
        let diagonals = attacks::bishop_attacks(king, occupied);
        let lines = attacks::rook_attacks(king, occupied);
        let squares = [
            (Role::Queen, (diagonals | lines) & (control.by_diagonals | control.by_lines)),
            (Role::Knight, attacks::knight_attacks(king) & control.by_knights),
            (Role::Rook, lines & control.by_rooks),
            (Role::Bishop, diagonals & control.by_diagonals),
        ];
        for (role, squares) in squares {
            for to in squares & !occupied & !guarded {
                let piece = role.of(side);
                for from in reach_of(piece, to, occupied) & board.by_piece(piece) {
                    if self.is_sound(role, from, to, 0) {
                        self.attempt(role, from, to)?;
                    }
                }
            }
        }
        Some(())
    }

    #[inline(never)]
    fn evade(&mut self, king: Square, checkers: Bitboard) -> Option<()> {
        let (board, side) = (self.board, self.side);
        let (occupied, helpers) = (board.occupied(), board.by_color(side).without(king));
        let checker = checkers.single_square();
        if let Some(checker) = checker {
            self.attempt_each(attackers(board, checker, occupied) & helpers, checker)?;
        }
        for to in attacks::king_attacks(king) & !helpers {
            if board.attacks_to(to, !side, occupied.without(king)).is_empty() {
                self.attempt(Role::King, king, to)?;
            }
        }
        for to in attacks::between(king, checker?) {
            let one_back = forward(to.into(), !side);
            let two_back =
                forward(one_back & !occupied, !side) & side.relative_rank(shakmaty::Rank::Second);
            let blockers = (attackers(board, to, occupied) & !board.pawns())
                | ((one_back | two_back) & board.pawns());
            self.attempt_each(blockers & helpers, to)?;
        }
        Some(())
    }

    fn attempt_each(&mut self, mut movers: Bitboard, to: Square) -> Option<()> {
        while let Some((role, from)) = cheapest(self.board, movers) {
            movers.discard(from);
            self.attempt(role, from, to)?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::Position;

    use super::*;
    use crate::testing::random_line;

    #[test]
    fn forks_mates_and_pins_are_seen() {
        let gain = |fen: &str| {
            let board = fen.parse().unwrap();
            let [black, white] = [Color::Black, Color::White].map(|side| Control::of(&board, side));
            best_gain(&board, Color::White, &white, &black)
        };
        assert_eq!(gain("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR"), 0);
        assert_eq!(gain("r3k3/8/8/1N6/8/8/8/4K3"), 5);
        assert_eq!(gain("6k1/5ppp/8/8/8/8/8/R3K3"), MATE);
        assert_eq!(gain("4r1k1/8/8/8/8/2p5/4N3/4K3"), 0);
        assert_eq!(gain("7k/P7/8/8/8/8/8/4K3"), 8);
        assert_eq!(gain("4k3/8/8/8/8/8/5PPP/r5K1"), -MATE);
    }

    #[test]
    fn checkmate_is_recognised_as_the_move_generator_does() {
        let mut mates = 0;
        for seed in 0..60 {
            let line = random_line(seed, 150);
            for position in (0..150).map(|ply| line.position_at(ply)) {
                for after in position
                    .legal_moves()
                    .iter()
                    .map(|&legal| position.clone().play(legal).unwrap())
                {
                    if after.is_check() && after.maybe_ep_square().is_none() {
                        let (board, side) = (after.board(), after.turn());
                        let node = Node {
                            board,
                            side,
                            alpha: -MATE,
                            beta: MATE,
                            depth: 1,
                            may_check: false,
                            best: 0,
                        };
                        assert_eq!(node.search() == -MATE, after.is_checkmate(), "{after:?}");
                        mates += usize::from(after.is_checkmate());
                    }
                }
            }
        }
        assert!(mates > 20);
    }
}
