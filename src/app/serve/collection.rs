//! Routes for the user's games.

use axum::extract::State;
use axum::response::Response;
use serde::{Deserialize, Serialize};

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, download, invalid};
use super::jobs::{self, Job, JobKind};
use crate::Side;
use crate::home::{Among, CollectedGame, Found, Overview, Whose};

pub async fn overview(State(app): Shared) -> Answer<Overview> {
    blocking(move |_| app.home.overview()).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    upload: Option<String>,
    player: Option<String>,
    color: Option<Side>,
    lichess: Option<String>,
}

pub async fn import(State(app): Shared, Body(wanted): Body<Wanted>) -> Answer<Job> {
    blocking(move |_| {
        let Wanted { upload, player, color, lichess } = wanted;
        let name = player.clone().or(lichess.clone()).unwrap_or_default();
        let (games, whose) = match (upload, player, color, lichess) {
            (Some(id), Some(name), None, None) => (app.uploads.get(&id)?, Whose::Account(name)),
            (Some(id), None, Some(side), None) => (app.uploads.get(&id)?, Whose::Side(side)),
            (None, None, None, Some(name)) => {
                (app.home.games_on_lichess(&name)?, Whose::Account(name))
            }
            _ => {
                return Err(invalid(
                    "give an upload with a player or a color, or a name on lichess",
                ));
            }
        };
        jobs::start(&app, JobKind::Import, name, move |home, monitor| {
            Ok(home.import(&games, whose, monitor)?.to_string())
        })
    })
    .await
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    among: Among,
    skip: u32,
}

pub async fn search(
    State(app): Shared,
    Body(Search { among, skip }): Body<Search>,
) -> Answer<Found> {
    blocking(move |_| app.home.search(&among, skip)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unwanted {
    account: String,
}

pub async fn forget(
    State(app): Shared,
    Body(Unwanted { account }): Body<Unwanted>,
) -> Answer<Nothing> {
    blocking(move |_| app.home.forget(&account).map(Nothing::from)).await
}

#[derive(Serialize)]
pub struct Shown {
    main_line: String,
    #[serde(flatten)]
    game: CollectedGame,
}

pub async fn show(State(app): Shared, Ids(id): Ids<i64>) -> Answer<Shown> {
    blocking(move |_| {
        let game = app.home.collected_game(id)?;
        Ok(Shown { main_line: game.main_line()?.to_pgn(), game })
    })
    .await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<i64>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_collected_game(id).map(Nothing::from)).await
}

/// A part at a time, so that memory stays flat.
pub async fn export(State(app): Shared) -> Response {
    let part = move |after| {
        let app = app.clone();
        async move { blocking(move |_| app.home.export(after)).await.map(|it| it.0) }
    };
    download("games", axum::body::Body::from_stream(futures_util::stream::try_unfold(0, part)))
}
