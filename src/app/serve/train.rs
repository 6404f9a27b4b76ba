//! Routes for the queue of drills and puzzles.

use axum::extract::State;
use axum::response::Response;
use serde::Deserialize;

use super::call::{Answer, Body, Ids, Refusal, Shared, blocking, download};
use super::jobs::{self, Job, JobKind};
use crate::home::{Queue, Verdict, Wish};

pub async fn queue(State(app): Shared, Body(wish): Body<Wish>) -> Answer<Queue> {
    blocking(move |_| app.home.queue(&wish)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempt {
    #[serde(default)]
    moves: Vec<String>,
}

pub async fn answer(
    State(app): Shared,
    Ids(id): Ids<String>,
    Body(attempt): Body<Attempt>,
) -> Answer<Verdict> {
    blocking(move |_| app.home.answer(&id, &attempt.moves)).await
}

pub async fn find_puzzles(State(app): Shared) -> Answer<Job> {
    blocking(move |_| {
        jobs::start(&app, JobKind::Puzzles, String::new(), |home, monitor| {
            Ok(home.find_puzzles(monitor)?.to_string())
        })
    })
    .await
}

pub async fn export(State(app): Shared) -> Result<Response, Refusal> {
    Ok(download("cards", blocking(move |_| app.home.cards_as_pgn()).await?.0))
}
