//! Which moves have cut off, as one thread has learned during a game.

use shakmaty::{Bitboard, Color};

use super::board::{PLACEMENTS, placement};
use super::step::{Packed, Step};

/// No count goes beyond this, either way.
pub const HISTORY_LIMIT: i32 = 16_384;
/// In place of a move's [`landing`], at the root and after a null move.
pub const NO_LANDING: usize = PLACEMENTS;

/// The piece that moves, on its new square.
#[inline(always)]
pub fn landing(step: Step, mover: Color) -> usize {
    placement(step.role().of(mover), step.to())
}

/// The nearer a count is to the limit, the less it moves toward it.
#[inline(always)]
pub fn nudge(count: &mut i16, bonus: i32) {
    *count += (bonus - i32::from(*count) * bonus.abs() / HISTORY_LIMIT) as i16;
}

/// A table of zeros that never passes through the stack.
pub fn zeroed<T: Clone, const N: usize>(zero: T) -> Box<[T; N]> {
    vec![zero; N].try_into().unwrap_or_else(|_| unreachable!("the vector has N items"))
}

/// What a quiet move's counts depend on, beside the move.
#[derive(Clone, Copy)]
pub struct Situation {
    pub mover: Color,
    /// By the opponent.
    pub attacked: Bitboard,
    /// The landings of one, two and four plies ago.
    pub recent: [usize; 3],
}

impl Situation {
    #[inline(always)]
    fn squares(&self, step: Step) -> usize {
        let [from, to] =
            [step.origin(), step.to()].map(|it| usize::from(self.attacked.contains(it)));
        ((self.mover as usize * 2 + from) * 64 + step.origin() as usize) * 128
            + to * 64
            + step.to() as usize
    }
}

pub struct History {
    /// By the mover, both squares, and whether each is attacked.
    by_squares: Box<[i16; 8 * 4096]>,
    /// By an earlier move's landing, then this one's.
    continuations: Box<[[i16; PLACEMENTS]; PLACEMENTS + 1]>,
    by_victim: Box<[[i16; 8]; PLACEMENTS]>,
    countermoves: Box<[Packed; PLACEMENTS + 1]>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            by_squares: zeroed(0),
            continuations: zeroed([0; PLACEMENTS]),
            by_victim: zeroed([0; 8]),
            countermoves: zeroed(Packed::NONE),
        }
    }
}

#[inline(always)]
fn victim(step: Step) -> usize {
    step.victim().map_or(0, |role| role as usize)
}

impl History {
    /// A quiet move's counts: by its squares, after the opponent's move, and after the mover's own.
    #[inline(always)]
    pub fn of_quiet(&self, step: Step, situation: &Situation) -> [i32; 3] {
        let landing = landing(step, situation.mover);
        let after = |back: usize| i32::from(self.continuations[situation.recent[back]][landing]);
        [self.by_squares[situation.squares(step)].into(), after(0), after(1) + after(2) / 2]
    }

    #[inline(always)]
    pub fn of_noisy(&self, step: Step, mover: Color) -> i32 {
        self.by_victim[landing(step, mover)][victim(step)].into()
    }

    #[inline(always)]
    pub fn of(&self, step: Step, situation: &Situation) -> i32 {
        match step.is_noisy() {
            true => self.of_noisy(step, situation.mover),
            false => self.of_quiet(step, situation).iter().sum(),
        }
    }

    #[inline]
    pub fn countermove(&self, last: usize) -> Packed {
        self.countermoves[last]
    }

    /// Rewards the best move, at the cost of those tried before it.
    pub fn learn_best(
        &mut self,
        best: Step,
        failed: &[Step],
        situation: &Situation,
        bonus: i32,
        malus: i32,
    ) {
        self.adjust(best, situation, bonus);
        if !best.is_noisy() {
            self.countermoves[situation.recent[0]] = best.packed();
        }
        // That a capture won says nothing against quiet moves.
        for &step in failed.iter().filter(|step| step.is_noisy() || !best.is_noisy()) {
            self.adjust(step, situation, -malus);
        }
    }

    #[inline]
    pub fn adjust(&mut self, step: Step, situation: &Situation, bonus: i32) {
        let landing = landing(step, situation.mover);
        if step.is_noisy() {
            return nudge(&mut self.by_victim[landing][victim(step)], bonus);
        }
        self.adjust_squares(step, situation, bonus);
        for (earlier, bonus) in situation.recent.into_iter().zip([bonus, bonus, bonus / 2]) {
            if earlier != NO_LANDING {
                nudge(&mut self.continuations[earlier][landing], bonus);
            }
        }
    }

    #[inline]
    pub fn adjust_squares(&mut self, step: Step, situation: &Situation, bonus: i32) {
        nudge(&mut self.by_squares[situation.squares(step)], bonus);
    }
}
