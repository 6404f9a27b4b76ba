//! Games as inputs together with what the network should have said.

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use rand::Rng;
use shakmaty::{Move, Position};

use super::inputs::{Ids, Inputs, Lookups, Memo};
use super::ops::{Choice, Spans};
use super::{Architecture, Condition, ThinkingTime};
use crate::chess::vocab::{self, Token};
use crate::chess::{GameResult, Line};

/// A game has one outcome for all its plies, so a larger weight would teach games by heart.
const OUTCOME_WEIGHT: f32 = 0.1;
/// Enough to learn it, and little enough to leave the network to the moves.
const TIME_WEIGHT: f32 = 0.25;

/// One sequence to learn from.
pub struct Example {
    pub line: Line,
    pub condition: Condition,
    /// For each move, whether it counts in the loss.
    pub scored: Vec<bool>,
    /// What each move took, as far as that is known.
    pub seconds: Vec<Option<f32>>,
    /// The result token that follows the last move, if any.
    pub result: Option<GameResult>,
    /// How the game ended, where that says something about its positions.
    pub outcome: Option<GameResult>,
}

impl Example {
    fn rows(&self) -> usize {
        self.line.moves().len() + usize::from(self.result.is_some())
    }
}

#[derive(Default)]
pub(super) struct TokenTargets {
    pub among_all: Vec<Choice>,
    pub among_allowed: Vec<Choice>,
    /// Each row's legal moves and results.
    pub allowed: Vec<Token>,
    pub groups: Spans,
}

#[derive(Default)]
pub(super) struct SightedTargets {
    pub moves: Vec<Choice>,
    pub endings: Vec<Choice>,
    pub outcomes: Vec<Choice>,
    pub times: Vec<Choice>,
    /// For each legal move. If it is there, it picks the shortlist in place of the scorer.
    pub ranking: Option<Vec<f32>>,
}

/// Only the targets for the inputs' kind of model are filled.
pub struct Batch {
    pub(super) inputs: Inputs,
    pub(super) tokens: TokenTargets,
    pub(super) sighted: SightedTargets,
}

impl Batch {
    pub fn new(model: &Architecture) -> Self {
        let inputs = model.empty_inputs();
        Self { inputs, tokens: TokenTargets::default(), sighted: SightedTargets::default() }
    }

    pub fn push(&mut self, example: &Example, lookups: Lookups, memo: Option<&mut Memo>) {
        let Example { line, condition, .. } = example;
        let legal = self.inputs.push(line, 0..example.rows(), condition, lookups, memo);
        match self.inputs.sighted {
            Some(_) => self.sighted.push(example, &legal),
            None => self.tokens.push(example),
        }
    }

    /// Picks the shortlists at random, so that no rounding can reorder them. It comes after the last game.
    pub fn fix_shortlists(&mut self, random: &mut impl Rng) {
        let moves = self.inputs.sighted.as_ref().map(|it| it.moves.rows());
        self.sighted.ranking =
            moves.map(|moves| (0..moves).map(|_| random.random_range(-1.0..1.0)).collect());
    }

    pub fn joined(model: &Architecture, parts: &[Self]) -> Self {
        let mut whole = Self::new(model);
        whole.inputs.join(&parts.iter().map(|part| &part.inputs).collect::<Vec<_>>());
        parts.iter().for_each(|part| whole.append_targets(part));
        whole
    }

    /// A sighted model's batch as named tensors, for a peer to learn from. Ids are pairs of bytes.
    pub fn tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let (Inputs { sequences, rows, sighted, .. }, cpu) = (&self.inputs, &Device::Cpu);
        let sighted = sighted.as_ref().context("only a sighted model's batches can be exported")?;
        let lengths =
            |spans: &Spans| Tensor::from_iter(spans.iter().map(|it| it.len() as i64), cpu);
        let ids = |ids: &Ids| {
            let bytes = ids.values.iter().flat_map(|id| id.to_le_bytes());
            Tensor::from_iter(bytes, cpu)?.reshape(((), 2 * ids.table.per_row))
        };
        let mut tensors = vec![
            ("games".into(), lengths(sequences)?),
            ("legal".into(), lengths(&sighted.moves)?),
            ("ids".into(), ids(rows)?),
            ("facts".into(), ids(&sighted.facts)?),
            ("squares".into(), ids(&sighted.squares)?),
            (
                "conditions".into(),
                Tensor::new(&sighted.conditions[..], cpu)?.reshape((sequences.rows(), ()))?,
            ),
        ];
        let SightedTargets { moves, endings, outcomes, times, .. } = &self.sighted;
        for (name, choices) in
            [("move", moves), ("ending", endings), ("outcome", outcomes), ("time", times)]
        {
            tensors.push((
                name.into(),
                Tensor::from_iter(choices.iter().map(|it| i64::from(it.chosen)), cpu)?,
            ));
            tensors.push((
                format!("{name}_weight"),
                Tensor::from_iter(choices.iter().map(|it| it.weight), cpu)?,
            ));
        }
        Ok(tensors)
    }

    fn append_targets(&mut self, Self { tokens, sighted, .. }: &Self) {
        self.tokens.among_all.extend(&tokens.among_all);
        self.tokens.among_allowed.extend(&tokens.among_allowed);
        self.tokens.allowed.extend(&tokens.allowed);
        self.tokens.groups.append(&tokens.groups);
        self.sighted.moves.extend(&sighted.moves);
        self.sighted.endings.extend(&sighted.endings);
        self.sighted.outcomes.extend(&sighted.outcomes);
        self.sighted.times.extend(&sighted.times);
    }
}

impl TokenTargets {
    fn push(&mut self, Example { line, scored, result, .. }: &Example) {
        let moves = line
            .moves()
            .iter()
            .zip(scored)
            .map(|(&played, &scored)| (vocab::move_token(played), scored));
        for (ply, (next, scored)) in
            moves.chain(result.map(|result| (vocab::result_token(result), true))).enumerate()
        {
            let legal = line.position_at(ply).legal_moves();
            let results = GameResult::ALL.map(vocab::result_token);
            let allowed = || legal.iter().map(|&legal| vocab::move_token(legal)).chain(results);
            self.allowed.extend(allowed());
            self.groups.push(legal.len() + results.len());
            self.among_all.push(Choice::new(next.into(), f32::from(scored)));
            let place = allowed().take_while(|&token| token != next).count();
            self.among_allowed.push(Choice::new(place, f32::from(scored)));
        }
    }
}

impl SightedTargets {
    fn push(
        &mut self,
        Example { line, scored, seconds, result, outcome, .. }: &Example,
        legal: &[Vec<Move>],
    ) {
        for (ply, legal) in legal.iter().enumerate() {
            let played = line.moves().get(ply);
            let index = legal.iter().position(|legal| Some(legal) == played);
            let seen = |result: GameResult| result.index_for(line.position_at(ply).turn());
            self.moves
                .push(Choice::new(index.unwrap_or(0), f32::from(scored.get(ply) == Some(&true))));
            let ending = result.filter(|_| played.is_none()).map_or(0, |result| 1 + seen(result));
            self.endings.push(Choice::new(ending, 1.0));
            self.outcomes.push(Choice::new(
                outcome.map_or(0, seen),
                outcome.map_or(0.0, |_| OUTCOME_WEIGHT),
            ));
            self.times.push(match seconds.get(ply) {
                Some(&Some(seconds)) => Choice::new(ThinkingTime::bin(seconds), TIME_WEIGHT),
                _ => Choice::new(0, 0.0),
            });
        }
    }
}
