//! What a move wins, risks and threatens.

use shakmaty::{Position, Role};

use super::{Facts, cheapest_kind, kinds};
use crate::model::inputs::v1::board::{Board, Roles, value};
use crate::model::inputs::v1::quiescence::MATE;
use crate::model::inputs::v1::row::{Part, Rows, bucket, capped, exact, flag, signed};
use crate::model::inputs::v1::see::Exchange;
use crate::model::inputs::v1::squares::{Square, king_reach};
use crate::model::inputs::v1::tactics::MATE_NOW;
use crate::model::inputs::v1::view::View;
use crate::model::kernels::words::{Wide, Words};

/// What they win by taking our piece on a square, up to `most`.
#[inline(always)]
fn loss<W: Words>(view: &View<W>, square: Square<W>, victim: Roles<W>, most: i32) -> Wide<W> {
    let (attackers, occupied) = (view.attackers(square), view.board.occupied());
    Exchange { square, victim, attackers, occupied }.loss(view.board, Wide::new(0), Wide::new(most))
}

/// Whether a piece shields a rook, the queen or the king from a line piece among `foes`.
#[inline(always)]
fn shields<W: Words>(board: Board<W>, square: Square<W>, foes: Wide<W>) -> Part<W> {
    let mut behind = Wide::new(0);
    for seen in square.lines(board.occupied()) {
        behind = behind | (seen & board.own & seen.meets(foes & board.sliders()));
    }
    let dearest = behind.meets(board.queens()).pick(2, behind.meets(board.straight) & 1);
    exact(behind.meets(board.kings()).pick(3, dearest), 4)
}

/// The dearest two pieces on some squares: none, a pawn, a minor piece, a rook or a queen.
#[inline(always)]
fn two_largest<W: Words>(board: Board<W>, squares: Wide<W>) -> [Part<W>; 2] {
    const KINDS: [u8; 6] = [1, 2, 2, 3, 4, 0];
    let (first, square) = board.dearest(squares);
    [exact(first.look_up(KINDS), 5), exact(board.dearest(squares ^ square).0.look_up(KINDS), 5)]
}

/// How many of our pieces nothing defends.
#[inline(always)]
fn loose<W: Words>(view: &View<W>) -> Wide<W> {
    (view.board.own & !view.our_king.bit & !view.ours.all).count()
}

