//! Routes for drilling a review's mistakes.

use anyhow::Result;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::App;
use super::call::{Answer, Body, Ids, Shared, blocking, conflict, missing};
use super::home::{Kind, id_of, now};
use super::reviews::Outline;
use crate::{Drill, Error, ErrorKind, Practice};

#[derive(Serialize)]
pub struct Shown {
    index: usize,
    tries: u32,
    streak: usize,
    due_in: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    good: Option<bool>,
    /// Why its record cannot be read. It then starts afresh.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn shown((index, Practice { tries, streak, due }): (usize, Practice)) -> Shown {
    Shown { index, tries, streak, due_in: due.saturating_sub(now()), good: None, error: None }
}

fn drills(app: &App, review: &str) -> Result<Vec<Drill>> {
    Ok(app.home.read::<Outline>(Kind::Review, review)?.review.mistakes)
}

/// It belongs to the position, so it holds in every review that has that.
fn practice(app: &App, drill: &Drill) -> Result<Practice> {
    Ok(app.home.find(Kind::Drill, &id_of(&drill.key()))?.unwrap_or_default())
}

pub async fn list(State(app): Shared, Ids(review): Ids<String>) -> Answer<Vec<Shown>> {
    blocking(move |_| {
        let read = |drill: &Drill| match practice(&app, drill) {
            Ok(practice) => (practice, None),
            Err(error) => (Practice::default(), Some(format!("{error:#}"))),
        };
        let (mut all, now) =
            (Vec::from_iter(drills(&app, &review)?.iter().map(read).enumerate()), now());
        all.sort_by_key(|it| it.1.0.turn(now));
        Ok(all
            .into_iter()
            .map(|(index, (practice, error))| Shown { error, ..shown((index, practice)) })
            .collect())
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attempt {
    /// `None` for giving up.
    #[serde(rename = "move")]
    word: Option<String>,
}

pub async fn answer(
    State(app): Shared,
    Ids((review, index)): Ids<(String, usize)>,
    Body(attempt): Body<Attempt>,
) -> Answer<Shown> {
    blocking(move |_| {
        let all = drills(&app, &review)?;
        let drill = all.get(index).ok_or_else(|| missing("there is no such drill"))?;
        let is_good = attempt.word.map_or(Ok(false), |word| drill.accepts(&word))?;
        let _lock = app.home.lock()?;
        let is_newer = |error: &anyhow::Error| {
            error.downcast_ref().map(Error::kind) == Some(ErrorKind::UnknownVersion)
        };
        let practice = match practice(&app, drill) {
            Err(error) if is_newer(&error) => return Err(conflict(format!("{error:#}"))),
            read => read.unwrap_or_default().after(is_good, now()),
        };
        app.home.write(Kind::Drill, &id_of(&drill.key()), &practice)?;
        Ok(Shown { good: Some(is_good), ..shown((index, practice)) })
    })
    .await
}
