//! Where the pieces stand, and what they attack. shakmaty's board cannot be changed a bit at a time
//! or inlined, and a search spends most of its time here.

use shakmaty::{Bitboard, Color, File, Piece, Role, Square, attacks};

pub const PLACEMENTS: usize = 768;

/// Numbers each piece on each square.
#[inline(always)]
pub fn placement(piece: Piece, square: Square) -> usize {
    (piece.color as usize * 6 + piece.role as usize - 1) * 64 + square as usize
}

/// XORed with a square, it gives the board from `side`'s end, with `anchor` on the left half.
#[inline(always)]
pub fn orientation(side: Color, anchor: Square) -> u8 {
    side.fold_wb(0, 56) ^ if anchor.file() >= File::E { 7 } else { 0 }
}

#[inline(always)]
pub fn forward(squares: Bitboard, side: Color) -> Bitboard {
    Bitboard(side.fold_wb(squares.0 << 8, squares.0 >> 8))
}

/// The squares to the left, and those to the right.
#[inline(always)]
pub fn beside(squares: Bitboard) -> [Bitboard; 2] {
    [
        Bitboard(squares.0 >> 1 & 0x7F7F_7F7F_7F7F_7F7F),
        Bitboard(squares.0 << 1 & 0xFEFE_FEFE_FEFE_FEFE),
    ]
}

#[inline(always)]
pub fn pawn_reach(pawns: Bitboard, side: Color) -> Bitboard {
    let [left, right] = beside(forward(pawns, side));
    left | right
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

/// Runs a block for each of the roles, with the role a constant in it.
macro_rules! for_roles {
    ($role:ident in [$($name:ident),+] $body:block) => {
        $({
            let $role = shakmaty::Role::$name;
            $body
        })+
    };
}
pub(super) use for_roles;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Board {
    roles: [Bitboard; 6],
    sides: [Bitboard; 2],
}

impl Board {
    pub fn new(board: &shakmaty::Board) -> Self {
        Self {
            roles: Role::ALL.map(|role| board.by_role(role)),
            sides: [board.black(), board.white()],
        }
    }

    #[inline(always)]
    pub fn toggle(&mut self, piece: Piece, square: Square) {
        self.roles[piece.role as usize - 1].toggle(square);
        self.sides[piece.color as usize].toggle(square);
    }

    #[inline(always)]
    pub fn all(&self, role: Role) -> Bitboard {
        self.roles[role as usize - 1]
    }

    #[inline(always)]
    pub fn side(&self, side: Color) -> Bitboard {
        self.sides[side as usize]
    }

    #[inline(always)]
    pub fn of(&self, side: Color, role: Role) -> Bitboard {
        self.side(side) & self.all(role)
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.sides[0] | self.sides[1]
    }

    #[inline(always)]
    pub fn king(&self, side: Color) -> Square {
        Square::new(self.of(side, Role::King).0.trailing_zeros() & 63)
    }

    /// Other than pawns and the king.
    #[inline(always)]
    pub fn has_pieces(&self, side: Color) -> bool {
        (self.side(side) & !self.all(Role::Pawn)).more_than_one()
    }

    /// Bishops and queens.
    #[inline(always)]
    pub fn diagonal_sliders(&self) -> Bitboard {
        self.all(Role::Bishop) | self.all(Role::Queen)
    }

    /// Rooks and queens.
    #[inline(always)]
    pub fn straight_sliders(&self) -> Bitboard {
        self.all(Role::Rook) | self.all(Role::Queen)
    }

    /// The pieces of both sides that attack a square, if only `occupied` stands in their way.
    #[inline(always)]
    pub fn attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        let pawns = (attacks::pawn_attacks(Color::White, square) & self.side(Color::Black))
            | (attacks::pawn_attacks(Color::Black, square) & self.side(Color::White));
        (attacks::rook_attacks(square, occupied) & self.straight_sliders())
            | (attacks::bishop_attacks(square, occupied) & self.diagonal_sliders())
            | (attacks::knight_attacks(square) & self.all(Role::Knight))
            | (attacks::king_attacks(square) & self.all(Role::King))
            | (pawns & self.all(Role::Pawn))
    }

    /// The pieces of either side that alone stand between a king and an enemy slider.
    #[inline(always)]
    pub fn blockers(&self, side: Color) -> Bitboard {
        let (king, enemies) = (self.king(side), self.side(!side));
        let snipers = (attacks::rook_attacks(king, Bitboard::EMPTY) & self.straight_sliders())
            | (attacks::bishop_attacks(king, Bitboard::EMPTY) & self.diagonal_sliders());
        let mut blockers = Bitboard::EMPTY;
        for sniper in snipers & enemies {
            let between = attacks::between(king, sniper) & self.occupied();
            blockers |= if between.more_than_one() { Bitboard::EMPTY } else { between };
        }
        blockers
    }

    /// Calls `take` with each piece that is here and not in `other`.
    #[inline(always)]
    pub fn for_each_not_in(&self, other: &Self, mut take: impl FnMut(Piece, Square)) {
        for side in Color::ALL {
            for role in Role::ALL {
                for square in self.of(side, role) & !other.of(side, role) {
                    take(role.of(side), square);
                }
            }
        }
    }

    /// Whether no series of moves ends in mate, by the material alone.
    #[inline(always)]
    pub fn is_dead(&self) -> bool {
        let (knights, bishops) = (self.all(Role::Knight), self.all(Role::Bishop));
        let on_one_colour =
            bishops.is_subset(Bitboard::DARK_SQUARES) || bishops.is_subset(Bitboard::LIGHT_SQUARES);
        (self.all(Role::Pawn) | self.straight_sliders()).is_empty()
            && (!(knights | bishops).more_than_one() || (knights.is_empty() && on_one_colour))
    }
}
