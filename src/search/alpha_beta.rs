//! Principal variation search, below the root.

use std::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;
use shakmaty::{Move, Position};

use super::Technique;
use super::moves::{Packed, is_noisy};
use super::ordering::Picker;
use super::pruning::{Singularity, Visit};
use super::quiescence::refined;
use super::score::{Bound, INFINITE, MATE, PROVEN, is_proven};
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
        let (excluded, in_check) = (frame.excluded, frame.node.in_check);
        let known = self.shared.table.get(key, ply);
        if excluded == Packed::NONE {
            // Near the fifty-move draw, a score from another path may no longer hold.
            if let Some(known) = known
                && !is_principal
                && known.depth >= depth
                && known.bound.improves_on(known.score, beta)
                && frame.node.position.halfmoves() < 90
            {
                return known.score;
            }
            // With the root in the tables too, its moves are sorted out and only a mate is news.
            if self.shared.root_score.is_none()
                && self.shared.request.limits.mate.is_none()
                && let Some(score) = self.shared.tablebase.score(&frame.node.position, ply)
            {
                self.shared.tablebase_hits.fetch_add(1, Relaxed);
                return score;
            }
        }

        let raw = if in_check { UNEVALUATED } else { self.evaluate_or_recall(ply, known) };
        let evaluation = if in_check { UNEVALUATED } else { self.corrected(ply, raw) };
        let frames = &mut self.memory.frames;
        frames[ply].evaluation = evaluation;
        frames[ply + 1].killers = [Packed::NONE; 2];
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
            is_improving: !in_check && (ply < 2 || evaluation > frames[ply - 2].evaluation),
            known,
        };
        if !is_principal
            && !in_check
            && excluded == Packed::NONE
            && let Some(score) = self.prune_node(&visit, refined(evaluation, known))
        {
            return score;
        }
        visit.depth -= self.internal_reduction(&visit);

        let (score, best) = self.search_moves(visit, excluded);
        if self.stopped || excluded != Packed::NONE {
            return score;
        }
        let bound = Bound::of(score, alpha, beta);
        let is_positional = !in_check && !best.is_some_and(is_noisy) && !is_proven(score);
        if is_positional && bound.improves_on(score, evaluation) {
            let node = &self.memory.frames[ply].node;
            self.memory.history.learn_error(node, score - evaluation, visit.depth);
        }
        let entry = Entry {
            best: best.map_or(Packed::NONE, Packed::of),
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
    fn search_moves(&mut self, mut visit: Visit, excluded: Packed) -> (i32, Option<Move>) {
        let Visit { ply, depth, beta, .. } = visit;
        let hints = self.hints(ply, visit.table_move());
        if self.sampler.is_some() && !visit.is_principal && excluded == Packed::NONE {
            self.sample_cutoffs(ply, depth, beta, hints);
        }
        let mover = self.memory.frames[ply].node.position.turn();
        let mut picker = Picker::new(hints, true);
        let mut failed = ArrayVec::<Move, 48>::new();
        let (mut best_score, mut best, mut count) = (-INFINITE, None, 0);
        while let Some(candidate) = self.pick(ply, &mut picker) {
            let (played, packed) = (candidate.played, Packed::of(candidate.played));
            if packed == excluded || self.overlooks(ply, played) {
                continue;
            }
            count += 1;
            let history = match is_noisy(played) {
                true => self.memory.history.of_noisy(played, mover),
                false => self.memory.history.of_quiet(played, mover, hints.recent).iter().sum(),
            };
            // Nothing is pruned until some move avoids mate.
            if best_score > -PROVEN && self.prunes(&visit, candidate, count, history, &mut picker) {
                continue;
            }
            let mut extension = 0;
            if packed == hints.table_move && excluded == Packed::NONE {
                match self.singularity(&visit) {
                    Singularity::Extend(plies) => extension = plies,
                    Singularity::Cutoff(score) => return (score, None),
                }
            }
            self.play(ply, played);
            let child = &mut self.memory.frames[ply + 1];
            child.double_extensions += u8::from(extension == 2);
            let checks = child.node.in_check;
            if checks
                && candidate.gain >= 0
                && extension == 0
                && ply < 2 * self.root_depth as usize
                && self.settings.uses(Technique::CheckExtensions)
            {
                extension = 1;
            }
            let reduction = self.reduction(&visit, candidate, count, history, checks);
            let score = self.search_child(&visit, depth - 1 + extension, reduction, count == 1);
            if self.stopped {
                return (0, None);
            }
            best_score = best_score.max(score);
            if score > visit.alpha {
                (visit.alpha, best) = (score, Some(played));
                if visit.is_principal {
                    self.extend_line(ply, played);
                }
                if score >= beta {
                    self.memory.history.learn_cutoff(played, &failed, mover, hints.recent, depth);
                    let killers = &mut self.memory.frames[ply].killers;
                    if !is_noisy(played) && killers[0] != packed {
                        *killers = [packed, killers[0]];
                    }
                    break;
                }
            } else if !failed.is_full() {
                failed.push(played);
            }
            // Saves ranking quiet moves that would all be pruned.
            if best_score > -PROVEN && self.is_futile(&visit, depth - 1) {
                picker.skip_quiet();
            }
        }
        match count {
            0 if excluded != Packed::NONE => (visit.alpha, None),
            0 if visit.in_check => (ply as i32 - MATE, None),
            0 if self.memory.frames[ply].node.position.is_stalemate() => (0, None),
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
        depth: i32,
        reduction: i32,
        is_first: bool,
    ) -> i32 {
        let Visit { alpha, beta, is_principal, expects_cutoff, .. } = *visit;
        let ply = visit.ply + 1;
        let reduced = (depth - reduction).max(1);
        if reduced < depth {
            let score = -self.search(ply, reduced, -alpha - 1, -alpha, true);
            if score <= alpha {
                return score;
            }
        }
        if !is_first || !is_principal {
            let score = -self.search(ply, depth, -alpha - 1, -alpha, !expects_cutoff);
            if score <= alpha || !is_principal {
                return score;
            }
        }
        -self.search(ply, depth, -beta, -alpha, false)
    }
}
