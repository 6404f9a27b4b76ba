//! Static exchange evaluation (SEE), in pawns. The model's inputs have a frozen one of their own, so
//! this one is free to change.

use shakmaty::{Bitboard, Color, Role, Square, attacks};

use super::board::Board;
use super::node::Node;
use super::step::Step;

#[inline(always)]
pub fn value(role: Role) -> i32 {
    [0, 1, 3, 3, 5, 9, 100][role as usize]
}

#[inline(always)]
fn cheapest(board: &Board, squares: Bitboard) -> Option<(Role, Square)> {
    if squares.is_empty() {
        return None;
    }
    Role::ALL.into_iter().find_map(|role| Some((role, (board.all(role) & squares).first()?)))
}

/// What `side` wins, if anything, by starting captures against a `victim` on `square`, with only
/// the pieces in `occupied` on the board. Pins are not seen.
fn see(board: &Board, square: Square, victim: Role, side: Color, occupied: Bitboard) -> i32 {
    let (mut victim, mut taker, mut occupied) = (victim, side, occupied);
    let mut attackers = board.attackers(square, occupied) & occupied;
    // Either side may stop, so the result lies between the best stops of each so far.
    let (mut won, mut least, mut most) = (0, 0, i32::MAX);
    while let Some((role, from)) = cheapest(board, attackers & board.side(taker)) {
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
        attackers |= attacks::rook_attacks(square, occupied) & board.straight_sliders()
            | attacks::bishop_attacks(square, occupied) & board.diagonal_sliders();
        attackers &= occupied;
    }
    if taker == side { least } else { most }
}

/// By capture and promotion, before any reply.
#[inline(always)]
pub(super) fn material_won(step: Step) -> i32 {
    step.victim().map_or(0, value) + value(step.standing()) - value(step.role())
}

/// What the move takes, less what the exchange on its square gives back.
#[inline(always)]
pub(super) fn gain(node: &Node, step: Step) -> i32 {
    if step.is_special() {
        return 0;
    }
    let occupied = node.board.occupied().without(step.origin());
    material_won(step) - see(&node.board, step.to(), step.standing(), !node.turn, occupied)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exchanges_count_batteries_and_stop_when_losing() {
        let won = |fen: &str| {
            let board: shakmaty::Board = fen.parse().unwrap();
            let victim = board.role_at(Square::D5).unwrap();
            see(&Board::new(&board), Square::D5, victim, Color::White, board.occupied())
        };
        assert_eq!(won("k7/8/8/3p4/8/8/8/K2R4"), 1);
        assert_eq!(won("k2r4/8/8/3p4/8/8/8/K2R4"), 0);
        assert_eq!(won("k2r4/8/8/3p4/8/8/3R4/K2R4"), 1);
        assert_eq!(won("k7/8/4p3/3r4/8/2N5/8/K7"), 2);
        assert_eq!(won("8/8/3k4/3p4/8/8/3R4/K2Q4"), 1);
    }
}
