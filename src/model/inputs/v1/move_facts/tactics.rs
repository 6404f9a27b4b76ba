//! What a move wins, risks and threatens.

use shakmaty::{Bitboard, Role, Square, attacks};

use super::{Facts, cheapest_kind, count, kinds, role_part};
use crate::model::inputs::v1::control::reach_of;
use crate::model::inputs::v1::quiescence::MATE;
use crate::model::inputs::v1::row::{Row, bucket, flag, signed};
use crate::model::inputs::v1::see::{attackers, roles_on, see};
use crate::model::inputs::v1::view::{THEM, US, View, two_largest};

impl Facts<'_> {
    /// Who attacks and defends the two squares.
    #[inline(always)]
    pub(super) fn safety(&self, row: &mut Row) {
        let Self { step, piece, before, after, .. } = *self;
        let (board, occupied) = (&after.board, after.board.occupied());
        let on_target = attackers(board, step.to, occupied);
        let (foes, friends) = (on_target & board.black(), on_target & board.white());
        let lost =
            if foes.any() { see(board, step.to, step.arriving(), THEM, occupied) } else { 0 };
        row.add([
            piece,
            role_part(step.capture),
            bucket(step.material_won() - lost, [-4, -2, -1, 0, 1, 2, 4]),
        ]);
        row.add([piece, cheapest_kind(board, foes), cheapest_kind(board, friends)]);
        row.add([piece, (foes.count(), 4), (friends.count(), 4), self.captures]);

        let (board, occupied) = (&before.board, before.board.occupied());
        let on_origin = attackers(board, step.from, occupied);
        let (foes, friends) = (on_origin & board.black(), on_origin & board.white());
        let threat = if foes.any() { see(board, step.from, step.role, THEM, occupied) } else { 0 };
        row.add([piece, cheapest_kind(board, foes), cheapest_kind(board, friends)]);
        let kicks = |view: &View, square| {
            flag(view.their_pawn_kicks().iter().any(|kicks| kicks.contains(square)))
        };
        row.add([
            piece,
            bucket(threat, [1, 3]),
            flag(lost > 0),
            kicks(before, step.from),
            kicks(after, step.to),
        ]);

        // A piece that shields the king, the queen or a rook from a line piece.
        let shields = |view: &View, square: Square, foes: Bitboard| {
            let (board, occupied) = (&view.board, view.board.occupied());
            let mut behind = Bitboard::EMPTY;
            for foe in foes & board.sliders() {
                behind |= attacks::ray(foe, square) & attacks::queen_attacks(square, occupied);
            }
            bucket(roles_on(board, behind & board.white()) as i32, [8, 16, 32])
        };
        row.add([
            piece,
            shields(before, step.from, foes),
            shields(after, step.to, on_target & after.board.black()),
        ]);
    }

    #[inline(always)]
    pub(super) fn tactics(&self, row: &mut Row) {
        let Self { scene, legal, step, piece, before, after, .. } = *self;
        let gives_check = after.ours.all.contains(after.their_king);
        let check = match () {
            _ if legal.is_mate => 4,
            _ if legal.is_stalemate => 3,
            _ if gives_check && !self.reach.contains(after.their_king) => 2,
            _ => usize::from(gives_check),
        };
        let special = match step.promotion {
            Some(role) => 3 + usize::from(role != Role::Queen),
            None => {
                usize::from(legal.played.is_castle())
                    + 2 * usize::from(legal.played.is_en_passant())
            }
        };
        let shortfall = bucket(scene.best_score - legal.score, [1, 2, 3, 5, 8, 20]);
        let lead = bucket(scene.material_lead + scene.best_score, [-5, -2, 0, 1, 3, 6]);
        row.add([(special, 5), (check, 5), self.sound]);
        row.add([piece, shortfall, self.captures, flag(gives_check)]);
        let score = bucket(legal.score, [1 - MATE, -4, -2, -1, 0, 1, 2, 4, 7, MATE]);
        row.add([score, shortfall, bucket(scene.best_moves as i32, [2, 4])]);
        let gain = |gain| bucket(gain, [1, 2, 4, 7, MATE]);
        row.add([gain(scene.their_threat), gain(legal.their_gain), self.captures]);
        let is_exposed = after.theirs.all.contains(step.to);
        row.add([lead, role_part(step.capture), flag(is_exposed), self.sound]);

        // What we would win if they passed. Not asked of a move that loses much.
        let is_worth_asking = !gives_check && scene.best_score - legal.score < 3;
        let threat = if is_worth_asking { after.our_gain() } else { -1 };
        row.add([
            piece,
            bucket(threat, [0, 1, 2, 4, 7, MATE]),
            flag(threat > scene.best_score),
            self.sound,
        ]);

        let largest = |view: &View, squares| {
            two_largest(&view.board, squares).map(|role| ([0, 1, 2, 2, 3, 4][role], 5))
        };
        let ([was, _], [is, second]) =
            (largest(before, before.our_threatened), largest(after, after.our_threatened));
        row.add([was, is, second]);
        let ([was, _], [is, second]) =
            (largest(before, before.their_threatened), largest(after, after.their_threatened));
        row.add([was, is, second, self.sound]);
        let checks =
            [scene.their_safe_checks, after.their_safe_checks()].map(|checks| (checks.count(), 3));
        row.add([checks[0], checks[1], flag(scene.they_can_fork), flag(after.they_can_fork())]);
    }

    /// What the move attacks and defends, and what it lets go of.
    #[inline(always)]
    pub(super) fn targets(&self, row: &mut Row) {
        let Self { step, piece, before, after, reach, old_reach, .. } = *self;
        let board = &after.board;
        let (own, enemy, occupied) = (board.white(), board.black(), board.occupied());
        let fresh = reach & !old_reach;
        row.add([piece, (roles_on(board, reach & enemy) as usize, 32)]);
        row.add([
            piece,
            kinds(board, fresh & after.their_threatened),
            flag((reach & after.their_threatened).more_than_one()),
        ]);
        row.add([
            piece,
            kinds(board, fresh & own & after.theirs.all),
            flag((fresh & before.our_threatened).any()),
        ]);

        let beyond = |blockers: Bitboard| {
            reach_of(step.arriving().of(US), step.to, occupied ^ (reach & blockers)) & !reach
        };
        let prizes = |squares| (roles_on(board, squares & enemy) as usize >> 3, 8);
        let slider = ([0, 0, 1, 2, 3, 0][step.piece()], 4);
        row.add([
            slider,
            prizes(beyond(enemy & !board.pawns())),
            prizes(beyond(own | board.pawns())),
        ]);

        let uncovered = after.ours.all & !before.ours.all & !reach & enemy;
        let exposed = after.theirs.all & !before.theirs.all & own.without(step.to);
        row.add([kinds(board, uncovered), cheapest_kind(board, exposed)]);
        let abandoned = own.without(step.to) & old_reach & !reach;
        let loose = |view: &View| count(view.board.white() & !view.board.kings() & !view.ours.all);
        row.add([
            piece,
            cheapest_kind(board, abandoned & after.theirs.all),
            signed(loose(after) - loose(before), 2),
        ]);
        let released = old_reach & !reach & enemy;
        let joins = reach & own & board.sliders() & attacks::queen_attacks(step.to, occupied);
        row.add([
            piece,
            cheapest_kind(board, released),
            flag((joins & board.rooks()).any()),
            flag((joins & board.queens()).any()),
        ]);
    }
}
