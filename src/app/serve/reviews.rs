//! Routes for reviews, of an upload or of a game that was played here.

use anyhow::Result;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::App;
use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, invalid};
use super::home::{Kind, Listed, new_id, now};
use super::jobs::{self, Job, JobKind};
use crate::{Annotating, CasualGame, Drill, Monitor, Reviewed, Reviewing, Side};

#[derive(Serialize, Deserialize)]
pub struct KeptReview<R, A> {
    made: u64,
    /// As `plywood review --json` gives it.
    pub review: R,
    /// Of the only game, as `plywood annotate --json` gives it.
    annotation: Option<A>,
}

/// What the server itself reads of one.
pub type Outline = KeptReview<Findings<Vec<Drill>>, serde::de::IgnoredAny>;
/// The page gets it as the release that made it wrote it.
type Whole = KeptReview<Box<RawValue>, Box<RawValue>>;

#[derive(Serialize, Deserialize)]
pub struct Findings<M> {
    player: String,
    games: usize,
    pub mistakes: M,
}

#[derive(Serialize)]
pub struct Summary {
    made: u64,
    #[serde(flatten)]
    findings: Findings<usize>,
}

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Summary>>> {
    let summary = |Outline { made, review: Findings { player, games, mistakes }, .. }| Summary {
        made,
        findings: Findings { player, games, mistakes: mistakes.len() },
    };
    blocking(move |_| Ok(app.home.list(Kind::Review, summary))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    upload: Option<String>,
    game: Option<String>,
    player: Option<String>,
    color: Option<Side>,
    games: Option<u64>,
    last: Option<u64>,
}

fn keep(app: &App, review: Reviewed, monitor: &Monitor) -> Result<String> {
    let (annotating, id) = (Annotating::new(&app.model).nodes(2 * Reviewing::NODES), new_id());
    let annotation =
        review.only_game.as_ref().map(|game| annotating.game(game, monitor)).transpose()?;
    app.home.write(Kind::Review, &id, &KeptReview { made: now(), review, annotation }).map(|()| id)
}

pub async fn create(State(app): Shared, Body(wanted): Body<Wanted>) -> Answer<Job> {
    let (Wanted { upload, game, player, color, games, last }, job) =
        (wanted, Reviewing::new(&app.model));
    let name = player.clone().unwrap_or_default();
    blocking(move |_| match (upload, game) {
        (Some(id), None) => {
            let games = app
                .uploads
                .get(&id)?
                .player(player.as_deref())
                .color(color)
                .games(games)
                .last(last);
            jobs::start(&app, JobKind::Review, name, move |app, monitor| {
                keep(app, job.run(&games, monitor)?, monitor)
            })
        }
        (None, Some(id)) => {
            let played: CasualGame = app.home.read(Kind::Game, &id)?;
            let (game, job) = (played.with_tags()?, job.skip_plies(played.start().1.len()));
            jobs::start(&app, JobKind::Review, name, move |app, monitor| {
                keep(app, job.game(&game, played.side(), monitor)?, monitor)
            })
        }
        _ => Err(invalid("give an upload or a game")),
    })
    .await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<Whole> {
    blocking(move |_| app.home.read(Kind::Review, &id)).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete(Kind::Review, &id)).await
}
