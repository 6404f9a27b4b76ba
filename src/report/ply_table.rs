//! A row of CSV for each scored ply.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use shakmaty::Color;

use crate::chess::notation::{san, uci};
use crate::chess::{GameRecord, GameResult, Line};
use crate::measure::GameScore;

#[derive(Serialize)]
struct Row {
    game: usize,
    ply: usize,
    side: &'static str,
    player: String,
    rating: Option<u16>,
    opponent_rating: Option<u16>,
    base_seconds: Option<f32>,
    increment_seconds: Option<f32>,
    clock_seconds: Option<f32>,
    result: &'static str,
    san: String,
    uci: String,
    legal_moves: usize,
    rank: usize,
    probability: f32,
    bits: f32,
    favourite: String,
    favourite_probability: f32,
    against_bits: Option<f32>,
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// `against` is another model's score of the same plies.
pub fn write_rows(
    out: &mut csv::Writer<impl Write>,
    number: usize,
    game: &GameRecord,
    score: &GameScore,
    against: Option<&GameScore>,
) -> Result<()> {
    let (line, info) = (Line::new(game.start(), &game.moves), &game.info);
    let time = info.time_control.filter(|time| time.base.is_finite());
    for (row, ply) in score.plies.iter().enumerate() {
        let (position, played, mover): (_, _, Color) =
            (line.position_at(ply.index), game.moves[ply.index], game.mover(ply.index));
        out.serialize(Row {
            game: number,
            ply: ply.number + 1,
            side: mover.fold_wb("white", "black"),
            player: inert(&info.players[mover].name),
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
        })?;
    }
    Ok(())
}
