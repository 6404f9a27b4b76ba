//! What the move scorers see of one legal move. Most facts are crossed with the moving piece.

use shakmaty::{Bitboard, Board, Role, Square, attacks};

use super::ids::{Part, Row, bucket, flag, signed};
use super::pawns::{Structure, pattern};
use super::scene::{Candidate, Scene, Step, THEM, US, View, two_largest};
use crate::chess::control::forward;
use crate::chess::exchange::{attackers, exchange, roles_on};
use crate::chess::tactics::{MATE, best_gain};

struct Facts<'a> {
    scene: &'a Scene<'a>,
    candidate: &'a Candidate,
    step: Step,
    before: &'a View,
    after: &'a View,
    piece: Part,
    captures: Part,
    /// Whether the move is as good as the best by the material search.
    sound: Part,
    /// What the piece attacks from its old square and from its new one.
    old_reach: Bitboard,
    reach: Bitboard,
}

#[inline]
pub fn describe(scene: &Scene, candidate: &Candidate, row: &mut Row) {
    let (step, before, after) = (candidate.step, &scene.now, &candidate.after);
    let facts = Facts {
        scene,
        candidate,
        step,
        before,
        after,
        piece: (step.piece(), 6),
        captures: flag(step.capture.is_some()),
        sound: flag(candidate.score >= scene.best_score),
        old_reach: attacks::attacks(step.from, step.role.of(US), before.board.occupied()),
        reach: attacks::attacks(step.to, step.arriving().of(US), after.board.occupied()),
    };
    facts.geometry(row);
    facts.safety(row);
    facts.tactics(row);
    facts.targets(row);
    facts.activity(row);
    facts.pawns(row);
    facts.history(row);
}

fn role_part(role: Option<Role>) -> Part {
    (role.map_or(0, |role| role as usize), 6)
}

/// Pawn, minor piece, rook, queen, king, or none.
#[inline(always)]
fn cheapest_kind(board: &Board, squares: Bitboard) -> Part {
    ([0, 1, 1, 2, 3, 4, 5][roles_on(board, squares).trailing_zeros().min(6) as usize], 6)
}

/// Which of pawn, minor piece, rook and queen stand on the squares.
#[inline(always)]
fn kinds(board: &Board, squares: Bitboard) -> Part {
    let roles = roles_on(board, squares) as usize;
    ((roles & 3) | (roles >> 1 & 14), 16)
}

#[inline(always)]
fn count(squares: Bitboard) -> i32 {
    squares.count() as i32
}

impl Facts<'_> {
    #[inline(always)]
    fn geometry(&self, row: &mut Row) {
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

    /// Who attacks and defends the two squares.
    #[inline(always)]
    fn safety(&self, row: &mut Row) {
        let Self { step, piece, before, after, .. } = *self;
        let (board, occupied) = (&after.board, after.board.occupied());
        let on_target = attackers(board, step.to, occupied);
        let (foes, friends) = (on_target & board.black(), on_target & board.white());
        let lost =
            if foes.any() { exchange(board, step.to, step.arriving(), THEM, occupied) } else { 0 };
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
        let threat =
            if foes.any() { exchange(board, step.from, step.role, THEM, occupied) } else { 0 };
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
    fn tactics(&self, row: &mut Row) {
        let Self { scene, candidate, step, piece, before, after, .. } = *self;
        let gives_check = after.ours.all.contains(after.their_king);
        let check = match () {
            _ if candidate.is_mate => 4,
            _ if candidate.is_stalemate => 3,
            _ if gives_check && !self.reach.contains(after.their_king) => 2,
            _ => usize::from(gives_check),
        };
        let special = match step.promotion {
            Some(role) => 3 + usize::from(role != Role::Queen),
            None => {
                usize::from(candidate.played.is_castle())
                    + 2 * usize::from(candidate.played.is_en_passant())
            }
        };
        let shortfall = bucket(scene.best_score - candidate.score, [1, 2, 3, 5, 8, 20]);
        let lead = bucket(scene.material_lead + scene.best_score, [-5, -2, 0, 1, 3, 6]);
        row.add([(special, 5), (check, 5), self.sound]);
        row.add([piece, shortfall, self.captures, flag(gives_check)]);
        let score = bucket(candidate.score, [1 - MATE, -4, -2, -1, 0, 1, 2, 4, 7, MATE]);
        row.add([score, shortfall, bucket(scene.best_moves as i32, [2, 4])]);
        let gain = |gain| bucket(gain, [1, 2, 4, 7, MATE]);
        row.add([gain(scene.their_threat), gain(candidate.their_gain), self.captures]);
        let is_exposed = after.theirs.all.contains(step.to);
        row.add([lead, role_part(step.capture), flag(is_exposed), self.sound]);

        // What we would win if they passed. Not asked of a move that loses much.
        let is_worth_asking = !gives_check && scene.best_score - candidate.score < 3;
        let threat = if is_worth_asking { best_gain(&after.board, US) } else { -1 };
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
    fn targets(&self, row: &mut Row) {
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
            attacks::attacks(step.to, step.arriving().of(US), occupied ^ (reach & blockers))
                & !reach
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

    #[inline(always)]
    fn activity(&self, row: &mut Row) {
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
        let checks = attacks::attacks(after.their_king, step.arriving().of(THEM), board.occupied());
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

    #[inline(always)]
    fn pawns(&self, row: &mut Row) {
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
    fn history(&self, row: &mut Row) {
        let Self { scene, step, piece, before, .. } = *self;
        let board = &before.board;
        let reach_of = |last: Step, side| {
            attacks::attacks(last.to, last.arriving().of(side), board.occupied())
        };
        let (distance, relation) = scene.their_last.map_or((6, 24), |last| {
            let (reach, hit) = (reach_of(last, THEM), self.reach.contains(last.to));
            let answer = match () {
                _ if step.to == last.to => 4 + usize::from(last.capture.is_some()),
                _ if step.to == last.from => 3,
                _ if (self.reach & !self.old_reach & reach & board.white()).any() => 2,
                _ => usize::from(hit),
            };
            let relation = 4 * answer
                + 2 * usize::from(reach.contains(step.from))
                + usize::from(reach.contains(step.to));
            (step.to.distance(last.to).min(5) as usize, relation)
        });
        row.add([piece, (relation, 25)]);
        row.add([piece, (distance, 7), (scene.their_last.map_or(0, Step::piece), 6)]);

        let plan = scene.our_last.map_or(6, |last| match () {
            _ if step.from == last.to => 4 + usize::from(step.to == last.from),
            _ if step.to == last.from => 3,
            _ if attacks::between(step.from, step.to).contains(last.from) => 2,
            _ => usize::from(reach_of(last, US).contains(step.to)),
        });
        // Whether the same move, with the same victim, was there to be played a turn ago.
        let was_open = scene.earlier.as_ref().is_some_and(|earlier| {
            earlier.white().contains(step.from)
                && (attacks::between(step.from, step.to) & earlier.occupied()).is_empty()
                && earlier.occupied().contains(step.to) == board.occupied().contains(step.to)
                && !earlier.white().contains(step.to)
        });
        row.add([piece, (plan, 7), flag(was_open), self.captures]);
        let rested = bucket(scene.arrivals[step.from as usize].into(), [1, 2, 3, 5, 8]);
        let near_last =
            scene.our_last.map_or(3, |last| bucket(step.to.distance(last.to) as i32, [2, 4]).0);
        row.add([piece, rested, (near_last, 4)]);
        row.add([
            (scene.repetitions(self.candidate), 3),
            bucket(scene.material_lead, [-3, 0, 1, 4]),
        ]);
    }
}
