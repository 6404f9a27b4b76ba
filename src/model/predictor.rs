//! The one interface to a model: a line of play and a condition in, a distribution out.
//!
//! The arithmetic is that of `kernels`, so a prediction has the same bits on every machine, whether
//! its plies were fed one at a time or together.

use std::ops::{Deref, Range};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use candle_core::Tensor;
use shakmaty::{Chess, Color, EnPassantMode, Move, Position};

use super::network::Logits;
use super::ops::Backend;
use super::sighted_head::{ENDINGS, OUTCOMES};
use super::trunk::{KvCache, Past};
use super::{Condition, LoadedModel};
use crate::chess::{GameResult, Line, Tier};
use crate::kernels::math::softmax;
use crate::vocab;

/// No legal move is ever called impossible.
const SMALLEST_PROBABILITY: f32 = 1e-30;
/// Bounds the memory that a very long game takes.
const ROWS_AT_ONCE: usize = 256;

/// candle gives each thread a CUDA stream of its own, but all share one cuBLAS workspace.
static GPU_TURN: Mutex<()> = Mutex::new(());

#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    /// Every legal move, in token order.
    pub moves: Vec<Move>,
    /// For each of `moves`, given that the game goes on.
    pub probabilities: Vec<f32>,
    /// The probability that each result token comes next, in the order of `GameResult::ALL`.
    pub results: [f32; 3],
    /// The probability of each result in the end, in the same order. Sighted models only.
    pub outcome: Option<[f32; 3]>,
    /// The share of the probability on move tokens that lay on legal ones before the mask.
    pub legal_share: f32,
}

impl Distribution {
    pub fn probability_of(&self, played: Move) -> f32 {
        let index = self.moves.iter().position(|&legal| legal == played);
        index.map_or(0.0, |index| self.probabilities[index])
    }

    /// In bits.
    pub fn entropy(&self) -> f64 {
        self.probabilities.iter().map(|&p| -f64::from(p) * libm::log2(p.into())).sum()
    }

    /// Given that the move is one of `allowed`.
    pub fn among(&self, allowed: &[Move]) -> Self {
        let pairs = self.moves.iter().zip(&self.probabilities);
        let (moves, mut probabilities): (Vec<Move>, Vec<f32>) =
            pairs.filter(|(legal, _)| allowed.contains(legal)).unzip();
        let total: f32 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        Self { moves, probabilities, ..*self }
    }

    fn from_token_logits(logits: &[f32], position: &Chess) -> Self {
        let moves = vocab::legal_moves(position);
        let tokens = || moves.iter().map(|&legal| usize::from(vocab::move_token(legal)));
        let mut probabilities: Vec<f32> = tokens().map(|token| logits[token]).collect();
        softmax(&mut probabilities, 1.0);
        let mut unmasked = logits.to_vec();
        softmax(&mut unmasked, 1.0);
        let on_legal = tokens().map(|token| unmasked[token]).sum::<f32>().max(SMALLEST_PROBABILITY);
        let on_moves = unmasked[vocab::FIRST_MOVE..].iter().sum::<f32>().max(on_legal);
        let results =
            GameResult::ALL.map(|result| unmasked[usize::from(vocab::result_token(result))]);
        let allowed = on_legal + results.iter().sum::<f32>();
        let results = results.map(|share| share / allowed);
        Self { moves, probabilities, results, outcome: None, legal_share: on_legal / on_moves }
    }

    fn from_sighted_logits(
        moves: Vec<Move>,
        scores: &[f32],
        mut endings: [f32; ENDINGS],
        mut outcomes: [f32; OUTCOMES],
        mover: Color,
    ) -> Self {
        let mut probabilities = scores[..moves.len()].to_vec();
        for logits in [&mut probabilities[..], &mut endings, &mut outcomes] {
            softmax(logits, 1.0);
        }
        let results = GameResult::ALL.map(|result| endings[1 + result.index_for(mover)]);
        let outcome = Some(GameResult::ALL.map(|result| outcomes[result.index_for(mover)]));
        Self { moves, probabilities, results, outcome, legal_share: 1.0 }
    }

    /// `share` of this prediction and the rest of `other`.
    fn mixed(&self, other: &Self, share: f32) -> Self {
        let mix = |own: f32, others: f32| share * own + (1.0 - share) * others;
        let mix_three = |(own, others): ([f32; 3], [f32; 3])| {
            std::array::from_fn(|index| mix(own[index], others[index]))
        };
        let pairs = self.probabilities.iter().zip(&other.probabilities);
        Self {
            moves: self.moves.clone(),
            probabilities: pairs.map(|(&own, &others)| mix(own, others)).collect(),
            results: mix_three((self.results, other.results)),
            outcome: self.outcome.zip(other.outcome).map(mix_three),
            legal_share: mix(self.legal_share, other.legal_share),
        }
    }
}

/// The network's state along one line under one condition.
struct Track {
    condition: Condition,
    cache: KvCache,
    predictions: Vec<Distribution>,
}

