//! The squares that one side attacks, and with how cheap a piece.

use shakmaty::{Bitboard, Color, Role};

use super::board::{Board, pawn_reach, reach_of};

#[derive(Clone, Copy, Default)]
pub struct Threats {
    pub all: Bitboard,
    /// By pawns; by them or minor pieces; by those or rooks.
    pub up_to: [Bitboard; 3],
}

impl Threats {
    #[inline(always)]
    pub fn of(board: &Board, side: Color) -> Self {
        let by = |role: Role| {
            let reach = |from| reach_of(role.of(side), from, board.occupied());
            board.of(side, role).into_iter().fold(Bitboard::EMPTY, |all, from| all | reach(from))
        };
        let pawns = pawn_reach(board.of(side, Role::Pawn), side);
        let minors = pawns | by(Role::Knight) | by(Role::Bishop);
        let rooks = minors | by(Role::Rook);
        let king = reach_of(side.king(), board.king(side), Bitboard::EMPTY);
        Self { all: rooks | by(Role::Queen) | king, up_to: [pawns, minors, rooks] }
    }

    /// The squares on which a piece of that role could be taken by a cheaper one.
    #[inline(always)]
    pub fn by_cheaper(&self, role: Role) -> Bitboard {
        match role {
            Role::Pawn => Bitboard::EMPTY,
            Role::Knight | Role::Bishop => self.up_to[0],
            Role::Rook => self.up_to[1],
            Role::Queen => self.up_to[2],
            Role::King => self.all,
        }
    }
}
