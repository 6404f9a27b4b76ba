//! How much memory a config takes, worked out before any is asked for: a failed allocation ends the
//! process without a word.

use anyhow::Result;

use super::TrainingConfig;
use super::collator::Collator;
use crate::base::{memory, require};
use crate::chess::vocab;
use crate::model::{Architecture, Compute, ParameterKind, Parameters, Stack};

const LEGAL_MOVES: f64 = 32.0;
const GAME_PLIES: f64 = 80.0;
/// Measured peaks over the values that the fused ops keep. Plain ops pad, and keep copies in two types.
const FUSED_OVERHEAD: f64 = 1.3;
const PLAIN_OVERHEAD: f64 = 2.8;
/// Likewise for batches, whose lists grow by doubling.
const INPUT_OVERHEAD: f64 = 1.6;
/// A batch may be half as large again as it should be, its positions may have more moves than most,
/// and the card's pool has gaps.
const CARD_OVERHEAD: f64 = 2.5;
/// Weights, gradients, two moments or Muon's work, and the copy that validates.
const CARD_COPIES: f64 = 7.0;
/// Each id is sorted with its row, from one list to another.
const SORTED_ID_BYTES: f64 = 14.0;
/// Here the launches cost a small part of the card's time, and larger batches only miss its cache more.
const MOST_CARD_PLIES: usize = 1 << 14;
const LEAST_CARD_PLIES: usize = 1 << 7;
const VALUE_BYTES: f64 = 4.0;
const ID_BYTES: f64 = 2.0;

/// What the backward pass keeps for one row, which attends to `seen` others.
fn row_values(Stack { width, layers, heads, mlp_width }: Stack, seen: f64) -> f64 {
    let attention = if heads > 0 { 6.0 * width as f64 + heads as f64 * seen } else { 0.0 };
    layers as f64 * (attention + (2 * width + mlp_width) as f64) + 3.0 * width as f64
}

fn activations_per_ply(model: &Architecture) -> f64 {
    let head = model.sight.as_ref().map_or(2.0 * vocab::SIZE as f64, |sight| {
        let shortlist = LEGAL_MOVES.min(sight.shortlist as f64);
        LEGAL_MOVES * row_values(sight.scorer, LEGAL_MOVES)
            + shortlist * row_values(sight.reranker, shortlist)
    });
    row_values(model.trunk(), GAME_PLIES.min(model.context as f64)) + head
}

fn ids_per_ply(model: &Architecture) -> f64 {
    let sizes = model.input_sizes();
    let per_move = (sizes.facts.per_row + sizes.squares.per_row).max(1) as f64;
    (sizes.rows.per_row + sizes.conditions) as f64 + LEGAL_MOVES * per_move
}

fn input_bytes(config: &TrainingConfig, ranks: usize) -> f64 {
    INPUT_OVERHEAD
        * ID_BYTES
        * ids_per_ply(&config.model)
        * (config.data.plies_per_step / ranks) as f64
}

/// For making batches alone.
pub fn check_batches(config: &TrainingConfig) -> Result<()> {
    memory::check(
        "this config",
        &[("a step's games (data.plies_per_step)", input_bytes(config, 1))],
    )
}

/// Of a GPU's run, only what is in the main memory.
pub fn check_training(config: &TrainingConfig, compute: &Compute, ranks: usize) -> Result<()> {
    let (is_fused, on_cpu) = (compute.is_fused_cpu(), f64::from(compute.is_cpu()));
    let workers = Collator::new(config, compute).workers as f64;
    let copies = |&(kind, count): &(ParameterKind, usize)| {
        let stored = if config.optimizer.uses_muon(kind) { 2.0 } else { 3.0 };
        // The weights and moments, their bytes in a checkpoint, and each worker's gradients.
        count as f64 * (2.0 * stored + on_cpu * workers)
    };
    let weights: f64 = Parameters::sizes(&config.model)?.iter().map(copies).sum();
    let plies = (workers * config.data.plies_per_batch as f64)
        .min((config.data.plies_per_step / ranks) as f64);
    let overhead = if is_fused { FUSED_OVERHEAD } else { PLAIN_OVERHEAD };
    let activations =
        on_cpu * overhead * plies.max(GAME_PLIES) * activations_per_ply(&config.model);
    memory::check(
        "this config",
        &[
            ("the weights and their training state ([model])", VALUE_BYTES * weights),
            ("activations (data.plies_per_batch)", VALUE_BYTES * activations),
            ("a step's games (data.plies_per_step)", input_bytes(config, ranks)),
        ],
    )
}

/// The largest power of two that fits, so that a little more or less free memory changes nothing,
/// and a resumed run adds its gradients in the same order.
fn plies_fitting(model: &Architecture, free_bytes: f64) -> Result<usize> {
    let parameters: usize = Parameters::sizes(model)?.iter().map(|it| it.1).sum();
    let per_ply = VALUE_BYTES * activations_per_ply(model) + SORTED_ID_BYTES * ids_per_ply(model);
    let needed = |plies: usize| {
        VALUE_BYTES * CARD_COPIES * parameters as f64 + CARD_OVERHEAD * per_ply * plies as f64
    };
    let mut plies = MOST_CARD_PLIES;
    while plies > LEAST_CARD_PLIES && needed(plies) > free_bytes {
        plies /= 2;
    }
    let fits = needed(plies) <= free_bytes;
    require!(
        fits,
        InvalidInput,
        "this config needs about {:.1} GB on the card, which has {:.1} GB free; stop what else runs on it (see nvidia-smi), or choose a smaller [model]",
        needed(plies) / 1e9,
        free_bytes / 1e9
    );
    Ok(plies)
}

/// On a CUDA card, sets `plies_per_batch` by the memory that is free there.
pub fn fit_batches(config: &mut TrainingConfig, compute: &Compute) -> Result<()> {
    if let Compute::Cuda(_, card) = compute {
        let fitting = plies_fitting(&config.model, card.free_memory()? as f64)?;
        config.data.plies_per_batch = fitting.min(config.data.plies_per_step);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smaller_card_gets_smaller_batches_and_one_too_small_a_sentence() {
        let model = TrainingConfig::open("gpu".as_ref()).unwrap().model;
        let plies = [80e9, 23e9, 7e9, 2e9].map(|bytes| plies_fitting(&model, bytes).unwrap());
        assert!(
            plies[0] == MOST_CARD_PLIES && plies[3] < plies[2] && plies[2] < plies[1],
            "{plies:?}"
        );
        let error = plies_fitting(&model, 0.5e9).unwrap_err().to_string();
        assert!(error.contains("0.5 GB free") && error.contains("nvidia-smi"), "{error}");
    }
}
