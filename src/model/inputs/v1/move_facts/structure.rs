//! What a move does to the pawns, and in an ending.

use shakmaty::{Bitboard, Rank, Role};

use super::Facts;
use crate::model::inputs::v1::pawns::{Structure, pattern};
use crate::model::inputs::v1::row::{Part, Rows, bucket, exact, flag, signed};
use crate::model::inputs::v1::scene::bitboard;
use crate::model::inputs::v1::squares::{Square, forward, king_reach};
use crate::model::inputs::v1::view::{THEM, US, View};
use crate::model::kernels::words::{Wide, Words};

/// The squares that their king has.
#[inline(always)]
fn room<W: Words>(view: &View<W>) -> Wide<W> {
    (king_reach(view.their_king.bit) & !view.ours.all & !view.board.enemy).count()
}

/// Whether more of some pawns stand on one shade of squares, or fewer.
#[inline(always)]
fn leaning<W: Words>(pawns: Wide<W>, shade: Wide<W>) -> Part<W> {
    signed((pawns & shade).count() - (pawns & !shade).count(), 1)
}

impl<W: Words> Facts<'_, W> {
    #[inline(always)]
    pub(super) fn pawns(&self, row: &mut Rows<W>) {
        let Self { step, piece, after, reach, .. } = *self;
        let (board, to) = (after.board, step.to.bit);
        let (was, is) = (&self.scene.structure, Structure::of(board));
        row.add([piece, was.file(step.from.bit), is.file(to), flag(is.theirs.reach.meets(to))]);
        row.add([piece, pattern(board, step.to, [(-1, 1), (0, 1), (1, 1), (0, 2)])]);
        row.add([
            piece,
            pattern(board, step.to, [(-1, 0), (1, 0), (0, -1)]),
            flag(after.ours.by_pawns.meets(to)),
        ]);
        row.add([
            signed(is.ours.weaknesses - was.ours.weaknesses, 1),
            signed(is.theirs.weaknesses - was.theirs.weaknesses, 1),
            signed(is.passers() - was.passers(), 1),
            // A pawn that retakes may be doubled or leave its neighbours.
            flag(to.meets(after.theirs.by_pawns & !after.theirs.twice)),
            self.captures,
        ]);

        // The last case that holds decides.
        let (ours, theirs) = (is.ours.passed, is.theirs.passed);
        let mut passer = ours.meets(step.to.whole_file()) & 12;
        passer = reach.meets(ours | forward(ours, US)).pick(11, passer);
        passer = theirs.meets(step.to.whole_file()).pick(10, passer);
        passer = reach.meets(theirs | forward(theirs, THEM)).pick(9, passer);
        passer = ours.meets(to).pick(step.to.rank(), passer);
        passer = forward(theirs, THEM).meets(to).pick(8, passer);
        passer = was.theirs.passed.meets(to).pick(7, passer);
        row.add([piece, exact(passer, 13), signed(self.approach(), 1)]);
    }

    /// In an ending, a king heads for the pawns that no pawn defends: how much nearer it comes.
    #[inline(always)]
    fn approach(&self) -> Wide<W> {
        let Self { step, after, .. } = *self;
        let prey = after.board.pawns & after.board.enemy & !after.theirs.by_pawns;
        let (mut near, mut approach) = (prey & step.role.is(Role::King), Wide::new(0));
        if near.any().lanes() != 0 {
            for _ in 0..7 {
                approach = approach + near.meets(step.from.bit) - near.meets(step.to.bit);
                near = near | king_reach(near);
            }
        }
        approach
    }

    /// Whether the piece comes nearer to where a pawn would promote.
    #[inline(always)]
    fn chases(&self, pawn: Option<shakmaty::Square>, rank: Rank) -> Part<W> {
        let Some(pawn) = pawn else { return exact(3, 4) };
        let goal = shakmaty::Square::from_coords(pawn.file(), rank);
        exact(self.nearer(Square::at(goal as i32)).value, 4)
    }

    #[inline(always)]
    pub(super) fn ending(&self, row: &mut Rows<W>) {
        let Self { scene, step, piece, before, after, .. } = *self;
        let (ours, theirs) = (scene.structure.ours.passed, scene.structure.theirs.passed);
        let phase = bucket(scene.officers, [1, 14]);
        row.add([
            piece,
            self.chases(bitboard(ours).last(), Rank::Eighth),
            self.chases(bitboard(theirs).first(), Rank::First),
            phase,
        ]);
        // The room that their king has, and how far it is from stopping this pawn.
        let corner = Square::at(step.to.index | 56);
        let race =
            bucket(before.their_king.distance(corner) - step.to.distance(corner), [-1, 1, 2]);
        row.add([
            exact(step.role.is(Role::Pawn).pick(race.value, 4), 5),
            signed(room(after) - room(before), 1),
            phase,
            flag(ours.meets(step.from.bit)),
        ]);
        let shade = step.to.bit.meets(Bitboard::LIGHT_SQUARES) ^ Bitboard::DARK_SQUARES;
        let (board, bishops) = (after.board, before.board.bishops() & shade);
        row.add([
            piece,
            leaning(board.pawns & board.own, shade),
            leaning(board.pawns & board.enemy, shade),
            flag(bishops.meets(before.board.own)),
            flag(bishops.meets(before.board.enemy)),
        ]);
    }
}
