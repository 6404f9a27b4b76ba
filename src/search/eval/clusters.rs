//! Kinds of position, by the material on the board, and how far a position belongs to each.

use shakmaty::Role;

use super::HEADS;
use crate::search::board::Board;

pub const DIMENSIONS: usize = 4;
/// Of pawns, minor pieces, rooks and queens. More, after promotions, count as this many.
const MOST: [usize; DIMENSIONS] = [16, 8, 4, 2];
/// What one of each counts for in a distance.
const SCALES: [f32; DIMENSIONS] = [0.5, 1.0, 1.5, 3.0];
pub const SIGNATURES: usize = 17 * 9 * 5 * 3;

pub type Point = [f32; DIMENSIONS];

/// Numbers the combinations of material.
#[inline(always)]
pub fn signature(board: &Board) -> usize {
    let minors = board.all(Role::Knight) | board.all(Role::Bishop);
    let sets = [board.all(Role::Pawn), minors, board.all(Role::Rook), board.all(Role::Queen)];
    let mut signature = 0;
    for dimension in 0..DIMENSIONS {
        signature =
            signature * (MOST[dimension] + 1) + sets[dimension].count().min(MOST[dimension]);
    }
    signature
}

pub fn point(mut signature: usize) -> Point {
    let mut point = [0.0; DIMENSIONS];
    for dimension in (0..DIMENSIONS).rev() {
        point[dimension] = (signature % (MOST[dimension] + 1)) as f32 * SCALES[dimension];
        signature /= MOST[dimension] + 1;
    }
    point
}

/// Fuzzy c-means' memberships, with its exponent at 2: inverse squared distances that sum to one.
pub fn memberships(centres: &[Point; HEADS], point: Point) -> [f32; HEADS] {
    let nearness = centres.map(|centre| {
        let squared: f32 = centre.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
        1.0 / (squared + 1e-3)
    });
    let total: f32 = nearness.iter().sum();
    nearness.map(|near| near / total)
}
