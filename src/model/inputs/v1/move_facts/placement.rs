//! Where a move puts its piece, and what the piece can do there.

use shakmaty::{Bitboard, Square, attacks};

use super::{Facts, count};
use crate::model::inputs::v1::control::{forward, reach_of};
use crate::model::inputs::v1::row::{Row, bucket, flag, signed};
use crate::model::inputs::v1::scene::Step;
use crate::model::inputs::v1::see::{attackers, dearest, roles_on};
use crate::model::inputs::v1::view::{THEM, US, View};

impl Facts<'_> {
    #[inline(always)]
    pub(super) fn geometry(&self, row: &mut Row) {
        let Self { step: Step { from, to, .. }, piece, before, .. } = *self;
        let files = |a: Square, b: Square| a.file().distance(b.file()) as usize;
        let ranks = |a: Square, b: Square| a.rank() as i32 - b.rank() as i32;
        let phase = bucket(self.scene.officers, [20, 46]);
        row.add([piece, (to as usize, 64)]);
        row.add([piece, (from as usize, 64)]);
        row.add([piece, (files(to, from), 5), signed(ranks(to, from), 4)]);
        row.add([
            piece,
            (files(to, before.their_king), 5),
            signed(ranks(before.their_king, to) - 2, 4),
        ]);
        row.add([
            piece,
            (files(to, before.our_king), 4),
            signed(ranks(to, before.our_king) - 1, 3),
        ]);
        let nearer =
            |king: Square| signed(from.distance(king) as i32 - to.distance(king) as i32, 1);
        row.add([piece, phase, nearer(before.their_king), nearer(before.our_king)]);
    }

    #[inline(always)]
    pub(super) fn activity(&self, row: &mut Row) {
        let Self { step, piece, before, after, reach, old_reach, .. } = *self;
        let free = |view: &View, reach: Bitboard| {
            reach & !view.board.white() & !view.theirs.dangers(step.role, view.ours.twice)
        };
        let (was_free, is_free) = (free(before, old_reach), free(after, reach));
        row.add([
            piece,
            bucket(count(was_free), [1, 2, 4, 6, 9]),
            bucket(count(is_free), [1, 2, 4, 6, 9]),
        ]);
        let space = |squares: Bitboard, twice: Bitboard| count(squares) + count(twice);
        let ours =
            space(after.ours.all, after.ours.twice) - space(before.ours.all, before.ours.twice);
        let theirs = space(after.theirs.all, after.theirs.twice)
            - space(before.theirs.all, before.theirs.twice);
        row.add([piece, bucket(ours, [-4, -1, 1, 3, 6]), bucket(theirs, [-4, -1, 0, 1])]);

        let near_them = |view: &View| attacks::king_attacks(view.their_king);
        let near_us = |view: &View| attacks::king_attacks(view.our_king);
        let attack =
            |view: &View| space(view.ours.all & near_them(view), view.ours.twice & near_them(view));
        let danger =
            |view: &View| space(view.theirs.all & near_us(view), view.theirs.twice & near_us(view));
        let flights = count(near_them(after) & !after.board.black() & !after.ours.all);
        row.add([
            (attack(after) as usize, 6),
            signed(attack(after) - attack(before), 2),
            (flights as usize, 4),
        ]);
        let air = |view: &View| {
            flag(
                (near_us(view) & !view.board.white() & !view.theirs.all & !Bitboard::BACKRANKS)
                    .any(),
            )
        };
        row.add([
            (danger(before) as usize, 5),
            signed(danger(after) - danger(before), 2),
            air(before),
            air(after),
        ]);

        // Where the piece could go next: a check, or a strong square in their half.
        let (board, structure) = (&after.board, &self.scene.structure);
        let checks = reach_of(step.arriving().of(THEM), after.their_king, board.occupied());
        let outposts =
            Bitboard(0x0000_FFFF_FF00_0000) & !structure.theirs.reach & after.ours.by_pawns;
        let advanced = count(is_free & Bitboard(0xFFFF_FFFF_0000_0000));
        row.add([
            piece,
            flag((is_free & checks).any()),
            flag((is_free & outposts).any()),
            flag(outposts.contains(step.to)),
            bucket(advanced, [1, 3]),
        ]);
    }

    /// What the piece could do next, and what could be done to it.
    #[inline(always)]
    pub(super) fn plans(&self, row: &mut Row) {
        let Self { scene, step, piece, after, reach, .. } = *self;
        let (board, occupied) = (&after.board, after.board.occupied());
        let free = reach & !board.white() & !after.theirs.dangers(step.role, after.ours.twice);
        let [once, twice] = scene.posts[step.piece()];
        let safe = !board.black() & !after.ours.by_pawns & (!after.ours.all | after.theirs.twice);
        let harassers = (attacks::knight_attacks(step.to) & after.theirs.by_knights)
            | (attacks::bishop_attacks(step.to, occupied)
                & after.theirs.by_minors
                & after.theirs.by_diagonals);
        let by_rook = attacks::rook_attacks(step.to, occupied) & after.theirs.by_rooks;
        row.add([
            piece,
            ((free & once).count(), 3),
            flag((free & twice).any()),
            flag((harassers & safe).any()),
            flag((by_rook & safe).any()),
        ]);

        let hunted = dearest(board, after.their_threatened & !board.pawns());
        let (role, escapes) = hunted.map_or((0, 0), |(role, from)| {
            let closed = board.black() | after.ours.dangers(role, after.theirs.twice);
            (role as usize - 1, count(reach_of(role.of(THEM), from, occupied) & !closed))
        });
        row.add([(role, 5), bucket(escapes, [1, 2, 3, 5]), self.sound]);
    }

    /// The lines of our other pieces that the move opens and closes.
    #[inline(always)]
    pub(super) fn lines(&self, row: &mut Row) {
        let Self { step, piece, before, after, reach, .. } = *self;
        let through = |view: &View, square: Square| {
            let sliders =
                attackers(&view.board, square, view.board.occupied()) & view.board.white();
            (roles_on(&view.board, sliders) as usize >> 1 & 15, 16)
        };
        row.add([piece, through(before, step.from)]);
        row.add([piece, through(after, step.to)]);
        let board = &after.board;
        // The furthest piece that it attacks and no pawn defends.
        let target = (reach & board.black() & !after.theirs.by_pawns)
            .last()
            .map_or(0, |square| square as usize);
        row.add([piece, (target, 64)]);
        let ahead = forward(step.to.into(), US).first().and_then(|square| board.piece_at(square));
        let ahead = ahead.map_or(12, |piece| piece.color.fold_wb(0, 6) + piece.role as usize - 1);
        row.add([piece, (ahead, 13)]);
    }
}
