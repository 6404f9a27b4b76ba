//! A model, and what is asked of it directly.

use std::path::PathBuf;
use std::sync::Mutex;

use plywood::{Condition, Cursor, Prediction};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::arrays::{flat, shaped};
use crate::error::raised;
use crate::position::Position;
use crate::worker::run;

#[pyclass(frozen, module = "plywood._plywood")]
pub struct Model {
    pub model: plywood::Model,
    /// So that a loop over a game computes each ply once.
    cursor: Mutex<Cursor>,
}

/// The arguments of `plywood.Prediction`: the moves in UCI and SAN by turns, their probabilities as
/// bytes, win, draw and loss, the median seconds, the rule that has ended the game, and the ratings used.
type Packed = (
    String,
    Vec<u8>,
    Option<f32>,
    Option<f32>,
    Option<f32>,
    Option<f32>,
    Option<&'static str>,
    Option<u16>,
    Option<u16>,
);

fn predict(cursor: &mut Cursor, position: &Position, top: Option<usize>) -> PyResult<Packed> {
    let (game, condition) = position.read()?;
    let Prediction {
        mut moves,
        outcome,
        thinking_time,
        game_over,
        white_elo_used,
        black_elo_used,
        ..
    } = cursor.set_condition(condition).and_then(|()| cursor.predict(&game)).map_err(raised)?;
    moves.truncate(top.unwrap_or(usize::MAX));
    let words: Vec<_> = moves.iter().flat_map(|it| [&*it.uci, &*it.san]).collect();
    let probabilities = moves.iter().flat_map(|it| it.probability.to_le_bytes()).collect();
    let [win, draw, loss] = outcome.map_or([None; 3], |it| [it.win, it.draw, it.loss].map(Some));
    Ok((
        words.join(" "),
        probabilities,
        win,
        draw,
        loss,
        thinking_time.map(|it| it.quantile(0.5)),
        game_over,
        white_elo_used,
        black_elo_used,
    ))
}

impl Model {
    pub fn of(model: Result<plywood::Model, plywood::Error>) -> PyResult<Self> {
        let model = model.map_err(raised)?;
        Ok(Self { cursor: model.cursor(Condition::new()).map_err(raised)?.into(), model })
    }

    fn fresh_cursor(&self) -> PyResult<Cursor> {
        self.model.cursor(Condition::new()).map_err(raised)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, path: Option<PathBuf>) -> PyResult<Self> {
        py.detach(|| Self::of(path.map_or_else(plywood::Model::built_in, plywood::Model::open)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        py.detach(|| Self::of(plywood::Model::from_bytes(data)))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.model.to_bytes()).map_err(raised)
    }

    fn thinking(&self) -> PyResult<Self> {
        Self::of(self.model.thinking())
    }

    fn save(&self, py: Python<'_>, folder: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(folder)).map_err(raised)
    }

    fn config(&self) -> PyResult<String> {
        self.model.config_json().map_err(raised)
    }

    fn predict(&self, py: Python<'_>, position: Position) -> PyResult<Packed> {
        // Another thread may have it, or have had it when this process was forked.
        py.detach(|| match self.cursor.try_lock() {
            Ok(mut cursor) => predict(&mut cursor, &position, None),
            Err(_) => predict(&mut self.fresh_cursor()?, &position, None),
        })
    }

    /// For each position, its prediction or the error.
    fn predict_many<'py>(
        &self,
        positions: Vec<Position>,
        top: Option<usize>,
        progress: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let predictions: Vec<_> = run(progress, |monitor| {
            let one = |cursor: &mut Option<Cursor>, position| {
                let cursor = match cursor {
                    Some(cursor) => cursor,
                    none => none.insert(self.fresh_cursor()?),
                };
                predict(cursor, position, top)
            };
            let wanted = positions.par_iter().filter(|_| !monitor.is_cancelled());
            Ok(wanted.map_init(|| None, one).collect())
        })?;
        let py = progress.py();
        let convert = |prediction: PyResult<Packed>| match prediction {
            Ok(packed) => Ok(packed.into_pyobject(py)?.into_any()),
            Err(error) => Ok(error.into_value(py).into_bound(py).into_any()),
        };
        predictions.into_iter().map(convert).collect()
    }

    fn hidden_states<'py>(
        &self,
        py: Python<'py>,
        position: Position,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (game, condition) = position.read()?;
        shaped(py, &py.detach(|| self.model.hidden_states(&game, condition)).map_err(raised)?)
    }

    fn inputs<'py>(&self, py: Python<'py>, position: Position) -> PyResult<Bound<'py, PyDict>> {
        let (game, condition) = position.read()?;
        let inputs = py.detach(|| self.model.inputs(&game, condition)).map_err(raised)?;
        let all = PyDict::new(py);
        all.set_item("ids", shaped(py, &inputs.ids)?)?;
        all.set_item("moves", inputs.moves)?;
        all.set_item("played", game.moves().into_iter().map(|it| it.uci).collect::<Vec<_>>())?;
        all.set_item("tokens", flat(py, &inputs.tokens)?)?;
        all.set_item("habits", flat(py, &inputs.habits)?)?;
        if let Some(features) = inputs.features {
            all.set_item("conditions", shaped(py, &features.conditions)?)?;
            all.set_item("facts", shaped(py, &features.facts)?)?;
            all.set_item("squares", shaped(py, &features.squares)?)?;
        }
        Ok(all)
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for (name, array) in self.model.weights().map_err(raised)? {
            all.set_item(name, shaped(py, &array)?)?;
        }
        Ok(all)
    }

    /// Each as the bytes of its floats.
    fn with_weights(&self, weights: Vec<(String, Vec<u8>)>) -> PyResult<Self> {
        let floats =
            |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        Self::of(
            self.model.with_weights(weights.into_iter().map(|(name, bytes)| (name, floats(bytes)))),
        )
    }

    fn encode(&self, words: &str) -> PyResult<Vec<u32>> {
        self.model.encode(words).map_err(raised)
    }

    fn decode(&self, ids: Vec<u32>) -> PyResult<String> {
        self.model.decode(&ids).map_err(raised)
    }
}
