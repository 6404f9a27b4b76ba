//! Elo and the sequential test. Both count in pairs of games, since a lopsided opening makes its
//! two games anything but independent.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use serde::Serialize;
use strum::VariantNames;

use super::engine::Forfeit;
use crate::base::{Error, ErrorKind, require};

/// The chance of accepting either hypothesis when the other is true.
const ERROR_RATE: f64 = 0.05;
/// The variance of a pair of coin tosses. One such is added, so that a few equal results do not
/// look certain.
const PRIOR_SQUARES: f64 = 1.0 / 8.0;

/// The first engine's results.
#[derive(Clone, Default)]
pub struct Standing {
    /// Wins, draws and losses.
    pub games: [u32; 3],
    /// By the points from the pair, in halves.
    pub pairs: [u32; 5],
    /// Each engine's, by kind.
    pub forfeits: [BTreeMap<&'static str, u32>; 2],
    /// The half points of pairs with one game finished.
    unpaired: HashMap<usize, usize>,
}

fn elo_of(score: f64) -> f64 {
    400.0 * (score / (1.0 - score)).log10()
}

impl Standing {
    pub(super) fn new() -> Self {
        let none = BTreeMap::from_iter(Forfeit::VARIANTS.iter().map(|&kind| (kind, 0)));
        Self { forfeits: [none.clone(), none], ..Self::default() }
    }

    /// `outcome` is 0 for a win, 1 for a draw and 2 for a loss.
    pub(super) fn record(&mut self, game: usize, outcome: usize) {
        self.games[outcome] += 1;
        match self.unpaired.remove(&(game / 2)) {
            Some(other) => self.pairs[other + 2 - outcome] += 1,
            None => drop(self.unpaired.insert(game / 2, 2 - outcome)),
        }
    }

    pub fn count(&self) -> u32 {
        self.games.iter().sum()
    }

    pub fn score(&self) -> f64 {
        let [wins, draws, _] = self.games.map(f64::from);
        if self.count() == 0 { 0.5 } else { (wins + draws / 2.0) / f64::from(self.count()) }
    }

    /// The mean score of the finished pairs, and that mean's variance.
    fn paired(&self) -> (f64, f64) {
        let count = f64::from(self.pairs.iter().sum::<u32>());
        if count == 0.0 {
            return (0.5, PRIOR_SQUARES);
        }
        let sum = |of: &dyn Fn(f64) -> f64| -> f64 {
            (0..5)
                .zip(self.pairs)
                .map(|(halves, n)| f64::from(n) * of(f64::from(halves) / 4.0))
                .sum()
        };
        let mean = sum(&|score| score) / count;
        (mean, (sum(&|score| (score - mean).powi(2)) + PRIOR_SQUARES) / (count * count))
    }

    /// The difference, and half the width of its 95% interval. A clean sweep counts as a quarter
    /// of a point short of one, so that both are finite.
    pub fn elo(&self) -> (f64, f64) {
        let least = 0.25 / f64::from(self.count().max(1));
        let elo = |score: f64| elo_of(score.clamp(least, 1.0 - least));
        let (score, reach) = (self.score(), 1.96 * self.paired().1.sqrt());
        let (above, below) = (elo(score + reach) - elo(score), elo(score) - elo(score - reach));
        // An end that had to be cut short says nothing of the width.
        let is_cut = (score - 0.5).abs() + reach > 0.5 - least;
        (elo(score), if is_cut { above.max(below) } else { (above + below) / 2.0 })
    }
}

/// A sequential test of whether the first engine leads by the second number of Elo, or only by the
/// first. It is parsed from text such as `0,10`.
#[derive(Clone, Copy, Debug)]
pub struct Sprt([f64; 2]);

/// What an [`Sprt`] can accept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
pub enum Hypothesis {
    /// The smaller lead.
    H0,
    /// The larger.
    H1,
}

/// Where an [`Sprt`] stands.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct SprtResult {
    /// The log-likelihood ratio.
    pub llr: f64,
    /// At which it decides, either way, with error rates of 5%.
    pub bound: f64,
    /// `None` while it is undecided.
    pub accepted: Option<Hypothesis>,
}

