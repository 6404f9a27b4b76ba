//! The squares that one side attacks.

use shakmaty::{Bitboard, Board, Color, Piece, Role, Square, attacks};

#[derive(Clone, Copy, Default)]
pub struct Control {
    pub by_pawns: Bitboard,
    pub by_minors: Bitboard,
    pub by_knights: Bitboard,
    pub by_diagonals: Bitboard,
    pub by_lines: Bitboard,
    pub by_rooks: Bitboard,
    pub all: Bitboard,
    pub twice: Bitboard,
}

/// The squares that pawns attack toward the a-file and toward the h-file.
#[inline]
pub fn pawn_captures(pawns: Bitboard, side: Color) -> [Bitboard; 2] {
    let ahead = forward(pawns, side).0;
    [Bitboard(ahead >> 1 & 0x7F7F_7F7F_7F7F_7F7F), Bitboard(ahead << 1 & 0xFEFE_FEFE_FEFE_FEFE)]
}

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

impl Control {
    #[inline(always)]
    pub fn of(board: &Board, side: Color) -> Self {
        let (own, occupied) = (board.by_color(side), board.occupied());
        let [left, right] = pawn_captures(board.pawns() & own, side);
        let (mut all, mut twice) = (left | right, left & right);
        let mut control = Self { by_pawns: all, ..Self::default() };
        let mut add = |reach: Bitboard| {
            twice |= all & reach;
            all |= reach;
            reach
        };
        for from in board.knights() & own {
            control.by_knights |= add(attacks::knight_attacks(from));
        }
        for from in board.bishops() & own {
            control.by_diagonals |= add(attacks::bishop_attacks(from, occupied));
        }
        for from in board.rooks() & own {
            control.by_rooks |= add(attacks::rook_attacks(from, occupied));
        }
        control.by_minors = control.by_knights | control.by_diagonals;
        control.by_lines = control.by_rooks;
        for from in board.queens() & own {
            control.by_diagonals |= add(attacks::bishop_attacks(from, occupied));
            control.by_lines |= add(attacks::rook_attacks(from, occupied));
        }
        for from in board.kings() & own {
            add(attacks::king_attacks(from));
        }
        Self { all, twice, ..control }
    }

    /// The squares on which this side could take a piece of that role with profit, roughly.
    #[inline]
    pub fn dangers(&self, role: Role, defence: Bitboard) -> Bitboard {
        let cheaper = match role {
            Role::Pawn => Bitboard::EMPTY,
            Role::Knight | Role::Bishop => self.by_pawns,
            Role::Rook => self.by_pawns | self.by_minors,
            Role::Queen => self.by_pawns | self.by_minors | self.by_rooks,
            Role::King => self.all,
        };
        cheaper | (self.all & !defence)
    }

    /// The pieces among `targets`, king apart, that are undefended, outnumbered, or attacked by a cheaper one.
    #[inline]
    pub fn threatens(&self, board: &Board, targets: Bitboard, defence: &Self) -> Bitboard {
        let outnumbered = self.twice
            & !defence.twice
            & !defence.by_pawns
            & (self.by_pawns | self.by_minors | self.by_rooks);
        let by_cheaper = (self.by_pawns & !board.pawns())
            | (self.by_minors & board.rooks_and_queens())
            | (self.by_rooks & board.queens());
        targets & !board.kings() & ((self.all & !defence.all) | by_cheaper | outnumbered)
    }
}
