//! The one interface to a model: a line of play and a condition in, a distribution out.
//!
//! The arithmetic is that of `kernels`, so a prediction has the same bits on every machine, whether
//! its plies were fed one at a time or together.

use std::ops::{Deref, Range};

use anyhow::{Result, ensure};
use shakmaty::{Chess, Position};

use super::distribution::Distribution;
use super::inputs::{Inputs, Sighting};
use super::network::Logits;
use super::sighted_head::SightedLogits;
use super::trunk::KvCache;
use super::{Condition, Transformer};
use crate::chess::{Line, Tier, vocab};

/// Bounds the memory that a very long game takes.
const ROWS_AT_ONCE: usize = 256;
const GPU_ROWS: usize = 4096;

/// Some plies of a line, under one condition.
type Sequence<'a> = (&'a Line, Range<usize>, Condition);

impl Transformer {
    /// One prediction for each ply of each sequence, from one pass through the network.
    fn predict(
        &self,
        sequences: &[Sequence],
        left_out: &[Sighting],
        cache: Option<&mut KvCache>,
    ) -> Result<Vec<Distribution>> {
        let (mut inputs, mut legal) = (self.config.model.empty_inputs(), vec![]);
        for (line, plies, condition) in sequences {
            legal.extend(inputs.push(
                line,
                plies.clone(),
                condition,
                self.tables.lookups(left_out),
                None,
            ));
        }
        let logits = self.network.forward(&self.compute, &inputs, cache)?;
        let positions = sequences
            .iter()
            .flat_map(|(line, plies, _)| plies.clone().map(|ply| line.position_at(ply)));
        let mut predictions: Vec<_> = match logits {
            Logits::Tokens(logits) => {
                let rows = logits.chunks_exact(vocab::SIZE).zip(positions.clone());
                rows.map(|(logits, position)| Distribution::from_token_logits(logits, position))
                    .collect()
            }
            Logits::Sighted(SightedLogits { moves: scores, endings, outcomes, times }) => {
                let mut times = times.iter().flat_map(|times| times.as_chunks().0).copied();
                let spans = inputs.sighted.iter().flat_map(|sighted| sighted.moves.iter());
                let ends = endings.as_chunks().0.iter().zip(outcomes.as_chunks().0);
                let rows = legal.into_iter().zip(spans).zip(ends).zip(positions.clone());
                rows.map(|(((moves, span), (&endings, &outcomes)), position)| {
                    Distribution::from_sighted_logits(
                        moves,
                        &scores[span],
                        endings,
                        outcomes,
                        times.next(),
                        position.turn(),
                    )
                })
                .collect()
            }
        };
        if let Some(habits) = self.tables.habits() {
            predictions
                .iter_mut()
                .zip(positions)
                .for_each(|(it, position)| habits.mix_into(it, position));
        }
        for probability in predictions.iter_mut().flat_map(|it| &mut it.probabilities) {
            ensure!(probability.is_finite(), "the model's output is not finite");
            *probability = probability.max(Distribution::LEAST);
        }
        Ok(predictions)
    }

    /// For each position of the line, the last included.
    pub fn inputs(&self, line: &Line, condition: Condition) -> Inputs {
        let (mut inputs, plies) = (self.config.model.empty_inputs(), 0..line.moves().len() + 1);
        inputs.push(
            line,
            plies,
            &condition.completed(&self.config),
            self.tables.lookups(&[]),
            None,
        );
        inputs
    }

    /// By layer, position and unit.
    pub fn hidden_states(&self, line: &Line, condition: Condition) -> Result<Vec<f32>> {
        ensure!(self.compute.is_cpu(), "hidden states are read on the CPU");
        self.network.hidden_states(&self.inputs(line, condition))
    }

    /// Before each move of a game that the model's counts may hold.
    pub fn predict_counting(
        &self,
        line: &Line,
        condition: Condition,
        left_out: &[Sighting],
    ) -> Result<Vec<Distribution>> {
        self.predict(&[(line, 0..line.moves().len(), condition)], left_out, None)
    }

    /// One, or without a condition those of tiers A and B, for the mixture.
    fn conditions(&self, condition: Option<Condition>) -> Vec<Condition> {
        match condition {
            Some(condition) => vec![condition.completed(&self.config)],
            None => [Tier::A, Tier::B].map(|tier| Condition::unknown().tier(tier)).to_vec(),
        }
    }

    /// Each tier's share follows from how well it has explained the line so far.
    fn mixture(
        &self,
        line: &Line,
        tier_a: &[Distribution],
        tier_b: &[Distribution],
    ) -> Vec<Distribution> {
        let prior = f64::from(self.config.tier_a_share);
        let (mut weights, mut mixed) = ([prior, 1.0 - prior], vec![]);
        for (ply, (a, b)) in tier_a.iter().zip(tier_b).enumerate() {
            mixed.push(a.mixed(b, weights[0] as f32));
            if let Some(&played) = line.moves().get(ply) {
                let joint = [(weights[0], a), (weights[1], b)]
                    .map(|(weight, tier)| weight * f64::from(tier.probability_of(played)));
                weights = joint.map(|weight| weight / (joint[0] + joint[1]));
            }
        }
        mixed
    }

