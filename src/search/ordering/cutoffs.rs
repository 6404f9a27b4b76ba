//! Training data for the ordering: at some nodes, every move is tried against beta.

use super::features::{Context, Features};
use crate::search::step::Packed;
use crate::search::worker::Worker;

/// One node in this many is sampled.
const RARITY: u64 = 8;

#[derive(Clone, Copy)]
pub struct Trial {
    pub features: Features,
    pub cut_off: bool,
}

#[derive(Default)]
pub struct CutoffSampler {
    pub trials: Vec<Trial>,
}

impl Worker<'_> {
    /// Moves that the search would never reach are tried too, or the old order would only be
    /// learned again.
    #[cold]
    pub(in crate::search) fn sample_cutoffs(
        &mut self,
        ply: usize,
        depth: i32,
        beta: i32,
        table_move: Packed,
    ) {
        let (node, hints) = (self.memory.frames[ply].node, self.memory.frames[ply].hints);
        if !node.hash.is_multiple_of(RARITY) {
            return;
        }
        // Taken out, so that the trials are not sampled in their turn.
        let Some(sampler) = self.sampler.take() else { return };
        let moves = node.legal_moves();
        let context = Context::new(&node, &self.memory.history, &hints, table_move);
        let features: Vec<_> =
            moves.iter().map(|&step| context.features(step, step.is_noisy())).collect();
        let mut trials = vec![];
        for (step, features) in moves.into_iter().zip(features) {
            self.play(ply, step);
            let cut_off = -self.search(ply + 1, depth - 1, -beta, 1 - beta, true) >= beta;
            trials.push(Trial { features, cut_off });
        }
        // Where no move cuts off, or many do, the order does not matter.
        let cutoffs = trials.iter().filter(|trial| trial.cut_off).count();
        if !self.stopped && cutoffs > 0 && 3 * cutoffs <= trials.len() + 1 {
            sampler.trials.extend(trials);
        }
        self.sampler = Some(sampler);
    }
}
