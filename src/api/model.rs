use std::path::Path;

use serde::Serialize;

use super::{Error, Game, check_rating};
use crate::chess::{GameInfo, Line, RATINGS, TimeControl, notation};
use crate::data::{GameReader, Source};
use crate::measure::{Scorer, Totals};
use crate::model::{self, Condition, Distribution, Predictor};

/// A model of how people play. It runs on the CPU, and threads can share it.
pub struct Model(model::LoadedModel);

/// A legal move, and how likely a person is to play it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
    /// From 0 to 1.
    pub probability: f32,
}

/// How well a model predicts some games.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entropy {
    /// Those that were scored.
    pub games: u64,
    /// Games that could not be read, or had no move.
    pub skipped: u64,
    /// The moves of both sides.
    pub plies: u64,
    /// The mean of −log₂ of the probability of the move played.
    pub bits_per_ply: f64,
    /// How often the likeliest move was played, from 0 to 1.
    pub top1: f64,
}

impl Candidate {
    /// Likeliest first.
    pub(crate) fn all(line: &Line, prediction: &Distribution) -> Vec<Self> {
        let candidate = |(&legal, &probability)| Self {
            uci: notation::uci(legal),
            san: notation::san(line.position(), legal),
            probability,
        };
        let mut moves: Vec<_> =
            prediction.moves.iter().zip(&prediction.probabilities).map(candidate).collect();
        moves.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        moves
    }
}

impl Model {
    /// The model that the commands use without `--model`.
    pub fn built_in() -> Result<Self, Error> {
        model::LoadedModel::open(None).map(Self).map_err(Error)
    }

    /// A folder that `plywood train` or `plywood fit` wrote.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        model::LoadedModel::open(Some(folder.as_ref())).map(Self).map_err(Error)
    }

    /// Every legal move, likeliest first, between two players of this Lichess rating at 600+0.
    /// Without a rating, the model is told nothing.
    pub fn predict(&self, game: &Game, rating: Option<u16>) -> Result<Vec<Candidate>, Error> {
        let rating = rating.map(|rating| check_rating(rating, RATINGS)).transpose()?;
        let mut info =
            GameInfo { time_control: rating.and(Some(TimeControl::RAPID)), ..GameInfo::default() };
        info.players.iter_mut().for_each(|player| player.rating = rating);
        let condition = Condition::of_game(&info, &self.0.config.tiers);
        let mut predictor = Predictor::new(&self.0, Some(condition));
        Ok(Candidate::all(&game.0, predictor.predict(&game.0).map_err(Error)?))
    }

    /// Scores whatever `plywood entropy` takes as games, by their own ratings, on all cores.
    pub fn entropy(&self, games: impl AsRef<Path>) -> Result<Entropy, Error> {
        let sources = Source::find(&[games.as_ref().into()]).map_err(Error)?;
        let (scorer, mut totals) = (Scorer::of_every_move(&self.0), Totals::default());
        let tally = GameReader::new(sources)
            .read(|batch| scorer.score_all(&batch).map(|scores| totals.add(&scores)))
            .map_err(Error)?;
        if totals.games() == 0 {
            return Err(Error(tally.nothing_left("")));
        }
        let (figures, games) = (totals.figures(), totals.games() as u64);
        Ok(Entropy {
            games,
            skipped: tally.read - games,
            plies: figures.plies,
            bits_per_ply: figures.bits_per_ply,
            top1: figures.top1,
        })
    }
}
