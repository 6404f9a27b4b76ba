//! The kinds of mate.

use shakmaty::{Bitboard, Chess, Position, attacks};

use super::Motif;
use super::safety::attackers;

const BY_LENGTH: [Motif; 5] =
    [Motif::MateIn1, Motif::MateIn2, Motif::MateIn3, Motif::MateIn4, Motif::MateIn5];

/// Of a position that the attacker has reached in so many moves. None unless it is mate.
pub fn of(position: &Chess, moves: usize) -> Vec<Motif> {
    let (board, mated) = (position.board(), position.turn());
    let Some(king) = board.king_of(mated).filter(|_| position.is_checkmate()) else {
        return vec![];
    };
    let (around, home) = (attacks::king_attacks(king), Bitboard::from(mated.backrank()));
    let is_shield =
        |square| position.us().contains(square) && attackers(board, square, !mated).is_empty();
    let is_back_rank = home.contains(king)
        && position.checkers().intersects(home)
        && (around & !home).into_iter().all(is_shield);
    let is_smothered =
        position.checkers().intersects(board.knights()) && around.is_subset(position.us());
    let kinds = [(Motif::BackRankMate, is_back_rank), (Motif::SmotheredMate, is_smothered)];
    let kinds = kinds.into_iter().filter(|it| it.1).map(|it| it.0);
    kinds.chain([BY_LENGTH[moves.clamp(1, BY_LENGTH.len()) - 1]]).collect()
}
