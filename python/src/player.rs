//! A player at some strength.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use plywood::{Book, Concession, Decision, Limits, Monitor};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{one_of, raised};
use crate::model::Model;
use crate::position::Position;
use crate::worker::{in_pool, locked, run};

#[pyclass(frozen, module = "plywood._plywood")]
pub struct Player(Mutex<plywood::Player>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    elo: Option<u16>,
    style: String,
    book: bool,
    seed: Option<u64>,
    match_opponent: bool,
    rating_offset: i16,
    adaptive: bool,
    memory_folder: Option<PathBuf>,
}

/// The arguments of `plywood.Decision`.
type Packed = (Option<String>, Option<String>, f64, bool, bool, Option<u16>);

#[pymethods]
impl Player {
    #[new]
    fn new(py: Python<'_>, model: &Model, settings: Settings) -> PyResult<Self> {
        let mut player =
            in_pool(py, || plywood::Player::with_model(&model.model))?.map_err(raised)?;
        settings.elo.map(|rating| player.set_rating(rating)).transpose().map_err(raised)?;
        player.set_style(one_of("style", &settings.style)?);
        player.set_book(settings.book.then(Book::built_in).transpose().map_err(raised)?.as_ref());
        settings.seed.into_iter().for_each(|seed| player.set_seed(seed));
        player.set_matches_opponent(settings.match_opponent);
        player.set_rating_offset(settings.rating_offset);
        player.set_adaptive(settings.adaptive);
        player.set_memory_folder(settings.memory_folder.as_deref());
        Ok(Self(player.into()))
    }

    fn level(&self, py: Python<'_>) -> Option<u16> {
        py.detach(|| locked(&self.0).rating())
    }

    fn new_game(&self, py: Python<'_>, opponent: &str, rating: Option<u16>) -> PyResult<()> {
        let start = || {
            let mut player = locked(&self.0);
            let ended = player.end_game(None);
            player.new_game();
            player.set_opponent_name(opponent);
            player.set_opponent(rating);
            ended
        };
        in_pool(py, start)?.map_err(raised)
    }

    fn end_game(&self, py: Python<'_>, position: Position, result: Option<&str>) -> PyResult<()> {
        let mut game = position.read()?.0;
        result.map(|result| game.set_tags(&[("Result", result)])).transpose().map_err(raised)?;
        in_pool(py, || locked(&self.0).end_game(Some(&game)))?.map_err(raised)
    }

    /// `clock` is the mover's seconds, unless the position has both sides'.
    fn decide(
        &self,
        position: Position,
        nodes: u64,
        clock: Option<f64>,
        increment: f64,
        progress: &Bound<'_, PyAny>,
    ) -> PyResult<Packed> {
        let time = |seconds| {
            Duration::try_from_secs_f64(seconds).map_err(|_| {
                PyValueError::new_err(format!("a clock cannot show {seconds} seconds"))
            })
        };
        let game = position.read()?.0;
        let limits = match position.clock_of(game.turn()).or(clock) {
            Some(left) => Limits::new().clock(time(left)?, time(increment)?),
            None => Limits::new().nodes(nodes),
        };
        run(progress, |monitor: &Monitor| {
            let Decision { played, delay, concession, level, fault, .. } =
                locked(&self.0).decide(&game, &limits, monitor);
            let (uci, san) = played.map(|it| (it.uci, it.san)).unzip();
            let [resigns, draws] =
                [Concession::Resign, Concession::Draw].map(|it| concession == Some(it));
            fault.map_or(Ok((uci, san, delay.as_secs_f64(), resigns, draws, level)), Err)
        })
    }
}
