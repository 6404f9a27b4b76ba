//! Routes for models that are fitted to people.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Call;
use super::home::{Kept, id_of, new_id, now};
use super::{App, jobs, locked};
use crate::{FittedPlayer, Fitting, Model, Monitor};

/// Its id follows from its name, so a new fit takes the place of the old.
#[derive(Serialize, Deserialize)]
pub struct Opponent {
    pub name: String,
    pub rating: Option<u16>,
    games: usize,
    made: u64,
    /// The id of its model's folder, which is whole before this is written.
    model: String,
}

impl Kept for Opponent {
    const FOLDER: &str = "opponents";
    const NAME: &str = "opponent";
}

#[derive(Default)]
pub struct Loaded(Mutex<HashMap<String, Model>>);

pub fn model(app: &App, id: &str) -> Result<Model> {
    let id = &app.home.read::<Opponent>(id)?.model;
    let mut loaded = locked(&app.fitted.0);
    if !loaded.contains_key(id) {
        loaded.insert(id.into(), Model::open(app.home.place::<Opponent>(id)?)?);
    }
    Ok(loaded[id].clone())
}

pub fn list(app: &Arc<App>, _: &Call) -> Result<Value> {
    Ok(app.home.summaries(|it: Opponent| json!(it)))
}

pub fn create(app: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        upload: String,
        player: String,
    }
    let Wanted { upload, player } = call.json()?;
    let upload = app.uploads.get(&upload)?;
    let (games, fitting) = (upload.games()?, Fitting::new(&app.model, &player));
    jobs::start(app, ("fit", player), Some(upload), move |app: &App, monitor: &Monitor| {
        let (fitted, model) = (fitting.run(&games, monitor)?, new_id());
        fitted.model.save(app.home.place::<Opponent>(&model)?)?;
        let (FittedPlayer { name, rating, .. }, games) =
            (fitted.report.player, fitted.report.games);
        let (id, _lock) = (id_of(&name.to_lowercase()), app.home.lock()?);
        let earlier = app.home.find::<Opponent>(&id)?;
        app.home.write(&id, &Opponent { name, rating, games, made: now(), model })?;
        earlier.map(|it| forget_model(app, &it)).transpose()?;
        Ok(id)
    })
}

fn forget_model(app: &App, opponent: &Opponent) -> Result<()> {
    locked(&app.fitted.0).remove(&opponent.model);
    Ok(fs::remove_dir_all(app.home.place::<Opponent>(&opponent.model)?)?)
}

pub fn delete(app: &Arc<App>, call: &Call) -> Result<Value> {
    let opponent = app.home.read::<Opponent>(&call.ids[0]);
    app.home.delete::<Opponent>(&call.ids[0])?;
    opponent.ok().map(|it| forget_model(app, &it)).transpose()?;
    Ok(json!({}))
}
