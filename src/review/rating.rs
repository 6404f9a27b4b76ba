//! The rating that best explains a player's moves.

use anyhow::Result;
use serde::Serialize;
use shakmaty::{ByColor, Color};

use crate::chess::{GameRecord, Line};
use crate::model::{Condition, LoadedModel, Predictor};
use crate::player::interpolated;

/// The ratings that the model is asked about.
const TRIED: [u16; 8] = [600, 900, 1200, 1500, 1800, 2100, 2400, 2700];

// These four were fitted on training games, as docs/annotating.md describes.
/// The mean and the deviation of ratings, before any move is seen.
const PEOPLE: [f64; 2] = [1730.0, 400.0];
/// A game's moves count as this share of independent evidence.
const WEIGHT: f64 = 0.8;
/// A player's habits mislead the model in every game alike, so more games count for ever less.
const LIKENESS: f64 = 0.17;

#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// In nats, for each rating tried.
    pub log_likelihoods: [f64; TRIED.len()],
    pub games: u32,
}

/// The rating that best explains some moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// On Lichess's scale.
    pub rating: u16,
    /// 95%.
    pub interval: [u16; 2],
}

impl Evidence {
    /// Each rating is tried for both players at once. Their tags, and the game's tier, are unseen.
    pub fn of_game(model: &LoadedModel, game: &GameRecord) -> Result<ByColor<Self>> {
        let line = Line::new(game.start(), &game.moves);
        let mut sides = ByColor::<Self>::default();
        for (index, rating) in TRIED.into_iter().enumerate() {
            let condition = Condition::of_game(game).rating(rating);
            let mut predictor = Predictor::new(model, Some(condition));
            for (ply, (prediction, &played)) in
                predictor.predict_all(&line)?.iter().zip(&game.moves).enumerate()
            {
                let side: Color = game.mover(ply);
                sides[side].log_likelihoods[index] +=
                    f64::from(prediction.probability_of(played)).ln();
                sides[side].games = 1;
            }
        }
        Ok(sides)
    }

    pub fn add(&mut self, other: &Self) {
        self.games += other.games;
        self.log_likelihoods
            .iter_mut()
            .zip(other.log_likelihoods)
            .for_each(|(own, more)| *own += more);
    }

    /// The median of the posterior, and its middle 95%.
    pub fn estimate(&self) -> Estimate {
        let weight = WEIGHT / (1.0 + LIKENESS * f64::from(self.games.saturating_sub(1)));
        let ratings = || (400..=3000u16).step_by(10);
        let log_posterior = |rating: u16| {
            let deviations = (f64::from(rating) - PEOPLE[0]) / PEOPLE[1];
            weight * interpolated(TRIED.into_iter().zip(self.log_likelihoods), rating)
                - deviations * deviations / 2.0
        };
        let most = ratings().map(log_posterior).fold(f64::MIN, f64::max);
        let masses: Vec<_> = ratings().map(|rating| (log_posterior(rating) - most).exp()).collect();
        let quantile = |share: f64| {
            let index = crate::base::random::index_at(
                masses.iter().copied(),
                share * masses.iter().sum::<f64>(),
            );
            ratings().nth(index.unwrap_or(0)).unwrap_or(0)
        };
        Estimate { rating: quantile(0.5), interval: [quantile(0.025), quantile(0.975)] }
    }
}

/// How near estimates come to the rating tags.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// Those with a tag to compare.
    pub estimates: usize,
    /// In rating points.
    pub mean_error: f64,
    /// Of always guessing the mean of these same tags.
    pub baseline_error: f64,
    /// The share of intervals that hold the tag.
    pub coverage: f64,
}

impl Accuracy {
    pub(crate) fn of(cases: &[(Estimate, f64)]) -> Option<Self> {
        let mean = |of: &dyn Fn(&Estimate, f64) -> f64| {
            cases.iter().map(|(estimate, truth)| of(estimate, *truth)).sum::<f64>()
                / cases.len() as f64
        };
        let middle = mean(&|_, truth| truth);
        (!cases.is_empty()).then(|| Self {
            estimates: cases.len(),
            mean_error: mean(&|it, truth| (f64::from(it.rating) - truth).abs()),
            baseline_error: mean(&|_, truth| (middle - truth).abs()),
            coverage: mean(&|it, truth| {
                (f64::from(it.interval[0])..=f64::from(it.interval[1])).contains(&truth).into()
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_games_narrow_the_interval_but_never_to_nothing() {
        let game = Evidence {
            log_likelihoods: TRIED.map(|it| -(f64::from(it) - 2100.0).powi(2) / 2e5),
            games: 1,
        };
        let after = |games| {
            let mut all = Evidence::default();
            (0..games).for_each(|_| all.add(&game));
            let Estimate { rating, interval: [low, high] } = all.estimate();
            (rating, high - low)
        };
        let [none, one, twenty, thousands] = [0, 1, 20, 5000].map(after);
        assert!(none.0 < one.0 && one.0 < twenty.0 && twenty.0 <= 2100);
        assert!(none.1 > one.1 && one.1 > twenty.1 && thousands.1 > 200);
    }

    #[test]
    fn accuracy_is_set_beside_guessing_the_mean() {
        let estimate = Estimate { rating: 1500, interval: [1300, 1700] };
        let accuracy = Accuracy::of(&[(estimate, 1400.0), (estimate, 2000.0)]);
        assert_eq!(
            accuracy,
            Some(Accuracy {
                estimates: 2,
                mean_error: 300.0,
                baseline_error: 300.0,
                coverage: 0.5
            })
        );
    }
}
