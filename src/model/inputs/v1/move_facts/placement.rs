//! Where a move puts its piece, and what the piece can do there.

use shakmaty::{Bitboard, Role};

use super::Facts;
use crate::model::inputs::v1::control::Control;
use crate::model::inputs::v1::row::{Part, Rows, bucket, capped, exact, flag, signed};
use crate::model::inputs::v1::squares::{Cover, Square, forward, king_reach, knight_reach};
use crate::model::inputs::v1::step::Steps;
use crate::model::inputs::v1::view::{THEM, US, View};
use crate::model::kernels::words::{Wide, Words};

/// How many of the squares a side attacks, with those that it attacks twice counted again.
#[inline(always)]
fn space<W: Words>(control: &Control<W>, squares: Wide<W>) -> Wide<W> {
    (control.all & squares).count() + (control.twice & squares).count()
}

/// Whether our king has a square off the back ranks.
#[inline(always)]
fn air<W: Words>(view: &View<W>) -> Part<W> {
    let closed = view.board.own | view.theirs.all | Bitboard::BACKRANKS;
    flag(king_reach(view.our_king.bit).meets(!closed))
}

/// Which of our knights, bishops, rooks and queens attack a square.
#[inline(always)]
fn backers<W: Words>(view: &View<W>, square: Square<W>) -> Part<W> {
    exact(view.board.roles_on(view.attackers(square) & view.board.own) >> 1 & 15, 16)
}

impl<W: Words> Facts<'_, W> {
    /// Where the piece could go without loss.
    #[inline(always)]
    fn free(&self, view: &View<W>, reach: Wide<W>) -> Wide<W> {
        reach & !view.board.own & !view.theirs.dangers(self.step.role, view.ours.twice)
    }

    #[inline(always)]
    pub(super) fn nearer(&self, goal: Square<W>) -> Part<W> {
        signed(self.step.from.distance(goal) - self.step.to.distance(goal), 1)
    }

    #[inline(always)]
    pub(super) fn geometry(&self, row: &mut Rows<W>) {
        let Self { step: Steps { from, to, .. }, piece, before, .. } = *self;
        let (ours, theirs) = (before.our_king, before.their_king);
        row.add([piece, exact(to.index, 64)]);
        row.add([piece, exact(from.index, 64)]);
        row.add([piece, capped(to.files_to(from), 5), signed(to.rank() - from.rank(), 4)]);
        row.add([piece, capped(to.files_to(theirs), 5), signed(theirs.rank() - to.rank() - 2, 4)]);
        row.add([piece, capped(to.files_to(ours), 4), signed(to.rank() - ours.rank() - 1, 3)]);
        let phase = bucket(self.scene.officers, [20, 46]);
        row.add([piece, phase, self.nearer(theirs), self.nearer(ours)]);
    }

    #[inline(always)]
    pub(super) fn activity(&self, row: &mut Rows<W>) {
        let Self { step, piece, before, after, reach, old_reach, .. } = *self;
        let (was_free, is_free) = (self.free(before, old_reach), self.free(after, reach));
        row.add([
            piece,
            bucket(was_free.count(), [1, 2, 4, 6, 9]),
            bucket(is_free.count(), [1, 2, 4, 6, 9]),
        ]);
        let all = Wide::new(Bitboard::FULL);
        let ours = space(&after.ours, all) - space(&before.ours, all);
        let theirs = space(&after.theirs, all) - space(&before.theirs, all);
        row.add([piece, bucket(ours, [-4, -1, 1, 3, 6]), bucket(theirs, [-4, -1, 0, 1])]);

        let near_them = king_reach(before.their_king.bit);
        let (was, attack) = (space(&before.ours, near_them), space(&after.ours, near_them));
        let flights = near_them & !after.board.enemy & !after.ours.all;
        row.add([capped(attack, 6), signed(attack - was, 2), capped(flights.count(), 4)]);
        let was = space(&before.theirs, king_reach(before.our_king.bit));
        let danger = space(&after.theirs, king_reach(after.our_king.bit));
        row.add([capped(was, 5), signed(danger - was, 2), air(before), air(after)]);

        // Where the piece could go next: a check, or a strong square in their half.
        let checks = step.arriving.reach(THEM, before.their_king, after.board.occupied());
        let outposts =
            after.ours.by_pawns & !self.scene.structure.theirs.reach & 0x0000_FFFF_FF00_0000u64;
        row.add([
            piece,
            flag(is_free.meets(checks)),
            flag(is_free.meets(outposts)),
            flag(outposts.meets(step.to.bit)),
            bucket((is_free >> 32).count(), [1, 3]),
        ]);
    }

    /// What the piece could do next, and what could be done to it.
    #[inline(always)]
    pub(super) fn plans(&self, row: &mut Rows<W>) {
        let Self { step, piece, after, reach, .. } = *self;
        let (board, occupied, free) =
            (after.board, after.board.occupied(), self.free(after, reach));
        let Cover { mut once, mut twice } = self.posts[0];
        for (role, posts) in Role::ALL.into_iter().zip(self.posts).skip(1) {
            let is_it = step.role.is(role);
            (once, twice) = (is_it.pick(posts.once, once), is_it.pick(posts.twice, twice));
        }
        let safe = !board.enemy & !after.ours.by_pawns & (!after.ours.all | after.theirs.twice);
        let harassers = (knight_reach(step.to.bit) & after.theirs.by_knights)
            | (step.to.bishop_reach(occupied) & after.theirs.by_minors & after.theirs.by_diagonals);
        let by_rook = step.to.rook_reach(occupied) & after.theirs.by_rooks;
        row.add([
            piece,
            capped((free & once).count(), 3),
            flag(free.meets(twice)),
            flag(harassers.meets(safe)),
            flag(by_rook.meets(safe)),
        ]);

        let (hunted, from) = board.dearest(after.their_threatened & !board.pawns);
        let closed = board.enemy | after.ours.dangers(hunted, after.theirs.twice);
        let escapes = hunted.reach(THEM, Square::of(from), occupied) & !closed;
        row.add([
            exact((hunted.0 - 1).max(0), 5),
            bucket(escapes.count(), [1, 2, 3, 5]),
            self.sound,
        ]);
    }

    /// The lines of our other pieces that the move opens and closes.
    #[inline(always)]
    pub(super) fn lines(&self, row: &mut Rows<W>) {
        let Self { step, piece, before, after, reach, .. } = *self;
        row.add([piece, backers(before, step.from)]);
        row.add([piece, backers(after, step.to)]);
        let board = after.board;
        // The furthest piece that it attacks and no pawn defends.
        let mut below_target = (reach & board.enemy & !after.theirs.by_pawns) >> 1;
        for places in [1, 2, 4, 8, 16, 32] {
            below_target = below_target | below_target >> places;
        }
        row.add([piece, exact(below_target.count(), 64)]);
        let ahead = forward(step.to.bit, US) & board.occupied();
        let kind = board.cheapest(ahead).0.0 - 1 + (ahead.meets(board.enemy) & 6);
        row.add([piece, exact(ahead.any().pick(kind, 12), 13)]);
    }
}
