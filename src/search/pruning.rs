//! The selective rules: what is searched less, more, or not at all.

use std::sync::LazyLock;

use super::Technique;
use super::ordering::{Picker, ScoredMove};
use super::score::{Bound, is_proven};
use super::see::material_won;
use super::step::Packed;
use super::table::Entry;
use super::worker::{UNEVALUATED, Worker};

/// A node in the course of its search.
#[derive(Clone, Copy)]
pub struct Visit {
    pub ply: usize,
    pub depth: i32,
    pub alpha: i32,
    pub beta: i32,
    pub is_principal: bool,
    /// Now, or in an earlier iteration.
    pub was_principal: bool,
    pub expects_cutoff: bool,
    pub in_check: bool,
    pub evaluation: i32,
    /// The part of it that comes from errors seen so far.
    pub correction: i32,
    /// The evaluation has risen since the mover's last turn.
    pub is_improving: bool,
    pub table_move_is_noisy: bool,
    pub known: Option<Entry>,
}

impl Visit {
    pub fn table_move(&self) -> Packed {
        self.known.map_or(Packed::NONE, |known| known.best)
    }
}

pub enum Singularity {
    Extend(i32),
    Cutoff(i32),
}

/// Reductions are counted in these parts of a ply.
const PLY: i32 = 1024;

