//! Principal variation search, below the root.

use std::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;

use super::Technique;
use super::claims::Claims;
use super::ordering::{Picker, ScoredMove};
use super::pruning::{Singularity, Visit};
use super::quiescence::refined;
use super::score::{Bound, INFINITE, MATE, PROVEN, is_proven};
use super::step::{Packed, Step};
use super::table::Entry;
use super::worker::{UNEVALUATED, Worker};

impl Worker<'_> {
    /// Fails soft. The result means nothing once `stopped` is set.
    pub(super) fn search(
        &mut self,
        ply: usize,
        depth: i32,
        alpha: i32,
        beta: i32,
        expects_cutoff: bool,
    ) -> i32 {
        if depth <= 0 {
            return self.quiesce(ply, alpha, beta);
        }
        if let Some(score) = self.enter(ply) {
            return score;
        }
        let is_principal = beta - alpha > 1;
        // No line from here beats a mate that is nearer to the root.
        let (alpha, beta) = (alpha.max(ply as i32 - MATE), beta.min(MATE - ply as i32 - 1));
        if alpha >= beta {
            return alpha;
        }
        let (key, frame) = (self.table_key(ply), &self.memory.frames[ply]);
        let (excluded, in_check) = (frame.excluded, frame.node.in_check());
        let known = self.shared.table.get(key, ply);
        if excluded == Packed::NONE {
            // Near the fifty-move draw, a score from another path may no longer hold.
            if let Some(known) = known
                && !is_principal
                && known.depth >= depth
                && known.bound.improves_on(known.score, beta)
                && frame.node.halfmoves < 90
            {
                return known.score;
            }
            // With the root in the tables too, its moves are sorted out and only a mate is news.
            if self.shared.root_score.is_none()
                && self.shared.request.limits.mate.is_none()
                && let Some(score) = self.shared.tablebase.score(&frame.node, ply)
            {
                self.shared.tablebase_hits.fetch_add(1, Relaxed);
                return score;
            }
        }

        let (mut raw, mut evaluation, correction) =
            (UNEVALUATED, UNEVALUATED, self.correction(ply));
        if !in_check {
            raw = self.evaluate_or_recall(ply, known);
            evaluation = self.corrected(ply, raw, correction);
        }
        let frames = &mut self.memory.frames;
        frames[ply].evaluation = evaluation;
        frames[ply + 1].hints.killers = [Packed::NONE; 2];
        frames[ply + 2].cutoffs = 0;
        let mut visit = Visit {
            ply,
            depth,
            alpha,
            beta,
            is_principal,
            was_principal: is_principal || known.is_some_and(|known| known.was_principal),
            expects_cutoff,
            in_check,
            evaluation,
            correction,
            is_improving: !in_check && (ply < 2 || evaluation > frames[ply - 2].evaluation),
            table_move_is_noisy: false,
            known,
        };
        if !in_check && excluded == Packed::NONE {
            if known.is_none() {
                self.shared.table.put(key, ply, Entry::of_evaluation(raw));
            }
            visit.depth += self.look_back(&visit);
            if !is_principal
                && let Some(score) = self.prune_node(&visit, refined(evaluation, known))
            {
                return score;
            }
        }
        visit.depth -= self.internal_reduction(&visit);

        let (score, best) = self.search_moves(visit, excluded);
        if self.stopped || excluded != Packed::NONE {
            return score;
        }
        let bound = Bound::of(score, alpha, beta);
        let is_positional = !in_check && !best.is_some_and(Step::is_noisy) && !is_proven(score);
        if is_positional && bound.improves_on(score, evaluation) {
            let bonus = (score - evaluation) * visit.depth * self.parameters.correction_rate / 8;
            let likeness = self.likeness(ply);
            self.memory.corrections.learn(likeness, bonus);
        }
        if bound == Bound::Upper && expects_cutoff {
            self.reward_unanswered(ply, visit.depth);
        }
        let entry = Entry {
            best: best.map_or(Packed::NONE, Step::packed),
            score,
            evaluation: raw,
            depth: visit.depth,
            bound,
            was_principal: visit.was_principal,
        };
        self.shared.table.put(key, ply, entry);
        score
    }

    /// The best score, and the move if it beat alpha.
    #[inline]
    fn search_moves(&mut self, mut visit: Visit, excluded: Packed) -> (i32, Option<Step>) {
        let (Visit { ply, depth, beta, .. }, table_move) = (visit, visit.table_move());
        self.survey(ply);
        if self.sampler.is_some() && !visit.is_principal && excluded == Packed::NONE {
            self.sample_cutoffs(ply, depth, beta, table_move);
        }
        let claims = self.shared.claims.as_ref().filter(|_| depth >= Claims::LEAST_DEPTH);
        let mut picker = Picker::new(table_move, true);
        let mut failed = ArrayVec::<Step, 48>::new();
        // Moves that another thread was searching, each with its place in the order.
        let mut put_off = ArrayVec::<(ScoredMove, i32), 8>::new();
        let (mut best_score, mut best, mut picked) = (-INFINITE, None, 0);
        loop {
            let next = self.pick(ply, &mut picker).map(|candidate| (candidate, picked + 1));
            let Some((candidate, count)) = next.or_else(|| put_off.pop_at(0)) else { break };
            let (step, frame) = (candidate.step(), &self.memory.frames[ply]);
            if step.packed() == excluded || self.overlooks(ply, step) {
                continue;
            }
            picked += 1;
            let history = self.memory.history.of(step, &frame.hints.situation);
            // Nothing is pruned until some move avoids mate.
            if best_score > -PROVEN && self.prunes(&visit, candidate, count, history, &mut picker) {
                continue;
            }
            let claim = claims.filter(|_| count > 1).map(|claims| claims.claim(&frame.node, step));
            if matches!(claim, Some(None))
                && next.is_some()
                && put_off.try_push((candidate, count)).is_ok()
            {
                continue;
            }
            let mut extension = 0;
            if step.packed() == table_move {
                visit.table_move_is_noisy = step.is_noisy();
                match self.singularity(&visit) {
                    Singularity::Extend(plies) => extension = plies,
                    Singularity::Cutoff(score) => return (score, None),
                }
            }
            self.play(ply, step);
            let child = &mut self.memory.frames[ply + 1];
            child.double_extensions += u8::from(extension >= 2);
            if child.node.in_check()
                && candidate.gain() >= 0
                && extension == 0
                && ply < 2 * self.root_depth as usize
                && self.settings.uses(Technique::CheckExtensions)
            {
                extension = 1;
            }
            let reduction = self.reduction(&visit, candidate, count, history);
            let score =
                self.search_child(&visit, visit.depth - 1 + extension, reduction, best_score);
            if self.stopped {
                return (0, None);
            }
            best_score = best_score.max(score);
            if score > visit.alpha {
                (visit.alpha, best) = (score, Some(step));
                if visit.is_principal {
                    self.extend_line(ply, step);
                }
                if score >= beta {
                    self.memory.frames[ply].cutoffs += 1;
                    break;
                }
            } else if !failed.is_full() {
                failed.push(step);
            }
            // Saves ranking quiet moves that would all be pruned.
            if best_score > -PROVEN && self.is_futile(&visit, depth - 1) {
                picker.skip_quiet();
            }
        }
        if let Some(best) = best {
            self.reward_best(ply, depth, best, &failed);
        }
        match picked {
            0 if excluded != Packed::NONE => (visit.alpha, None),
            0 if visit.in_check => (ply as i32 - MATE, None),
            0 if self.memory.frames[ply].node.is_stalemate() => (0, None),
            // Every move was overlooked.
            0 => (visit.evaluation, None),
            _ => (best_score, best),
        }
    }

    /// Scores the move just made. A later move need only be shown no better than alpha, which a
    /// shallow search with no window does cheaply; one that surprises is searched again.
    #[inline]
    pub(super) fn search_child(
        &mut self,
        visit: &Visit,
        mut depth: i32,
        reduction: i32,
        best_so_far: i32,
    ) -> i32 {
        let Visit { alpha, beta, is_principal, expects_cutoff, .. } = *visit;
        let (ply, reduced) = (visit.ply + 1, (depth - reduction).max(1));
        let mut score = INFINITE;
        if reduced < depth {
            self.memory.frames[ply].reduction = depth - reduced;
            score = -self.search(ply, reduced, -alpha - 1, -alpha, true);
            self.memory.frames[ply].reduction = 0;
            if score <= alpha {
                return score;
            }
            // The greater the surprise, the closer the second look.
            depth += i32::from(score > best_so_far + self.parameters.deeper_margin + 2 * depth)
                - i32::from(score < best_so_far + self.parameters.shallower_margin);
        }
        if (best_so_far > -INFINITE || !is_principal) && (score == INFINITE || reduced < depth) {
            score = -self.search(ply, depth, -alpha - 1, -alpha, !expects_cutoff);
        }
        if score <= alpha || !is_principal {
            return score;
        }
        -self.search(ply, depth, -beta, -alpha, false)
    }

    fn reward_best(&mut self, ply: usize, depth: i32, best: Step, failed: &[Step]) {
        let (it, hints) = (&self.parameters, &mut self.memory.frames[ply].hints);
        let bonus = (it.bonus_first + it.bonus_slope * (depth - 1)).min(it.bonus_most);
        let malus = (it.malus_first + it.malus_slope * (depth - 1)).min(it.malus_most);
        self.memory.history.learn_best(best, failed, &hints.situation, bonus, malus);
        if !best.is_noisy() && hints.killers[0] != best.packed() {
            hints.killers = [best.packed(), hints.killers[0]];
        }
    }

    /// The last move was expected to be refuted, and was not.
    fn reward_unanswered(&mut self, ply: usize, depth: i32) {
        let frames = &self.memory.frames;
        if let Some(last) = frames[ply].hints.last.filter(|last| !last.is_noisy()) {
            let bonus = (self.parameters.unanswered_slope * depth).min(self.parameters.bonus_most);
            self.memory.history.adjust(last, &frames[ply - 1].hints.situation, bonus);
        }
    }
}
