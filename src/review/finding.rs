//! One thing that stands out in a player's games, and the positions that show it.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::mistake::Suspect;
use super::{Annotator, Mistake, Numbered, Subject};
use crate::chess::notation::{fen, numbered, uci};
use crate::chess::{Line, Motif, Side, ply_number};
use crate::play::MISTAKE;

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Topic {
    /// A motif that the player fails to use.
    Missed,
    /// One that they let the opponent use.
    Allowed,
    /// A named opening that goes badly.
    Opening,
    /// Won positions that are not won.
    Conversion,
    /// Time spent on easy moves, and saved on hard ones.
    Time,
    /// A change from the earlier months to the later.
    Trend,
}

/// Something to work on, or to be glad of.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub topic: Topic,
    /// Of one that is missed or allowed. `mateIn2` stands for all longer mates too.
    pub motif: Option<Motif>,
    /// In one sentence.
    pub claim: String,
    /// The figures behind it.
    pub evidence: String,
    /// What to do.
    pub advice: String,
    /// The numbers of up to ten of the latest games that show it.
    pub games: Vec<usize>,
    /// Where it shows in each of them.
    pub positions: Vec<Example>,
}

/// A position that shows a [`Finding`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Example {
    /// From 1, among all the games of the input.
    pub game: usize,
    /// Of the next move. White's first is ply 1.
    pub ply: usize,
    /// The position.
    pub fen: String,
    /// The rest of the game, in UCI.
    pub moves: Vec<String>,
    /// The first of them, as in `12... Nf6`.
    pub played_san: String,
    /// The player's.
    pub color: Side,
    /// The other's name.
    pub opponent: String,
    /// For a motif, if a deep search confirms it.
    pub mistake: Option<Mistake>,
    #[serde(skip)]
    place: Place,
}

/// An index of the subject's games, and one of that game's moves.
pub type Place = (usize, usize);

impl Example {
    pub(super) fn at(subject: &Subject, place @ (game, ply): Place) -> Self {
        let (side, Numbered { number, record, .. }) = &subject.games[game];
        let line = Line::of_game(record);
        let position = line.position_at(ply);
        Self {
            game: *number,
            ply: ply_number(position) + 1,
            fen: fen(position),
            moves: record.moves[ply..].iter().copied().map(uci).collect(),
            played_san: numbered(position, record.moves[ply]),
            color: Side::of(*side),
            opponent: record.info.players[!*side].name.clone(),
            mistake: None,
            place,
        }
    }
}

/// Searches the positions of the findings that have a motif, so that they can be drilled.
pub(super) fn confirm(annotator: &Annotator, subject: &Subject, all: &mut [Finding]) -> Result<()> {
    let of_motifs = all.par_iter_mut().filter(|it| it.motif.is_some());
    of_motifs.flat_map(|it| &mut it.positions).try_for_each(|it| {
        let suspect = Suspect { games: vec![it.place.0], ply: it.place.1 };
        it.mistake = Mistake::confirmed(annotator, subject, &suspect, MISTAKE)?;
        Ok(())
    })
}

/// The games of one month.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Month {
    /// As in `2024-05`.
    pub month: String,
    /// How many.
    pub games: usize,
    /// The winning chances lost in each move, in percent.
    pub loss: f64,
    /// The same for players of the review's one rating, in those positions.
    pub expected: f64,
}
