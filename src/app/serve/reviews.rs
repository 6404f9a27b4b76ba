//! Routes for reviews and their drills.

use axum::extract::State;
use serde::Deserialize;

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, invalid};
use super::jobs::{self, Job, JobKind};
use crate::Side;
use crate::home::{Among, DrillState, Listed, ReviewRow, StoredReview};

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<ReviewRow>>> {
    blocking(move |_| app.home.reviews()).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    upload: Option<String>,
    game: Option<String>,
    collected: Option<i64>,
    among: Option<Among>,
    player: Option<String>,
    color: Option<Side>,
    games: Option<u64>,
    last: Option<u64>,
}

pub async fn create(State(app): Shared, Body(wanted): Body<Wanted>) -> Answer<Job> {
    let Wanted { upload, game, collected, among, player, color, games, last } = wanted;
    let (kind, name) = (JobKind::Review, player.clone().unwrap_or_default());
    blocking(move |_| match (upload, game, collected, among) {
        (Some(id), None, None, None) => {
            let games = app
                .uploads
                .get(&id)?
                .player(player.as_deref())
                .color(color)
                .games(games)
                .last(last);
            jobs::start(&app, kind, name, move |home, monitor| home.review_games(&games, monitor))
        }
        (None, Some(id), None, None) => {
            let game = app.home.played_game(&id)?.game;
            jobs::start(&app, kind, name, move |home, monitor| home.review_played(&game, monitor))
        }
        (None, None, Some(id), None) => {
            let game = app.home.collected_game(id)?;
            jobs::start(&app, kind, name, move |home, monitor| {
                home.review_collected(&game, monitor)
            })
        }
        (None, None, None, Some(among))
            if player.is_none() && color.is_none() && games.is_none() =>
        {
            jobs::start(&app, kind, name, move |home, monitor| {
                home.review_own_games(&among, last, monitor)
            })
        }
        _ => Err(invalid("give one of upload, game, collected, or among with nothing but last")),
    })
    .await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<StoredReview> {
    blocking(move |_| app.home.review(&id)).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_review(&id).map(Nothing::from)).await
}

pub async fn drills(State(app): Shared, Ids(review): Ids<String>) -> Answer<Vec<DrillState>> {
    blocking(move |_| app.home.drills(&review)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempt {
    #[serde(rename = "move")]
    word: Option<String>,
}

pub async fn answer(
    State(app): Shared,
    Ids((review, index)): Ids<(String, usize)>,
    Body(attempt): Body<Attempt>,
) -> Answer<DrillState> {
    blocking(move |_| app.home.answer_drill(&review, index, attempt.word.as_deref())).await
}
