//! Where games come from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use plywood::{Date, GameIter, Keep, Monitor, Part, Side, Speed};
use pyo3::prelude::*;

use crate::error::{one_of, raised};
use crate::worker::{locked, run, warn};

/// `plywood.Games`
#[derive(FromPyObject)]
pub struct Games {
    #[pyo3(attribute("_paths"))]
    paths: Vec<PathBuf>,
    #[pyo3(attribute("_text"))]
    text: Option<String>,
    #[pyo3(attribute("_players"))]
    players: Vec<String>,
    color: Option<String>,
    #[pyo3(attribute("_speeds"))]
    speeds: Vec<String>,
    rated_from: Option<u16>,
    max_rating: Option<u16>,
    time_from: Option<u32>,
    since: Option<String>,
    until: Option<String>,
    games: Option<u64>,
    last: Option<u64>,
    part: Option<String>,
    keep: Option<String>,
    max_plies: Option<usize>,
    rating_offset: Option<i16>,
    encoding: Option<String>,
    columns: BTreeMap<String, String>,
}

impl Games {
    pub fn open(self) -> PyResult<plywood::Games> {
        let games = match self.text {
            Some(text) => plywood::Games::from_pgn(text),
            None if self.paths.is_empty() => plywood::Games::example(),
            None => plywood::Games::open_all(self.paths).map_err(raised)?,
        };
        let date =
            |text: Option<String>| text.map(|it| it.parse::<Date>()).transpose().map_err(raised);
        let speeds = self.speeds.iter().map(|name| one_of::<Speed>("speed", name));
        let games = (self.players.iter().fold(games, |games, name| games.player(&**name)))
            .color(self.color.map(|name| one_of::<Side>("color", &name)).transpose()?)
            .speed(speeds.collect::<PyResult<Vec<_>>>()?)
            .rated_from(self.rated_from)
            .max_rating(self.max_rating)
            .time_from(self.time_from)
            .since(date(self.since)?)
            .until(date(self.until)?)
            .games(self.games)
            .last(self.last)
            .part(self.part.map(|it| it.parse::<Part>()).transpose().map_err(raised)?)
            .keep(self.keep.map(|name| one_of::<Keep>("keep", &name)).transpose()?)
            .max_plies(self.max_plies)
            .rating_offset(self.rating_offset)
            .encoding(self.encoding.as_deref())
            .map_err(raised)?;
        self.columns
            .iter()
            .try_fold(games, |games, (field, name)| games.column(field, name))
            .map_err(raised)
    }
}

#[pyclass(frozen, module = "plywood._plywood")]
pub struct Reader(Mutex<GameIter>);

#[pymethods]
impl Reader {
    #[new]
    fn new(games: Games) -> PyResult<Self> {
        Ok(Self(games.open()?.iter(&Monitor::new()).into()))
    }

    /// The next games as PGN, and none at the end.
    fn read(&self, count: usize, progress: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        let games: Vec<_> = run(progress, |_| {
            locked(&self.0).by_ref().take(count).map(|it| Ok(it?.to_pgn())).collect()
        })?;
        if games.is_empty() {
            let tally = locked(&self.0).tally().clone();
            warn(progress, &tally)?;
        }
        Ok(games)
    }
}

#[pyfunction]
pub fn faults(games: Games, progress: &Bound<'_, PyAny>) -> PyResult<String> {
    let games = games.open()?;
    let (faults, tally) = run(progress, |monitor| games.faults(monitor))?;
    warn(progress, &tally).and_then(|()| crate::json(&faults))
}
