//! Where games left a prepared repertoire.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{ByColor, Chess, Color, Move, Position};

use super::Numbered;
use crate::chess::notation::{fen, numbered, numbered_line, uci};
use crate::chess::{Line, Side, after, hash, ply_number};
use crate::data::pgn::{NotedMove, parse_tree, read_tree};

/// Who left a repertoire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LeftBy {
    /// The line or the game ends here.
    Nobody,
    /// The other side.
    Opponent,
    /// The one whose games are reviewed.
    Player,
}

/// The last position of a game that the repertoire has.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Departure {
    /// From 1, among all the games of the input.
    pub game: usize,
    /// The player's.
    pub color: Side,
    /// Of the next move. White's first is ply 1.
    pub ply: usize,
    /// The position.
    pub fen: String,
    /// The moves that led to it, as in `1. e4 c5`.
    pub moves: String,
    /// Who made the next move.
    pub left_by: LeftBy,
    /// The next move, in UCI.
    pub played: Option<String>,
    /// The same, as in `2. c3`.
    pub played_san: Option<String>,
    /// The repertoire's moves here, in UCI.
    pub expected: Vec<String>,
    /// The same, as in `2. Nf3`.
    pub expected_san: Vec<String>,
}

impl Departure {
    /// The repertoire's moves, in words.
    pub fn prepared(&self) -> String {
        if self.expected.is_empty() {
            "anything but that".into()
        } else {
            self.expected_san.join(" or ")
        }
    }
}

/// For each position, its moves and whether each is marked as bad.
type Known = HashMap<Zobrist64, Vec<(Move, bool)>>;

/// What is prepared for each colour.
pub struct Repertoire(ByColor<Known>);

/// Also counts each side's choices beyond the first.
fn known<'a>(all: impl Iterator<Item = &'a NotedMove>) -> (Known, ByColor<usize>) {
    let (mut known, mut branches) = (Known::new(), ByColor::<usize>::default());
    for noted in all {
        known.entry(hash(&after(&noted.position, noted.played))).or_default();
        let moves = known.entry(hash(&noted.position)).or_default();
        let is_bad = matches!(noted.sign, "?" | "??");
        match moves.iter_mut().find(|it| it.0 == noted.played) {
            Some(same) => same.1 |= is_bad,
            None => {
                branches[noted.position.turn()] += usize::from(!is_bad && !moves.is_empty());
                moves.push((noted.played, is_bad));
            }
        }
    }
    (known, branches)
}

impl Repertoire {
    pub fn open(path: &Path) -> Result<Self> {
        let all = read_tree(path)?;
        ensure!(!all.is_empty(), "{}: the repertoire has no move", path.display());
        // One prepares a single move of one's own, and several of the opponent's.
        let branches = known(all.iter().filter(|it| it.orientation.is_none())).1;
        let guess =
            Color::ALL.into_iter().find(|&side| branches[!side] >= 3 * branches[side].max(1));
        Ok(Self(ByColor::new_with(|side| {
            known(all.iter().filter(|it| it.orientation.or(guess) != Some(!side))).0
        })))
    }

    /// For one colour, whatever the file's branches suggest. Chapters that face the other are left out.
    pub fn for_side(name: &str, pgn: &[u8], side: Color) -> Result<Self> {
        let all = parse_tree(name, pgn)?;
        let own = known(all.iter().filter(|it| it.orientation != Some(!side))).0;
        let is_from_start = own.get(&hash(&Chess::default())).is_some_and(|it| !it.is_empty());
        let faces_away = all.iter().any(|it| it.orientation == Some(!side));
        let why = if faces_away {
            "; chapters whose Orientation is the other side are left out"
        } else {
            ""
        };
        ensure!(
            is_from_start,
            "{name}: the repertoire has no line for {side} from the usual start{why}"
        );
        Ok(Self(ByColor::new_with(|it| if it == side { own.clone() } else { Known::new() })))
    }

    /// What is prepared for the side to move, without what the file warns of.
    pub fn moves(&self, position: &Chess) -> Vec<Move> {
        let known = self.0[position.turn()].get(&hash(position));
        known.into_iter().flatten().filter(|it| !it.1).map(|it| it.0).collect()
    }

    /// `None` for a game that is never in it. One that leaves and transposes back is still in it, but
    /// not one in which the player has made a move that it warns of.
    pub(super) fn departure(&self, side: Color, game: &Numbered) -> Option<Departure> {
        let line = Line::new(game.record.start(), &game.record.moves);
        let is_own = |ply| line.position_at(ply).turn() == side;
        let moves_at = |ply| self.0[side].get(&line.hash_at(ply));
        let is_warned_of = |&ply: &usize| {
            is_own(ply) && moves_at(ply).is_some_and(|it| it.contains(&(line.moves()[ply], true)))
        };
        let warned = (0..line.moves().len()).find(is_warned_of);
        let ply = warned.or((0..=line.moves().len()).rfind(|&ply| moves_at(ply).is_some()))?;
        let (position, played) = (line.position_at(ply), line.moves().get(ply).copied());
        let expected = moves_at(ply)?.iter().filter(|it| !(it.1 && is_own(ply))).map(|it| it.0);
        let has_left = played.is_some() && !moves_at(ply)?.is_empty();
        Some(Departure {
            game: game.number,
            color: Side::of(side),
            ply: ply_number(position) + 1,
            fen: fen(position),
            moves: numbered_line(line.position_at(0), &line.moves()[..ply]),
            left_by: match (has_left, is_own(ply)) {
                (false, _) => LeftBy::Nobody,
                (true, true) => LeftBy::Player,
                (true, false) => LeftBy::Opponent,
            },
            played: played.map(uci),
            played_san: played.map(|it| numbered(position, it)),
            expected: expected.clone().map(uci).collect(),
            expected_san: expected.map(|it| numbered(position, it)).collect(),
        })
    }
}
