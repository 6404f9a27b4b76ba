//! The library's long jobs. Their figures go back as JSON, with the keys that the commands print.

use std::path::PathBuf;

use plywood::{
    Annotating, Book, Comparing, Device, Exploring, Fitting, Precision, Preparing, Rating,
    Reviewing, Sampling, ScoredPly, Scoring, Training,
};
use pyo3::prelude::*;

use crate::error::{one_of, raised};
use crate::games::Games;
use crate::json;
use crate::model::Model;
use crate::position::Position;
use crate::table::Table;
use crate::worker::{run, warn};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Measure {
    condition: String,
    elo: Option<u16>,
    from_ply: usize,
    usual_protocol: bool,
    history: bool,
    keep_plies: bool,
    search: bool,
    nodes: Option<u32>,
}

/// The report, and the columns of the plies that were kept.
#[pyfunction]
pub fn score(
    model: &Model,
    games: Games,
    measure: Measure,
    progress: &Bound<'_, PyAny>,
) -> PyResult<(String, Table)> {
    let nodes = if measure.search { measure.nodes.unwrap_or(Scoring::NODES) } else { 0 };
    let scoring = Scoring::new(&model.model)
        .conditioning(one_of("condition", &measure.condition)?)
        .rating(measure.elo)
        .from_ply(measure.from_ply)
        .usual_protocol(measure.usual_protocol)
        .history(measure.history)
        .keep_plies(measure.keep_plies)
        .search(nodes);
    let games = games.open()?;
    let scores = run(progress, |monitor| scoring.run(&games, monitor))?;
    warn(progress, &scores.tally)?;
    let table =
        progress.py().detach(|| Table::new(ScoredPly::columns(&scores.plies, nodes > 0)))?;
    Ok((json(&scores.report)?, table))
}

#[pyfunction]
pub fn compare(
    groups: Vec<(String, Vec<PyRef<'_, Model>>)>,
    games: Games,
    condition: &str,
    usual_protocol: bool,
    html: Option<PathBuf>,
    overwrite: bool,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let comparing = (groups.iter())
        .fold(Comparing::new(), |all, (name, models)| {
            all.group(name, models.iter().map(|it| &it.model))
        })
        .conditioning(one_of("condition", condition)?)
        .usual_protocol(usual_protocol)
        .html(html.as_deref())
        .overwrite(overwrite);
    let games = games.open()?;
    let compared = run(progress, |monitor| comparing.run(&games, monitor))?;
    warn(progress, &compared.tally).and_then(|()| json(&compared))
}

#[pyfunction]
pub fn sample(
    model: &Model,
    count: usize,
    opening: Position,
    temperature: Option<&str>,
    max_plies: usize,
    seed: Option<u64>,
    progress: &Bound<'_, PyAny>,
) -> PyResult<Vec<String>> {
    let (game, condition) = opening.read()?;
    let temperatures = temperature.map(str::parse).transpose().map_err(raised)?;
    let sampling = Sampling::new(&model.model)
        .opening(&game)
        .condition(condition)
        .max_plies(max_plies)
        .seed(seed);
    let sampling = temperatures.into_iter().fold(sampling, Sampling::temperatures);
    run(progress, |monitor| sampling.run(count, monitor)?.map(|game| Ok(game?.to_pgn())).collect())
}

/// For each game that could be read: its PGN with the notes, and the notes.
#[pyfunction]
pub fn annotate(
    model: &Model,
    games: Games,
    nodes: u32,
    progress: &Bound<'_, PyAny>,
) -> PyResult<Vec<(String, String)>> {
    let (job, games) = (Annotating::new(&model.model).nodes(nodes), games.open()?);
    let (all, tally) = run(progress, |monitor| {
        let (mut annotated, mut all) = (job.run(&games, monitor), vec![]);
        for game in &mut annotated {
            let game = game?;
            all.extend(game.annotation.map(|notes| (game.pgn, notes)));
        }
        Ok((all, annotated.tally().clone()))
    })?;
    warn(progress, &tally)?;
    all.into_iter().map(|(pgn, notes)| Ok((pgn, json(&notes)?))).collect()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Inquiry {
    elo: Option<u16>,
    top: usize,
    nodes: Option<u32>,
    repertoire: Option<PathBuf>,
    html: Option<PathBuf>,
    drills: Option<PathBuf>,
    overwrite: bool,
}

#[pyfunction]
pub fn review(
    model: &Model,
    games: Games,
    inquiry: Inquiry,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let job = Reviewing::new(&model.model)
        .rating(inquiry.elo)
        .top(inquiry.top)
        .nodes(inquiry.nodes.unwrap_or(Reviewing::NODES))
        .repertoire(inquiry.repertoire.as_deref())
        .html(inquiry.html.as_deref())
        .drills(inquiry.drills.as_deref())
        .overwrite(inquiry.overwrite);
    let games = games.open()?;
    let reviewed = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &reviewed.tally).and_then(|()| json(&reviewed))
}

#[pyfunction]
pub fn explore(
    model: &Model,
    position: Position,
    against: Option<&Model>,
    book: Option<PathBuf>,
    nodes: Option<u32>,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let (game, condition) = position.read()?;
    let job = Exploring::new(&model.model)
        .condition(condition)
        .opponent(against.map(|it| &it.model))
        .book(book.map(Book::open).transpose().map_err(raised)?.as_ref())
        .nodes(nodes.unwrap_or(Exploring::NODES));
    run(progress, |monitor| job.run(&game, monitor)).and_then(|found| json(&found))
}

#[pyfunction]
pub fn rate(
    model: &Model,
    games: Games,
    every: Option<u32>,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let (job, games) = (Rating::new(&model.model).every(every), games.open()?);
    let ratings = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &ratings.tally).and_then(|()| json(&ratings.players))
}

