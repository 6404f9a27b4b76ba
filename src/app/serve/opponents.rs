//! Routes for models that are fitted to people.

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, invalid};
use super::jobs::{self, Job, JobKind};
use crate::home::{Listed, Person};

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Person>>> {
    blocking(move |_| app.home.people()).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    upload: Option<String>,
    player: Option<String>,
    lichess: Option<String>,
}

pub async fn create(State(app): Shared, Body(wanted): Body<Wanted>) -> Answer<Job> {
    blocking(move |_| match wanted {
        Wanted { upload, player: Some(name), lichess: None } => {
            let games = upload.map(|id| app.uploads.get(&id)).transpose()?;
            jobs::start(&app, JobKind::Fit, name.clone(), move |home, monitor| {
                home.learn(&name, games, monitor)
            })
        }
        Wanted { upload: None, player: None, lichess: Some(name) } => {
            jobs::start(&app, JobKind::Fit, name.clone(), move |home, monitor| {
                home.learn_from_lichess(&name, monitor)
            })
        }
        _ => Err(invalid("give a player, or a name on lichess")),
    })
    .await
}

pub async fn games(State(app): Shared, Ids(id): Ids<String>) -> Answer<Value> {
    blocking(move |_| Ok(json!({ "pgn": app.home.games_of(&app.home.person(&id)?.name)?.pgn })))
        .await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_person(&id).map(Nothing::from)).await
}
