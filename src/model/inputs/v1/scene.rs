//! A position and its recent past, turned so that the mover is White.

use shakmaty::{Bitboard, Chess, Color, Position, Role, attacks};

use super::board::{Board, value};
use super::pawns::Structure;
use super::step::Step;
use super::view::{THEM, US, View};
use crate::chess::Line;
use crate::model::kernels::words::{Wide, Words};

pub fn turned(position: &Chess, mover: Color) -> shakmaty::Board {
    let board = position.board().clone();
    if mover.is_white() { board } else { board.into_mirrored() }
}

/// The pieces that the mover threatens, on the turned board.
pub fn prey<W: Words>(position: &Chess) -> Bitboard {
    let board = turned(position, position.turn());
    W::outlined(
        #[inline(always)]
        || bitboard(View::<W>::new(Board::of(&board, US)).their_threatened),
    )
}

#[inline(always)]
pub fn bitboard<W: Words>(same_in_each_lane: Wide<W>) -> Bitboard {
    Bitboard(same_in_each_lane.lane(0))
}

/// A move that was played lately.
#[derive(Clone, Copy)]
pub struct LastMove {
    pub step: Step,
    /// What its piece would attack now, if it is still there.
    pub reach: Bitboard,
}

/// What is wide here is the same in each lane.
pub struct Scene<'a, W> {
    pub line: &'a Line,
    pub ply: usize,
    pub board: &'a shakmaty::Board,
    pub now: View<W>,
    pub structure: Structure<W>,
    pub their_last: Option<LastMove>,
    pub our_last: Option<LastMove>,
    /// Our pieces and all pieces, when we last had the move. Empty if we had not.
    pub earlier: (Bitboard, Bitboard),
    /// Their pieces that were in danger then.
    pub offered: Bitboard,
    /// Our pieces that their last move put in danger.
    pub newly_threatened: Bitboard,
    pub material_lead: i32,
    /// Both sides' material without pawns and kings.
    pub officers: i32,
    pub their_safe_checks: Wide<W>,
    pub they_can_fork: Wide<W>,
}

impl<'a, W: Words> Scene<'a, W> {
    /// Reads nothing of the line after `ply`. `board` is the position's, turned, and `past` is
    /// the [`prey`] of one ply before it and of two.
    #[inline(always)]
    pub fn new(
        line: &'a Line,
        ply: usize,
        board: &'a shakmaty::Board,
        past: [Option<Bitboard>; 2],
    ) -> Self {
        let (mover, now) = (line.position_at(ply).turn(), View::new(Board::of(board, US)));
        let ago = |plies: usize, side| {
            let step = Step::new(line.moves()[ply.checked_sub(plies)?], mover);
            let reach = attacks::attacks(step.to, step.arriving().of(side), board.occupied());
            Some(LastMove { step, reach })
        };
        let earlier = ply.checked_sub(2).map(|ply| turned(line.position_at(ply), mover));
        let material = |squares: Bitboard| -> i32 {
            Role::ALL[..5]
                .iter()
                .map(|&role| value(role) * (board.by_role(role) & squares).count() as i32)
                .sum()
        };
        let unchanged = past[0].map_or(Bitboard::FULL, Bitboard::flip_vertical);
        Self {
            line,
            ply,
            board,
            structure: Structure::of(now.board),
            their_last: ago(1, THEM),
            our_last: ago(2, US),
            earlier: earlier.map(|board| (board.white(), board.occupied())).unwrap_or_default(),
            offered: past[1].unwrap_or_default(),
            newly_threatened: bitboard(now.our_threatened) & !unchanged,
            material_lead: material(board.white()) - material(board.black()),
            officers: material(!board.pawns()),
            their_safe_checks: now.their_safe_checks(),
            they_can_fork: now.they_can_fork(),
            now,
        }
    }

    pub fn position(&self) -> &Chess {
        self.line.position_at(self.ply)
    }

    /// How often a position has stood on the board up to now.
    pub fn times_seen(&self, position: &Chess) -> usize {
        let reversible = self.ply.saturating_sub(position.halfmoves() as usize)..=self.ply;
        reversible.filter(|&ply| self.line.position_at(ply) == position).count()
    }

    /// Whether a recent position with them to move had these squares occupied.
    #[inline(always)]
    pub fn may_repeat(&self, occupied: Wide<W>) -> Wide<W> {
        let reversible = (self.position().halfmoves() as usize).min(self.ply).min(16);
        let mut is_alike = Wide::new(false);
        for ago in (3..reversible + 1).step_by(2) {
            let then = self.line.position_at(self.ply - ago).board().occupied();
            is_alike =
                is_alike | occupied.is(self.position().turn().fold_wb(then, then.flip_vertical()));
        }
        is_alike
    }
}
