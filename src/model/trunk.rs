//! A stack of pre-norm transformer blocks.

use anyhow::Result;
use candle_core::Tensor;

use super::config::Stack;
use super::ops::{self, AttentionLayer, Backend, MlpLayer, Spans, Weight};
use super::parameters::Builder;
use crate::kernels::attention::Attention;

pub struct Trunk {
    blocks: Vec<(Option<AttentionLayer>, MlpLayer)>,
    final_gain: Weight,
}

/// The keys and values (and queries) of one sequence's rows so far, for each layer.
#[derive(Default)]
pub struct KvCache {
    layers: Vec<Vec<f32>>,
    rows: usize,
}

impl KvCache {
    pub fn truncate(&mut self, rows: usize) {
        if rows < self.rows {
            self.layers.iter_mut().for_each(|layer| layer.truncate(layer.len() / self.rows * rows));
            self.rows = rows;
        }
    }
}

/// Which earlier rows a row attends to.
pub enum Past<'a> {
    Sequences(&'a Spans),
    Cached(&'a mut KvCache),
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

    pub fn forward(&self, backend: Backend, mut hidden: Tensor, mut past: Past) -> Result<Tensor> {
        if let Past::Cached(cache) = &mut past {
            cache.layers.resize(self.blocks.len(), vec![]);
            cache.rows += hidden.dim(0)?;
        }
        for (layer, (attention, mlp)) in self.blocks.iter().enumerate() {
            if let Some(attention) = attention {
                hidden = match &mut past {
                    Past::Sequences(spans) => attention.forward(backend, &hidden, spans)?,
                    Past::Cached(cache) => {
                        attention.forward_cached(&hidden, &mut cache.layers[layer])?
                    }
                };
            }
            hidden = mlp.forward(backend, &hidden)?;
        }
        Ok(ops::norm(backend, &hidden, &self.final_gain)?)
    }
}
