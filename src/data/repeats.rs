//! The same game given twice, as overlapping exports have it.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3;

use super::pgn::all_tags;
use crate::chess::{GameRecord, folded};

/// So that memory stays flat where a repeat only gets a warning.
const MOST_NOTED: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repeats {
    #[default]
    Ignored,
    Noted,
    Skipped,
}

impl Repeats {
    /// `None` without names, where the same moves may well be another game.
    pub(super) fn identity(self, game: &GameRecord, text: &str) -> Option<u64> {
        let names = || game.info.players.as_ref().map(|player| folded(&player.name));
        let names = (self != Self::Ignored).then(names)?;
        names.iter().any(|name| !name.is_empty()).then_some(())?;
        let is_occasion = |(name, value): &(String, String)| {
            matches!(&**name, "Event" | "Round") && !matches!(&**value, "?" | "-" | "")
        };
        let occasion = (game.info.start_time == 0).then(|| {
            (
                all_tags(text).into_iter().filter(is_occasion).sorted().collect_vec(),
                game.info.result.map(|it| it as u8),
            )
        });
        let mut hash = Xxh3::new();
        (names, game.info.when(), occasion, &game.setup, &game.moves).hash(&mut hash);
        Some(hash.finish())
    }

    pub(super) fn is_known(self, identity: u64, seen: &mut HashSet<u64>) -> bool {
        match self == Self::Noted && seen.len() == MOST_NOTED {
            true => seen.contains(&identity),
            false => !seen.insert(identity),
        }
    }
}
