//! The columns of the table of plies, for every format and for Python.

use super::{Quality, ScoredPly};
use crate::data::Column;

impl ScoredPly {
    /// These rows by column, as the table of plies has them, with or without the search's.
    pub fn columns(plies: &[Self], has_search: bool) -> Vec<(&'static str, Column)> {
        let integers =
            |of: fn(&Self) -> Option<i64>| Column::Integer(plies.iter().map(of).collect());
        let floats = |of: fn(&Self) -> Option<f32>| Column::Float(plies.iter().map(of).collect());
        let texts = |of: fn(&Self) -> &str| {
            Column::Text(
                plies.iter().map(of).map(|text| (!text.is_empty()).then(|| text.into())).collect(),
            )
        };
        let mut columns = vec![
            ("game", integers(|it| Some(it.game as i64))),
            ("ply", integers(|it| Some(it.ply as i64))),
            ("side", texts(|it| it.side)),
            ("player", texts(|it| &it.player)),
            ("rating", integers(|it| it.rating.map(i64::from))),
            ("opponent_rating", integers(|it| it.opponent_rating.map(i64::from))),
            ("base_seconds", floats(|it| it.base_seconds)),
            ("increment_seconds", floats(|it| it.increment_seconds)),
            ("clock_seconds", floats(|it| it.clock_seconds)),
            ("result", texts(|it| it.result)),
            ("san", texts(|it| &it.san)),
            ("uci", texts(|it| &it.uci)),
            ("legal_moves", integers(|it| Some(it.legal_moves as i64))),
            ("rank", integers(|it| Some(it.rank as i64))),
            ("probability", floats(|it| Some(it.probability))),
            ("bits", floats(|it| Some(it.bits))),
            ("favourite", texts(|it| &it.favourite)),
            ("favourite_probability", floats(|it| Some(it.favourite_probability))),
            ("against_bits", floats(|it| it.against_bits)),
            ("game_id", texts(|it| &it.game_id)),
            (
                "date",
                Column::Date(plies.iter().map(|it| Some(it.date.day()?.to_epoch_days())).collect()),
            ),
            ("eco", texts(|it| it.opening.map_or("", |it| it.eco))),
            ("opening", texts(|it| it.opening.map_or("", |it| it.name))),
            ("fen", texts(|it| &it.fen)),
            ("entropy", floats(|it| Some(it.entropy))),
            ("win", floats(|it| Some(it.outcome?.win))),
            ("draw", floats(|it| Some(it.outcome?.draw))),
            ("loss", floats(|it| Some(it.outcome?.loss))),
            ("seconds_spent", floats(|it| it.seconds_spent)),
            ("expected_seconds", floats(|it| it.expected_seconds)),
            ("time_bits", floats(|it| it.time_bits)),
        ];
        let searched = |of: fn(&Quality) -> f32| {
            Column::Float(plies.iter().map(|it| it.quality.as_ref().map(of)).collect())
        };
        if has_search {
            columns.extend([
                ("eval", searched(|it| it.eval)),
                ("best", texts(|it| it.quality.as_ref().map_or("", |it| &it.best))),
                ("chances_lost", searched(|it| it.chances_lost)),
                ("expected_chances_lost", searched(|it| it.expected_chances_lost)),
                ("blunder_chance", searched(|it| it.blunder_chance)),
                (
                    "verdict",
                    texts(|it| it.quality.as_ref().and_then(|it| it.verdict).unwrap_or_default()),
                ),
            ]);
        }
        columns
    }
}
