//! How much memory a config takes, worked out before any is asked for: a failed allocation ends the
//! process without a word.

use anyhow::Result;

use super::collator::Collator;
use super::{OptimizerKind, Recipe};
use crate::base::memory;
use crate::model::{Architecture, Compute, ParameterKind, Parameters, Stack};
use crate::vocab;

const LEGAL_MOVES: f64 = 32.0;
const GAME_PLIES: f64 = 80.0;
/// Measured peaks over the values that the fused ops keep. Plain ops pad, and keep copies in two types.
const FUSED_OVERHEAD: f64 = 1.3;
const PLAIN_OVERHEAD: f64 = 2.8;
/// Likewise for batches, whose lists grow by doubling.
const INPUT_OVERHEAD: f64 = 1.6;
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

fn input_bytes(recipe: &Recipe, ranks: usize) -> f64 {
    let sizes = recipe.model.input_sizes();
    let per_move = (sizes.facts.per_row + sizes.squares.per_row).max(1) as f64;
    let per_ply = (sizes.rows.per_row + sizes.conditions) as f64 + LEGAL_MOVES * per_move;
    INPUT_OVERHEAD * ID_BYTES * per_ply * (recipe.data.plies_per_step / ranks) as f64
}

/// For making batches alone.
pub fn check_batches(recipe: &Recipe) -> Result<()> {
    memory::check(
        "this config",
        &[("a step's games (data.plies_per_step)", input_bytes(recipe, 1))],
    )
}

/// Of a GPU's run, only what is in the main memory: the card reports its own shortage.
pub fn check_training(recipe: &Recipe, compute: &Compute, ranks: usize) -> Result<()> {
    let (is_fused, on_cpu) = (compute.backend.is_fused(), f64::from(compute.device.is_cpu()));
    let workers = Collator::new(recipe, compute).workers as f64;
    let copies = |&(kind, count): &(ParameterKind, usize)| {
        let is_muon = recipe.optimizer.kind == OptimizerKind::Muon && kind == ParameterKind::Hidden;
        let stored = if is_muon { 2.0 } else { 3.0 };
        // The weights and moments, their bytes in a checkpoint, and each worker's gradients.
        count as f64 * (2.0 * stored + on_cpu * workers)
    };
    let weights: f64 = Parameters::sizes(&recipe.model)?.iter().map(copies).sum();
    let plies = (workers * recipe.data.plies_per_batch as f64)
        .min((recipe.data.plies_per_step / ranks) as f64);
    let overhead = if is_fused { FUSED_OVERHEAD } else { PLAIN_OVERHEAD };
    let activations =
        on_cpu * overhead * plies.max(GAME_PLIES) * activations_per_ply(&recipe.model);
    memory::check(
        "this config",
        &[
            ("the weights and their training state ([model])", VALUE_BYTES * weights),
            ("activations (data.plies_per_batch)", VALUE_BYTES * activations),
            ("a step's games (data.plies_per_step)", input_bytes(recipe, ranks)),
        ],
    )
}
