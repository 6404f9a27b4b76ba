//! Routes for studies.

use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, in_turn};
use super::positions::tree_of;
use crate::home::{Listed, Study};

#[derive(Serialize)]
pub struct Shown {
    id: String,
    #[serde(flatten)]
    study: Study,
}

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Study>>> {
    blocking(move |_| app.home.studies()).await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<Shown> {
    blocking(move |_| Ok(Shown { study: app.home.study(&id)?, id })).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    name: String,
    text: String,
    revision: Option<u64>,
}

async fn save(
    State(app): Shared,
    id: Option<String>,
    Wanted { name, text, revision }: Wanted,
) -> Answer<Shown> {
    in_turn(move |_| {
        let (id, study) =
            app.home.save_study((id.as_deref(), revision), &name, &tree_of(&text)?)?;
        Ok(Shown { id, study })
    })
    .await
}

pub async fn create(app: Shared, Body(wanted): Body<Wanted>) -> Answer<Shown> {
    save(app, None, wanted).await
}

pub async fn update(
    app: Shared,
    Ids(id): Ids<String>,
    Body(wanted): Body<Wanted>,
) -> Answer<Shown> {
    save(app, Some(id), wanted).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_study(&id).map(Nothing::from)).await
}
