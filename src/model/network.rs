//! The whole network, from inputs to logits and to the loss.

use anyhow::{Result, bail};
use candle_core::Tensor;

use super::batch::TokenTargets;
use super::inputs::Inputs;
use super::kernels::cuda::Queue;
use super::ops::{Backend, Cuda, Fused, Ops, Pass, Plain, Precision, Spans, Weight};
use super::parameters::{Blueprint, Builder};
use super::sighted_head::{SightedHead, SightedLogits};
use super::trunk::{KvCache, Trunk};
use super::{Architecture, Batch, Compute, ParameterKind};
use crate::chess::vocab;

const OTHER_KIND: &str = "the inputs are for the other kind of model";

enum Head {
    Tokens(Weight),
    Sighted { condition: Weight, head: Box<SightedHead> },
}

pub struct Network {
    embeddings: Weight,
    trunk: Trunk,
    head: Head,
}

pub(super) enum Logits {
    /// One for each token of the vocabulary, in each row.
    Tokens(Vec<f32>),
    Sighted(SightedLogits<Vec<f32>>),
}

impl Blueprint for Architecture {
    type Network = Network;

    fn build(&self, builder: Builder) -> Result<Network> {
        Network::build(self, builder)
    }
}

impl Network {
    fn build(model: &Architecture, mut builder: Builder) -> Result<Self> {
        let width = model.width;
        let sizes = model.input_sizes();
        let table = sizes.rows;
        let spread = 0.5 / (table.per_row as f32).sqrt();
        Ok(Self {
            embeddings: builder.weight(
                "embeddings",
                &[table.ids, width],
                ParameterKind::Embedding,
                spread,
            )?,
            trunk: Trunk::build(&mut builder.within("trunk"), model.trunk(), Some(model.context))?,
            head: match &model.sight {
                None => Head::Tokens(builder.weight(
                    "output",
                    &[width, vocab::SIZE],
                    ParameterKind::Edge,
                    0.01,
                )?),
                Some(sight) => Head::Sighted {
                    condition: builder.weight(
                        "condition",
                        &[sizes.conditions, width],
                        ParameterKind::Embedding,
                        spread,
                    )?,
                    head: Box::new(SightedHead::build(&mut builder, sight, sizes, width)?),
                },
            },
        })
    }

    fn embedded<'a, O: Ops<'a>>(&'a self, ops: &O, inputs: &'a Inputs) -> Result<O::Value> {
        let ids = ops.ids(&inputs.rows.values, inputs.rows.table.per_row)?;
        let mut embedded = ops.embed(&ids, &self.embeddings)?;
        if let (Head::Sighted { condition, .. }, Some(sighted)) = (&self.head, &inputs.sighted) {
            embedded = ops.add_linear(&embedded, &sighted.conditions, condition)?;
        }
        Ok(embedded)
    }

    fn hidden<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        inputs: &'a Inputs,
        cache: Option<&mut KvCache>,
    ) -> Result<O::Value> {
        let groups = ops.groups(inputs.sequences.clone());
        Ok(self.trunk.forward(ops, self.embedded(ops, inputs)?, &groups, cache)?)
    }

    /// The residual stream before each block and after the last, layer by layer. For the CPU.
    pub(super) fn hidden_states(&self, inputs: &Inputs) -> Result<Vec<f32>> {
        let (ops, mut states) = (Fused::new(Precision::F32, false), vec![]);
        let mut keep = |hidden: &_| ops.read(hidden).map(|values| states.extend(values));
        let (embedded, groups) =
            (self.embedded(&ops, inputs)?, ops.groups(inputs.sequences.clone()));
        let last = self.trunk.blocks(&ops, embedded, &groups, None, &mut keep)?;
        keep(&last)?;
        Ok(states)
    }

    /// What the heads read, row by row. For the CPU.
    pub fn states(&self, batch: &Batch) -> Result<Vec<f32>> {
        let ops = Fused::new(Precision::F32, false);
        Ok(ops.read(&self.hidden(&ops, &batch.inputs, None)?)?)
    }

    fn logits<'a>(
        &'a self,
        ops: impl Ops<'a>,
        inputs: &'a Inputs,
        cache: Option<&mut KvCache>,
    ) -> Result<Logits> {
        let hidden = self.hidden(&ops, inputs, cache)?;
        Ok(match (&self.head, &inputs.sighted) {
            (Head::Tokens(output), None) => {
                Logits::Tokens(ops.read(&ops.linear(&hidden, output)?)?)
            }
            (Head::Sighted { head, .. }, Some(sighted)) => {
                Logits::Sighted(head.forward(&ops, &hidden, sighted)?)
            }
            _ => bail!(OTHER_KIND),
        })
    }

    /// With a cache, the inputs are one sequence that continues it.
    pub(super) fn forward(
        &self,
        compute: &Compute,
        inputs: &Inputs,
        mut cache: Option<&mut KvCache>,
    ) -> Result<Logits> {
        if let Some(cache) = &mut cache {
            cache.rows += inputs.sequences.rows();
        }
        match compute {
            Compute::Candle(Backend::Fused(precision), _) => {
                self.logits(Fused::new(*precision, false), inputs, cache)
            }
            Compute::Candle(Backend::Plain(precision), device) => {
                self.logits(Plain::new(*precision, device, false), inputs, cache)
            }
            Compute::Cuda(precision, card) => {
                self.logits(Cuda::new(*precision, Queue::new(card), None), inputs, cache)
            }
        }
    }

    pub(super) fn loss<'a, O: Ops<'a>>(
        &'a self,
        ops: O,
        batch: &'a Batch,
        unmasked_share: f32,
    ) -> Result<O::Loss> {
        let Batch { inputs, tokens, sighted: targets } = batch;
        let hidden = self.hidden(&ops, inputs, None)?;
        match (&self.head, &inputs.sighted) {
            (Head::Tokens(output), None) => {
                let TokenTargets { among_all, among_allowed, allowed, groups } = tokens;
                let (logits, groups) = (ops.linear(&hidden, output)?, ops.groups(groups.clone()));
                let rows = ops.groups(Spans::uniform(inputs.sequences.rows(), vocab::SIZE));
                ops.cross_entropy(&logits, &rows, among_all, unmasked_share)?;
                let masked = ops.pick(&logits, &ops.ids(allowed, 1)?, &groups)?;
                ops.cross_entropy(&masked, &groups, among_allowed, 1.0 - unmasked_share)?;
            }
            (Head::Sighted { head, .. }, Some(sighted)) => {
                head.add_losses(&ops, &hidden, sighted, targets)?
            }
            _ => bail!(OTHER_KIND),
        }
        Ok(ops.finish()?)
    }

    /// Adds the batch's gradients to the weights', and returns its loss: the sum in nats.
    /// `unmasked_share` of a moves-only model's loss is taken without the legal mask.
    pub fn learn(&self, backend: Backend, batch: &Batch, unmasked_share: f32) -> Result<Tensor> {
        match backend {
            Backend::Fused(precision) => {
                self.loss(Fused::new(precision, true), batch, unmasked_share)
            }
            Backend::Plain(precision) => self.loss(
                Plain::new(precision, self.embeddings.value.device(), true),
                batch,
                unmasked_share,
            ),
        }
    }
}
