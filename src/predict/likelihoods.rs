//! The rating that best explains a player's moves.

use anyhow::Result;
use serde::Serialize;
use shakmaty::{ByColor, Color};

use crate::chess::{GameRecord, Line};
use crate::model::{Condition, Predictor, Transformer};
use crate::predict::interpolated;

/// The ratings that the model is asked about.
const TRIED: [u16; 8] = [600, 900, 1200, 1500, 1800, 2100, 2400, 2700];

// These were fitted on training games, as docs/reviewing.md describes.
/// The mean and the deviation of ratings, before any move is seen.
const PEOPLE: [f64; 2] = [1730.0, 400.0];
/// A game's moves count as this share of independent evidence.
const WEIGHT: f64 = 0.8;
/// A player's habits mislead the model in every game alike, so more games count for ever less.
const LIKENESS: f64 = 0.17;
/// Most people are paired with their like, whose rating differs with this deviation.
const PAIRING_GAP: f64 = 100.0;
/// The share of games against just anyone. It bounds what an opponent's moves can do to an estimate.
const UNPAIRED: f64 = 0.2;

pub type ByRating = [f64; TRIED.len()];

fn ratings() -> impl Iterator<Item = u16> {
    (400..=3000).step_by(10)
}

/// A normal density's logarithm, but for a constant.
fn log_bell(rating: u16, [mean, deviation]: [f64; 2]) -> f64 {
    -((f64::from(rating) - mean) / deviation).powi(2) / 2.0
}

/// What one game's moves by the opponent say about the player, in nats.
fn by_pairing(opponent: ByRating) -> ByRating {
    let most = opponent.into_iter().fold(f64::MIN, f64::max);
    let likelihood =
        |rating| (WEIGHT * (interpolated(TRIED.into_iter().zip(opponent), rating) - most)).exp();
    let among = |bell: [f64; 2]| {
        let density = |rating| log_bell(rating, bell).exp();
        let sum: f64 = ratings().map(|rating| density(rating) * likelihood(rating)).sum();
        sum / ratings().map(density).sum::<f64>()
    };
    let anyone = among(PEOPLE);
    TRIED.map(|own| ((1.0 - UNPAIRED) * among([own.into(), PAIRING_GAP]) + UNPAIRED * anyone).ln())
}

#[derive(Clone, Copy, Default)]
pub struct Likelihoods {
    /// In nats, for each rating tried.
    pub log_likelihoods: ByRating,
    /// The same for the opponents' moves, given the player's rating.
    of_opponents: ByRating,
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

impl Likelihoods {
    /// Each rating is tried for both players at once. Their tags, and the game's tier, are unseen.
    pub fn of_game(model: &Transformer, game: &GameRecord) -> Result<ByColor<Self>> {
        let line = Line::of_game(game);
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
        for side in Color::ALL {
            sides[side].of_opponents = by_pairing(sides[!side].log_likelihoods);
        }
        Ok(sides)
    }

    pub fn add(&mut self, other: &Self) {
        self.games += other.games;
        for index in 0..TRIED.len() {
            self.log_likelihoods[index] += other.log_likelihoods[index];
            self.of_opponents[index] += other.of_opponents[index];
        }
    }

    /// Of one side's moves, with nothing known of the other's.
    pub fn of_side(log_likelihoods: ByRating) -> Self {
        Self { log_likelihoods, games: 1, ..Self::default() }
    }

    /// The median of the posterior, and its middle 95%.
    pub fn estimate(&self) -> Estimate {
        self.estimate_with(PEOPLE[0], |_| 0.0)
    }

    /// From a prior around another rating, and with further evidence in nats.
    pub fn estimate_with(&self, mean: f64, evidence: impl Fn(u16) -> f64) -> Estimate {
        let worth = 1.0 + LIKENESS * f64::from(self.games.saturating_sub(1));
        let combined: ByRating = std::array::from_fn(|index| {
            (WEIGHT * self.log_likelihoods[index] + self.of_opponents[index]) / worth
        });
        let log_posterior = |rating| {
            interpolated(TRIED.into_iter().zip(combined), rating)
                + log_bell(rating, [mean, PEOPLE[1]])
                + evidence(rating)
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
        let game = Likelihoods {
            log_likelihoods: TRIED.map(|it| -(f64::from(it) - 2100.0).powi(2) / 2e5),
            games: 1,
            ..Likelihoods::default()
        };
        let after = |games| {
            let mut all = Likelihoods::default();
            (0..games).for_each(|_| all.add(&game));
            let Estimate { rating, interval: [low, high] } = all.estimate();
            (rating, high - low)
        };
        let [none, one, twenty, thousands] = [0, 1, 20, 5000].map(after);
        assert!(none.0 < one.0 && one.0 < twenty.0 && twenty.0 <= 2100);
        assert!(none.1 > one.1 && one.1 > twenty.1 && thousands.1 > 200);
    }

    #[test]
    fn an_opponent_pulls_an_estimate_a_little_and_a_far_stronger_one_less() {
        let like = |rating: f64| TRIED.map(|it| -(f64::from(it) - rating).powi(2) / 8e4);
        let against = |of_opponents| {
            Likelihoods { log_likelihoods: like(1200.0), of_opponents, games: 1 }.estimate().rating
        };
        let alone = against([0.0; 8]);
        assert_eq!(against(by_pairing([0.0; 8])), alone);
        let [near, far] = [1650.0, 2700.0].map(|rating| against(by_pairing(like(rating))) - alone);
        assert!((50..250).contains(&near) && far < near / 2, "{near} {far}");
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
