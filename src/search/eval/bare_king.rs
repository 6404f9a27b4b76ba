//! Endings against a lone king. Every such position has the same result, so results cannot teach
//! the way to the mate.

use shakmaty::{Bitboard, Color, Role, Square};

use super::kpk;
use super::terms::{MATERIAL, terms};
use crate::search::board::Board;
use crate::search::see::value;

/// For White. `None` unless one side has only its king and the result is known.
#[inline]
pub fn score(board: &Board, turn: Color) -> Option<i32> {
    let loser = Color::ALL.into_iter().find(|&side| !board.side(side).more_than_one())?;
    let [light, dark] = [Bitboard::LIGHT_SQUARES, Bitboard::DARK_SQUARES]
        .map(|squares| (board.all(Role::Bishop) & squares).any());
    let can_mate_anywhere = board.straight_sliders().any() || (light && dark);
    let has_bishop_and_knight = (light || dark) && board.all(Role::Knight).any();
    if !can_mate_anywhere && !has_bishop_and_knight {
        if board.all(Role::Pawn).is_empty() {
            return Some(0);
        }
        let is_kpk = board.occupied().count() == 3;
        return is_kpk.then(|| loser.fold_wb(-1, 1) * kpk::score(board, !loser, turn));
    }
    let (lone, other) = (board.king(loser), board.king(!loser));
    let cornered = if can_mate_anywhere {
        let outward = |line: i32| (2 * line - 7).abs();
        10 * (outward(lone.file() as i32) + outward(lone.rank() as i32))
    } else {
        // Only the corners of the bishop's colour will do.
        let lone: Square = if dark { lone } else { lone.flip_horizontal() };
        60 * (7 - lone.file() as i32 - lone.rank() as i32).abs()
    };
    let leads = terms(board, !loser).into_iter().zip(MATERIAL);
    let material: i32 = leads.map(|(lead, role)| lead * value(role)).sum();
    let score = 2000 + 100 * material + cornered - 20 * lone.distance(other) as i32;
    Some(loser.fold_wb(-score, score))
}
