//! From a position's hidden state to scores for its legal moves, the time taken, and how the game ends.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::ParameterKind;
use super::batch::SightedTargets;
use super::config::{Sight, Stack};
use super::inputs::{Ids, InputSizes, SightedInputs};
use super::ops::{Choice, Ops, Spans, Weight};
use super::parameters::Builder;
use super::thinking_time::TIME_BINS;
use super::trunk::Trunk;

/// The game goes on, or ends here with the mover's win, a draw, or the mover's loss.
pub const ENDINGS: usize = 4;
/// The mover's win, a draw, or the mover's loss, in the end.
pub const OUTCOMES: usize = 3;
/// The scorer has a loss of its own, so that it keeps ranking moves well without the reranker.
const SCORER_LOSS_WEIGHT: f32 = 0.2;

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

    fn forward<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        facts: &O::Ids,
        hidden: &O::Value,
        moves: &O::Groups,
    ) -> candle_core::Result<O::Value> {
        let context = ops.linear(hidden, &self.context)?;
        let embedded = ops.gate(&ops.embed(facts, &self.facts)?, &context, moves)?;
        ops.linear(&self.trunk.forward(ops, embedded, moves, None)?, &self.score)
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
    time: Option<Weight>,
}

pub struct SightedLogits<V> {
    /// One for each legal move.
    pub moves: V,
    pub endings: V,
    pub outcomes: V,
    pub times: Option<V>,
}

struct Scored<'a, O: Ops<'a>> {
    logits: SightedLogits<O::Value>,
    /// The moves' logits from the scorer alone, where there is a reranker.
    before_reranking: Option<O::Value>,
    moves: O::Groups,
}

impl SightedHead {
    pub fn build(
        builder: &mut Builder,
        sight: &Sight,
        sizes: InputSizes,
        width: usize,
    ) -> Result<Self> {
        let (facts, shortlist) = (sizes.facts.ids, sight.shortlist);
        ensure!(facts + shortlist <= 1 << 16, "the facts and the shortlist have over 65,536 ids");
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
            time: (sight.thinking_time)
                .then(|| builder.weight("time", &[width, TIME_BINS], ParameterKind::Edge, 0.01))
                .transpose()?,
        })
    }

    /// `hidden` is that of the positions `rows`.
    fn score<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        hidden: &O::Value,
        inputs: &'a SightedInputs,
        rows: Range<usize>,
        ranking: Option<&[f32]>,
    ) -> candle_core::Result<Scored<'a, O>> {
        let (spans, moves) = inputs.moves.part(rows);
        let ids = |ids: &'a Ids| ops.ids(ids.rows(moves.clone()), ids.table.per_row);
        let (facts, squares, groups) =
            (ids(&inputs.facts)?, ids(&inputs.squares)?, ops.groups(spans));
        let ranking = ranking.map(|ranking| ops.column(&ranking[moves])).transpose()?;
        let scores = self.scorer.forward(ops, &facts, hidden, &groups)?;
        let mut moves = ops.add_dots(&scores, (&squares, &self.squares), hidden, &groups)?;
        let mut before_reranking = None;
        if let Some(reranker) = &self.reranker {
            let ranking = ranking.as_ref().unwrap_or(&moves);
            let shortlist =
                ops.shortlist(ranking, (&facts, &groups), self.shortlist, self.facts)?;
            let corrections = reranker.forward(ops, &shortlist.ids, hidden, &shortlist.groups)?;
            let corrected = ops.correct(&moves, &groups, &shortlist, &corrections)?;
            before_reranking = Some(std::mem::replace(&mut moves, corrected));
        }
        let (endings, outcomes) =
            (ops.linear(hidden, &self.ending)?, ops.linear(hidden, &self.outcome)?);
        let times = self.time.as_ref().map(|time| ops.linear(hidden, time)).transpose()?;
        Ok(Scored {
            logits: SightedLogits { moves, endings, outcomes, times },
            before_reranking,
            moves: groups,
        })
    }

    pub fn forward<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        hidden: &O::Value,
        inputs: &'a SightedInputs,
    ) -> candle_core::Result<SightedLogits<Vec<f32>>> {
        let SightedLogits { moves, endings, outcomes, times } =
            self.score(ops, hidden, inputs, 0..inputs.moves.count(), None)?.logits;
        Ok(SightedLogits {
            moves: ops.read(&moves)?,
            endings: ops.read(&endings)?,
            outcomes: ops.read(&outcomes)?,
            times: times.map(|times| ops.read(&times)).transpose()?,
        })
    }

    pub fn add_losses<'a, O: Ops<'a>>(
        &'a self,
        ops: &O,
        hidden: &O::Value,
        inputs: &'a SightedInputs,
        targets: &SightedTargets,
    ) -> candle_core::Result<()> {
        ops.in_parts(hidden, inputs.moves.count(), |hidden, rows| {
            let Scored { logits, before_reranking, moves } =
                self.score(ops, hidden, inputs, rows.clone(), targets.ranking.as_deref())?;
            let (played, mut share) = (&targets.moves[rows.clone()], 1.0);
            if let Some(before_reranking) = before_reranking {
                ops.cross_entropy(&before_reranking, &moves, played, SCORER_LOSS_WEIGHT)?;
                share -= SCORER_LOSS_WEIGHT;
            }
            ops.cross_entropy(&logits.moves, &moves, played, share)?;
            let by_row = |logits, length, choices: &[Choice]| {
                let groups = ops.groups(Spans::uniform(rows.len(), length));
                ops.cross_entropy(logits, &groups, &choices[rows.clone()], 1.0)
            };
            if let Some(times) = &logits.times {
                by_row(times, TIME_BINS, &targets.times)?;
            }
            by_row(&logits.endings, ENDINGS, &targets.endings)?;
            by_row(&logits.outcomes, OUTCOMES, &targets.outcomes)
        })
    }
}
