//! What a move does to the pawns, and in an ending.

use shakmaty::{Bitboard, Rank, Role, Square, attacks};

use super::{Facts, count};
use crate::model::inputs::v1::control::forward;
use crate::model::inputs::v1::pawns::{Structure, pattern};
use crate::model::inputs::v1::row::{Row, bucket, flag, signed};
use crate::model::inputs::v1::view::{THEM, US, View};

impl Facts<'_> {
    #[inline(always)]
    pub(super) fn pawns(&self, row: &mut Row) {
        let Self { step, piece, after, .. } = *self;
        let (board, was) = (&after.board, &self.scene.structure);
        let is =
            if board.pawns() == self.before.board.pawns() { *was } else { Structure::of(board) };
        row.add([
            piece,
            was.file(step.from),
            is.file(step.to),
            flag(is.theirs.reach.contains(step.to)),
        ]);
        row.add([piece, pattern(board, step.to, [(-1, 1), (0, 1), (1, 1), (0, 2)])]);
        row.add([
            piece,
            pattern(board, step.to, [(-1, 0), (1, 0), (0, -1)]),
            flag(after.ours.by_pawns.contains(step.to)),
        ]);
        let passers =
            |structure: &Structure| count(structure.ours.passed) - count(structure.theirs.passed);
        let weakened = [
            is.ours.weaknesses - was.ours.weaknesses,
            is.theirs.weaknesses - was.theirs.weaknesses,
        ];
        // A pawn that retakes may be doubled or leave its neighbours.
        let retaken =
            flag(after.theirs.by_pawns.contains(step.to) && !after.theirs.twice.contains(step.to));
        row.add([
            signed(weakened[0], 1),
            signed(weakened[1], 1),
            signed(passers(&is) - passers(was), 1),
            retaken,
            self.captures,
        ]);

        let on_file = |pawns: Bitboard| (pawns & step.to.file()).any();
        let rank = if is.ours.passed.contains(step.to) { step.to.rank() as usize } else { 0 };
        let passer = match () {
            _ if was.theirs.passed.contains(step.to) => 7,
            _ if forward(is.theirs.passed, THEM).contains(step.to) => 8,
            _ if rank > 0 => rank,
            _ if (self.reach & (is.theirs.passed | forward(is.theirs.passed, THEM))).any() => 9,
            _ if on_file(is.theirs.passed) => 10,
            _ if (self.reach & (is.ours.passed | forward(is.ours.passed, US))).any() => 11,
            _ if on_file(is.ours.passed) => 12,
            _ => 0,
        };
        // In an ending, kings and pieces head for the pawns that no pawn defends.
        let prey = board.pawns() & board.black() & !after.theirs.by_pawns;
        let distance = |square: Square| {
            prey.into_iter().map(|pawn| pawn.distance(square) as i32).min().unwrap_or(0)
        };
        let approach =
            if step.role == Role::King { distance(step.from) - distance(step.to) } else { 0 };
        row.add([piece, (passer, 13), signed(approach, 1)]);
    }

    #[inline(always)]
    pub(super) fn ending(&self, row: &mut Row) {
        let Self { scene, step, piece, before, after, .. } = *self;
        let board = &after.board;
        let nearer = |goal: Option<Square>| {
            goal.map_or((3, 4), |goal| {
                (signed(step.from.distance(goal) as i32 - step.to.distance(goal) as i32, 1).0, 4)
            })
        };
        let (ours, theirs) = (scene.structure.ours.passed, scene.structure.theirs.passed);
        let ours = ours.last().map(|pawn| Square::from_coords(pawn.file(), Rank::Eighth));
        let theirs = theirs.first().map(|pawn| Square::from_coords(pawn.file(), Rank::First));
        row.add([piece, nearer(ours), nearer(theirs), bucket(scene.officers, [1, 14])]);
        // The room that their king has, and how far it is from stopping this pawn.
        let corner = Square::from_coords(step.to.file(), Rank::Eighth);
        let race = after.their_king.distance(corner) as i32 - step.to.distance(corner) as i32;
        let race = if step.role == Role::Pawn { bucket(race, [-1, 1, 2]).0 } else { 4 };
        let room = |view: &View| {
            count(attacks::king_attacks(view.their_king) & !view.ours.all & !view.board.black())
        };
        row.add([
            (race, 5),
            signed(room(after) - room(before), 1),
            bucket(scene.officers, [1, 14]),
            flag(scene.structure.ours.passed.contains(step.from)),
        ]);
        let shade = if Bitboard::LIGHT_SQUARES.contains(step.to) {
            Bitboard::LIGHT_SQUARES
        } else {
            Bitboard::DARK_SQUARES
        };
        let pawns = |side: Bitboard| {
            signed(count(board.pawns() & side & shade) - count(board.pawns() & side & !shade), 1)
        };
        let bishop = |side: Bitboard| flag((before.board.bishops() & side & shade).any());
        row.add([
            piece,
            pawns(board.white()),
            pawns(board.black()),
            bishop(before.board.white()),
            bishop(before.board.black()),
        ]);
    }
}