impl<W: Words> Facts<'_, W> {
    /// Who attacks and defends the two squares.
    #[inline(always)]
    pub(super) fn safety(&self, row: &mut Rows<W>) {
        let Self { step, piece, before, after, .. } = *self;
        let (board, on_target) = (after.board, after.attackers(step.to));
        let (foes, friends) = (on_target & board.enemy, on_target & board.own);
        let lost = loss(after, step.to, step.arriving, value(Role::King));
        let net = bucket(step.material_won() - lost, [-4, -2, -1, 0, 1, 2, 4]);
        row.add([piece, exact(step.capture.0, 6), net]);
        row.add([piece, cheapest_kind(board, foes), cheapest_kind(board, friends)]);
        row.add([piece, capped(foes.count(), 4), capped(friends.count(), 4), self.captures]);
        let shielding = shields(board, step.to, foes);

        let (board, on_origin) = (before.board, before.attackers(step.from));
        let (foes, friends) = (on_origin & board.enemy, on_origin & board.own);
        row.add([piece, cheapest_kind(board, foes), cheapest_kind(board, friends)]);
        row.add([
            piece,
            bucket(loss(before, step.from, step.role, 3), [1, 3]),
            flag(lost.any()),
            flag(before.their_pawn_kicks().meets(step.from.bit)),
            flag(after.their_pawn_kicks().meets(step.to.bit)),
        ]);
        row.add([piece, shields(board, step.from, foes), shielding]);
    }

    #[inline(always)]
    pub(super) fn tactics(&self, row: &mut Rows<W>) {
        let Self { scene, choices, group, step, piece, before, after, .. } = *self;
        let (board, king) = (after.board, before.their_king.bit);
        let gives_check = after.ours.all.meets(king);
        let king_is_free = king_reach(king).meets(!board.enemy & !after.ours.all);
        let has_pieces = (board.enemy & !board.pawns & !king).several();
        let is_stalemate = self.ask_after(!(gives_check | king_is_free | has_pieces), |after| {
            after.is_stalemate().into()
        });
        let check = (gives_check & self.reach.meets(king).pick(1, 2)) | (is_stalemate.any() & 3);
        let check = group.score.is(MATE_NOW).pick(4, check);
        let special = (step.promotes() & step.arriving.is(Role::Queen).pick(3, 4))
            | (step.is_castle & 1)
            | (step.is_en_passant & 2);
        let shortfall = bucket(Wide::new(choices.best_score) - group.score, [1, 2, 3, 5, 8, 20]);
        let lead = bucket(scene.material_lead + choices.best_score, [-5, -2, 0, 1, 3, 6]);
        row.add([exact(special, 5), exact(check, 5), self.sound]);
        row.add([piece, shortfall, self.captures, flag(gives_check)]);
        let score = bucket(group.score, [1 - MATE, -4, -2, -1, 0, 1, 2, 4, 7, MATE]);
        row.add([score, shortfall, bucket(choices.best_moves, [2, 4])]);
        let gains = [1, 2, 4, 7, MATE];
        row.add([
            bucket(choices.their_threat, gains),
            bucket(group.their_gain, gains),
            self.captures,
        ]);
        let is_exposed = after.theirs.all.meets(step.to.bit);
        row.add([lead, exact(step.capture.0, 6), flag(is_exposed), self.sound]);
        row.add([
            piece,
            bucket(group.threat, [0, 1, 2, 4, 7, MATE]),
            flag(group.threat.above(choices.best_score)),
            self.sound,
        ]);

        let [is, second] = two_largest(board, after.our_threatened);
        row.add([two_largest(before.board, before.our_threatened)[0], is, second]);
        let [is, second] = two_largest(board, after.their_threatened);
        row.add([two_largest(before.board, before.their_threatened)[0], is, second, self.sound]);
        row.add([
            capped(scene.their_safe_checks.count(), 3),
            capped(after.their_safe_checks().count(), 3),
            flag(scene.they_can_fork),
            flag(after.they_can_fork()),
        ]);
    }

    /// Which of their rooks, queens and king the piece would attack without some blockers.
    #[inline(always)]
    fn prizes_beyond(&self, blockers: Wide<W>) -> Part<W> {
        let Self { step, after: View { board, .. }, reach, .. } = *self;
        let beyond = step.arriving.slides(step.to, board.occupied() ^ (reach & blockers)) & !reach;
        exact(board.roles_on(beyond & board.enemy) >> 3, 8)
    }

    /// What the move attacks and defends, and what it lets go of.
    #[inline(always)]
    pub(super) fn targets(&self, row: &mut Rows<W>) {
        let Self { step, piece, before, after, reach, old_reach, .. } = *self;
        let (board, fresh) = (after.board, reach & !old_reach);
        let (own, enemy) = (board.own, board.enemy);
        row.add([piece, capped(board.roles_on(reach & enemy), 32)]);
        row.add([
            piece,
            kinds(board, fresh & after.their_threatened),
            flag((reach & after.their_threatened).several()),
        ]);
        row.add([
            piece,
            kinds(board, fresh & own & after.theirs.all),
            flag(fresh.meets(before.our_threatened)),
        ]);
        row.add([
            exact(step.role.look_up([0, 0, 1, 2, 3, 0]), 4),
            self.prizes_beyond(enemy & !board.pawns),
            self.prizes_beyond(own | board.pawns),
        ]);

        let (others, let_go) = (own ^ step.to.bit, old_reach & !reach);
        let uncovered = after.ours.all & !before.ours.all & !reach & enemy;
        let exposed = after.theirs.all & !before.theirs.all & others;
        row.add([kinds(board, uncovered), cheapest_kind(board, exposed)]);
        row.add([
            piece,
            cheapest_kind(board, let_go & others & after.theirs.all),
            signed(loose(after) - loose(before), 2),
        ]);
        let occupied = board.occupied();
        let joins = reach & own & (step.to.rook_reach(occupied) | step.to.bishop_reach(occupied));
        row.add([
            piece,
            cheapest_kind(board, let_go & enemy),
            flag(joins.meets(board.rooks())),
            flag(joins.meets(board.queens())),
        ]);
    }
}
