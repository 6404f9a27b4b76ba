//! Playing out captures, so that only quiet positions are evaluated.

use super::Technique;
use super::ordering::Picker;
use super::score::{Bound, MATE, PROVEN, is_proven};
use super::step::Packed;
use super::table::Entry;
use super::worker::{UNEVALUATED, Worker};

impl Worker<'_> {
    pub(super) fn quiesce(&mut self, ply: usize, mut alpha: i32, beta: i32) -> i32 {
        if let Some(score) = self.enter(ply) {
            return score;
        }
        let (key, is_principal) = (self.table_key(ply), beta - alpha > 1);
        let known = self.shared.table.get(key, ply);
        if let Some(Entry { score, bound, .. }) = known
            && !is_principal
            && bound.improves_on(score, beta)
        {
            return score;
        }
        let node = &self.memory.frames[ply].node;
        // Stalemate is too costly to test for everywhere.
        if (ply == 1 || !node.board.side(node.turn).more_than_one()) && node.is_stalemate() {
            return 0;
        }
        let in_check = node.in_check();
        let mut entry = Entry {
            best: Packed::NONE,
            score: ply as i32 - MATE,
            evaluation: UNEVALUATED,
            depth: 0,
            bound: Bound::Lower,
            was_principal: known.is_some_and(|known| known.was_principal),
        };
        if in_check {
            self.survey(ply);
        } else {
            // The mover need not capture, so the position is worth at least its evaluation.
            entry.evaluation = self.evaluate_or_recall(ply, known);
            entry.score =
                refined(self.corrected(ply, entry.evaluation, self.correction(ply)), known);
            if entry.score >= beta {
                if known.is_none() {
                    self.shared.table.put(key, ply, entry);
                }
                return entry.score;
            }
            alpha = alpha.max(entry.score);
        }
        let hope = entry.score + self.parameters.quiescence_margin;
        let may_be_futile = !in_check && self.settings.uses(Technique::Futility);
        let mut picker = Picker::new(known.map_or(Packed::NONE, |known| known.best), in_check);
        while let Some(candidate) = self.pick(ply, &mut picker) {
            let played = candidate.step();
            // A losing capture is seldom best, and a small gain cannot make up a large deficit.
            let is_losing = candidate.gain() < 0 && self.settings.uses(Technique::ExchangePruning);
            if (is_losing && entry.score > -PROVEN) || self.overlooks(ply, played) {
                continue;
            }
            let at_most = hope + self.parameters.quiescence_pawn * candidate.gain().max(0);
            if may_be_futile && at_most <= alpha && !candidate.checks() {
                entry.score = entry.score.max(at_most);
                continue;
            }
            self.play(ply, played);
            let score = -self.quiesce(ply + 1, -beta, -alpha);
            if self.stopped {
                return 0;
            }
            entry.score = entry.score.max(score);
            if score > alpha {
                (alpha, entry.best) = (score, played.packed());
                self.extend_line(ply, played);
                if score >= beta {
                    break;
                }
            }
            // One way out of a check shows that it is no mate.
            if entry.score > -PROVEN {
                picker.skip_quiet();
            }
        }
        entry.bound = if entry.score >= beta { Bound::Lower } else { Bound::Upper };
        self.shared.table.put(key, ply, entry);
        entry.score
    }

    #[inline]
    pub(super) fn evaluate_or_recall(&mut self, ply: usize, known: Option<Entry>) -> i32 {
        let recalled = known.map(|known| known.evaluation).filter(|&score| score != UNEVALUATED);
        recalled.unwrap_or_else(|| self.evaluate(ply))
    }
}

/// The table's score where it is the better guess.
#[inline]
pub(super) fn refined(evaluation: i32, known: Option<Entry>) -> i32 {
    known
        .filter(|known| !is_proven(known.score) && known.bound.improves_on(known.score, evaluation))
        .map_or(evaluation, |known| known.score)
}
