//! A row for each scored ply.

use serde::Serialize;
use shakmaty::Color;

use super::{GameScore, PlyScore};
use crate::chess::notation::{fen, san, uci};
use crate::chess::{Date, GameRecord, GameResult, Line, OpeningName};
use crate::data::pgn::game_id;
use crate::model::Condition;
use crate::predict::Wdl;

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
    /// Lichess's id, or else the game's link, or else a hash of it.
    pub game_id: String,
    /// As the game gives it, in full or not.
    pub date: Date,
    /// That of the latest position with a name, once the move is made.
    pub opening: Option<OpeningName>,
    /// The position before the move.
    pub fen: String,
    /// The bits that the model expected to spend here, whatever was played.
    pub entropy: f32,
    /// The mover's chances before the move. `None` from a moves-only model.
    pub outcome: Option<Wdl>,
    /// By the clocks.
    pub seconds_spent: Option<f32>,
    /// The median of what the model expected.
    pub expected_seconds: Option<f32>,
    /// −log₂ of the probability that it gave to the range of the seconds spent.
    pub time_bits: Option<f32>,
    /// If there was a [`search`](crate::Scoring::search).
    pub quality: Option<Quality>,
}

/// What one short search makes of a move, and of those that people would play in its place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Quality {
    /// For White once the move is made, in pawns. A mate is 100 or −100.
    pub eval: f32,
    /// The search's move, in SAN.
    pub best: String,
    /// Of the mover's winning chances, from 0 to 100.
    pub chances_lost: f32,
    /// The mean of that over what people would play.
    pub expected_chances_lost: f32,
    /// That a person blunders here, whatever was played.
    pub blunder_chance: f32,
    /// `Mistake` or `Blunder`. A game that stays decided has none.
    pub verdict: Option<&'static str>,
}

/// `against` is another model's score of the same plies.
pub fn scored_plies(
    (number, tags): (usize, &[(String, String)]),
    game: &GameRecord,
    score: &GameScore,
    against: Option<&GameScore>,
) -> Vec<ScoredPly> {
    let (line, info) = (Line::new(game.start(), &game.moves), &game.info);
    let (condition, id) = (Condition::of_game(game), game_id(tags, game));
    let openings: Vec<_> = line.opening_names().collect();
    let row = |(row, ply): (usize, &PlyScore)| {
        let (position, played, mover): (_, _, Color) =
            (line.position_at(ply.index), game.moves[ply.index], game.mover(ply.index));
        let time = condition.for_mover(mover).time_control.filter(|time| time.base.is_finite());
        let (detail, seconds_spent) = (&score.details[row], game.thinking_time(ply.index));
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
            game_id: id.clone(),
            date: info.date,
            opening: openings[ply.index + 1],
            fen: fen(position),
            entropy: detail.entropy,
            outcome: detail.outcome,
            seconds_spent,
            expected_seconds: detail.thinking_time.map(|it| it.quantile(0.5)),
            time_bits: detail
                .thinking_time
                .zip(seconds_spent)
                .map(|(it, seconds)| it.bits(seconds)),
            quality: detail.quality.clone(),
        }
    };
    score.plies.iter().enumerate().map(row).collect()
}
