//! The whole network, from inputs to logits and to the loss.

use anyhow::Result;
use candle_core::Tensor;

use super::inputs::{self, Inputs};
use super::kernels::attention::Attention;
use super::ops::{self, Backend, Spans, Weight};
use super::parameters::{Builder, Supply};
use super::trunk::{Past, Trunk};
use super::{Architecture, Batch, ParameterKind};
use crate::vocab;

pub struct Network {
    embeddings: Weight,
    trunk: Trunk,
    output: Weight,
}

impl Network {
    pub(super) fn build(model: &Architecture, supply: &mut Supply) -> Result<Self> {
        let mut builder = Builder { supply, prefix: String::new() };
        let width = model.width;
        let attention = Attention { width, heads: model.heads, window: model.context };
        Ok(Self {
            embeddings: builder.weight(
                "embeddings",
                &[inputs::EMBEDDINGS, width],
                ParameterKind::Embedding,
                0.3,
            )?,
            trunk: Trunk::build(
                &mut builder.within("trunk"),
                attention,
                model.layers,
                model.mlp_width,
            )?,
            output: builder.weight("output", &[width, vocab::SIZE], ParameterKind::Edge, 0.01)?,
        })
    }

    pub(super) fn forward(&self, backend: Backend, inputs: &Inputs, past: Past) -> Result<Tensor> {
        let ids = inputs.ids(self.embeddings.value.device())?;
        let hidden =
            self.trunk.forward(backend, ops::embed(backend, &self.embeddings, &ids)?, past)?;
        Ok(ops::linear(backend, &hidden, &self.output)?)
    }

    /// The sum over the batch, in nats.
    pub fn loss(&self, backend: Backend, batch: &Batch) -> Result<Tensor> {
        let sequences = &batch.inputs.sequences;
        let logits = self.forward(backend, &batch.inputs, Past::Sequences(sequences))?;
        let rows = Spans::uniform(sequences.rows(), vocab::SIZE);
        Ok(ops::cross_entropy(backend, &logits, &rows, &batch.next)?)
    }
}
