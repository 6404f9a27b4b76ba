//! Static exchange evaluation (SEE), in pawns. The model's inputs have a frozen one of their own, so
//! this one is free to change.

use shakmaty::{Bitboard, Board, Color, Role, Square, attacks};

#[inline]
pub fn value(role: Role) -> i32 {
    [0, 1, 3, 3, 5, 9, 100][role as usize]
}

/// The pieces of both sides, among `occupied`, that attack a square.
#[inline]
fn attackers(board: &Board, square: Square, occupied: Bitboard) -> Bitboard {
    let pawns = (attacks::pawn_attacks(Color::White, square) & board.black())
        | (attacks::pawn_attacks(Color::Black, square) & board.white());
    occupied
        & ((attacks::rook_attacks(square, occupied) & board.rooks_and_queens())
            | (attacks::bishop_attacks(square, occupied) & board.bishops_and_queens())
            | (attacks::knight_attacks(square) & board.knights())
            | (attacks::king_attacks(square) & board.kings())
            | (pawns & board.pawns()))
}

#[inline]
fn cheapest(board: &Board, squares: Bitboard) -> Option<(Role, Square)> {
    if squares.is_empty() {
        return None;
    }
    Role::ALL.into_iter().find_map(|role| Some((role, (board.by_role(role) & squares).first()?)))
}

/// What `side` wins, if anything, by starting captures against a `victim` on `square`, with only
/// the pieces in `occupied` on the board. Pins are not seen.
pub fn see(board: &Board, square: Square, victim: Role, side: Color, occupied: Bitboard) -> i32 {
    let (mut victim, mut taker, mut occupied) = (victim, side, occupied);
    let mut attackers = attackers(board, square, occupied);
    // Either side may stop, so the result lies between the best stops of each so far.
    let (mut won, mut least, mut most) = (0, 0, i32::MAX);
    while let Some((role, from)) = cheapest(board, attackers & board.by_color(taker)) {
        if taker == side {
            won += value(victim);
            most = most.min(won.max(least));
        } else {
            won -= value(victim);
            least = least.max(won.min(most));
        }
        taker = !taker;
        if least == most || victim == Role::King {
            break;
        }
        (victim, occupied) = (role, occupied.without(from));
        if from.file() == square.file() || from.rank() == square.rank() {
            attackers |= attacks::rook_attacks(square, occupied) & board.rooks_and_queens();
        } else if role != Role::Knight {
            attackers |= attacks::bishop_attacks(square, occupied) & board.bishops_and_queens();
        }
        attackers &= occupied;
    }
    if taker == side { least } else { most }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exchanges_count_batteries_and_stop_when_losing() {
        let won = |fen: &str| {
            let board: Board = fen.parse().unwrap();
            see(
                &board,
                Square::D5,
                board.role_at(Square::D5).unwrap(),
                Color::White,
                board.occupied(),
            )
        };
        assert_eq!(won("k7/8/8/3p4/8/8/8/K2R4"), 1);
        assert_eq!(won("k2r4/8/8/3p4/8/8/8/K2R4"), 0);
        assert_eq!(won("k2r4/8/8/3p4/8/8/3R4/K2R4"), 1);
        assert_eq!(won("k7/8/4p3/3r4/8/2N5/8/K7"), 2);
        assert_eq!(won("8/8/3k4/3p4/8/8/3R4/K2Q4"), 1);
    }
}
