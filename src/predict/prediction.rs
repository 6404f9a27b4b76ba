//! What a model expects in a position.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::Model;
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::{Game, GameResult, Line, Move};
use crate::model::{Condition, Distribution, Predictor, ThinkingTime, Transformer};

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

/// The chances of each result, from 0 to 1, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wdl {
    /// It wins.
    pub win: f32,
    /// The game is drawn.
    pub draw: f32,
    /// It loses.
    pub loss: f32,
}

impl Wdl {
    /// From the order of `GameResult::ALL`.
    pub(super) fn for_side([white, draw, black]: [f32; 3], side: Color) -> Self {
        Self { win: side.fold_wb(white, black), draw, loss: side.fold_wb(black, white) }
    }
}

/// What a model expects in one position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// Every legal move, likeliest first, given that the game goes on.
    pub moves: Vec<Candidate>,
    /// How the game will end. `None` from a moves-only model, unless it has ended.
    pub outcome: Option<Wdl>,
    /// That it ends right here, as by a resignation. What is short of 1 is that it goes on.
    pub ends_now: Wdl,
    /// How long the move will take. `None` from a model that has not learned it, or with no move to make.
    pub thinking_time: Option<ThinkingTime>,
    /// The rule that has ended the game without a claim, such as `checkmate`.
    pub game_over: Option<&'static str>,
    /// The rating that the model took for White, after its defaults and within the 600 to 2900 that it knows.
    pub white_elo_used: Option<u16>,
    /// Likewise.
    pub black_elo_used: Option<u16>,
}

impl Prediction {
    fn new(line: &Line, told: &Condition, distribution: &Distribution) -> Self {
        let (position, ending) = (line.position(), line.ending());
        let candidate = |(&legal, &probability)| {
            let Move { uci, san } = Move::new(position, legal);
            Candidate { uci, san, probability }
        };
        let mut moves: Vec<_> =
            distribution.moves.iter().zip(&distribution.probabilities).map(candidate).collect();
        moves.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let settled =
            ending.map(|it| GameResult::ALL.map(|result| f32::from(result == it.result())));
        let for_mover = |chances| Wdl::for_side(chances, position.turn());
        Self {
            moves,
            outcome: settled.or(distribution.outcome).map(for_mover),
            ends_now: for_mover(settled.unwrap_or(distribution.results)),
            thinking_time: distribution.thinking_time.filter(|_| ending.is_none()),
            game_over: ending.map(Into::into),
            white_elo_used: told.ratings_used().white,
            black_elo_used: told.ratings_used().black,
        }
    }
}

/// Predicts along a game, and keeps its KV cache as the game grows or is taken back. Each call
/// computes only the plies that the game does not share with the one before.
///
/// ```
/// use plywood::{Condition, Game, Model};
///
/// let mut cursor = Model::built_in()?.cursor(Condition::new().rating(1500))?;
/// let mut game = Game::default();
/// for _ in 0..4 {
///     let likeliest = cursor.predict(&game)?.moves.remove(0);
///     game.play(&likeliest.san)?;
/// }
/// game.undo();
/// assert_eq!(cursor.predict(&game)?.moves[0].san, "Nc6");
/// # Ok::<(), plywood::Error>(())
/// ```
pub struct Cursor {
    predictor: Predictor<Arc<Transformer>>,
    model: Model,
}

impl Cursor {
    pub(crate) fn new(model: &Model, condition: Condition) -> Self {
        Self {
            predictor: Predictor::new(model.transformer.clone(), Some(condition)),
            model: model.clone(),
        }
    }

    /// What comes after the line.
    pub(crate) fn after(&mut self, line: &Line) -> Result<Cow<'_, Distribution>> {
        let told = self.predictor.condition();
        self.model.corrected((line, line.moves().len()), &told, self.predictor.predict(line)?)
    }

    /// Before each of these plies, which are in order. The corrections are made on all cores.
    pub(crate) fn at_plies(&mut self, line: &Line, plies: &[usize]) -> Result<Vec<Distribution>> {
        let (told, Some(&last)) = (self.predictor.condition(), plies.last()) else {
            return Ok(vec![]);
        };
        let (all, model) = (self.predictor.predict_all(&line.part(0..last))?, &self.model);
        let correct =
            |&ply: &usize| Ok(model.corrected((line, ply), &told, &all[ply])?.into_owned());
        plies.par_iter().map(correct).collect()
    }

    /// The same, but corrected if the model can think. What it has computed stays.
    pub(crate) fn thinking_if_able(self) -> Self {
        Self { model: self.model.thinking_if_able(), ..self }
    }

    /// Another condition empties the cache.
    pub fn set_condition(&mut self, condition: Condition) -> Result<(), Error> {
        condition.checked().map(|condition| self.predictor.set_condition(condition))
    }

    /// The same, bit for bit, as [`Model::predict_with`].
    pub fn predict(&mut self, game: &Game) -> Result<Prediction, Error> {
        let told = self.predictor.condition();
        Ok(Prediction::new(&game.line, &told, &*self.after(&game.line).or_kind(ErrorKind::Other)?))
    }

    /// For as many games as [`Model::games_at_once`]. The outer error is the device's.
    pub(crate) fn predict_each(
        &mut self,
        games: &[(&Game, Condition)],
    ) -> Result<Vec<Result<Prediction, Error>>, Error> {
        if !self.model.transformer.takes_batches() {
            let alone = |&(game, condition)| {
                self.set_condition(condition).and_then(|()| self.predict(game))
            };
            return Ok(games.iter().map(alone).collect());
        }
        let (model, mut predictions) = (&self.model.transformer, vec![]);
        for batch in model.batches(games, |it| it.0.line.moves().len()) {
            let lines: Vec<_> =
                batch.iter().map(|it| (it.0.line.clone(), it.1.checked().ok())).collect();
            let found = model.predict_lines(&lines).or_kind(ErrorKind::Other)?;
            predictions.extend(batch.iter().zip(found).map(
                |(&(Game { line, .. }, condition), found)| {
                    let (last, told) =
                        (line.moves().len(), condition.checked()?.completed(&model.config));
                    let distribution = self.model.corrected((line, last), &told, &found[last]);
                    Ok(Prediction::new(line, &told, &*distribution.or_kind(ErrorKind::Other)?))
                },
            ));
        }
        Ok(predictions)
    }
}
