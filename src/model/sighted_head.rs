//! From a position's hidden state to scores for its legal moves, and for how the game ends.

use anyhow::Result;
use candle_core::Tensor;

use super::ParameterKind;
use super::config::{Sight, Stack};
use super::inputs::{InputSizes, SightedInputs};
use super::ops::{self, Backend, Shortlist, Spans, Weight};
use super::parameters::Builder;
use super::trunk::{Past, Trunk};

/// The game goes on, or ends here with the mover's win, a draw, or the mover's loss.
pub const ENDINGS: usize = 4;
/// The mover's win, a draw, or the mover's loss, in the end.
pub const OUTCOMES: usize = 3;

/// Gives each move a score from its facts, in the light of its position.
struct MoveScorer {
    facts: Weight,
    context: Weight,
    trunk: Trunk,
    score: Weight,
}

impl MoveScorer {
    fn build(
        mut builder: Builder,
        stack: Stack,
        facts: usize,
        context_width: usize,
    ) -> Result<Self> {
        Ok(Self {
            facts: builder.weight(
                "facts",
                &[facts, stack.width],
                ParameterKind::Embedding,
                0.05,
            )?,
            context: builder.hidden("context", context_width, 2 * stack.width, 0.1)?,
            trunk: Trunk::build(&mut builder, stack, None)?,
            score: builder.weight("score", &[stack.width, 1], ParameterKind::Edge, 0.05)?,
        })
    }

    fn forward(
        &self,
        backend: Backend,
        facts: &Tensor,
        hidden: &Tensor,
        moves: &Spans,
    ) -> Result<Tensor> {
        let context = ops::linear(backend, hidden, &self.context)?;
        let embedded = ops::embed_gated(backend, &self.facts, facts, &context, moves)?;
        let states = self.trunk.forward(backend, embedded, Past::Sequences(moves))?;
        Ok(ops::linear(backend, &states, &self.score)?.squeeze(1)?)
    }
}

pub struct SightedHead {
    squares: Weight,
    scorer: MoveScorer,
    shortlist: usize,
    /// The size of the table of facts.
    facts: usize,
    reranker: Option<MoveScorer>,
    ending: Weight,
    outcome: Weight,
}

pub struct SightedLogits {
    /// One for each legal move.
    pub moves: Tensor,
    /// The same from the scorer alone, where there is a reranker.
    pub before_reranking: Option<Tensor>,
    pub endings: Tensor,
    pub outcomes: Tensor,
}

impl SightedHead {
    pub fn build(
        builder: &mut Builder,
        sight: &Sight,
        sizes: InputSizes,
        width: usize,
    ) -> Result<Self> {
        let (facts, shortlist) = (sizes.facts.ids, sight.shortlist);
        Ok(Self {
            squares: builder.weight(
                "squares",
                &[sizes.squares.ids, width],
                ParameterKind::Edge,
                0.005,
            )?,
            scorer: MoveScorer::build(builder.within("glance"), sight.scorer, facts, width)?,
            shortlist,
            facts,
            // A move's place on the shortlist is one more fact.
            reranker: (shortlist > 0)
                .then(|| {
                    MoveScorer::build(
                        builder.within("study"),
                        sight.reranker,
                        facts + shortlist,
                        width,
                    )
                })
                .transpose()?,
            ending: builder.weight("ending", &[width, ENDINGS], ParameterKind::Edge, 0.01)?,
            outcome: builder.weight("outcome", &[width, OUTCOMES], ParameterKind::Edge, 0.01)?,
        })
    }

    pub fn forward(
        &self,
        backend: Backend,
        hidden: &Tensor,
        inputs: &SightedInputs,
    ) -> Result<SightedLogits> {
        let (device, spans) = (hidden.device(), &inputs.moves);
        let facts = inputs.facts(device)?;
        let by_squares =
            ops::embed_dot(backend, &self.squares, &inputs.squares(device)?, hidden, spans)?;
        let mut moves = (self.scorer.forward(backend, &facts, hidden, spans)? + by_squares)?;
        let mut before_reranking = None;
        if let Some(reranker) = &self.reranker {
            let shortlist = Shortlist::new(backend, &moves, spans, self.shortlist)?;
            let places = (shortlist.spans)
                .iter()
                .flat_map(|span| (0..span.len()).map(|place| (self.facts + place) as u32));
            let places = Tensor::from_iter(places, device)?.unsqueeze(1)?;
            let facts = Tensor::cat(&[facts.index_select(&shortlist.rows, 0)?, places], 1)?;
            let corrections = reranker.forward(backend, &facts, hidden, &shortlist.spans)?;
            let corrected = shortlist.correct(&moves, spans, &corrections)?;
            before_reranking = Some(std::mem::replace(&mut moves, corrected));
        }
        Ok(SightedLogits {
            moves,
            before_reranking,
            endings: ops::linear(backend, hidden, &self.ending)?,
            outcomes: ops::linear(backend, hidden, &self.outcome)?,
        })
    }
}
