//! Routes for preparing against a person.

use axum::extract::State;
use serde::Deserialize;

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking};
use super::jobs::{self, Job, JobKind};
use crate::Side;
use crate::home::{Listed, Preparation, PreparationRow};

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<PreparationRow>>> {
    blocking(move |_| app.home.preparations()).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    against: String,
    color: Side,
    study: Option<String>,
}

pub async fn create(
    State(app): Shared,
    Body(Wanted { against, color, study }): Body<Wanted>,
) -> Answer<Job> {
    blocking(move |_| {
        jobs::start(&app, JobKind::Scout, app.home.person(&against)?.name, move |home, monitor| {
            home.prepare(&against, color, study.as_deref(), monitor)
        })
    })
    .await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<Preparation> {
    blocking(move |_| app.home.preparation(&id)).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_preparation(&id).map(Nothing::from)).await
}
