//! The squares that one side attacks, and with how cheap a piece.

use shakmaty::{Bitboard, Board, Color, Piece, Role, Square, attacks};

#[inline]
pub fn forward(squares: Bitboard, side: Color) -> Bitboard {
    Bitboard(side.fold_wb(squares.0 << 8, squares.0 >> 8))
}

/// shakmaty's `attacks`, which cannot be inlined.
#[inline(always)]
pub fn reach_of(piece: Piece, from: Square, occupied: Bitboard) -> Bitboard {
    match piece.role {
        Role::Pawn => attacks::pawn_attacks(piece.color, from),
        Role::Knight => attacks::knight_attacks(from),
        Role::Bishop => attacks::bishop_attacks(from, occupied),
        Role::Rook => attacks::rook_attacks(from, occupied),
        Role::Queen => attacks::queen_attacks(from, occupied),
        Role::King => attacks::king_attacks(from),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Threats {
    pub all: Bitboard,
    /// By pawns; by them or minor pieces; by those or rooks.
    up_to: [Bitboard; 3],
}

impl Threats {
    #[inline(always)]
    pub fn of(board: &Board, side: Color) -> Self {
        let (own, occupied) = (board.by_color(side), board.occupied());
        let by = |role: Role| {
            let reaches = (board.by_role(role) & own).into_iter();
            reaches.fold(Bitboard::EMPTY, |all, from| all | reach_of(role.of(side), from, occupied))
        };
        let ahead = forward(board.pawns() & own, side).0;
        let pawns =
            Bitboard(ahead >> 1 & 0x7F7F_7F7F_7F7F_7F7F | ahead << 1 & 0xFEFE_FEFE_FEFE_FEFE);
        let minors = pawns | by(Role::Knight) | by(Role::Bishop);
        let rooks = minors | by(Role::Rook);
        Self { all: rooks | by(Role::Queen) | by(Role::King), up_to: [pawns, minors, rooks] }
    }

    /// The squares on which a piece of that role could be taken by a cheaper one.
    #[inline]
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
