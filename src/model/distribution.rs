//! What a model expects in one position.

use shakmaty::{Chess, Color, Move};

use super::ThinkingTime;
use super::kernels::math::softmax;
use super::sighted_head::{ENDINGS, OUTCOMES};
use super::thinking_time::TIME_BINS;
use crate::chess::{GameResult, vocab};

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
    /// From a model that has learned it.
    pub thinking_time: Option<ThinkingTime>,
    /// The share of the probability on move tokens that lay on legal ones before the mask.
    pub legal_share: f32,
}

impl Distribution {
    /// No legal move is ever called impossible.
    pub const LEAST: f32 = 1e-30;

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

    pub(super) fn from_token_logits(logits: &[f32], position: &Chess) -> Self {
        let moves = vocab::legal_moves(position);
        let tokens = || moves.iter().map(|&legal| usize::from(vocab::move_token(legal)));
        let mut probabilities: Vec<f32> = tokens().map(|token| logits[token]).collect();
        softmax(&mut probabilities, 1.0);
        let mut unmasked = logits.to_vec();
        softmax(&mut unmasked, 1.0);
        let on_legal = tokens().map(|token| unmasked[token]).sum::<f32>().max(Self::LEAST);
        let on_moves = unmasked[vocab::FIRST_MOVE..].iter().sum::<f32>().max(on_legal);
        let results =
            GameResult::ALL.map(|result| unmasked[usize::from(vocab::result_token(result))]);
        let allowed = on_legal + results.iter().sum::<f32>();
        let results = results.map(|share| share / allowed);
        Self {
            moves,
            probabilities,
            results,
            outcome: None,
            thinking_time: None,
            legal_share: on_legal / on_moves,
        }
    }

    pub(super) fn from_sighted_logits(
        moves: Vec<Move>,
        scores: &[f32],
        mut endings: [f32; ENDINGS],
        mut outcomes: [f32; OUTCOMES],
        mut times: Option<[f32; TIME_BINS]>,
        mover: Color,
    ) -> Self {
        let mut probabilities = scores[..moves.len()].to_vec();
        let all = [&mut probabilities[..], &mut endings, &mut outcomes];
        for logits in all.into_iter().chain(times.as_mut().map(|times| &mut times[..])) {
            softmax(logits, 1.0);
        }
        let results = GameResult::ALL.map(|result| endings[1 + result.index_for(mover)]);
        let outcome = Some(GameResult::ALL.map(|result| outcomes[result.index_for(mover)]));
        Self {
            moves,
            probabilities,
            results,
            outcome,
            thinking_time: times.map(ThinkingTime),
            legal_share: 1.0,
        }
    }

    /// `share` of this prediction and the rest of `other`.
    pub(super) fn mixed(&self, other: &Self, share: f32) -> Self {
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
            thinking_time: self.thinking_time.zip(other.thinking_time).map(|(own, others)| {
                ThinkingTime(std::array::from_fn(|bin| mix(own.0[bin], others.0[bin])))
            }),
            legal_share: mix(self.legal_share, other.legal_share),
        }
    }
}
