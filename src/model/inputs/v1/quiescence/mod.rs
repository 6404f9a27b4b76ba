//! A quiescence search: a short alpha-beta search over captures, promotions and a few checks, counting
//! material alone. It sees no castling and no en passant.

mod candidates;
mod columns;
mod rounds;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use columns::CAPACITY;
use rounds::{Level, solve};
use shakmaty::{Chess, Color, Move, Position, Role};

use super::board::{Board, value};
use crate::model::kernels::words::{Wide, Words};

/// The score of a mate. No other score reaches it.
pub const MATE: i32 = 30;
const DEPTH: usize = 5;

thread_local! {
    static LEVELS: RefCell<[Level; DEPTH]> = RefCell::default();
}

pub struct Root<W> {
    /// Its own side is to move.
    pub board: Board<W>,
    /// The lanes to search.
    pub wanted: Wide<W>,
    pub in_check: Wide<W>,
}

/// What the side to move can win, for each lane of each root: at least zero unless it is in check,
/// and zero where it is not wanted.
pub fn best_gains<W: Words>(roots: &[Root<W>], side: Color) -> Vec<u64> {
    let mut gains = vec![0; roots.len() * W::COUNT];
    let shares = roots.len().div_ceil(CAPACITY / W::COUNT).max(1);
    let at_once = roots.len().div_ceil(shares).max(1);
    LEVELS.with_borrow_mut(|levels| {
        for (roots, gains) in roots.chunks(at_once).zip(gains.chunks_mut(at_once * W::COUNT)) {
            W::outlined(
                #[inline(always)]
                || {
                    for (index, root) in roots.iter().enumerate() {
                        levels[0].add_root(root, index * W::COUNT);
                    }
                },
            );
            solve::<W>(levels, side, gains);
        }
    });
    gains
}

/// The move must be legal.
pub fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

/// What a move wins at once.
pub fn material_won(played: Move) -> i32 {
    let promoted = played.promotion().map_or(0, |role| value(role) - value(Role::Pawn));
    played.capture().map_or(0, value) + promoted
}

/// What a legal move wins, less what the opponent can then win.
pub fn net_gain(position: &Chess, played: Move) -> i32 {
    let next = after(position, played);
    let board = Board::<u64>::of(next.board(), next.turn());
    let root = Root { board, wanted: Wide::new(true), in_check: Wide::new(next.is_check()) };
    material_won(played) - best_gains(&[root], next.turn())[0] as i32
}
