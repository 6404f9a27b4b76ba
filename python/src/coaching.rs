//! Motifs, puzzles and scouting. Their figures go back as JSON, with the keys that the commands print.

use std::path::PathBuf;

use plywood::{Motif, Puzzle, Puzzling, Scouting};
use pyo3::prelude::*;

use crate::error::{one_of, raised};
use crate::games::Games;
use crate::json;
use crate::model::Model;
use crate::position::Position;
use crate::worker::{run, warn};

#[pyfunction]
pub fn motifs(position: Position, line: &str) -> PyResult<Vec<String>> {
    Ok(position.read()?.0.motifs(line).map_err(raised)?.iter().map(Motif::to_string).collect())
}

/// From FENs and moves. A bad one gives its error.
#[pyfunction]
pub fn rate_puzzles(
    puzzles: Vec<(String, String)>,
    progress: &Bound<'_, PyAny>,
) -> PyResult<Vec<(Option<String>, Option<String>)>> {
    let each = |it: Result<Puzzle, plywood::Error>| match it {
        Ok(puzzle) => Ok((Some(json(&puzzle)?), None)),
        Err(error) => Ok((None, Some(format!("{error:#}")))),
    };
    run(progress, |monitor| Puzzle::many(&puzzles, monitor))?.into_iter().map(each).collect()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Wanted {
    difficulty: Option<(u16, u16)>,
    motifs: Vec<String>,
    elo: Option<u16>,
    nodes: Option<u32>,
    out: Option<PathBuf>,
    overwrite: bool,
}

#[pyfunction]
pub fn puzzles(
    model: &Model,
    games: Games,
    wanted: Wanted,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let motifs = wanted.motifs.iter().map(|name| one_of::<Motif>("motif", name));
    let job = Puzzling::new(&model.model)
        .difficulty(wanted.difficulty.map(|(low, high)| low..=high))
        .motifs(motifs.collect::<PyResult<Vec<_>>>()?)
        .rating(wanted.elo)
        .nodes(wanted.nodes.unwrap_or(Puzzling::NODES))
        .out(wanted.out.as_deref())
        .overwrite(wanted.overwrite);
    let games = games.open()?;
    let found = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &found.tally).and_then(|()| json(&found.puzzles))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Brief {
    color: String,
    repertoire: Option<PathBuf>,
    positions: usize,
    elo: Option<u16>,
    nodes: Option<u32>,
    seed: u64,
    html: Option<PathBuf>,
    out: Option<PathBuf>,
    overwrite: bool,
}

#[pyfunction]
pub fn scout(
    model: &Model,
    games: Games,
    brief: Brief,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let job = Scouting::new(&model.model, one_of("color", &brief.color)?)
        .repertoire(brief.repertoire.as_deref())
        .positions(brief.positions)
        .rating(brief.elo)
        .seed(brief.seed)
        .html(brief.html.as_deref())
        .out(brief.out.as_deref())
        .overwrite(brief.overwrite);
    let (job, games) = (brief.nodes.into_iter().fold(job, Scouting::nodes), games.open()?);
    let scouted = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &scouted.tally).and_then(|()| json(&scouted))
}
