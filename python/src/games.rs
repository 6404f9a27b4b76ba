//! Where games come from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use plywood::{Date, GameIter, Keep, Monitor};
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
    player: Option<String>,
    limit: Option<u64>,
    keep: Option<String>,
    min_rating: Option<u16>,
    max_rating: Option<u16>,
    min_seconds: Option<u32>,
    max_plies: Option<usize>,
    since: Option<String>,
    until: Option<String>,
    rating_offset: Option<i16>,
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
        let keep =
            |name: String| one_of("keep", &name, &[("all", Keep::All), ("tiers", Keep::Tiers)]);
        let games = games
            .player(self.player.as_deref())
            .limit(self.limit)
            .keep(self.keep.map(keep).transpose()?)
            .min_rating(self.min_rating)
            .max_rating(self.max_rating)
            .min_seconds(self.min_seconds)
            .max_plies(self.max_plies)
            .since(date(self.since)?)
            .until(date(self.until)?)
            .rating_offset(self.rating_offset);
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
