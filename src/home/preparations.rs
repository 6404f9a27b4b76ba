//! What scouting has found of a person.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::records::{Kind, Listed, new_id};
use super::{Home, collection};
use crate::base::Monitor;
use crate::chess::Side;
use crate::model::known_rating;
use crate::review::Scouting;

#[derive(Serialize, Deserialize)]
pub struct PreparationRow {
    made: u64,
    against: String,
    player: String,
    color: Side,
    repertoire: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Preparation {
    made: u64,
    /// The person's id, name and colour.
    against: String,
    player: String,
    color: Side,
    /// The name of the study.
    repertoire: Option<String>,
    /// As `plywood scout --json` gives it.
    scouted: Box<RawValue>,
    pgn: String,
}

impl Home {
    /// Against a person who has this colour, with a study as the user's repertoire. It gives the id.
    pub fn prepare(
        &self,
        person: &str,
        color: Side,
        study: Option<&str>,
        monitor: &Monitor,
    ) -> Result<String> {
        let (player, study) =
            (self.person(person)?.name, study.map(|id| self.study(id)).transpose()?);
        let rating = self.database.read(collection::rating)?.map(known_rating);
        let mut scouting = Scouting::new(&self.model_of(person)?, color).rating(rating);
        let repertoire = study.as_ref().map(|it| it.name.clone());
        scouting.study = study.map(|it| (it.name, it.pgn));
        let found = scouting.run(&self.games_of(&player)?.games(), monitor)?;
        let (against, scouted, pgn, id) =
            (person.into(), to_raw_value(&found)?, found.to_pgn(), new_id());
        let preparation =
            Preparation { made: self.now(), against, player, color, repertoire, scouted, pgn };
        self.database.write(|db| Kind::Preparation.write(db, &id, &preparation)).map(|()| id)
    }

    pub fn preparations(&self) -> Result<Vec<Listed<PreparationRow>>> {
        self.database.read(|db| Kind::Preparation.list(db))
    }

    pub fn preparation(&self, id: &str) -> Result<Preparation> {
        self.database.read(|db| Kind::Preparation.read(db, id))
    }

    pub fn delete_preparation(&self, id: &str) -> Result<()> {
        self.database.write(|db| Kind::Preparation.delete(db, id))
    }
}
