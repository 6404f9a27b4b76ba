//! A stack of pre-norm transformer blocks.

use anyhow::Result;

use super::config::Stack;
use super::kernels::attention::Attention;
use super::ops::{AttentionLayer, MlpLayer, Ops, Weight};
use super::parameters::Builder;

pub struct Trunk {
    blocks: Vec<(Option<AttentionLayer>, MlpLayer)>,
    final_gain: Weight,
}

/// The keys and values (and queries) of one sequence's rows so far, for each layer.
#[derive(Default)]
pub struct KvCache {
    layers: Vec<Vec<f32>>,
    pub(super) rows: usize,
}

impl KvCache {
    pub fn truncate(&mut self, rows: usize) {
        if rows < self.rows {
            self.layers.iter_mut().for_each(|layer| layer.truncate(layer.len() / self.rows * rows));
            self.rows = rows;
        }
    }
}

impl Trunk {
    /// `window` is that of [`Attention`].
    pub fn build(builder: &mut Builder, stack: Stack, window: Option<usize>) -> Result<Self> {
        let Stack { width, layers, heads, mlp_width } = stack;
        let shape = Attention { width, heads, window };
        let mut blocks = vec![];
        for layer in 0..layers {
            let mut builder = builder.within(&layer.to_string());
            // Each block starts as the identity.
            let attention = match shape.heads {
                0 => None,
                _ => Some(AttentionLayer {
                    shape,
                    gain: builder.gain("attention.gain", width)?,
                    qkv: builder.hidden("attention.qkv", width, 3 * width, 0.7)?,
                    out: builder.hidden("attention.out", width, width, 0.0)?,
                }),
            };
            let mlp = MlpLayer {
                gain: builder.gain("mlp.gain", width)?,
                up: builder.hidden("mlp.up", width, mlp_width, 0.7)?,
                down: builder.hidden("mlp.down", mlp_width, width, 0.0)?,
            };
            blocks.push((attention, mlp));
        }
        Ok(Self { blocks, final_gain: builder.gain("gain", width)? })
    }

    /// Each group attends within itself, and continues the rows in the cache if there is one.
    pub fn forward<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        hidden: O::Value,
        groups: &O::Groups,
        cache: Option<&mut KvCache>,
    ) -> candle_core::Result<O::Value> {
        ops.norm(&self.blocks(ops, hidden, groups, cache, |_| Ok(()))?, &self.final_gain)
    }

    /// The residual stream after the last block. `observe` sees what goes into each.
    pub fn blocks<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        mut hidden: O::Value,
        groups: &O::Groups,
        cache: Option<&mut KvCache>,
        mut observe: impl FnMut(&O::Value) -> candle_core::Result<()>,
    ) -> candle_core::Result<O::Value> {
        let mut caches = cache.map(|cache| {
            cache.layers.resize(self.blocks.len(), vec![]);
            cache.layers.iter_mut()
        });
        for (attention, mlp) in &self.blocks {
            observe(&hidden)?;
            if let Some(attention) = attention {
                let cache = caches.as_mut().and_then(Iterator::next);
                hidden = ops.attention(&hidden, groups, cache, attention)?;
            }
            hidden = ops.mlp(&hidden, mlp)?;
        }
        Ok(hidden)
    }
}
