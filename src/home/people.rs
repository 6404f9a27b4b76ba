//! Models that are fitted to people, and the games from which they were learned.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::collection::{CollectedGame, Drawn, ME, imported_accounts, latest};
use super::import::read_entries;
use super::records::{Kind, Listed, id_of, is_id, new_id};
use super::{Among, Home};
use crate::base::{Monitor, locked, require};
use crate::chess::folded;
use crate::data::Games;
use crate::model::FittedPlayer;
use crate::predict::Model;
use crate::train::Fitting;

/// Of a person's latest. Scouting takes 1,000 with one colour.
const MOST_GAMES: u64 = 5000;

/// Their id follows from their name, so a new fit takes the place of the old.
#[derive(Serialize, Deserialize)]
pub struct Person {
    pub name: String,
    pub rating: Option<u16>,
    pub games: usize,
    made: u64,
    /// The id of their model's folder, which is whole before this is written.
    pub model: String,
}

#[derive(Default)]
pub struct Loaded(Mutex<HashMap<String, Model>>);

fn id_for(name: &str) -> String {
    id_of(&name.to_lowercase())
}

impl Home {
    pub fn people(&self) -> Result<Vec<Listed<Person>>> {
        self.database.read(|db| Kind::Opponent.list(db))
    }

    pub fn person(&self, id: &str) -> Result<Person> {
        self.database.read(|db| Kind::Opponent.read(db, id))
    }

    fn models(&self) -> PathBuf {
        self.folder.join("opponents")
    }

    pub fn model_of(&self, person: &str) -> Result<Model> {
        let id = self.person(person)?.model;
        ensure!(is_id(&id), "the opponent {person} names no model");
        let mut loaded = locked(&self.fitted.0);
        if !loaded.contains_key(&id) {
            loaded.insert(id.clone(), Model::open(self.models().join(&id))?);
        }
        Ok(loaded[&id].clone())
    }

    /// The user's if it is one of their accounts. Otherwise those that are kept of them, and the user's against them.
    pub fn games_of(&self, name: &str) -> Result<Drawn> {
        if self.database.read(imported_accounts)?.iter().any(|it| folded(it) == folded(name)) {
            return self.own_games(&Among::default(), MOST_GAMES, Some(name));
        }
        let (mut theirs, met) = self.database.read(|db| {
            let met = "person = ? AND played IS NULL AND opponent = ? COLLATE NOCASE";
            let theirs = latest(db, ("person = ?", &[id_for(name)]), MOST_GAMES)?;
            Ok((theirs, latest(db, (met, &[ME.into(), name.into()]), MOST_GAMES)?))
        })?;
        let turned = |it: CollectedGame| CollectedGame {
            account: it.opponent,
            opponent: it.account,
            color: !it.color,
            ..it
        };
        theirs.extend(met.into_iter().map(turned));
        require!(
            !theirs.is_empty(),
            NoGames,
            "no game of {name} is kept here; add their games again"
        );
        Drawn::of(theirs, name)
    }

    /// From these games, of which the latest are then kept, or else from those that are here. It gives their id.
    pub fn learn(&self, name: &str, games: Option<Games>, monitor: &Monitor) -> Result<String> {
        let mut entries = vec![];
        let games = match games {
            None => self.games_of(name)?.games(),
            Some(games) => {
                read_entries(&games.clone().player(name).last(MOST_GAMES), monitor, |more| {
                    entries.extend(more);
                    Ok(())
                })?;
                games
            }
        };
        let (fitted, model) = (Fitting::new(&self.model, name).run(&games, monitor)?, new_id());
        let (FittedPlayer { name, rating, .. }, games) =
            (fitted.report.player, fitted.report.games);
        let id = id_for(&name);
        // Inside the transaction, so that no other server takes the new folder for a stray one.
        self.database.write(|db| {
            fitted.model.save(self.models().join(&model))?;
            if !entries.is_empty() {
                db.execute("DELETE FROM games WHERE person = ?", [&id])?;
            }
            entries.iter().try_for_each(|it| it.add(db, &id).map(drop))?;
            Kind::Opponent.write(db, &id, &Person { name, rating, games, made: self.now(), model })
        })?;
        self.database.write(|db| self.forget_models(db, &id)).map(|()| id)
    }

    /// The same from an account's latest games on Lichess, which are fetched once.
    pub fn learn_from_lichess(&self, account: &str, monitor: &Monitor) -> Result<String> {
        let (games, mut text) =
            (Games::open(format!("lichess:@{account}"))?.player(account), String::new());
        read_entries(&games, monitor, |entries| {
            text.extend(entries.into_iter().map(|it| it.pgn));
            Ok(())
        })?;
        self.learn(account, Some(Games::from_bytes("Lichess", text)), monitor)
    }

    /// Removes the models that nobody has now, once the person of this id has changed. Their own record
    /// may have been damaged, so the models are known by their player.
    fn forget_models(&self, db: &Connection, id: &str) -> Result<()> {
        let all = Kind::Opponent.list::<Person>(db)?;
        let used: Vec<_> = all.into_iter().map(|it| Some(it.content?.model)).collect();
        let names = fs::read_dir(self.models()).into_iter().flatten().flatten();
        for model in names.filter_map(|it| it.file_name().into_string().ok()).filter(|it| is_id(it))
        {
            let folder = self.models().join(&model);
            let is_theirs = || {
                Model::open(&folder)
                    .is_ok_and(|it| it.fitted_player().is_some_and(|it| id_for(&it.name) == id))
            };
            if !used.contains(&Some(model.clone())) && (!used.contains(&None) || is_theirs()) {
                locked(&self.fitted.0).remove(&model);
                fs::remove_dir_all(&folder).with_context(|| folder.display().to_string())?;
            }
        }
        Ok(())
    }

    pub fn delete_person(&self, id: &str) -> Result<()> {
        self.database.write(|db| {
            Kind::Opponent.delete(db, id)?;
            Ok(db.execute("DELETE FROM games WHERE person = ?", [id])?)
        })?;
        self.database.write(|db| self.forget_models(db, id))
    }
}
