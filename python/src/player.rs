//! A player at some strength.

use std::sync::Mutex;
use std::time::Duration;

use plywood::{Book, Limits, Monitor};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{one_of, raised};
use crate::model::Model;
use crate::position::Position;
use crate::worker::{in_pool, locked, run};

#[pyclass(frozen, module = "plywood._plywood")]
pub struct Player(Mutex<plywood::Player>);

#[pymethods]
impl Player {
    #[new]
    fn new(
        py: Python<'_>,
        model: &Model,
        rating: Option<u16>,
        opponent: Option<u16>,
        style: &str,
        book: bool,
        seed: Option<u64>,
    ) -> PyResult<Self> {
        let mut player =
            in_pool(py, || plywood::Player::with_model(&model.model))?.map_err(raised)?;
        rating.map(|rating| player.set_rating(rating)).transpose().map_err(raised)?;
        player.set_opponent(opponent);
        player.set_style(one_of("style", style)?);
        player.set_book(book.then(Book::built_in).transpose().map_err(raised)?.as_ref());
        seed.into_iter().for_each(|seed| player.set_seed(seed));
        Ok(Self(player.into()))
    }

    fn new_game(&self, py: Python<'_>) -> PyResult<()> {
        in_pool(py, || locked(&self.0).new_game())
    }

    /// `clock` is the seconds left, and the increment.
    fn choose(
        &self,
        position: Position,
        nodes: u64,
        clock: Option<(f64, f64)>,
        progress: &Bound<'_, PyAny>,
    ) -> PyResult<Option<String>> {
        let time = |seconds| {
            Duration::try_from_secs_f64(seconds).map_err(|_| {
                PyValueError::new_err(format!("a clock cannot show {seconds} seconds"))
            })
        };
        let limits = match clock {
            Some((left, increment)) => Limits::new().clock(time(left)?, time(increment)?),
            None => Limits::new().nodes(nodes),
        };
        let game = position.read()?.0;
        run(progress, |monitor: &Monitor| {
            let decision = locked(&self.0).decide(&game, &limits, monitor);
            decision.fault.map_or(Ok(decision.played.map(|played| played.uci)), Err)
        })
    }
}
