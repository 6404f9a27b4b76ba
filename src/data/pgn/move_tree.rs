//! A game with its variations.

use serde::Serialize;

use super::{NotedMove, parse_tree};
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::notation::fen;
use crate::chess::{Game, Move};

/// A move of a [`MoveTree`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeMove {
    /// The index of the move before it. `None` for one from the start.
    pub parent: Option<usize>,
    /// The move.
    #[serde(flatten)]
    pub played: Move,
}

/// Every move of every variation of one game.
///
/// ```
/// let tree = plywood::MoveTree::from_text("1. e4 e5 (1... c5 2. c3) 2. Nf3")?;
/// let parents: Vec<_> = tree.moves.iter().map(|it| it.parent).collect();
/// assert_eq!(parents, [None, Some(0), Some(0), Some(2), Some(1)]);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MoveTree {
    /// The start.
    pub fen: String,
    /// As they are written, so a main line's move comes before its alternatives.
    pub moves: Vec<TreeMove>,
}

impl MoveTree {
    /// From whatever [`Game::from_text`] takes.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        let game = Game::from_text(text)?;
        let fen = fen(game.line.position_at(0));
        if !text.contains('(') {
            let chain = (0usize..).zip(game.moves());
            let moves =
                chain.map(|(index, played)| TreeMove { parent: index.checked_sub(1), played });
            return Ok(Self { fen, moves: moves.collect() });
        }
        let noted = parse_tree("the PGN", text.as_bytes()).or_kind(ErrorKind::InvalidInput)?;
        let written = |it: NotedMove| TreeMove {
            parent: it.parent,
            played: Move::new(&it.position, it.played),
        };
        Ok(Self { fen, moves: noted.into_iter().map(written).collect() })
    }
}
