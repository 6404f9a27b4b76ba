//! Sums scores into figures, overall and by slice.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Mean;
use super::correlation::Correlation;
use super::interval::ratio_interval;
use super::score::{GameScore, PlyScore};
use crate::chess::Tier;

const RATING_BAND: u16 = 200;
/// The ply at which each phase starts.
const PHASES: [(usize, &str); 3] =
    [(0, "opening (plies 1-20)"), (20, "middlegame (plies 21-60)"), (60, "endgame (plies 61+)")];

#[derive(Clone, Copy, Default)]
struct Sums {
    bits: Mean,
    top1: f64,
    top5: f64,
    uniform_bits: f64,
    mask_bits: f64,
    illegal: f64,
}

impl Sums {
    fn add(&mut self, game: usize, ply: &PlyScore) {
        self.bits.add(game, ply.bits);
        self.top1 += f64::from(ply.rank < 1);
        self.top5 += f64::from(ply.rank < 5);
        self.uniform_bits += (ply.legal_moves as f64).log2();
        self.mask_bits -= ply.legal_share.log2();
        self.illegal += 1.0 - ply.legal_share;
    }

    fn figures(&self) -> Figures {
        let mean = |sum: f64| sum / self.bits.count as f64;
        Figures {
            plies: self.bits.count,
            bits_per_ply: self.bits.value(),
            perplexity: self.bits.value().exp2(),
            top1: mean(self.top1),
            top5: mean(self.top5),
            uniform_bits_per_ply: mean(self.uniform_bits),
        }
    }
}

/// How well some moves were predicted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Those that were scored.
    pub plies: u64,
    /// The mean of −log₂ of the probability of the move played.
    pub bits_per_ply: f64,
    /// Two to that power.
    pub perplexity: f64,
    /// How often the likeliest move was played, from 0 to 1.
    pub top1: f64,
    /// How often one of the five likeliest was.
    pub top5: f64,
    /// What guessing evenly among the legal moves costs.
    pub uniform_bits_per_ply: f64,
}

/// A part of the plies.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// Such as `A` or `1400-1599`.
    pub name: String,
    /// Of its plies.
    #[serde(flatten)]
    pub figures: Figures,
    /// 95%, for the bits per ply, with games as the units. `None` for one game.
    pub interval: Option<[f64; 2]>,
}

/// A moves-only model without the mask of legal moves.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unmasked {
    /// Among all move tokens, legal or not.
    pub unmasked_bits_per_ply: f64,
    /// The mean share on illegal moves.
    pub illegal_probability: f64,
}

/// How well the time that moves took was predicted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TimeFit {
    /// Those whose time the clocks show.
    pub plies: u64,
    /// Pearson's, between ln(1 + seconds) and what the model expected of that.
    pub correlation: f64,
}

/// A model's figures on some games.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Those with a ply that was scored.
    pub games: usize,
    /// Of those games.
    pub games_with_clocks: usize,
    /// Those whose mover's rating counted as 600 or as 2900, since it is beyond what a model knows.
    pub plies_with_limited_rating: u64,
    /// Of all the plies.
    #[serde(flatten)]
    pub overall: Figures,
    /// 95%, for the bits per ply, by resampling games. `None` for one game.
    pub interval: Option<[f64; 2]>,
    /// If it was asked for.
    #[serde(flatten)]
    pub unmasked: Option<Unmasked>,
    /// If the model predicts it and the games have clocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking_time: Option<TimeFit>,
    /// By the game's tier.
    pub by_tier: Vec<Slice>,
    /// By the mover's rating, in bands of 200.
    pub by_rating: Vec<Slice>,
    /// For plies 1-20, 21-60 and later.
    pub by_phase: Vec<Slice>,
}

/// What a model saves against another on the same games.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The other model's.
    pub bits_per_ply: f64,
    /// The other model's bits per ply less this one's.
    pub gain: f64,
    /// 95%, with each game's two scores kept together.
    pub gain_interval: Option<[f64; 2]>,
    /// What the interval allows for, and what not.
    pub interval_covers: &'static str,
}

