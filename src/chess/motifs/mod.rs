//! What a line of moves does, in the names of Lichess's puzzle themes.

mod combination;
mod mates;
mod safety;
#[cfg(test)]
mod tests;

pub use combination::Combination;
pub use safety::{is_pinned, pinner, taken, worth};
use serde::Serialize;
use shakmaty::Bitboard;

use super::Game;
use crate::base::Error;

/// A tactical pattern. As text, it is the name of Lichess's theme, such as `hangingPiece`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Motif {
    /// A piece that nothing defends is taken.
    HangingPiece,
    /// One piece attacks two.
    Fork,
    /// A piece cannot take or flee, since its king stands behind it.
    Pin,
    /// A piece steps aside, and a lesser one behind it is taken.
    Skewer,
    /// A move opens the line of another piece.
    DiscoveredAttack,
    /// Two pieces give check at once.
    DoubleCheck,
    /// A piece with nowhere to go is taken.
    TrappedPiece,
    /// A defender is forced away from what it guards.
    Deflection,
    /// A king, a queen or a rook is drawn to a square on which it is attacked.
    Attraction,
    /// A defender is taken, and then what it guarded.
    CapturingDefender,
    /// Material is given up.
    Sacrifice,
    /// A pawn promotes.
    Promotion,
    /// The king is mated on its first rank, behind its own pieces.
    BackRankMate,
    /// A knight mates a king that its own pieces surround.
    SmotheredMate,
    /// Mate in one move.
    MateIn1,
    /// Mate in two.
    MateIn2,
    /// Mate in three.
    MateIn3,
    /// Mate in four.
    MateIn4,
    /// Mate in five or more.
    MateIn5,
}

/// Where a line shows a motif.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    pub motif: Motif,
    /// Of the attacker's move that shows it.
    pub ply: usize,
    /// The pieces that it is aimed at, as that move finds them.
    pub targets: Bitboard,
}

impl Game {
    /// What these moves do for the side to move, if they follow. They are in SAN or long algebraic.
    ///
    /// ```
    /// use plywood::{Game, Motif};
    ///
    /// let game = Game::from_fen("2r3k1/5pp1/7p/3N4/8/7P/5PPK/8 w")?;
    /// assert_eq!(game.motifs("Ne7+ Kf8 Nxc8")?, [Motif::Fork]);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn motifs(&self, moves: &str) -> Result<Vec<Motif>, Error> {
        let (mut whole, played) = (self.clone(), self.line.moves());
        whole.play(moves)?;
        let moves = &whole.line.moves()[played.len()..];
        Ok(Combination::new(self.line.position(), played.last().copied(), moves).motifs())
    }
}
