//! Files of games, held in memory until a job has read them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use axum::extract::{FromRequest, Request, State};
use serde::Serialize;
use tokio::sync::Semaphore;

use super::call::{Answer, Limited, Shared, blocking, invalid, missing};
use crate::Games;
use crate::base::locked;
use crate::home::new_id;

const MOST_HELD: usize = 4;
const MOST_GAMES: u64 = 200_000;
const MOST_UNPACKED: u64 = 500_000_000;

#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<(String, Games)>>);

impl Uploads {
    pub fn get(&self, id: &str) -> Result<Games> {
        let held = locked(&self.0).iter().find(|it| it.0 == id).map(|it| it.1.clone());
        held.ok_or_else(|| missing("that file is no longer held; choose it again"))
    }
}

#[derive(Serialize)]
struct Name {
    name: String,
    games: usize,
}

#[derive(Serialize)]
pub struct Upload {
    id: String,
    games: u64,
    players: Vec<Name>,
    skipped: BTreeMap<&'static str, u64>,
    warnings: Vec<String>,
}

pub async fn create(State(app): Shared, request: Request) -> Answer<Upload> {
    // One at a time, and before its body is in memory.
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    let Limited::<100>(bytes) = Limited::from_request(request, &()).await?;
    blocking(move |monitor| {
        let (id, _turn) = (new_id(), turn);
        let file = Games::from_bytes("the file", bytes).max_unpacked(MOST_UNPACKED);
        let found = file.clone().games(MOST_GAMES + 1).players(monitor);
        let (names, tally) = found.map_err(|error| invalid(error.to_string()))?;
        let (skipped, warnings) = (tally.skipped(), tally.warnings);
        let games = tally.read - skipped.values().sum::<u64>();
        ensure!(games > 0, invalid(format!("no game can be read: {}", warnings.join("; "))));
        ensure!(games <= MOST_GAMES, invalid(format!("the limit is {MOST_GAMES} games")));
        let mut held = locked(&app.uploads.0);
        held.push_front((id.clone(), file));
        held.truncate(MOST_HELD);
        let players = names.into_iter().map(|(name, games)| Name { name, games }).collect();
        Ok(Upload { id, games, players, skipped, warnings })
    })
    .await
}
