//! Routes for models that are fitted to people.

use std::collections::HashMap;
use std::fs;
use std::sync::Mutex;

use anyhow::Result;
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
        let (fitted, model) = (fitting.run(&games, monitor)?, new_id());
        fitted.model.save(app.home.place(Kind::Opponent, &model)?)?;
        let (FittedPlayer { name, rating, .. }, games) =
            (fitted.report.player, fitted.report.games);
        let (id, _lock) = (id_of(&name.to_lowercase()), app.home.lock()?);
        let earlier = app.home.find(Kind::Opponent, &id)?;
        app.home.write(
            Kind::Opponent,
            &id,
            &Opponent { name, rating, games, made: now(), model },
        )?;
        earlier.map(|it| forget_model(app, &it)).transpose()?;
        Ok(id)
    };
    blocking(move |_| jobs::start(&app, JobKind::Fit, player, fit)).await
}

fn forget_model(app: &App, opponent: &Opponent) -> Result<()> {
    locked(&app.fitted.0).remove(&opponent.model);
    Ok(fs::remove_dir_all(app.home.place(Kind::Opponent, &opponent.model)?)?)
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| {
        let (opponent, done) =
            (app.home.read(Kind::Opponent, &id), app.home.delete(Kind::Opponent, &id)?);
        opponent.ok().map(|it| forget_model(&app, &it)).transpose().map(|_| done)
    })
    .await
}
