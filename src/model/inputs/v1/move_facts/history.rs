//! How a move follows on from the last few.

use shakmaty::{Bitboard, attacks};

use super::Facts;
use crate::model::inputs::v1::control::reach_of;
use crate::model::inputs::v1::row::{Row, bucket, flag};
use crate::model::inputs::v1::scene::Step;
use crate::model::inputs::v1::see::{attackers, cheapest, dearest};
use crate::model::inputs::v1::view::{THEM, US, View};

impl Facts<'_> {
    #[inline(always)]
    pub(super) fn history(&self, row: &mut Row) {
        let Self { scene, step, piece, before, .. } = *self;
        let board = &before.board;
        let last_reach =
            |last: Step, side| reach_of(last.arriving().of(side), last.to, board.occupied());
        let (distance, relation) = scene.their_last.map_or((6, 24), |last| {
            let (reach, hit) = (last_reach(last, THEM), self.reach.contains(last.to));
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
            _ => usize::from(last_reach(last, US).contains(step.to)),
        });
        // Whether the same move, with the same victim, was there to be played a turn ago.
        let was_open = scene.earlier.as_ref().is_some_and(|View { board: earlier, .. }| {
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
        row.add([(scene.repetitions(self.legal), 3), bucket(scene.material_lead, [-3, 0, 1, 4])]);
    }

    /// People answer new threats, and overlook again what they have overlooked once.
    #[inline(always)]
    pub(super) fn attention(&self, row: &mut Row) {
        let Self { scene, step, before, after, .. } = *self;
        let age = |squares: Bitboard| match () {
            _ if (squares & scene.newly_threatened).any() => (2, 3),
            _ => (usize::from((squares & before.our_threatened).any()), 3),
        };
        let offered = scene.earlier.as_ref().map_or(Bitboard::EMPTY, |then| then.their_threatened);
        let prize = match before.their_threatened.contains(step.to) {
            true => 1 + usize::from(offered.contains(step.to)),
            false => 0,
        };
        row.add([age(step.from.into()), age(after.our_threatened), (prize, 3), self.sound]);
        // A capture from afar or backward is the easiest to miss.
        let board = &after.board;
        let taker = dearest(board, after.our_threatened).and_then(|(_, square)| {
            let foes = attackers(board, square, board.occupied()) & board.black();
            let (role, from) = cheapest(board, foes)?;
            let distance = bucket(from.distance(square) as i32, [2, 4]).0;
            let is_backward = from.rank() < square.rank();
            let just_moved = scene.their_last.is_some_and(|last| last.to == from);
            let how = 4 * distance + 2 * usize::from(is_backward) + usize::from(just_moved);
            Some(12 * (role as usize - 1) + how)
        });
        row.add([(taker.unwrap_or(72), 73), self.sound]);
    }
}