impl Track {
    fn follow(&mut self, model: &LoadedModel, line: &Line, rows_kept: usize) -> Result<()> {
        let rows = line.moves().len() + 1;
        // Plain ops have no cache, so they take the whole line at once.
        let (rows_kept, at_once) = match model.compute.backend {
            Backend::Fused => (rows_kept, ROWS_AT_ONCE),
            Backend::Plain(_) => (0, rows),
        };
        self.predictions.truncate(rows_kept);
        self.cache.truncate(self.predictions.len());
        for first in (self.predictions.len()..rows).step_by(at_once) {
            let plies = first..rows.min(first + at_once);
            for mut prediction in self.extend(model, line, plies)? {
                for probability in &mut prediction.probabilities {
                    ensure!(probability.is_finite(), "the model's output is not finite");
                    *probability = probability.max(SMALLEST_PROBABILITY);
                }
                self.predictions.push(prediction);
            }
        }
        Ok(())
    }

    fn extend(
        &mut self,
        model: &LoadedModel,
        line: &Line,
        plies: Range<usize>,
    ) -> Result<Vec<Distribution>> {
        let mut inputs = model.config.model.empty_inputs();
        let legal = inputs.push(line, plies.clone(), &self.condition);
        let positions = plies.map(|ply| line.position_at(ply));
        let past = match model.compute.backend {
            Backend::Fused => Past::Cached(&mut self.cache),
            Backend::Plain(_) => Past::Sequences(&inputs.sequences),
        };
        let _turn = (!model.compute.device.is_cpu()).then(|| GPU_TURN.lock());
        let read = |logits: &Tensor| logits.flatten_all()?.to_vec1::<f32>();
        Ok(match model.network.forward(model.compute.backend, &inputs, past)? {
            Logits::Tokens(logits) => {
                let logits = read(&logits)?;
                let rows = logits.chunks_exact(vocab::SIZE).zip(positions);
                rows.map(|(logits, position)| Distribution::from_token_logits(logits, position))
                    .collect()
            }
            Logits::Sighted(logits) => {
                let (scores, endings, outcomes) =
                    (read(&logits.moves)?, read(&logits.endings)?, read(&logits.outcomes)?);
                let spans = inputs.sighted.iter().flat_map(|sighted| sighted.moves.iter());
                let ends = endings.as_chunks().0.iter().zip(outcomes.as_chunks().0);
                let rows = legal.into_iter().zip(spans).zip(ends).zip(positions);
                rows.map(|(((moves, span), (&endings, &outcomes)), position)| {
                    Distribution::from_sighted_logits(
                        moves,
                        &scores[span],
                        endings,
                        outcomes,
                        position.turn(),
                    )
                })
                .collect()
            }
        })
    }
}

/// Keeps what it has computed, and reuses as much of it as the next line shares.
pub struct Predictor<M> {
    model: M,
    /// One, or those of tiers A and B for the mixture.
    tracks: Vec<Track>,
    mixed: Vec<Distribution>,
    start: Chess,
    moves: Vec<Move>,
}

impl<M: Deref<Target = LoadedModel>> Predictor<M> {
    /// Without a condition, the mixture of the two tiers.
    pub fn new(model: M, condition: Option<Condition>) -> Self {
        let conditions = match condition {
            Some(condition) => vec![condition.completed(&model.config)],
            None => [Tier::A, Tier::B].map(|tier| Condition::unknown().tier(tier)).to_vec(),
        };
        let track = |condition| Track { condition, cache: KvCache::default(), predictions: vec![] };
        let tracks = conditions.into_iter().map(track).collect();
        Self { model, tracks, mixed: vec![], start: Chess::default(), moves: vec![] }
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

    /// What comes after the line.
    pub fn predict(&mut self, line: &Line) -> Result<&Distribution> {
        Ok(&self.predict_all(line)?[line.moves().len()])
    }

    /// How many of the line's predictions are there already.
    pub fn rows_known(&self, line: &Line) -> usize {
        // Positions that compare equal may differ in their move counters.
        let setup = |position: &Chess| position.to_setup(EnPassantMode::Legal);
        let shared =
            self.moves.iter().zip(line.moves()).take_while(|(old, new)| old == new).count();
        if setup(&self.start) == setup(line.position_at(0)) { shared + 1 } else { 0 }
    }

    /// One prediction for each position of the line, the last included.
    pub fn predict_all(&mut self, line: &Line) -> Result<&[Distribution]> {
        let rows_kept = self.rows_known(line);
        (self.start, self.moves) = (line.position_at(0).clone(), line.moves().to_vec());
        for track in &mut self.tracks {
            track.follow(&self.model, line, rows_kept)?;
        }
        let [tier_a, tier_b] = &self.tracks[..] else { return Ok(&self.tracks[0].predictions) };

        self.mixed.clear();
        let prior = f64::from(self.model.config.tier_a_share);
        let mut weights = [prior, 1.0 - prior];
        for (ply, (a, b)) in tier_a.predictions.iter().zip(&tier_b.predictions).enumerate() {
            self.mixed.push(a.mixed(b, weights[0] as f32));
            if let Some(&played) = line.moves().get(ply) {
                let joint = [(weights[0], a), (weights[1], b)]
                    .map(|(weight, tier)| weight * f64::from(tier.probability_of(played)));
                weights = joint.map(|weight| weight / (joint[0] + joint[1]));
            }
        }
        Ok(&self.mixed)
    }
}