    /// Whether it has no cache, and wants many lines at a time.
    pub fn takes_batches(&self) -> bool {
        !self.compute.is_fused_cpu()
    }

    /// Runs of lines for [`Self::predict_lines`] to get at a time. `moves` counts those of one.
    pub fn batches<'a, T>(&self, mut rest: &'a [T], moves: impl Fn(&T) -> usize) -> Vec<&'a [T]> {
        let (most, mut batches) =
            (if self.compute.is_cpu() { ROWS_AT_ONCE } else { GPU_ROWS }, vec![]);
        while !rest.is_empty() {
            let mut rows = 0;
            let fitting = rest.iter().take_while(|line| {
                rows += moves(line) + 1;
                rows <= most
            });
            let batch;
            (batch, rest) = rest.split_at(fitting.count().max(1));
            batches.push(batch);
        }
        batches
    }

    /// As [`Predictor::predict_all`] for each line. A GPU takes all the lines as one batch.
    pub fn predict_lines(
        &self,
        lines: &[(Line, Option<Condition>)],
    ) -> Result<Vec<Vec<Distribution>>> {
        if !self.takes_batches() {
            let alone = |(line, condition): &(Line, _)| {
                let mut predictor = Predictor::new(self, *condition);
                predictor.predict_all(line)?;
                Ok(if condition.is_some() {
                    predictor.tracks.remove(0).predictions
                } else {
                    predictor.mixed
                })
            };
            return lines.iter().map(alone).collect();
        }
        let sequences = lines.iter().flat_map(|(line, condition)| {
            self.conditions(*condition)
                .into_iter()
                .map(move |it| (line, 0..line.moves().len() + 1, it))
        });
        let sequences: Vec<_> = sequences.collect();
        let mut rows = if lines.is_empty() { vec![] } else { self.predict(&sequences, &[], None)? }
            .into_iter();
        let of_line = |(line, condition): &(Line, Option<Condition>)| {
            let mut next = || rows.by_ref().take(line.moves().len() + 1).collect::<Vec<_>>();
            if condition.is_some() { next() } else { self.mixture(line, &next(), &next()) }
        };
        Ok(lines.iter().map(of_line).collect())
    }
}

/// The network's state along one line under one condition.
struct Track {
    condition: Condition,
    cache: KvCache,
    predictions: Vec<Distribution>,
}

impl Track {
    fn follow(&mut self, model: &Transformer, line: &Line, rows_kept: usize) -> Result<()> {
        let rows = line.moves().len() + 1;
        // A GPU has no cache, so it takes the whole line at once.
        if model.takes_batches() {
            self.predictions = model.predict(&[(line, 0..rows, self.condition)], &[], None)?;
            return Ok(());
        }
        self.predictions.truncate(rows_kept);
        self.cache.truncate(self.predictions.len());
        for first in (self.predictions.len()..rows).step_by(ROWS_AT_ONCE) {
            let sequence = (line, first..rows.min(first + ROWS_AT_ONCE), self.condition);
            self.predictions.extend(model.predict(&[sequence], &[], Some(&mut self.cache))?);
        }
        Ok(())
    }
}

/// Keeps what it has computed, and reuses as much of it as the next line shares.
pub struct Predictor<M> {
    model: M,
    /// One, or those of tiers A and B for the mixture.
    tracks: Vec<Track>,
    mixed: Vec<Distribution>,
    line: Line,
}

impl<M: Deref<Target = Transformer>> Predictor<M> {
    /// Without a condition, the mixture of the two tiers.
    pub fn new(model: M, condition: Option<Condition>) -> Self {
        let track = |condition| Track { condition, cache: KvCache::default(), predictions: vec![] };
        let tracks = model.conditions(condition).into_iter().map(track).collect();
        Self { model, tracks, mixed: vec![], line: Line::new(Chess::default(), &[]) }
    }

    /// What it has computed is kept only if the model is told the same as before.
    pub fn set_condition(&mut self, condition: Condition)
    where
        M: Clone,
    {
        let condition = condition.completed(&self.model.config);
        if !matches!(&self.tracks[..], [only] if only.condition == condition) {
            *self = Self::new(self.model.clone(), Some(condition));
        }
    }

    /// What the model is told. The mixture is told nothing.
    pub fn condition(&self) -> Condition {
        if let [only] = &self.tracks[..] { only.condition } else { Condition::unknown() }
    }

    /// What comes after the line.
    pub fn predict(&mut self, line: &Line) -> Result<&Distribution> {
        Ok(&self.predict_all(line)?[line.moves().len()])
    }

    /// How many of the line's predictions are there already.
    pub fn rows_known(&self, line: &Line) -> usize {
        self.line.plies_shared_with(line)
    }

    /// One prediction for each position of the line, the last included.
    pub fn predict_all(&mut self, line: &Line) -> Result<&[Distribution]> {
        let rows_kept = self.rows_known(line);
        self.line.clone_from(line);
        for track in &mut self.tracks {
            track.follow(&self.model, line, rows_kept)?;
        }
        let [tier_a, tier_b] = &self.tracks[..] else { return Ok(&self.tracks[0].predictions) };
        self.mixed = self.model.mixture(line, &tier_a.predictions, &tier_b.predictions);
        Ok(&self.mixed)
    }
}
