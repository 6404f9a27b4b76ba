//! One puzzle, as Lichess writes them.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::difficulty::difficulty;
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::motifs::Combination;
use crate::chess::notation::{fen, numbered_line, uci};
use crate::chess::{Game, Line, Motif, OpeningName};
use crate::review::explanation::solved;

/// Far above Lichess's longest, and each move is searched.
const MOST_PLIES: usize = 200;
/// It tells our tables of puzzles from Lichess's.
pub(super) const ID_START: &str = "ply-";

/// The opponent's move, and then the solver's moves with the replies between them.
///
/// ```
/// use plywood::{Motif, Puzzle};
///
/// let puzzle = Puzzle::new("r5k1/5pp1/7p/3N4/8/7P/5PPK/8 b - - 0 30", "a8c8 d5e7 g8f8 e7c8")?;
/// assert_eq!((&*puzzle.solution, &*puzzle.motifs), ("31. Ne7+ Kf8 32. Nxc8", &[Motif::Fork][..]));
/// assert!(puzzle.difficulty < 1200);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Puzzle {
    /// The same for the same position and moves.
    pub id: String,
    /// Before the opponent's move.
    pub fen: String,
    /// In UCI.
    pub moves: Vec<String>,
    /// From the solver's first move on, as in `31. Ne7+ Kf8 32. Nxc8`.
    pub solution: String,
    /// On the scale of Lichess's puzzles. It always comes from the built-in model.
    pub difficulty: u16,
    /// What the solution does.
    pub motifs: Vec<Motif>,
    /// In which it was found: from 1, among all the games of the input.
    pub game: Option<usize>,
    /// That game on Lichess or chess.com.
    pub link: Option<String>,
    /// That game's.
    pub opening: Option<OpeningName>,
    /// Whether the player found the first move in that game.
    pub was_found: Option<bool>,
    /// The solver's after the first move, in percent, if it was found in a game.
    pub chances: Option<f64>,
    #[serde(skip)]
    pub(super) line: Line,
}

/// From a puzzle's FEN and moves.
pub fn puzzle_line(fen: &str, moves: &str) -> Result<Line> {
    let mut game = Game::from_fen(fen)?;
    game.play(moves)?;
    let plies = game.line.moves().len();
    ensure!(
        (2..=MOST_PLIES).contains(&plies),
        "a puzzle has from 2 to {MOST_PLIES} plies, and this has {plies}"
    );
    ensure!(
        plies.is_multiple_of(2),
        "a puzzle starts with the opponent's move and ends with the solver's, and this has {plies} plies"
    );
    Ok(game.line)
}

/// The solver's side of a puzzle's line.
pub fn solution(line: &Line) -> Combination<'_> {
    Combination::new(line.position_at(1), Some(line.moves()[0]), &line.moves()[1..])
}

impl Puzzle {
    /// Finds its motifs and its difficulty. The moves are in UCI or SAN.
    pub fn new(fen: &str, moves: &str) -> Result<Self, Error> {
        puzzle_line(fen, moves).and_then(Self::of).or_kind(ErrorKind::InvalidInput)
    }

    /// The same for many FENs and their moves, on all cores. The outer error is that of cancelling.
    pub fn many(
        puzzles: &[(String, String)],
        monitor: &Monitor,
    ) -> Result<Vec<Result<Self, Error>>, Error> {
        puzzles
            .par_iter()
            .map(|(fen, moves)| monitor.check().map(|()| Self::new(fen, moves)))
            .collect()
    }

    /// A sentence on what the solution does.
    ///
    /// ```
    /// let puzzle = plywood::Puzzle::new("r5k1/5pp1/7p/3N4/8/7P/5PPK/8 b - - 0 30", "a8c8 d5e7 g8f8 e7c8")?;
    /// assert_eq!(puzzle.explanation(), "31. Ne7+ Kf8 32. Nxc8 wins a rook by a fork of the king and the rook.");
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn explanation(&self) -> String {
        let moves = self.line.moves();
        solved(self.line.position_at(1), Some(moves[0]), &moves[1..])
    }

    pub(super) fn of(line: Line) -> Result<Self> {
        Ok(Self {
            id: format!("{ID_START}{:012x}", line.fingerprint() >> 16),
            fen: fen(line.position_at(0)),
            moves: line.moves().iter().copied().map(uci).collect(),
            solution: numbered_line(line.position_at(1), &line.moves()[1..]),
            difficulty: difficulty(&line)?,
            motifs: solution(&line).motifs(),
            game: None,
            link: None,
            opening: None,
            was_found: None,
            chances: None,
            line,
        })
    }
}
