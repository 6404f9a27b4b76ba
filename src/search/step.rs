//! A move in one word, as the search keeps it.

use shakmaty::{Move, Role, Square};

/// By `Role as usize`.
const ROLES: [Option<Role>; 8] = [
    None,
    Some(Role::Pawn),
    Some(Role::Knight),
    Some(Role::Bishop),
    Some(Role::Rook),
    Some(Role::Queen),
    Some(Role::King),
    None,
];
/// Castling for a king, and en passant for a pawn.
const SPECIAL: u32 = 1 << 15;
const NOISY: u32 = 1 << 22;

/// What names a move in its position: the low half of a [`Step`]. The default is no move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Packed(pub u16);

impl Packed {
    pub const NONE: Self = Self(0);
}

/// From the low bits up: both squares, the promotion, `SPECIAL`, the piece, its victim, `NOISY`.
/// A king castles onto its rook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step(pub(super) u32);

impl Step {
    #[inline(always)]
    pub fn new(role: Role, from: Square, to: Square, victim: Option<Role>) -> Self {
        let victim = victim.map_or(0, |victim| (victim as u32) << 19 | NOISY);
        Self(from as u32 | (to as u32) << 6 | (role as u32) << 16 | victim)
    }

    #[inline(always)]
    pub fn promoting(self, role: Role) -> Self {
        Self(self.0 & !NOISY | (role as u32) << 12 | if role == Role::Queen { NOISY } else { 0 })
    }

    #[inline(always)]
    pub fn castling(king: Square, rook: Square) -> Self {
        Self(Self::new(Role::King, king, rook, None).0 | SPECIAL)
    }

    #[inline(always)]
    pub fn en_passant(from: Square, to: Square) -> Self {
        Self(Self::new(Role::Pawn, from, to, Some(Role::Pawn)).0 | SPECIAL)
    }

    #[inline(always)]
    pub fn packed(self) -> Packed {
        Packed(self.0 as u16)
    }

    #[inline(always)]
    pub fn origin(self) -> Square {
        Square::new(self.0 & 63)
    }

    #[inline(always)]
    pub fn to(self) -> Square {
        Square::new(self.0 >> 6 & 63)
    }

    #[inline(always)]
    pub fn role(self) -> Role {
        ROLES[self.0 as usize >> 16 & 7].unwrap_or(Role::Pawn)
    }

    #[inline(always)]
    pub fn promotion(self) -> Option<Role> {
        ROLES[self.0 as usize >> 12 & 7]
    }

    #[inline(always)]
    pub fn victim(self) -> Option<Role> {
        ROLES[self.0 as usize >> 19 & 7]
    }

    /// Where a victim stands, which differs from `to` only in en passant.
    #[inline(always)]
    pub fn victim_square(self) -> Square {
        let (from, to) = (self.origin(), self.to());
        if self.is_special() { Square::from_coords(to.file(), from.rank()) } else { to }
    }

    /// What stands on the new square afterwards.
    #[inline(always)]
    pub fn standing(self) -> Role {
        self.promotion().unwrap_or(self.role())
    }

    /// Captures and promotions to a queen; under-promotions count as quiet.
    #[inline(always)]
    pub fn is_noisy(self) -> bool {
        self.0 & NOISY != 0
    }

    /// Castling or en passant.
    #[inline(always)]
    pub fn is_special(self) -> bool {
        self.0 & SPECIAL != 0
    }

    #[inline(always)]
    pub fn is_castling(self) -> bool {
        self.0 & (SPECIAL | NOISY) == SPECIAL
    }
}

impl From<Move> for Step {
    fn from(played: Move) -> Self {
        let (from, to) = (played.from().unwrap_or(played.to()), played.to());
        let plain = Self::new(played.role(), from, to, played.capture());
        match played {
            Move::Castle { .. } => Self::castling(from, to),
            Move::EnPassant { .. } => Self::en_passant(from, to),
            _ => played.promotion().map_or(plain, |role| plain.promoting(role)),
        }
    }
}

impl From<Step> for Move {
    fn from(step: Step) -> Self {
        let (role, from, to) = (step.role(), step.origin(), step.to());
        match role {
            Role::King if step.is_special() => Self::Castle { king: from, rook: to },
            Role::Pawn if step.is_special() => Self::EnPassant { from, to },
            _ => {
                Self::Normal { role, from, capture: step.victim(), to, promotion: step.promotion() }
            }
        }
    }
}
