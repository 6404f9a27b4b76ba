//! A row for each scored ply.

use serde::Serialize;
use shakmaty::Color;

use super::{GameScore, PlyScore};
use crate::chess::notation::{san, uci};
use crate::chess::{GameRecord, GameResult, Line};
use crate::model::Condition;

/// One move of a game, and what a model made of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ScoredPly {
    /// From 1, among the games that were not skipped.
    pub game: usize,
    /// White's first move is ply 1.
    pub ply: usize,
    /// `white` or `black`.
    pub side: &'static str,
    /// The mover's name, or empty.
    pub player: String,
    /// The mover's.
    pub rating: Option<u16>,
    /// The other side's.
    pub opponent_rating: Option<u16>,
    /// Of the mover's time control.
    pub base_seconds: Option<f32>,
    /// Likewise.
    pub increment_seconds: Option<f32>,
    /// The mover's time before the move.
    pub clock_seconds: Option<f32>,
    /// For the mover: `win`, `draw`, `loss`, or empty.
    pub result: &'static str,
    /// The move played.
    pub san: String,
    /// The same in long algebraic.
    pub uci: String,
    /// How many there were.
    pub legal_moves: usize,
    /// The likeliest move has rank 1.
    pub rank: usize,
    /// Of the move played.
    pub probability: f32,
    /// −log₂ of that.
    pub bits: f32,
    /// The likeliest move, in SAN.
    pub favourite: String,
    /// Its probability.
    pub favourite_probability: f32,
    /// Another model's bits, in a comparison.
    pub against_bits: Option<f32>,
}

/// `against` is another model's score of the same plies.
pub fn scored_plies(
    number: usize,
    game: &GameRecord,
    score: &GameScore,
    against: Option<&GameScore>,
) -> Vec<ScoredPly> {
    let (line, info) = (Line::new(game.start(), &game.moves), &game.info);
    let condition = Condition::of_game(game);
    let row = |(row, ply): (usize, &PlyScore)| {
        let (position, played, mover): (_, _, Color) =
            (line.position_at(ply.index), game.moves[ply.index], game.mover(ply.index));
        let time = condition.for_mover(mover).time_control.filter(|time| time.base.is_finite());
        ScoredPly {
            game: number,
            ply: ply.number + 1,
            side: mover.fold_wb("white", "black"),
            player: info.players[mover].name.clone(),
            rating: ply.rating,
            opponent_rating: info.players[!mover].rating,
            base_seconds: time.map(|time| time.base),
            increment_seconds: time.map(|time| time.increment),
            clock_seconds: game.clock_before(ply.index),
            // A spreadsheet would take `1-0` for a date.
            result: info
                .result
                .map_or("", |result: GameResult| ["win", "draw", "loss"][result.index_for(mover)]),
            san: san(position, played),
            uci: uci(played),
            legal_moves: ply.legal_moves,
            rank: ply.rank + 1,
            probability: (-ply.bits).exp2() as f32,
            bits: ply.bits.abs() as f32,
            favourite: san(position, ply.favourite.0),
            favourite_probability: ply.favourite.1,
            against_bits: against.map(|it| it.plies[row].bits.abs() as f32),
        }
    };
    score.plies.iter().enumerate().map(row).collect()
}