#[pyfunction]
pub fn fit(
    model: &Model,
    games: Games,
    player: &str,
    out: Option<PathBuf>,
    overwrite: bool,
    seed: u64,
    progress: &Bound<'_, PyAny>,
) -> PyResult<(Model, String)> {
    let job = Fitting::new(&model.model, player).seed(seed).overwrite(overwrite);
    let (job, games) = (out.into_iter().fold(job, Fitting::out), games.open()?);
    let fitted = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &fitted.tally)?;
    Ok((Model::of(Ok(fitted.model))?, json(&fitted.report)?))
}

#[pyfunction]
pub fn prepare(
    games: Games,
    out: PathBuf,
    validation: f64,
    min_clock: u32,
    overwrite: bool,
    progress: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let (job, games) = (
        Preparing::new(out).validation(validation).min_clock(min_clock).overwrite(overwrite),
        games.open()?,
    );
    let prepared = run(progress, |monitor| job.run(&games, monitor))?;
    warn(progress, &prepared.tally).and_then(|()| json(&prepared))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Run {
    config: Option<PathBuf>,
    data: Vec<PathBuf>,
    out: PathBuf,
    settings: Vec<(String, String)>,
    from_model: Option<PathBuf>,
    steps: Option<u64>,
    minutes: Option<f64>,
    seed: Option<u64>,
    resume: bool,
    overwrite: bool,
    device: String,
    precision: Option<String>,
}

#[pyfunction]
pub fn train(plan: Run, progress: &Bound<'_, PyAny>) -> PyResult<String> {
    let precision =
        plan.precision.map(|name| one_of::<Precision>("precision", &name)).transpose()?;
    let job = match plan.config {
        Some(config) => Training::new(config, plan.data, plan.out).resume(plan.resume),
        None => Training::resuming(plan.out).data(plan.data),
    };
    let job = (plan.settings.iter().fold(job, |job, (key, value)| job.set(key, value)))
        .from_model(plan.from_model.as_deref())
        .steps(plan.steps)
        .minutes(plan.minutes)
        .seed(plan.seed)
        .overwrite(plan.overwrite)
        .device(Device::named(plan.device).precision(precision));
    run(progress, |monitor| job.run(monitor)).and_then(|trained| json(&trained))
}
