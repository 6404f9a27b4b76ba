//! What a move, or a chance for each move, costs in one position.

use anyhow::Result;
use rand::Rng;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Move;

use super::positions::Faced;
use super::{Band, Judge};
use crate::base::random::stream;
use crate::chess::{Line, Phase};
use crate::model::Distribution;
use crate::play::{BLUNDER, Blend, Prior, Skill, hanging};
use crate::predict::{Model, Tilt};
use crate::search::book::Book;
use crate::search::{Request, ShortSearch, StopRules};

/// A move is judged with this many times its prior as the chance.
const DRAWS: f64 = 3.0;

/// Sums over positions, or their means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Errors {
    /// Points of winning chances, by the judge.
    pub loss: f64,
    pub blunders: f64,
    /// Moves that leave a piece or a mate to the capture search, where another move does not.
    pub hung_pieces: f64,
    /// Spent on the person's move. Only for a player whose chances are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<f64>,
}

impl Errors {
    /// Figure by figure, without the bits.
    pub(super) fn combined(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            loss: with(self.loss, other.loss),
            blunders: with(self.blunders, other.blunders),
            hung_pieces: with(self.hung_pieces, other.hung_pieces),
            bits: None,
        }
    }

    fn add(&mut self, other: Self, weight: f64) {
        self.loss += weight * other.loss;
        self.blunders += weight * other.blunders;
        self.hung_pieces += weight * other.hung_pieces;
        self.bits = other.bits.map(|bits| self.bits.unwrap_or(0.0) + weight * bits).or(self.bits);
    }
}

/// One position, ready to judge players on.
pub struct Case<'a> {
    judge: &'a Judge,
    pub line: Line,
    rating: u16,
    model: Distribution,
    /// The same with the correction.
    prediction: Distribution,
    pub persons_move: Move,
    best: (Move, f64),
    /// For each move of the prediction.
    hangs: Vec<bool>,
}

impl<'a> Case<'a> {
    fn new(faced: &Faced, rating: u16, prior: &mut Prior, judge: &'a Judge) -> Result<Self> {
        let line = faced.line();
        let request = Request::new(&line, StopRules::default());
        let model = prior.predict(&request, Some(rating), faced.opponent())?.clone();
        let prediction = prior.corrected(&request, &model)?.into_owned();
        let hangs = hanging(line.position(), &prediction.moves);
        Ok(Self {
            judge,
            best: judge.best(&line)?,
            line,
            rating,
            model,
            prediction,
            persons_move: faced.played(),
            hangs,
        })
    }

    pub fn request(&self) -> Request<'_> {
        Request::new(&self.line, StopRules::default())
    }

    /// The model's chances, without the correction and with it.
    pub fn priors(&self) -> [Vec<f64>; 2] {
        [&self.model, &self.prediction]
            .map(|it| it.probabilities.iter().copied().map(f64::from).collect())
    }

    /// The engine's chances for any tilt, with its book on, over all the skills that it may draw.
    pub fn blend(&self, book: &Book, nodes: u64) -> Result<impl Fn(Tilt) -> Vec<f64> + use<>> {
        let theory: Vec<_> = book.consult(&self.request()).1.iter().map(|it| it.played).collect();
        let (position, mut blends) = (self.line.position(), Vec::<(Blend, f64)>::new());
        for (skill, share) in Skill::mixture(self.rating, position) {
            match blends.last_mut() {
                Some((blend, sum)) if blend.holds_for(skill, position) => *sum += share,
                _ => {
                    let blend = |it: &mut ShortSearch| {
                        Blend::new(it, &self.prediction, &theory, skill, nodes)
                    };
                    blends.push((ShortSearch::run(self.request(), blend)?, share));
                }
            }
        }
        let moves = self.prediction.moves.len();
        Ok(move |tilt| {
            let mut sums = vec![0.0; moves];
            for (blend, share) in &blends {
                sums.iter_mut().zip(blend.chances(tilt)).for_each(|(sum, it)| *sum += share * it);
            }
            sums
        })
    }

    pub fn of_move(&self, played: Move) -> Result<Errors> {
        let (best, chances) = self.best;
        let loss = match played == best {
            true => 0.0,
            false => (chances - self.judge.chances_after(&self.line, played)?).max(0.0),
        };
        let hangs = self.prediction.moves.iter().zip(&self.hangs).any(|it| it == (&played, &true));
        Ok(Errors {
            loss,
            blunders: (loss >= BLUNDER).into(),
            hung_pieces: hangs.into(),
            bits: None,
        })
    }

    /// The errors to expect of each set of chances. Judging every move would take too long, so a
    /// sample is judged, and each counts for more as it was less likely to be drawn. The sample
    /// depends on the prior alone, which lets all the players share it.
    pub fn of_chances(&self, players: &[Vec<f64>]) -> Result<Vec<Errors>> {
        let mut expected = vec![Errors::default(); players.len()];
        let mut due: f64 = stream(0, self.line.fingerprint()).random();
        for (index, &played) in self.prediction.moves.iter().enumerate() {
            let inclusion = (DRAWS * f64::from(self.prediction.probabilities[index])).min(1.0);
            due -= inclusion;
            let mut errors = Errors::default();
            if due < 0.0 {
                due += 1.0;
                errors.add(self.of_move(played)?, 1.0 / inclusion);
            }
            errors.hung_pieces = self.hangs[index].into();
            for (sum, chances) in expected.iter_mut().zip(players) {
                sum.add(errors, chances[index]);
                if played == self.persons_move {
                    sum.bits = Some(-chances[index].log2());
                }
            }
        }
        Ok(expected)
    }
}

/// The errors of some players, summed over positions.
#[derive(Clone, Default)]
pub struct Sums {
    pub positions: usize,
    players: Vec<Errors>,
}

impl Sums {
    fn add(&mut self, positions: usize, players: &[Errors]) {
        self.positions += positions;
        self.players.resize(self.players.len().max(players.len()), Errors::default());
        self.players.iter_mut().zip(players).for_each(|(sum, errors)| sum.add(*errors, 1.0));
    }

    pub fn total(parts: &[Self]) -> Self {
        let mut total = Self::default();
        parts.iter().for_each(|part| total.add(part.positions, &part.players));
        total
    }

    pub fn means(&self) -> Vec<Errors> {
        let mut means = vec![Errors::default(); self.players.len()];
        for (mean, sum) in means.iter_mut().zip(&self.players) {
            mean.add(*sum, 1.0 / self.positions as f64);
        }
        means
    }
}

/// What `judge_players` finds in the positions of the band, for each [`Phase`], on all cores.
pub fn sums(
    band: &Band,
    model: &Model,
    judge: &Judge,
    judge_players: impl Fn(&Case) -> Result<Vec<Errors>> + Sync,
) -> Result<[Sums; 3]> {
    let chunks = band.positions.par_chunks(25).map(|positions| {
        let mut prior = Prior::new(model);
        let mut sums: [Sums; 3] = Default::default();
        for faced in positions {
            let case = Case::new(faced, band.rating, &mut prior, judge)?;
            let phase = Phase::of(case.line.position());
            sums[phase as usize].add(1, &judge_players(&case)?);
        }
        Ok(sums)
    });
    let chunks = chunks.collect::<Result<Vec<_>>>();
    judge.save()?;
    let mut sums: [Sums; 3] = Default::default();
    for chunk in chunks? {
        sums.iter_mut().zip(chunk).for_each(|(sum, part)| sum.add(part.positions, &part.players));
    }
    Ok(sums)
}
