//! AdamW and Muon on a CUDA card. Adam is one launch, and Muon takes all matrices of a shape together.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use candle_core::Tensor;
use itertools::Itertools;

use super::{MUON_EPSILON, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS, Update, moment_names, saved_moment};
use crate::model::kernels::Precision::F32;
use crate::model::kernels::cuda::{BLOCK, Grid, Matrix, Plain, Product, Queue};
use crate::model::{CardWeights, ParameterKind, Place};
use crate::train::config::OptimizerSettings;

/// The blocks among which a sum of squares is shared: enough to fill a card.
const MOST_PARTS: usize = 1024;

/// As in `device/optimizer.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AdamKinds {
    ends: [u32; 4],
    rates: [f32; 4],
    retained: [f32; 4],
}

/// Muon's matrices of one shape, which lie one after the other.
struct Family {
    values: Range<usize>,
    shape: (usize, usize),
    count: usize,
}

pub struct CardOptimizer {
    settings: OptimizerSettings,
    /// The means and the means of squares, laid out as the weights. The second ends where Muon's begin.
    moments: [Matrix; 2],
    families: Vec<Family>,
}

/// Room for the parts of each row's sum of squares, and the blocks that leave them.
fn parts(rows: &Matrix) -> (Matrix, Grid) {
    let each = rows.columns.div_ceil(8 * BLOCK).min(MOST_PARTS.div_ceil(rows.rows));
    (Matrix::new(rows.rows, each, F32), Grid { blocks: [each, rows.rows, 1], threads: BLOCK })
}

/// Where the last of these kinds ends.
fn end_of(weights: &CardWeights, is_among: impl Fn(ParameterKind) -> bool) -> usize {
    weights
        .places
        .iter()
        .filter(|it| is_among(it.parameter.kind))
        .map(Place::end)
        .max()
        .unwrap_or(0)
}

impl CardOptimizer {
    pub fn new(settings: &OptimizerSettings, weights: &CardWeights) -> Result<Self> {
        let adams = end_of(weights, |kind| !settings.uses_muon(kind));
        let (moments, queue) =
            ([weights.values.like(F32), Matrix::new(1, adams, F32)], Queue::new(&weights.card));
        moments.iter().for_each(|it| queue.clear(it));
        queue.submit()?;
        let muons =
            weights.places.iter().filter(|it| it.start >= adams).sorted_by_key(|it| it.start);
        let family = |(count, first): (usize, &Place)| {
            let values = first.start..first.start + count * first.shape.0 * first.shape.1;
            Family { values, shape: first.shape, count }
        };
        let families =
            muons.dedup_by_with_count(|one, next| one.shape == next.shape).map(family).collect();
        Ok(Self { settings: settings.clone(), moments, families })
    }

    pub fn state(&self, weights: &CardWeights) -> Result<HashMap<String, Tensor>> {
        let mut state = HashMap::new();
        for (index, moment) in self.moments.iter().enumerate() {
            let row = Queue::new(&weights.card).read(moment)?;
            for place in weights.places.iter().filter(|it| it.start < row.len()) {
                state.insert(moment_names(&place.parameter)[index].clone(), place.unpack(&row)?);
            }
        }
        Ok(state)
    }

    pub fn restore(&self, weights: &CardWeights, state: &HashMap<String, Tensor>) -> Result<()> {
        for (index, moment) in self.moments.iter().enumerate() {
            let mut row = vec![0.0; moment.columns];
            for place in weights.places.iter().filter(|it| it.start < moment.columns) {
                let name = &moment_names(&place.parameter)[index];
                place.pack(saved_moment(state, name, &place.parameter.value)?, &mut row)?;
            }
            Queue::new(&weights.card).write(moment, &row)?;
        }
        Ok(())
    }

