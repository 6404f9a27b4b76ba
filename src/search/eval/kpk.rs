//! The KPK bitbase: who wins king and pawn against king. The network cannot count tempi.

use std::sync::LazyLock;

use shakmaty::attacks::{king_attacks, pawn_attacks};
use shakmaty::{Bitboard, Color, Rank, Role, Square};

use crate::search::board::{Board, beside, forward};

/// For one square of a white pawn: by the side to move and White's king, the squares on which
/// Black's king loses.
type Losses = [[Bitboard; 64]; 2];

const WHITE: usize = Color::White as usize;
const BLACK: usize = Color::Black as usize;

/// By the pawn's square. A pawn's table follows from those of the squares ahead of it.
static LOSSES: LazyLock<Vec<Losses>> = LazyLock::new(|| {
    let mut all = vec![[[Bitboard::EMPTY; 64]; 2]; 56];
    for pawn in Square::ALL[8..56].iter().rev() {
        all[*pawn as usize] = solve(*pawn, &all);
    }
    all
});

fn king_steps(squares: Bitboard) -> Bitboard {
    let [left, right] = beside(squares);
    let row = left | squares | right;
    left | right | forward(row, Color::White) | forward(row, Color::Black)
}

/// Where Black's king loses to a move of the pawn.
fn after_a_push(pawn: Square, king: Square, solved: &[Losses]) -> Bitboard {
    let ahead = Square::ALL[pawn as usize + 8];
    let losses = |pawn: usize| solved[pawn][BLACK][king as usize];
    let pushed = match pawn.rank() {
        _ if ahead == king => Bitboard::EMPTY,
        Rank::Seventh if king.distance(ahead) == 1 => Bitboard::FULL,
        Rank::Seventh => !king_attacks(ahead),
        Rank::Second => losses(ahead as usize) | losses(ahead as usize + 8),
        _ => losses(ahead as usize),
    };
    pushed.without(ahead)
}

fn solve(pawn: Square, solved: &[Losses]) -> Losses {
    let (mut losses, mut before) = ([[Bitboard::EMPTY; 64]; 2], None);
    while before.replace(losses) != Some(losses) {
        for king in !Bitboard::from(pawn) {
            let apart = !king_attacks(king).with(king);
            let safe = apart & !pawn_attacks(Color::White, pawn);
            let stepped = king_attacks(king).into_iter().map(|to| losses[BLACK][to as usize]);
            let lost = stepped.fold(after_a_push(pawn, king, solved), |all, one| all | one);
            let lost = lost & safe.without(pawn);
            losses[WHITE][king as usize] = lost;
            losses[BLACK][king as usize] =
                apart.without(pawn) & king_steps(safe) & !king_steps(safe & !lost);
        }
    }
    losses
}

/// For the side that has the pawn, which must be all that there is beside the kings. A win scores
/// more as the pawn advances, and less than any piece that it could become.
pub fn score(board: &Board, owner: Color, turn: Color) -> i32 {
    let upright = |square: Square| owner.fold_wb(square, square.flip_vertical());
    let Some(pawn) = board.all(Role::Pawn).first().map(upright) else { return 0 };
    let [king, lone] = [owner, !owner].map(|side| upright(board.king(side)));
    let mover = if turn == owner { WHITE } else { BLACK };
    match LOSSES[pawn as usize][mover][king as usize].contains(lone) {
        true => 900 + 100 * pawn.rank() as i32,
        false => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::notation::parse_fen;

    #[test]
    fn it_has_as_many_wins_as_the_published_tables() {
        let wins = |mover: usize| {
            LOSSES.iter().flat_map(|it| it[mover]).map(Bitboard::count).sum::<usize>()
        };
        assert_eq!([WHITE, BLACK].map(wins), [124_960, 97_604]);
    }

    #[test]
    fn the_opposition_decides_for_either_colour() {
        use shakmaty::Position;
        for (fen, owner, wins) in [
            ("8/4k3/8/4K3/4P3/8/8/8 w - - 0 1", Color::White, false),
            ("8/4k3/8/4K3/4P3/8/8/8 b - - 0 1", Color::White, true),
            ("8/8/8/4p3/4k3/8/4K3/8 w - - 0 1", Color::Black, true),
            ("8/8/8/4p3/4k3/8/4K3/8 b - - 0 1", Color::Black, false),
        ] {
            let position = parse_fen(fen).unwrap();
            let score = score(&Board::new(position.board()), owner, position.turn());
            assert_eq!(score > 0, wins, "{fen}");
        }
    }
}
