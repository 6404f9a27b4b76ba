//! A position and its players, as the package has written them down.

use std::time::Duration;

use plywood::{Condition, Game, Side, TimeControl};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{one_of, raised};

/// `plywood._positions.Position`
#[derive(FromPyObject)]
pub struct Position(
    /// A FEN, moves or PGN.
    String,
    /// Played from there, in UCI.
    Vec<String>,
    /// White's rating, and Black's.
    (Option<u16>, Option<u16>),
    Option<String>,
    /// The tier.
    Option<String>,
    /// White's seconds, and Black's.
    Option<(f32, f32)>,
);

impl Position {
    pub fn clock_of(&self, side: Side) -> Option<f64> {
        self.5.map(|(white, black)| if side == Side::White { white } else { black }.into())
    }

    /// It needs no GIL.
    pub fn read(&self) -> PyResult<(Game, Condition)> {
        let Self(text, moves, (white, black), time_control, tier, clocks) = self;
        let mut game = Game::from_text(text).map_err(raised)?;
        moves.iter().try_for_each(|uci| game.play_uci(uci)).map_err(raised)?;
        if let Some((white, black)) = *clocks {
            let clock = |seconds| {
                Duration::try_from_secs_f32(seconds).map_err(|_| {
                    PyValueError::new_err(format!("a clock cannot show {seconds} seconds"))
                })
            };
            game.set_clocks(clock(white)?, clock(black)?);
        }
        let time_control =
            time_control.as_deref().map(str::parse::<TimeControl>).transpose().map_err(raised)?;
        let mut condition = Condition::new();
        if let Some(tier) = tier {
            condition = condition.tier(one_of("tier", tier)?);
        }
        let given = condition.white_rating(*white).black_rating(*black).time_control(time_control);
        let condition = game.condition_given(given);
        Ok((game, condition))
    }
}

/// The ECO code, and the name.
#[pyfunction]
pub fn opening(position: Position) -> PyResult<Option<(&'static str, &'static str)>> {
    Ok(position.read()?.0.opening().map(|it| (it.eco, it.name)))
}
