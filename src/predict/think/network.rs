//! The small transformer that weighs the moves of a shortlist against each other.

use anyhow::Result;

use super::features::{IDS, IDS_PER_ROW, Shortlist, VALUES};
use crate::model::ops::{Choice, Dense, Embed, Fused, Lose, Pass, Precision, Spans, Weight};
use crate::model::{Blueprint, Builder, ParameterKind, Stack, Trunk};

const STACK: Stack = Stack { width: 32, layers: 2, heads: 2, mlp_width: 96 };

/// There is one size.
pub struct Layout;

pub struct Corrector {
    ids: Weight,
    values: Weight,
    trunk: Trunk,
    score: Weight,
    /// How much the model's own logit counts.
    prior: Weight,
}

impl Blueprint for Layout {
    type Network = Corrector;

    fn build(&self, mut builder: Builder) -> Result<Corrector> {
        Ok(Corrector {
            ids: builder.weight("ids", &[IDS, STACK.width], ParameterKind::Embedding, 0.1)?,
            values: builder.weight(
                "values",
                &[VALUES, STACK.width],
                ParameterKind::Embedding,
                0.3,
            )?,
            trunk: Trunk::build(&mut builder.within("trunk"), STACK, None)?,
            score: builder.weight("score", &[STACK.width, 1], ParameterKind::Edge, 0.0)?,
            prior: builder.weight("prior", &[1, 1], ParameterKind::Gain, 0.0)?,
        })
    }
}

/// Several shortlists as one batch.
#[derive(Default)]
pub struct Lists {
    spans: Spans,
    ids: Vec<u16>,
    values: Vec<f32>,
    priors: Vec<f32>,
}

impl<'a> FromIterator<&'a Shortlist> for Lists {
    fn from_iter<I: IntoIterator<Item = &'a Shortlist>>(all: I) -> Self {
        let mut lists = Self::default();
        for list in all {
            lists.spans.push(list.priors.len());
            lists.ids.extend(&list.ids);
            lists.values.extend(&list.values);
            lists.priors.extend(&list.priors);
        }
        lists
    }
}

impl Corrector {
    fn forward<'a>(
        &'a self,
        ops: &Fused<'a>,
        lists: &'a Lists,
    ) -> candle_core::Result<<Fused<'a> as Pass<'a>>::Value> {
        let embedded = ops.embed(&ops.ids(&lists.ids, IDS_PER_ROW)?, &self.ids)?;
        let embedded = ops.add_linear(&embedded, &lists.values, &self.values)?;
        let hidden = self.trunk.forward(ops, embedded, &ops.groups(lists.spans.clone()), None)?;
        ops.add_linear(&ops.linear(&hidden, &self.score)?, &lists.priors, &self.prior)
    }

    /// One for each row.
    pub fn logits(&self, lists: &Lists) -> Result<Vec<f32>> {
        let ops = Fused::new(Precision::F32, false);
        Ok(ops.read(&self.forward(&ops, lists)?)?)
    }

    /// Adds the gradients to the weights', and returns the loss: the sum in nats.
    pub fn learn(&self, lists: &Lists, chosen: &[Choice]) -> Result<f32> {
        let ops = Fused::new(Precision::F32, true);
        let logits = self.forward(&ops, lists)?;
        ops.cross_entropy(&logits, &ops.groups(lists.spans.clone()), chosen, 1.0)?;
        Ok(ops.finish()?.to_scalar()?)
    }
}
