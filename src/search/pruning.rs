//! The selective rules: what is searched less, more, or not at all.

use std::sync::LazyLock;

use shakmaty::Position;

use super::Technique;
use super::moves::{Packed, is_noisy};
use super::ordering::{Picker, ScoredMove};
use super::score::{Bound, is_proven};
use super::table::Entry;
use super::worker::Worker;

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
    /// The evaluation has risen since the mover's last turn.
    pub is_improving: bool,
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

#[inline]
fn base_reduction(depth: i32, count: i32) -> i32 {
    static LOGARITHMS: LazyLock<[i32; 64]> =
        LazyLock::new(|| std::array::from_fn(|n| (21.0 * libm::log(n.max(1) as f64)) as i32));
    800 + LOGARITHMS[depth.min(63) as usize] * LOGARITHMS[count.min(63) as usize]
}

impl Worker<'_> {
    #[inline]
    fn has_pieces(&self, ply: usize) -> bool {
        let position = &self.memory.frames[ply].node.position;
        (position.us() & !position.board().pawns()).more_than_one()
    }

    /// A score for a node whose `estimate` is so far from the window that its moves need no search.
    #[inline]
    pub(super) fn prune_node(&mut self, visit: &Visit, estimate: i32) -> Option<i32> {
        let Visit { ply, depth, alpha, beta, .. } = *visit;
        if is_proven(beta) {
            return None;
        }
        if self.settings.uses(Technique::Futility) {
            // A few plies seldom lose a lead this large.
            if depth <= 8 && estimate - 70 * (depth - i32::from(visit.is_improving)) >= beta {
                return Some((estimate + beta) / 2);
            }
            // Nor do they make up such a deficit, unless by a capture.
            if depth <= 3 && estimate + 150 + 200 * depth <= alpha {
                let score = self.quiesce(ply, alpha, beta);
                if score <= alpha {
                    return Some(score);
                }
            }
        }
        // If passing holds beta, so will a move; but with pawns alone, having to move can lose.
        if self.settings.uses(Technique::NullMove)
            && self.handicap.plodding <= 50
            && depth >= 3
            && estimate >= beta
            && visit.evaluation + 20 * depth >= beta + 100
            && self.memory.frames[ply].last.is_some()
            && self.has_pieces(ply)
        {
            self.pass(ply)?;
            let remaining = depth - 4 - depth / 3 - ((estimate - beta) / 200).min(3);
            let score = -self.search(ply + 1, remaining, -beta, -alpha, !visit.expects_cutoff);
            return (score >= beta).then_some(if is_proven(score) { beta } else { score });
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
        visit.evaluation + 90 + 90 * depth <= visit.alpha
            && depth <= 7
            && !visit.in_check
            && self.settings.uses(Technique::Futility)
            && self.has_pieces(visit.ply)
    }

    /// Whether to pass over the `count`th move.
    #[inline]
    pub(super) fn prunes(
        &self,
        visit: &Visit,
        ScoredMove { played, gain, checks }: ScoredMove,
        count: i32,
        history: i32,
        picker: &mut Picker,
    ) -> bool {
        let (depth, gain, settings) = (visit.depth, i32::from(gain), self.settings);
        if !self.has_pieces(visit.ply) {
            return false;
        }
        // A cutoff seldom comes this late in the order.
        if settings.uses(Technique::LateMovePruning)
            && count >= (4 + depth * depth) >> i32::from(!visit.is_improving)
        {
            picker.skip_quiet();
        }
        // Material given away near the leaves has no time to pay.
        if is_noisy(played) || checks {
            return settings.uses(Technique::ExchangePruning) && gain < -depth - i32::from(checks);
        }
        let reduced = (depth - base_reduction(depth, count) / PLY + history / 8192).max(0);
        if self.is_futile(visit, reduced) {
            picker.skip_quiet();
            return true;
        }
        // It has failed again and again nearby.
        if settings.uses(Technique::LateMovePruning) && depth <= 4 && history < -4000 * depth {
            return true;
        }
        settings.uses(Technique::ExchangePruning) && 4 * gain < -reduced * reduced
    }

    /// Plies taken off the `count`th move: the later and less promising, the more.
    #[inline]
    pub(super) fn reduction(
        &self,
        visit: &Visit,
        candidate: ScoredMove,
        count: i32,
        history: i32,
        checks: bool,
    ) -> i32 {
        if visit.depth < 2
            || count <= 1 + i32::from(visit.is_principal)
            || !self.settings.uses(Technique::LateMoveReductions)
        {
            return 0;
        }
        let mut reduction = base_reduction(visit.depth, count) - history / 10;
        for (holds, change) in [
            (is_noisy(candidate.played) && candidate.gain >= 0, -PLY * 3 / 2),
            (is_noisy(candidate.played) && candidate.gain < 0, -PLY / 2),
            (checks, -PLY / 2),
            (visit.was_principal, -PLY),
            (visit.expects_cutoff, PLY * 3 / 2),
            (!visit.is_improving, PLY / 2),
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
            depth >= 7
                && known.depth >= depth - 3
                && known.bound != Bound::Upper
                && !is_proven(known.score)
                && ply < 2 * self.root_depth as usize
                && self.settings.uses(Technique::SingularExtensions)
        };
        let Some(known) = visit.known.filter(is_worth_testing) else {
            return Singularity::Extend(0);
        };
        let bar = known.score - 3 * depth / 2;
        self.memory.frames[ply].excluded = known.best;
        let score = self.search(ply, (depth - 1) / 2, bar - 1, bar, visit.expects_cutoff);
        let frame = &mut self.memory.frames[ply];
        frame.excluded = Packed::NONE;
        if score < bar {
            let by_far = score < bar - 20 && !visit.is_principal && frame.double_extensions < 6;
            Singularity::Extend(1 + i32::from(by_far))
        } else if bar >= beta && !visit.is_principal {
            // Two moves hold beta, so one of them will stand.
            Singularity::Cutoff(bar)
        } else {
            Singularity::Extend(-i32::from(known.score >= beta || visit.expects_cutoff))
        }
    }
}
