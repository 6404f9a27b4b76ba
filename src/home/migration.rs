//! Version 1 of the home folder, which had a JSON file for each thing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Deserialize;

use super::database::Database;
use super::practice::{DAY, Practice};
use super::records::{Kind, is_id, parse};
use super::{cards, played};
use crate::base::files;

const RETIRED: &str = "version-1";

/// A good answer came back after a day, and then after three times as long each time.
#[derive(Deserialize)]
struct Drilled {
    tries: u32,
    streak: u32,
    due: u64,
}

impl From<Drilled> for Practice {
    fn from(Drilled { tries, streak, due }: Drilled) -> Self {
        let days = streak.checked_sub(1).map_or(0, |it| 3u64.pow(it.min(4)));
        Self::resumed(tries, streak, due.saturating_sub(days * DAY)..due)
    }
}

fn files_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !folder.is_dir() {
        return Ok(vec![]);
    }
    let all = fs::read_dir(folder).and_then(|it| it.collect::<Result<Vec<_>, _>>());
    let with_id = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.strip_suffix(".json")?.to_owned();
        is_id(&id).then(|| (id, entry.path()))
    };
    let mut files: Vec<_> = all
        .with_context(|| folder.display().to_string())?
        .into_iter()
        .filter_map(with_id)
        .collect();
    files.sort();
    Ok(files)
}

/// A damaged record is kept as it is, and its list says so. A damaged drill starts afresh.
fn take(db: &Connection, folder: &str, id: &str, json: &[u8]) -> Result<()> {
    match folder {
        "games" => {
            Kind::Game.write_bytes(db, id, json)?;
            let game = parse::<played::Played>(json).ok().filter(|it| it.game.game().is_ok());
            game.map_or(Ok(()), |it| played::collect(db, id, &it.game))
        }
        "reviews" => {
            Kind::Review.write_bytes(db, id, json)?;
            parse(json).map_or(Ok(()), |review| cards::add_drills(db, id, &review))
        }
        "opponents" => Kind::Opponent.write_bytes(db, id, json),
        _ => parse::<Drilled>(json).map_or(Ok(()), |it| Practice::from(it).write(db, id)),
    }
}

/// Each file is moved aside only once the database has it, so a crash in between loses nothing.
pub fn take_in(home: &Path, database: &Database) -> Result<()> {
    for folder in ["games", "opponents", "reviews", "drills"] {
        let (all, retired) = (files_in(&home.join(folder))?, home.join(RETIRED).join(folder));
        if all.is_empty() {
            continue;
        }
        database.write(|db| {
            all.iter().try_for_each(|(id, path)| take(db, folder, id, &files::read(path)?))
        })?;
        let retire =
            |(id, path): &(String, PathBuf)| fs::rename(path, retired.join(format!("{id}.json")));
        (fs::create_dir_all(&retired).and_then(|()| all.iter().try_for_each(retire)))
            .with_context(|| format!("{}: cannot write", retired.display()))?;
        // It stays if anything else is in it.
        fs::remove_dir(home.join(folder)).ok();
    }
    Ok(())
}