/// The first engine's results in a [`Match`](crate::Match).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchScore {
    /// Their names.
    pub engines: [String; 2],
    /// Those that have ended.
    pub games: u32,
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
    /// From 0 to 1.
    pub score: f64,
    /// Its lead.
    pub elo: f64,
    /// Half the width of a 95% interval.
    pub elo_error: f64,
    /// How many pairs of games gave it 0, ½, 1, 1½ and 2 points.
    pub pairs: [u32; 5],
    /// Each engine's, by kind.
    pub forfeits: [BTreeMap<&'static str, u32>; 2],
    /// If there was a test.
    pub sprt: Option<SprtResult>,
}

impl MatchScore {
    pub(super) fn new(engines: [String; 2], standing: Standing, test: Option<Sprt>) -> Self {
        let ([wins, draws, losses], (elo, elo_error)) = (standing.games, standing.elo());
        let (games, score, sprt) =
            (standing.count(), standing.score(), test.map(|it| it.result(&standing)));
        let Standing { pairs, forfeits, .. } = standing;
        Self { engines, games, wins, draws, losses, score, elo, elo_error, pairs, forfeits, sprt }
    }
}

impl FromStr for Sprt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once(',').and_then(|(low, high)| {
            Some([low.trim().parse::<f64>().ok()?, high.trim().parse().ok()?])
        });
        let [low, high] = numbers.ok_or_else(|| {
            ErrorKind::InvalidInput.because("write two Elo differences, as in 0,10")
        })?;
        let is_sound = -1e3 <= low && low < high && high <= 1e3;
        require!(is_sound, InvalidInput, "they must rise, and be within ±1000");
        Ok(Self([low, high]))
    }
}

impl Sprt {
    /// By the normal approximation.
    pub(super) fn result(self, standing: &Standing) -> SprtResult {
        let [low, high] = self.0.map(|elo| 1.0 / (1.0 + 10f64.powf(-elo / 400.0)));
        let (mean, variance) = standing.paired();
        let llr = (high - low) * (2.0 * mean - low - high) / (2.0 * variance);
        let bound = ((1.0 - ERROR_RATE) / ERROR_RATE).ln();
        let accepted = if llr > 0.0 { Hypothesis::H1 } else { Hypothesis::H0 };
        SprtResult { llr, bound, accepted: (llr.abs() >= bound).then_some(accepted) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Draws are 40% of the games.
    fn play(standing: &mut Standing, elo: f64, random: &mut ChaCha8Rng) {
        let wins = 1.0 / (1.0 + 10f64.powf(-elo / 400.0)) - 0.2;
        let luck: f64 = random.random();
        let outcome = usize::from(luck > wins) + usize::from(luck > wins + 0.4);
        standing.record(standing.count() as usize, outcome);
    }

    #[test]
    fn the_interval_covers_the_truth_nineteen_times_in_twenty() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let covered = (0..1000).filter(|_| {
            let mut standing = Standing::new();
            (0..200).for_each(|_| play(&mut standing, 80.0, &mut random));
            (standing.elo().0 - 80.0).abs() <= standing.elo().1
        });
        assert!((930..=975).contains(&covered.count()));
    }

    #[test]
    fn the_sequential_test_errs_about_one_time_in_twenty() {
        let (sprt, mut random) = (Sprt([0.0, 30.0]), ChaCha8Rng::seed_from_u64(0));
        for (elo, wrong) in [(0.0, Hypothesis::H1), (30.0, Hypothesis::H0)] {
            let errors = (0..400).filter(|_| {
                let mut standing = Standing::new();
                while sprt.result(&standing).accepted.is_none() {
                    play(&mut standing, elo, &mut random);
                }
                sprt.result(&standing).accepted == Some(wrong)
            });
            assert!((6..=34).contains(&errors.count()));
        }
    }

    #[test]
    fn a_sweep_has_a_finite_rating() {
        let mut standing = Standing::new();
        (0..10).for_each(|game| standing.record(game, 0));
        let (elo, error) = standing.elo();
        assert!((elo - 636.4).abs() < 0.1 && error > 100.0, "{elo} {error}");
        let mut standing = Standing::new();
        standing.record(0, 2);
        assert!(standing.elo().0 + standing.elo().1 > 0.0, "one game proves nothing");
    }
}