impl Worker<'_> {
    #[inline]
    fn base_reduction(&self, depth: i32, count: i32) -> i32 {
        static LOGARITHMS: LazyLock<[i32; 64]> =
            LazyLock::new(|| std::array::from_fn(|n| (32.0 * libm::log(n.max(1) as f64)) as i32));
        let product = LOGARITHMS[depth.min(63) as usize] * LOGARITHMS[count.min(63) as usize];
        self.parameters.reduction + self.parameters.reduction_slope * product / 1024
    }

    /// Learns from what the last move did to the evaluation. Returns the plies by which its
    /// reduction now seems too much.
    #[inline]
    pub(super) fn look_back(&mut self, visit: &Visit) -> i32 {
        let [parent, frame] = [visit.ply - 1, visit.ply].map(|ply| &self.memory.frames[ply]);
        if parent.evaluation == UNEVALUATED {
            return 0;
        }
        let gained = -visit.evaluation - parent.evaluation;
        if let Some(last) = frame.hints.last.filter(|last| !last.is_noisy()) {
            // Having the move is worth something, and is lost by any move.
            let bonus = (gained + 40).clamp(-120, 120) * self.parameters.swing_bonus;
            self.memory.history.adjust_squares(last, &parent.hints.situation, bonus);
        }
        let has_lost = -gained > self.parameters.hindsight_margin;
        i32::from(frame.reduction >= 3 && gained > 0)
            - i32::from(frame.reduction >= 1 && visit.depth >= 2 && has_lost)
    }

    /// A score for a node whose `estimate` is so far from the window that its moves need no search.
    #[inline]
    pub(super) fn prune_node(&mut self, visit: &Visit, estimate: i32) -> Option<i32> {
        let (Visit { ply, depth, alpha, beta, .. }, it) = (*visit, &self.parameters);
        if is_proven(beta) {
            return None;
        }
        if self.settings.uses(Technique::Futility) {
            // A few plies seldom lose a lead this large.
            let margin = it.standing_margin + it.standing_slope * depth
                - it.standing_improving * i32::from(visit.is_improving);
            if depth <= 9 && estimate - margin.max(0) >= beta {
                return Some((estimate + beta) / 2);
            }
            // Nor do they make up such a deficit, unless by a capture.
            if depth <= 4 && estimate + it.razor_margin + it.razor_slope * depth <= alpha {
                let score = self.quiesce(ply, alpha, beta);
                if score <= alpha {
                    return Some(score);
                }
            }
        }
        self.null_move(visit, estimate).or_else(|| self.probcut(visit, estimate))
    }

    /// If passing holds beta, so will a move; but with pawns alone, having to move can lose.
    #[inline]
    fn null_move(&mut self, visit: &Visit, estimate: i32) -> Option<i32> {
        let Visit { ply, depth, alpha, beta, .. } = *visit;
        let (it, frame) = (&self.parameters, &self.memory.frames[ply]);
        let is_worth_trying = depth >= 3
            && estimate >= beta
            && visit.evaluation + it.null_slope * depth >= beta + it.null_margin
            && frame.hints.last.is_some()
            && frame.node.mover_has_pieces()
            && self.settings.uses(Technique::NullMove)
            && self.handicap.plodding <= 50;
        if !is_worth_trying {
            return None;
        }
        let reduction = it.null_reduction
            + it.null_reduction_slope * depth
            + (5 * (estimate - beta)).min(3 * PLY);
        self.pass(ply);
        let score =
            -self.search(ply + 1, depth - reduction / PLY, -beta, -alpha, !visit.expects_cutoff);
        (score >= beta).then_some(if is_proven(score) { beta } else { score })
    }

    /// A capture that beats beta by a margin in a shallow search will hold it in a deep one.
    #[inline]
    fn probcut(&mut self, visit: &Visit, estimate: i32) -> Option<i32> {
        let Visit { ply, depth, beta, .. } = *visit;
        let bar = beta + self.parameters.probcut_margin;
        let falls_short = |known: Entry| known.depth > 0 && known.score < bar;
        if depth < 5
            || is_proven(bar)
            || visit.known.is_some_and(falls_short)
            || !self.settings.uses(Technique::Probcut)
        {
            return None;
        }
        let mut picker = Picker::new(visit.table_move(), false);
        while let Some(candidate) = self.pick(ply, &mut picker) {
            let is_enough = estimate + self.parameters.pawn_worth * candidate.gain() >= bar;
            if !is_enough || self.overlooks(ply, candidate.step()) {
                continue;
            }
            self.play(ply, candidate.step());
            let mut score = -self.quiesce(ply + 1, -bar, 1 - bar);
            if score >= bar {
                score = -self.search(ply + 1, depth - 4, -bar, 1 - bar, !visit.expects_cutoff);
            }
            if score >= bar && !self.stopped {
                let (best, was_principal) = (candidate.step().packed(), visit.was_principal);
                let entry = Entry {
                    best,
                    score,
                    depth: depth - 3,
                    was_principal,
                    ..Entry::of_evaluation(UNEVALUATED)
                };
                self.shared.table.put(self.table_key(ply), ply, entry);
                return Some(if is_proven(score) { score } else { score - (bar - beta) });
            }
        }
        None
    }

    /// Without a table move the order is poor, and the next iteration will come back with one.
    #[inline]
    pub(super) fn internal_reduction(&self, visit: &Visit) -> i32 {
        i32::from(
            visit.depth >= 4
                && (visit.is_principal || visit.expects_cutoff)
                && visit.table_move() == Packed::NONE
                && self.settings.uses(Technique::InternalReductions),
        )
    }

    /// A quiet move seldom gains more than a margin that grows with the depth.
    #[inline]
    pub(super) fn is_futile(&self, visit: &Visit, depth: i32) -> bool {
        let margin = self.parameters.futility_margin + self.parameters.futility_slope * depth;
        visit.evaluation + margin <= visit.alpha
            && depth <= 8
            && !visit.in_check
            && self.settings.uses(Technique::Futility)
            && self.memory.frames[visit.ply].node.mover_has_pieces()
    }

    /// Whether to pass over the `count`th move.
    #[inline]
    pub(super) fn prunes(
        &self,
        visit: &Visit,
        candidate: ScoredMove,
        count: i32,
        history: i32,
        picker: &mut Picker,
    ) -> bool {
        let (depth, it, settings) = (visit.depth, &self.parameters, self.settings);
        let (step, gain, checks) = (candidate.step(), candidate.gain(), candidate.checks());
        if !self.memory.frames[visit.ply].node.mover_has_pieces() {
            return false;
        }
        // A cutoff seldom comes this late in the order.
        let share = if visit.is_improving { 16 } else { it.late_worsening };
        if count >= (it.late_count + it.late_square * depth * depth) * share / 256
            && settings.uses(Technique::LateMovePruning)
        {
            picker.skip_quiet();
        }
        let reduced = ((depth * PLY + PLY - 1 - self.base_reduction(depth, count)
            + history * it.history_depth / 1024)
            / PLY)
            .max(0);
        if step.is_noisy() || checks {
            let hope = visit.evaluation
                + it.pawn_worth * material_won(step)
                + it.capture_margin
                + it.capture_slope * reduced;
            if hope <= visit.alpha
                && reduced <= 6
                && !checks
                && !visit.in_check
                && settings.uses(Technique::Futility)
            {
                return true;
            }
            // Material given away near the leaves has no time to pay.
            let allowed = it.exchange_slope * depth + 16 * i32::from(checks) + history / 512;
            return -16 * gain > allowed.max(0) && settings.uses(Technique::ExchangePruning);
        }
        if self.is_futile(visit, reduced) {
            picker.skip_quiet();
            return true;
        }
        // It has failed again and again nearby.
        if depth <= 5
            && history < -it.history_pruning * depth
            && settings.uses(Technique::LateMovePruning)
        {
            return true;
        }
        -16 * gain > it.exchange_square * reduced * reduced
            && settings.uses(Technique::ExchangePruning)
    }

    /// Plies taken off the `count`th move, which has just been made: the later and less promising,
    /// the more.
    #[inline]
    pub(super) fn reduction(
        &self,
        visit: &Visit,
        candidate: ScoredMove,
        count: i32,
        history: i32,
    ) -> i32 {
        if visit.depth < 2
            || count <= 1 + i32::from(visit.is_principal)
            || !self.settings.uses(Technique::LateMoveReductions)
        {
            return 0;
        }
        let (it, child) = (&self.parameters, &self.memory.frames[visit.ply + 1]);
        let is_noisy = candidate.step().is_noisy();
        // The root has few forcing moves, and a sacrifice among them must not be missed.
        if visit.ply == 0 && (is_noisy || child.node.in_check()) {
            return 0;
        }
        let mut reduction = self.base_reduction(visit.depth, count)
            - history * it.reduction_history / 1024
            - visit.correction.abs() * it.reduction_correction;
        for (holds, change) in [
            (is_noisy && candidate.gain() >= 0, -it.reduction_good_capture),
            (is_noisy && candidate.gain() < 0, -it.reduction_bad_capture),
            (child.node.in_check(), -it.reduction_check),
            (visit.was_principal, -it.reduction_principal),
            (visit.expects_cutoff, it.reduction_cutoff),
            (!visit.is_improving, it.reduction_worsening),
            (visit.table_move_is_noisy && !is_noisy, it.reduction_table_capture),
            (child.cutoffs > 2, it.reduction_refuted),
        ] {
            reduction += i32::from(holds) * change;
        }
        (reduction * (100 - self.handicap.plodding as i32) / (100 * PLY)).max(0)
    }

    /// Tests the other moves against a bound just under the table move's score. If all fall short,
    /// the node rests on that one move, which earns more depth.
    #[inline]
    pub(super) fn singularity(&mut self, visit: &Visit) -> Singularity {
        let Visit { ply, depth, beta, .. } = *visit;
        let is_worth_testing = |known: &Entry| {
            depth >= 6
                && known.depth >= depth - 3
                && known.bound != Bound::Upper
                && !is_proven(known.score)
                && ply < 2 * self.root_depth as usize
                && self.memory.frames[ply].excluded == Packed::NONE
                && self.settings.uses(Technique::SingularExtensions)
        };
        let Some(known) = visit.known.filter(is_worth_testing) else {
            return Singularity::Extend(0);
        };
        let bar = known.score - self.parameters.singular_slope * depth / 16;
        self.memory.frames[ply].excluded = known.best;
        let score = self.search(ply, (depth - 1) / 2, bar - 1, bar, visit.expects_cutoff);
        let (it, frame) = (&self.parameters, &mut self.memory.frames[ply]);
        frame.excluded = Packed::NONE;
        if score < bar {
            let by_far = score < bar - it.double_margin
                && !visit.is_principal
                && frame.double_extensions < 8;
            let by_more = by_far && score < bar - it.triple_margin && !visit.table_move_is_noisy;
            Singularity::Extend(1 + i32::from(by_far) + i32::from(by_more))
        } else if score >= beta && !is_proven(score) && !visit.is_principal {
            // Two moves hold beta, so one of them will stand.
            Singularity::Cutoff(score)
        } else {
            Singularity::Extend(-2 * i32::from(known.score >= beta || visit.expects_cutoff))
        }
    }
}
