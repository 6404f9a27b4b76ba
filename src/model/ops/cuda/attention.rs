//! The attention half of a transformer block.

use std::rc::Rc;

use candle_core::{Result, bail};

use super::{Cuda, Groups, Value};
use crate::model::kernels::cuda::{Grid, Matrix, WARP};
use crate::model::ops::Precision::{Bf16, F32};
use crate::model::ops::{Attend, AttentionLayer};

/// The rows and the columns of a head that one warp takes, as in `device/tile.cuh`.
const TILE: usize = 16;
const SLICE: usize = 64;

impl<'a> Attend<'a> for Cuda<'a> {
    fn attention(
        &self,
        input: &Value,
        groups: &Rc<Groups>,
        cache: Option<&mut Vec<f32>>,
        layer: &'a AttentionLayer,
    ) -> Result<Value> {
        if cache.is_some() {
            bail!("a card's ops have no cache");
        }
        let (work, precision, shape) = (&self.work, self.work.precision, layer.shape);
        let [attend, to_queries, to_keys] = match precision {
            F32 => ["attend_f32", "to_queries_f32", "to_keys_f32"],
            Bf16 => ["attend_bf16", "to_queries_bf16", "to_keys_bf16"],
        };
        let (slot, normed) = (input.slot, work.norm(input, &layer.gain)?);
        let qkv = work.apply(&normed.output, &layer.qkv, precision)?;
        let (mixed, log_sums) =
            (normed.output.like(precision), Matrix::new(qkv.rows, shape.heads, F32));
        let blocks = [qkv.rows.div_ceil(TILE), shape.heads, shape.head_width().div_ceil(SLICE)];
        let (grid, window, scale) =
            (Grid { blocks, threads: WARP }, shape.window.unwrap_or(0), shape.scale());
        let (owners, starts) = (groups.owners()?.clone(), groups.starts()?.clone());
        work.queue.launch(
            attend,
            grid,
            &[&qkv, &owners, &starts, &window, &scale, &mixed, &log_sums],
        );
        let change = work.apply(&mixed, &layer.out, precision)?;
        self.result((normed.input.clone(), Some(change)), move |work, gradient, tape| {
            let to_mixed =
                work.apply_backward((&mixed, &layer.out), &gradient.lowered(), precision)?;
            let (means, to_qkv) = (log_sums.like(F32), qkv.like(precision));
            for kernel in [to_queries, to_keys] {
                work.queue.launch(
                    kernel,
                    grid,
                    &[
                        &qkv, &owners, &starts, &window, &scale, &mixed, &log_sums, &to_mixed,
                        &means, &to_qkv,
                    ],
                );
            }
            let to_normed =
                work.apply_backward((&normed.output, &layer.qkv), &to_qkv, precision)?;
            tape.give(slot, normed.backward(work, &to_normed, Some(&gradient))?)
        })
    }
}
