//! Files of games, held until a job has read them.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::call::{Call, invalid, missing};
use super::home::new_id;
use super::{App, locked};
use crate::Games;

const MOST_HELD: usize = 4;
const MOST_GAMES: u64 = 200_000;
const MOST_NAMES: usize = 20;

pub struct Upload(NamedTempFile);

#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<(String, Arc<Upload>)>>);

impl Upload {
    pub fn games(&self) -> Result<Games> {
        Ok(Games::open(self.0.path())?)
    }

    /// The reader's message, without the name of a file that the user has never seen.
    pub fn reworded(&self, message: &str) -> String {
        message.replace(&*self.0.path().to_string_lossy(), "the file")
    }
}

impl Uploads {
    pub fn get(&self, id: &str) -> Result<Arc<Upload>> {
        let held = locked(&self.0).iter().find(|it| it.0 == id).map(|it| it.1.clone());
        held.ok_or_else(|| missing("that file is no longer held; choose it again"))
    }
}

fn survey(upload: &Upload, call: &Call) -> Result<Value> {
    let (mut games, mut names) =
        (upload.games()?.limit(MOST_GAMES + 1).iter(&call.monitor), vec![]);
    let mut count = 0;
    for game in &mut games {
        let game = game?;
        names.extend(["White", "Black"].iter().filter_map(|tag| game.tag(tag)).map(String::from));
        count += 1;
    }
    let warnings: Vec<_> = games.tally().warnings.iter().map(|it| upload.reworded(it)).collect();
    ensure!(count > 0, "no game can be read: {}", warnings.join("; "));
    ensure!(count <= MOST_GAMES, "the limit is {MOST_GAMES} games");
    names.retain(|name| !["", "?"].contains(&name.trim()));
    let groups = names.iter().into_group_map_by(|name| name.to_lowercase()).into_values();
    let ranked = groups.sorted_by(|a, b| (b.len(), a[0]).cmp(&(a.len(), b[0]))).take(MOST_NAMES);
    let players: Vec<_> =
        ranked.map(|same| json!({ "name": same[0], "games": same.len() })).collect();
    Ok(
        json!({ "games": count, "players": players, "skipped": games.tally().skipped(), "warnings": warnings }),
    )
}

pub fn create(app: &Arc<App>, call: &Call) -> Result<Value> {
    let mut upload = Upload(NamedTempFile::new_in(app.home.scratch())?);
    upload.0.write_all(&call.body)?;
    let mut found =
        survey(&upload, call).map_err(|error| invalid(upload.reworded(&format!("{error:#}"))))?;
    let (id, mut held) = (new_id(), locked(&app.uploads.0));
    found["id"] = id.clone().into();
    held.push_front((id, upload.into()));
    held.truncate(MOST_HELD);
    Ok(found)
}
