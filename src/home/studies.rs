//! Named trees of moves, with their comments.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Home;
use super::records::{Kind, Listed, new_id};
use crate::base::require;
use crate::data::MoveTree;

const LONGEST_NAME: usize = 200;

#[derive(Serialize, Deserialize)]
pub struct Study {
    pub name: String,
    /// It counts the changes, so that one made to an older state is refused.
    pub revision: u64,
    /// Seconds since 1970.
    pub changed: u64,
    /// Empty in a list.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pgn: String,
}

impl Home {
    pub fn studies(&self) -> Result<Vec<Listed<Study>>> {
        let all = self.database.read(|db| Kind::Study.list(db))?.into_iter();
        Ok(all.map(|it| it.map(|study| Study { pgn: String::new(), ..study })).collect())
    }

    pub fn study(&self, id: &str) -> Result<Study> {
        self.database.read(|db| Kind::Study.read(db, id))
    }

    /// As a new one, or in place of the one with this id, which must still be at the revision if that is given.
    pub fn save_study(
        &self,
        (id, revision): (Option<&str>, Option<u64>),
        name: &str,
        tree: &MoveTree,
    ) -> Result<(String, Study)> {
        let name = name.trim();
        let is_name = (1..=LONGEST_NAME).contains(&name.chars().count());
        require!(is_name, InvalidInput, "give the study a name of at most {LONGEST_NAME} letters");
        let pgn = tree.to_pgn(name);
        // Merged chapters may nest deeper than any of them did.
        MoveTree::from_text(&pgn)?;
        self.database.write(|db| {
            let old =
                id.map(|id| Kind::Study.read::<Study>(db, id)).transpose()?.map(|it| it.revision);
            require!(
                old.zip(revision).is_none_or(|(old, known)| old == known),
                InvalidState,
                "the study has changed, perhaps in another tab; save yours as a copy, or reload"
            );
            let study = Study {
                name: name.into(),
                revision: old.map_or(0, |it| it + 1),
                changed: self.now(),
                pgn,
            };
            let id = id.map_or_else(new_id, Into::into);
            Kind::Study.write(db, &id, &study).map(|()| (id, study))
        })
    }

    pub fn delete_study(&self, id: &str) -> Result<()> {
        self.database.write(|db| Kind::Study.delete(db, id))
    }
}
