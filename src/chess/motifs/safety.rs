//! Whether a piece is safe where it stands.

use shakmaty::{Bitboard, Board, Chess, Color, Position, Role, Square, attacks};

use crate::chess::after;

/// In pawns. The king outweighs all else.
pub fn worth(role: Role) -> i32 {
    [0, 1, 3, 3, 5, 9, 100][role as usize]
}

/// Zero for an empty square.
pub fn worth_at(board: &Board, square: Square) -> i32 {
    board.role_at(square).map_or(0, worth)
}

pub fn attackers(board: &Board, square: Square, side: Color) -> Bitboard {
    board.attacks_to(square, side, board.occupied())
}

/// Nothing defends it, not even from behind an attacker.
pub fn is_loose(board: &Board, square: Square) -> bool {
    let Some(owner) = board.color_at(square) else { return false };
    let sliders = attackers(board, square, !owner) & board.sliders();
    board.attacks_to(square, owner, board.occupied() & !sliders).is_empty()
}

/// It is attacked, and either loose or worth more than an attacker.
pub fn is_en_prise(board: &Board, square: Square) -> bool {
    let Some(piece) = board.piece_at(square) else { return false };
    let takers = attackers(board, square, !piece.color);
    takers.any()
        && (is_loose(board, square)
            || takers.into_iter().any(|it| worth_at(board, it) < worth(piece.role)))
}

/// The piece that pins this one to its king.
pub fn pinner(board: &Board, square: Square) -> Option<Square> {
    let owner = board.color_at(square)?;
    let king = board.king_of(owner)?;
    let unmasked = board.attacks_to(king, !owner, board.occupied().without(square));
    (unmasked & board.sliders()).into_iter().find(|&it| attacks::between(king, it).contains(square))
}

/// It cannot leave its line without giving up a piece that is worth more than itself and its pinner.
pub fn is_pinned(board: &Board, square: Square) -> bool {
    let Some(piece) = board.piece_at(square) else { return false };
    (attackers(board, square, !piece.color) & board.sliders()).into_iter().any(|pinner| {
        let reach = board
            .piece_at(pinner)
            .map(|it| attacks::attacks(pinner, it, board.occupied().without(square)));
        let behind =
            reach.unwrap_or_default() & !board.attacks_from(pinner) & board.by_color(piece.color);
        behind
            .into_iter()
            .any(|it| worth_at(board, it) > worth(piece.role).max(worth_at(board, pinner)))
    })
}

/// A piece of the side to move is en prise, and no move of its own mends that.
pub fn is_trapped(position: &Chess, square: Square) -> bool {
    let board = position.board();
    let mut own = position.legal_moves().into_iter().filter(|it| it.from() == Some(square));
    !matches!(board.role_at(square), None | Some(Role::Pawn | Role::King))
        && !position.is_check()
        && pinner(board, square).is_none()
        && is_en_prise(board, square)
        && own.all(|escape| {
            escape.capture().map_or(0, worth) < worth(escape.role())
                && is_en_prise(after(position, escape).board(), escape.to())
        })
}

/// What the move gains by capture and promotion, before any reply.
pub fn taken(played: shakmaty::Move) -> i32 {
    played.capture().map_or(0, worth) + played.promotion().map_or(0, |role| worth(role) - 1)
}
