//! The names of openings, from Lichess's list.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Serialize;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{Chess, Position};

use super::notation::WrittenMove;
use super::{Game, Line, hash};

/// What an opening is called.
///
/// ```
/// let opening = plywood::Game::from_moves("Nf3 c5 e4 h5")?.opening().unwrap();
/// assert_eq!((opening.eco, opening.name), ("B27", "Sicilian Defense"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OpeningName {
    /// Its code in the Encyclopaedia of Chess Openings, as in `B27`.
    pub eco: &'static str,
    /// As in `Sicilian Defense: Najdorf Variation`.
    pub name: &'static str,
}

fn entry(row: &'static str) -> Option<(Zobrist64, OpeningName)> {
    let (eco, name, moves) = row.split('\t').collect_tuple()?;
    let mut position = Chess::default();
    for word in moves.split(' ').filter(|word| !word.ends_with('.')) {
        position.play_unchecked(WrittenMove::parse(word)?.resolve(&position).ok()?);
    }
    Some((hash(&position), OpeningName { eco, name }))
}

const LIST: &str = include_str!("../../datasets/openings.tsv");
static BY_POSITION: LazyLock<HashMap<Zobrist64, OpeningName>> =
    LazyLock::new(|| LIST.lines().skip(1).filter_map(entry).collect());

impl Line {
    /// Before each move and after the last: the name of the latest position that has one.
    pub fn opening_names(&self) -> impl Iterator<Item = Option<OpeningName>> {
        (0..=self.moves().len()).scan(None, |latest, ply| {
            *latest = BY_POSITION.get(&self.hash_at(ply)).copied().or(*latest);
            Some(*latest)
        })
    }
}

impl Game {
    /// That of the latest position that has a name, by whatever order of moves it arose.
    pub fn opening(&self) -> Option<OpeningName> {
        self.line.opening_names().last().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_list_is_legal_and_a_bare_position_has_its_name() {
        assert_eq!(BY_POSITION.len(), LIST.lines().count() - 1);
        let fen = Game::from_moves("e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6").unwrap().fen();
        let opening = Game::from_fen(&fen).unwrap().opening().unwrap();
        assert_eq!((opening.eco, opening.name), ("B90", "Sicilian Defense: Najdorf Variation"));
        assert_eq!(Game::default().opening(), None);
    }
}
