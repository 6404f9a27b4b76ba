//! The whole network, from inputs to logits and to the loss.

use anyhow::{Result, bail};
use candle_core::Tensor;

use super::batch::{SightedTargets, TokenTargets};
use super::inputs::Inputs;
use super::ops::{self, Backend, Masked, Spans, Weight};
use super::parameters::{Builder, Supply};
use super::sighted_head::{ENDINGS, OUTCOMES, SightedHead, SightedLogits};
use super::trunk::{Past, Trunk};
use super::{Architecture, Batch, ParameterKind};
use crate::vocab;

/// The scorer has a loss of its own, so that it keeps ranking moves well without the reranker.
const SCORER_LOSS_WEIGHT: f64 = 0.2;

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
    Tokens(Tensor),
    Sighted(SightedLogits),
}

impl Network {
    pub(super) fn build(model: &Architecture, supply: &mut Supply) -> Result<Self> {
        let mut builder = Builder { supply, prefix: String::new() };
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

    pub(super) fn forward(&self, backend: Backend, inputs: &Inputs, past: Past) -> Result<Logits> {
        let device = self.embeddings.value.device();
        let embedded = ops::embed(backend, &self.embeddings, &inputs.ids(device)?)?;
        match (&self.head, &inputs.sighted) {
            (Head::Tokens(output), None) => {
                let hidden = self.trunk.forward(backend, embedded, past)?;
                Ok(Logits::Tokens(ops::linear(backend, &hidden, output)?))
            }
            (Head::Sighted { condition, head }, Some(sighted)) => {
                let told = ops::linear(backend, &sighted.conditions(device)?, condition)?;
                let hidden = self.trunk.forward(backend, (embedded + told)?, past)?;
                Ok(Logits::Sighted(head.forward(backend, &hidden, sighted)?))
            }
            _ => bail!("the inputs are for the other kind of model"),
        }
    }

    /// The sum over the batch, in nats. `unmasked_share` of a moves-only model's loss is taken
    /// without the legal mask.
    pub fn loss(&self, backend: Backend, batch: &Batch, unmasked_share: f32) -> Result<Tensor> {
        let Batch { inputs, tokens, sighted: SightedTargets { moves: next, endings, outcomes } } =
            batch;
        let rows_of = |length| Spans::uniform(inputs.sequences.rows(), length);
        let nats =
            |logits, groups: &Spans, choices| ops::cross_entropy(backend, logits, groups, choices);
        match (&self.forward(backend, inputs, Past::Sequences(&inputs.sequences))?, &inputs.sighted)
        {
            (Logits::Tokens(logits), _) => {
                let TokenTargets { among_all, among_allowed, allowed, groups } = tokens;
                let masked = Masked { among_all, among_allowed, allowed, groups, unmasked_share };
                Ok(ops::masked_cross_entropy(backend, logits, masked)?)
            }
            (Logits::Sighted(logits), Some(sighted)) => {
                let mut loss = nats(&logits.moves, &sighted.moves, next)?;
                if let Some(before_reranking) = &logits.before_reranking {
                    let own = (nats(before_reranking, &sighted.moves, next)? * SCORER_LOSS_WEIGHT)?;
                    loss = ((loss * (1.0 - SCORER_LOSS_WEIGHT))? + own)?;
                }
                loss = (loss + nats(&logits.endings, &rows_of(ENDINGS), endings)?)?;
                Ok((loss + nats(&logits.outcomes, &rows_of(OUTCOMES), outcomes)?)?)
            }
            (Logits::Sighted(_), None) => unreachable!("`forward` checks the kind of its inputs"),
        }
    }
}