    /// Clips and applies the gradients of so many plies, and spoils them. It leaves in `figures` the
    /// loss in bits a ply, the gradient's norm, and what the gradients were multiplied by.
    pub fn update(
        &self,
        weights: &CardWeights,
        gradients: &Matrix,
        plies: usize,
        update: Update,
        figures: &Matrix,
    ) -> Result<()> {
        let queue = Queue::new(&weights.card);
        let (nats, gradients) =
            (weights.loss_in(gradients), gradients.part(0..weights.values.columns, 1));
        let ((parts, grid), clip) = (parts(&gradients), self.settings.clip as f32);
        queue.launch("sum_squares", grid, &[&gradients, &parts]);
        queue.launch(
            "clip_gradient",
            Grid::blocks(1),
            &[&parts, &nats.buffer, &(plies as f32), &clip, &figures.buffer],
        );
        let step = Step { queue: &queue, weights, gradients: &gradients, figures, update };
        self.adam(&step);
        self.families.iter().for_each(|family| self.muon(&step, family));
        Ok(queue.submit()?)
    }

    fn adam(&self, Step { queue, weights, gradients, figures, update }: &Step) {
        let steps = ParameterKind::ALL.map(|kind| self.settings.adam_step(kind, *update));
        let kinds = AdamKinds {
            ends: ParameterKind::ALL.map(|last| end_of(weights, |kind| kind <= last) as u32),
            rates: steps.map(|step| step.rate),
            retained: steps.map(|step| step.retained),
        };
        let ([means, squares], [beta1, beta2], epsilon) =
            (&self.moments, steps[0].betas, steps[0].epsilon);
        let values = weights.values.part(0..squares.columns, 1);
        queue.launch(
            "adam",
            Grid::eights(1, values.columns),
            &[
                &values,
                &weights.lowered,
                &gradients.buffer,
                &means.buffer,
                &squares.buffer,
                &figures.buffer,
                &Plain(kinds),
                &beta1,
                &beta2,
                &epsilon,
            ],
        );
    }

    fn muon(&self, Step { queue, weights, gradients, figures, update }: &Step, family: &Family) {
        let as_rows = |row: &Matrix| row.part(family.values.clone(), family.count);
        let (directions, means, momentum) =
            (as_rows(gradients), as_rows(&self.moments[0]), self.settings.muon_momentum as f32);
        let ((parts, grid), unit) = (parts(&directions), directions.like(weights.precision));
        queue.launch(
            "muon_momentum",
            grid,
            &[&directions, &means, &figures.buffer, &momentum, &parts],
        );
        queue.launch("muon_normalise", grid, &[&directions, &parts, &(MUON_EPSILON as f32), &unit]);
        let all = 0..unit.length();
        let stacked = orthogonalised(
            queue,
            unit.part(all.clone(), family.count * family.shape.0),
            family.count,
        );
        let (retained, rate) = self.settings.muon_step(family.shape, *update);
        let (values, lowered) = (as_rows(&weights.values), weights.lowered.as_ref().map(as_rows));
        queue.launch(
            "muon_update",
            Grid::eights(1, all.end),
            &[
                &values,
                &lowered,
                &stacked.part(all.clone(), family.count),
                &(retained as f32),
                &(rate as f32),
            ],
        );
    }
}

/// What all launches of one update share.
struct Step<'a> {
    queue: &'a Queue,
    weights: &'a CardWeights,
    gradients: &'a Matrix,
    figures: &'a Matrix,
    update: Update,
}

/// Brings every singular value near one, for `count` matrices one below the other.
fn orthogonalised(queue: &Queue, mut x: Matrix, count: usize) -> Matrix {
    let [constant, slope, curve] = NEWTON_SCHULZ.map(|it| it as f32);
    let (side, is_wide) = (x.columns.min(x.rows / count), x.rows / count <= x.columns);
    let gram = Matrix::new(count * side, side, x.precision);
    let (polynomial, mut next) = (gram.like(x.precision), x.like(x.precision));
    let multiply = |product: Product| queue.multiply(product.batched(count));
    for _ in 0..NEWTON_SCHULZ_STEPS {
        let square = Product::new(&x, &x, &gram);
        multiply(if is_wide { square.right_transposed() } else { square.left_transposed() });
        queue.launch(
            "muon_first_terms",
            Grid::eights(gram.rows, side),
            &[&gram, &constant, &slope, &polynomial],
        );
        multiply(Product::new(&gram, &gram, &polynomial).added(curve));
        multiply(if is_wide {
            Product::new(&polynomial, &x, &next)
        } else {
            Product::new(&x, &polynomial, &next)
        });
        std::mem::swap(&mut x, &mut next);
    }
    x
}
