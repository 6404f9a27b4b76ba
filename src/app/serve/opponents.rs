//! Routes for models that are fitted to people.

use std::collections::HashMap;
use std::fs;
use std::sync::Mutex;

use anyhow::{Context, Result};
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::App;
use super::call::{Answer, Body, Ids, Nothing, Shared, blocking};
use super::home::{Kind, Listed, id_of, new_id, now};
use super::jobs::{self, Job, JobKind};
use crate::base::locked;
use crate::{FittedPlayer, Fitting, Model, Monitor};

/// Its id follows from its name, so a new fit takes the place of the old.
#[derive(Serialize, Deserialize)]
pub struct Opponent {
    pub name: String,
    pub rating: Option<u16>,
    games: usize,
    made: u64,
    /// The id of its model's folder, which is whole before this is written.
    pub model: String,
}

#[derive(Default)]
pub struct Loaded(Mutex<HashMap<String, Model>>);

pub fn model(app: &App, id: &str) -> Result<Model> {
    let id = &app.home.read::<Opponent>(Kind::Opponent, id)?.model;
    let mut loaded = locked(&app.fitted.0);
    if !loaded.contains_key(id) {
        loaded.insert(id.into(), Model::open(app.home.place(Kind::Opponent, id)?)?);
    }
    Ok(loaded[id].clone())
}

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Opponent>>> {
    blocking(move |_| Ok(app.home.list(Kind::Opponent, |it: Opponent| it))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    upload: String,
    player: String,
}

pub async fn create(
    State(app): Shared,
    Body(Wanted { upload, player }): Body<Wanted>,
) -> Answer<Job> {
    let (games, fitting) = (app.uploads.get(&upload)?, Fitting::new(&app.model, &player));
    let fit = move |app: &App, monitor: &Monitor| {
        let (fitted, model, _lock) = (fitting.run(&games, monitor)?, new_id(), app.home.lock()?);
        fitted.model.save(app.home.place(Kind::Opponent, &model)?)?;
        let (FittedPlayer { name, rating, .. }, games) =
            (fitted.report.player, fitted.report.games);
        let id = id_of(&name.to_lowercase());
        app.home.write(
            Kind::Opponent,
            &id,
            &Opponent { name, rating, games, made: now(), model },
        )?;
        forget_models(app, &id).map(|()| id)
    };
    blocking(move |_| jobs::start(&app, JobKind::Fit, player, fit)).await
}

/// Removes the models that no opponent has now, once the one of this id has changed. Its own record
/// may have been damaged, so they are known by their player. The home folder must be locked.
fn forget_models(app: &App, id: &str) -> Result<()> {
    let all = app.home.list(Kind::Opponent, |it: Opponent| it.model);
    let used: Vec<_> = all.into_iter().map(|it| it.summary).collect();
    for (model, folder) in app.home.folders(Kind::Opponent) {
        let is_theirs = || {
            Model::open(&folder).is_ok_and(|it| {
                it.fitted_player().is_some_and(|it| id_of(&it.name.to_lowercase()) == id)
            })
        };
        if !used.contains(&Some(model.clone())) && (!used.contains(&None) || is_theirs()) {
            locked(&app.fitted.0).remove(&model);
            fs::remove_dir_all(&folder).with_context(|| folder.display().to_string())?;
        }
    }
    Ok(())
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| {
        let (done, _lock) = (app.home.delete(Kind::Opponent, &id)?, app.home.lock()?);
        forget_models(&app, &id).map(|()| done)
    })
    .await
}
