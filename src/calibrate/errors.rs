//! What a move, or a chance for each move, costs in one position.

use std::sync::Arc;

use anyhow::Result;
use rand::Rng;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Move;

use super::positions::Faced;
use super::{Band, Judge};
use crate::base::random::stream;
use crate::chess::Line;
use crate::model::inputs::v1::net_gain;
use crate::model::{Distribution, LoadedModel};
use crate::player::{Analyst, Blend, Opening, Prior};
use crate::search::{Limits, Request};

/// Points of winning chances.
const BLUNDER: f64 = 20.0;
/// Pawns: a piece for a pawn.
const HUNG: i32 = 2;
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
    prediction: Distribution,
    pub persons_move: Move,
    best: (Move, f64),
    /// For each move of the prediction.
    hangs: Vec<bool>,
}

impl<'a> Case<'a> {
    fn new(faced: &Faced, rating: u16, prior: &mut Prior, judge: &'a Judge) -> Result<Self> {
        let line = faced.line();
        let prediction = prior
            .predict(&Request::new(&line, Limits::default()), Some(rating), faced.opponent())?
            .clone();
        let gains: Vec<_> =
            prediction.moves.iter().map(|&it| net_gain(line.position(), it)).collect();
        let bar = gains.iter().copied().max().unwrap_or(0).min(0) - HUNG;
        let hangs = gains.iter().map(|&gain| gain <= bar).collect();
        Ok(Self {
            judge,
            best: judge.best(&line)?,
            line,
            rating,
            prediction,
            persons_move: faced.played(),
            hangs,
        })
    }

    pub fn request(&self) -> Request<'_> {
        Request::new(&self.line, Limits::default())
    }

    pub fn prior(&self) -> Vec<f64> {
        self.prediction.probabilities.iter().copied().map(f64::from).collect()
    }

    /// As the engine makes it with its book on.
    pub fn blend(&self, analyst: &mut Analyst, opening: &Opening, nodes: u64) -> Blend {
        let theory: Vec<_> =
            opening.consult(&self.request()).1.iter().map(|it| it.played).collect();
        Blend::new(
            &mut analyst.begin(self.request()),
            &self.prediction,
            &theory,
            self.rating,
            nodes,
        )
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

/// The means of what `judge_players` finds in each position of the band, on all cores.
pub fn means(
    band: &Band,
    model: &Arc<LoadedModel>,
    judge: &Judge,
    judge_players: impl Fn(&Case, &mut Analyst) -> Result<Vec<Errors>> + Sync,
) -> Result<Vec<Errors>> {
    let chunks = band.positions.par_chunks(25).map(|positions| {
        let (mut analyst, mut prior) = (Analyst::new()?, Prior::new(model.clone()));
        let judged = positions.iter().map(|faced| {
            judge_players(&Case::new(faced, band.rating, &mut prior, judge)?, &mut analyst)
        });
        judged.collect::<Result<Vec<_>>>()
    });
    let judged = chunks.collect::<Result<Vec<_>>>();
    judge.save()?;
    let mut means = vec![];
    for players in judged?.into_iter().flatten() {
        means.resize(players.len(), Errors::default());
        for (mean, errors) in means.iter_mut().zip(players) {
            mean.add(errors, 1.0 / band.positions.len() as f64);
        }
    }
    Ok(means)
}
