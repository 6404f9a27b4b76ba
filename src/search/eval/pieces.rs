//! The first layer's main inputs: each piece on its square, as one side sees it.

use shakmaty::{Color, Piece, Square};

use crate::search::board::{PLACEMENTS, orientation, placement};

/// Where the viewer's king is: in the corner, in the middle of its first two ranks, on the next
/// two, or beyond.
pub const KING_BUCKETS: usize = 4;

/// A side sees the board from its own end, mirrored so that its king is on the left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    viewer: Color,
    flip: u8,
    bucket: u8,
}

impl View {
    pub const COUNT: usize = 4 * KING_BUCKETS;

    #[inline(always)]
    pub fn new(viewer: Color, king: Square) -> Self {
        let flip = orientation(viewer, king);
        let seen = king as u8 ^ flip;
        let bucket = if seen < 16 { seen % 8 / 2 } else { 2 + u8::from(seen >= 32) };
        Self { viewer, flip, bucket }
    }

    /// Below `COUNT`.
    #[inline(always)]
    pub fn number(self) -> usize {
        usize::from(self.bucket) * 4 + self.viewer as usize * 2 + usize::from(self.flip & 1)
    }

    #[inline(always)]
    pub fn input(self, (piece, square): (Piece, Square)) -> usize {
        let seen = piece.role.of(Color::from_white(piece.color == self.viewer));
        usize::from(self.bucket) * PLACEMENTS + (placement(seen, square) ^ usize::from(self.flip))
    }
}
