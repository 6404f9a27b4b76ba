//! An outlook as facts.

use shakmaty::Move;

use super::outlook::{CHANGE_STEPS, LEAD_STEPS, LOSS_STEPS, Outlook, Prospect};
use crate::model::inputs::Table;

/// A fact is several values at once, each one of so many.
type Crossing = [(usize, usize); 3];

const ALONE: (usize, usize) = (0, 1);

/// Each fact has a range of the table to itself.
fn ids<const N: usize>(facts: [Crossing; N]) -> ([u16; N], Table) {
    let mut first = 0;
    let ids = facts.map(|parts| {
        let add = |(id, size), (value, count): (usize, usize)| {
            (id * count + value.min(count - 1), size * count)
        };
        let (id, size) = parts.into_iter().fold((0, 1), add);
        first += size;
        (first - size + id) as u16
    });
    (ids, Table { ids: first, per_row: N })
}

pub struct Facts<'a> {
    outlook: &'a Outlook,
    /// For each step of loss, the moves that lose less.
    better: [usize; LOSS_STEPS + 1],
    /// The second best move's loss.
    gap: usize,
}

impl<'a> Facts<'a> {
    pub fn of(outlook: &'a Outlook) -> Self {
        let mut better = [0; _];
        outlook.moves.iter().for_each(|it| better[usize::from(it.loss) + 1] += 1);
        (1..better.len()).for_each(|step| better[step] += better[step - 1]);
        Self { outlook, better, gap: better.iter().filter(|&&count| count < 2).count() - 1 }
    }

    /// Without a move, those of a finished game's blank one.
    pub fn of_move(&self, index: usize, played: Option<Move>) -> ([u16; 7], Table) {
        let prospect = self.outlook.moves.get(index).copied().unwrap_or_default();
        let Prospect { loss, quiet_loss, swing, gain, traits } = prospect;
        let [loss, quiet_loss, swing, gain, traits] =
            [loss, quiet_loss, swing, gain, traits].map(usize::from);
        let captures = usize::from(played.is_some_and(Move::is_capture));
        let (kind, coarse) = ((2 * captures + traits % 2, 4), (loss / 2, LOSS_STEPS / 2));
        ids([
            [(loss, LOSS_STEPS), (usize::from(self.outlook.summary[0]) / 5, 5), ALONE],
            [(loss, LOSS_STEPS), kind, (traits / 2 % 2, 2)],
            [(quiet_loss, LOSS_STEPS), coarse, ALONE],
            [(swing, CHANGE_STEPS), kind, (loss.min(1), 2)],
            [(gain, CHANGE_STEPS), (captures, 2), (loss / 7, 3)],
            [(self.better[loss], 10), (self.gap / 2, LOSS_STEPS / 2), ALONE],
            [(traits / 4, 8), coarse, (captures, 2)],
        ])
    }

    /// `last` is the position before, and the place of the move played there. How well a person has
    /// been playing says how well they will.
    pub fn of_position(&self, last: Option<(&Self, usize)>) -> ([u16; 5], Table) {
        let [lead, gain] = self.outlook.summary.map(usize::from);
        let [loss, quiet_loss, rank, gap] = last.map_or([0; 4], |(before, index)| {
            let Prospect { loss, quiet_loss, .. } = before.outlook.moves[index];
            [
                1 + usize::from(loss),
                usize::from(quiet_loss),
                before.better[usize::from(loss)],
                before.gap,
            ]
        });
        ids([
            [(lead, LEAD_STEPS), ALONE, ALONE],
            [(gain, CHANGE_STEPS), (self.gap / 4, 5), ALONE],
            [(self.gap / 2, LOSS_STEPS / 2), (self.better[7].div_ceil(2), 8), ALONE],
            [(loss, LOSS_STEPS + 1), (rank.div_ceil(2), 4), ALONE],
            [(loss.div_ceil(4), 6), (quiet_loss / 4, 5), (gap / 5, 4)],
        ])
    }
}
