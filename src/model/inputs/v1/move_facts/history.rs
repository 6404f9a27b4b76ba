//! How a move follows on from the last few.

use super::Facts;
use crate::model::inputs::v1::row::{Part, Rows, bucket, exact, flag};
use crate::model::inputs::v1::scene::LastMove;
use crate::model::inputs::v1::squares::Square;
use crate::model::kernels::words::{Wide, Words};

impl<W: Words> Facts<'_, W> {
    /// In each choice here, the last case that holds decides.
    #[inline(always)]
    pub(super) fn history(&self, row: &mut Rows<W>) {
        let Self { scene, step, piece, before, after, .. } = *self;
        let (from, to, path) = (step.from, step.to, step.from.between(step.to.bit));
        let (mut distance, mut relation, mut their_piece) = (Wide::new(6), Wide::new(24), 0);
        if let Some(LastMove { step: last, reach }) = scene.their_last {
            let landed = Square::at(last.to as i32);
            let defended = self.reach & !self.old_reach & reach & before.board.own;
            let mut answer = defended.any().pick(2, self.reach.meets(landed.bit) & 1);
            answer = to.index.is(last.from as i32).pick(3, answer);
            answer = to.index.is(landed.index).pick(4 + i32::from(last.capture.is_some()), answer);
            relation = answer << 2 | (from.bit.meets(reach) & 2) | (to.bit.meets(reach) & 1);
            (distance, their_piece) = (to.distance(landed).min(5), last.piece());
        }
        row.add([piece, exact(relation, 25)]);
        row.add([piece, exact(distance, 7), exact(their_piece, 6)]);

        let (mut plan, mut near_last) = (Wide::new(6), Wide::new(3));
        if let Some(LastMove { step: last, reach }) = scene.our_last {
            let (left, landed) = (Square::at(last.from as i32), Square::at(last.to as i32));
            let follows = to.index.is(left.index);
            plan = follows.pick(3, path.meets(left.bit).pick(2, to.bit.meets(reach) & 1));
            plan = from.index.is(landed.index).pick(follows.pick(5, 4), plan);
            near_last = bucket(to.distance(landed), [2, 4]).value;
        }
        // Whether the same move, with the same victim, was there to be played a turn ago.
        let (ours, occupied) = scene.earlier;
        let changed = (before.board.occupied() ^ occupied) | ours;
        let was_open = from.bit.meets(ours) & !((path & occupied) | (to.bit & changed)).any();
        row.add([piece, exact(plan, 7), flag(was_open), self.captures]);
        row.add([piece, bucket(step.rested, [1, 2, 3, 5, 8]), exact(near_last, 4)]);
        let repetitions = self.ask_after(scene.may_repeat(after.board.occupied()), |after| {
            scene.times_seen(after).min(2)
        });
        row.add([exact(repetitions, 3), bucket(scene.material_lead, [-3, 0, 1, 4])]);
    }

    /// Whether any of the squares was in danger, and whether only since their last move.
    #[inline(always)]
    fn age(&self, squares: Wide<W>) -> Part<W> {
        let is_new = squares.meets(self.scene.newly_threatened);
        exact(is_new.pick(2, squares.meets(self.before.our_threatened) & 1), 3)
    }

    /// People answer new threats, and overlook again what they have overlooked once.
    #[inline(always)]
    pub(super) fn attention(&self, row: &mut Rows<W>) {
        let Self { scene, step, before, after, .. } = *self;
        let to = step.to.bit;
        let prize =
            exact(before.their_threatened.meets(to) & to.meets(scene.offered).pick(2, 1), 3);
        row.add([self.age(step.from.bit), self.age(after.our_threatened), prize, self.sound]);

        // A capture from afar or backward is the easiest to miss.
        let victim = Square::of(after.board.dearest(after.our_threatened).1);
        let (role, taker) = after.board.cheapest(after.attackers(victim) & after.board.enemy);
        let taker = Square::of(taker);
        let just_moved = taker.index.is(scene.their_last.map_or(-1, |last| last.step.to as i32));
        let how = bucket(taker.distance(victim), [2, 4]).value << 2
            | (taker.rank().below(victim.rank()) & 2)
            | (just_moved & 1);
        row.add([exact(taker.bit.any().pick((role.0 - 1).times(12) + how, 72), 73), self.sound]);
    }
}