const COVERS: &str = "the choice of games only. Two seeds of one config can differ by 0.012 bits; `plywood compare` allows for that";

#[derive(Default)]
pub struct Totals {
    /// Bits and plies.
    games: Vec<(f64, f64)>,
    games_with_clocks: usize,
    plies_with_limited_rating: u64,
    overall: Sums,
    times: Correlation,
    tiers: BTreeMap<Option<Tier>, Sums>,
    ratings: BTreeMap<Option<u16>, Sums>,
    phases: BTreeMap<usize, Sums>,
}

impl Report {
    /// A sentence, if some ratings were not taken as they stand.
    pub fn limited_ratings(&self) -> Option<String> {
        let plies = self.plies_with_limited_rating;
        (plies > 0).then(|| {
            format!("In {plies} plies a rating under 600 counts as 600, or one over 2900 as 2900.")
        })
    }
}

impl Totals {
    pub fn add(&mut self, games: &[GameScore]) {
        for game in games.iter().filter(|game| !game.plies.is_empty()) {
            self.games.push((game.plies.iter().map(|ply| ply.bits).sum(), game.plies.len() as f64));
            self.games_with_clocks += usize::from(game.has_clocks);
            let number = self.games.len();
            for ply in &game.plies {
                let band = ply.rating.map(|rating| rating / RATING_BAND * RATING_BAND);
                let phase = PHASES.partition_point(|&(start, _)| start <= ply.number) - 1;
                self.overall.add(number, ply);
                self.plies_with_limited_rating += u64::from(ply.is_rating_limited);
                ply.log_times.into_iter().for_each(|pair| self.times.add(pair));
                self.tiers.entry(game.tier).or_default().add(number, ply);
                self.ratings.entry(band).or_default().add(number, ply);
                self.phases.entry(phase).or_default().add(number, ply);
            }
        }
    }

    pub fn games(&self) -> usize {
        self.games.len()
    }

    pub fn figures(&self) -> Figures {
        self.overall.figures()
    }

    /// Both totals must be of the same plies.
    pub fn against(&self, other: &Self, seed: u64) -> Comparison {
        let pairs = self.games.iter().zip(&other.games);
        let gains: Vec<_> = pairs.map(|(own, others)| (others.0 - own.0, own.1)).collect();
        let bits_per_ply = other.figures().bits_per_ply;
        let gain = bits_per_ply - self.figures().bits_per_ply;
        Comparison {
            bits_per_ply,
            gain,
            gain_interval: ratio_interval(&gains, seed),
            interval_covers: COVERS,
        }
    }

    pub fn report(&self, with_unmasked: bool, seed: u64) -> Report {
        fn slices<K>(sums: &BTreeMap<K, Sums>, name: impl Fn(&K) -> String) -> Vec<Slice> {
            sums.iter()
                .map(|(key, sums)| Slice {
                    name: name(key),
                    figures: sums.figures(),
                    interval: sums.bits.interval(),
                })
                .collect()
        }
        let Sums { bits, mask_bits, illegal, .. } = self.overall;
        Report {
            games: self.games(),
            games_with_clocks: self.games_with_clocks,
            plies_with_limited_rating: self.plies_with_limited_rating,
            overall: self.figures(),
            interval: ratio_interval(&self.games, seed),
            unmasked: with_unmasked.then_some(Unmasked {
                unmasked_bits_per_ply: bits.value() + mask_bits / bits.count as f64,
                illegal_probability: illegal / bits.count as f64,
            }),
            thinking_time: (self.times.coefficient())
                .map(|correlation| TimeFit { plies: self.times.pairs, correlation }),
            by_tier: slices(&self.tiers, |tier| {
                tier.map_or("neither".into(), |tier| format!("{tier:?}"))
            }),
            by_rating: slices(&self.ratings, |band| {
                band.map_or("unknown".into(), |low| format!("{low}-{}", low + RATING_BAND - 1))
            }),
            by_phase: slices(&self.phases, |&phase| PHASES[phase].1.into()),
        }
    }
}
