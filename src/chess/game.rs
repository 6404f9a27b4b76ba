//! One game, as it grows and is taken back.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use shakmaty::{Chess, Position};

use super::{Ending, GameInfo, GameRecord, GameResult, Line, Side, Termination, notation, vocab};
use crate::base::{Error, ErrorKind};

/// Tags that follow from the moves, and so are always written afresh.
const DERIVED_TAGS: [&str; 3] = ["Result", "SetUp", "FEN"];
/// Tags that no longer hold once a move is played or taken back.
const FINAL_TAGS: [&str; 3] = ["Termination", "EndedBy", "PlyCount"];

/// A move, in both notations.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
}

impl Move {
    pub(crate) fn new(position: &Chess, played: shakmaty::Move) -> Self {
        Self { uci: notation::uci(played), san: notation::san(position, played) }
    }
}

/// A game of standard chess so far. The default is the usual start.
///
/// ```
/// use plywood::{Game, Side};
///
/// let mut game = Game::from_pgn("[White \"Ann\"] 1. e4 e5 2. Ke2 0-1")?;
/// assert_eq!(game.undo().unwrap().san, "Ke2");
/// assert_eq!((game.turn(), game.legal_moves().len()), (Side::White, 29));
/// game.play("Nf3")?;
/// assert!(game.to_pgn().contains("[White \"Ann\"]") && game.to_pgn().contains("2. Nf3 *"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone)]
pub struct Game {
    pub(crate) line: Line,
    pub(crate) info: GameInfo,
    /// But for those that follow from the moves.
    pub(crate) tags: Vec<(String, String)>,
    pub(crate) warnings: Vec<String>,
}

impl Default for Game {
    fn default() -> Self {
        Self::of(GameRecord::default(), vec![])
    }
}

impl Game {
    pub(crate) fn of(record: GameRecord, mut tags: Vec<(String, String)>) -> Self {
        tags.retain(|tag| !DERIVED_TAGS.iter().any(|name| name.eq_ignore_ascii_case(&tag.0)));
        Self { line: Line::of_game(&record), info: record.info, tags, warnings: vec![] }
    }

    pub(crate) fn record(&self) -> GameRecord {
        let start = self.line.position_at(0);
        let is_usual = notation::fen(start) == notation::fen(&Chess::default());
        let clocks: Vec<_> =
            (0..self.line.moves().len()).map(|ply| self.line.clock(ply + 2)).collect();
        GameRecord {
            info: GameInfo { result: self.outcome(), ..self.info.clone() },
            setup: (!is_usual).then(|| start.clone().into()),
            moves: self.line.moves().to_vec(),
            clocks: if clocks.iter().any(Option::is_some) { clocks } else { vec![] },
        }
    }

    /// What was repaired, dropped or estimated in the text that [`from_fen`](Self::from_fen) or
    /// [`from_pgn`](Self::from_pgn) read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Plays one move, strictly as UCI writes it. The null move `0000` passes the turn, and the game
    /// then starts anew from that position.
    pub fn play_uci(&mut self, uci: &str) -> Result<(), Error> {
        let position = self.line.position();
        let illegal = || ErrorKind::InvalidInput.because(format_args!("{uci} is illegal"));
        if uci == "0000" {
            self.line = Line::new(position.clone().swap_turn().map_err(|_| illegal())?, &[]);
        } else {
            self.line.play(notation::parse_uci(position, uci).ok_or_else(illegal)?);
        }
        self.reopen();
        Ok(())
    }

    /// What each side has left now, as the turn begins. A model reads them if it is also told a rating or
    /// a time control.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let mut game = plywood::Game::from_moves("e4 e5")?;
    /// game.set_clocks(Duration::from_secs(178), Duration::from_secs(61));
    /// assert!(game.to_pgn().contains("0:01:01"));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn set_clocks(&mut self, white: Duration, black: Duration) {
        let clocks = self.line.position().turn().fold_wb([white, black], [black, white]);
        self.line.set_clocks(clocks.map(|clock| Some(clock.as_secs_f32())));
    }

    /// Takes the last move back, if there is one.
    pub fn undo(&mut self) -> Option<Move> {
        let played = self.line.undo()?;
        self.reopen();
        Some(Move::new(self.line.position(), played))
    }

    /// Forgets how the game had ended.
    pub(crate) fn reopen(&mut self) {
        (self.info.result, self.info.termination) = (None, Termination::Unknown);
        self.tags.retain(|tag| !FINAL_TAGS.iter().any(|name| name.eq_ignore_ascii_case(&tag.0)));
    }

    /// Those played so far.
    pub fn moves(&self) -> Vec<Move> {
        let plies = self.line.moves().iter().enumerate();
        plies.map(|(ply, &played)| Move::new(self.line.position_at(ply), played)).collect()
    }

    /// In the present position, by their from and to squares.
    pub fn legal_moves(&self) -> Vec<Move> {
        let position = self.line.position();
        vocab::legal_moves(position).into_iter().map(|legal| Move::new(position, legal)).collect()
    }

    /// With the move's number, as in `3... Nf6`.
    pub fn last_move(&self) -> Option<String> {
        let ply = self.line.moves().len().checked_sub(1)?;
        Some(notation::numbered(self.line.position_at(ply), self.line.moves()[ply]))
    }

    /// The side to move.
    pub fn turn(&self) -> Side {
        Side::of(self.line.position().turn())
    }

    /// The square of the mover's king, if it is in check.
    pub fn check(&self) -> Option<String> {
        let position = self.line.position();
        let king = position.board().king_of(position.turn());
        king.filter(|_| position.is_check()).map(|square| square.to_string())
    }

    /// Whether a side has the material to mate, and so wins if the other's time runs out.
    pub fn can_mate(&self, side: Side) -> bool {
        !self.line.position().has_insufficient_material(side.color())
    }

    /// The present position.
    pub fn fen(&self) -> String {
        notation::fen(self.line.position())
    }

    fn outcome(&self) -> Option<GameResult> {
        // A game that is recorded as unfinished stays so, though a draw could be claimed.
        let by_rule = || self.line.claimed_ending().filter(|_| self.tag("Termination").is_none());
        self.info.result.or_else(|| by_rule().map(Ending::result))
    }

    /// `1-0`, `1/2-1/2` or `0-1`: as it was recorded, or once the game is over or a draw can be
    /// claimed.
    pub fn result(&self) -> Option<&'static str> {
        self.outcome().map(Into::into)
    }

    /// The rule that ends the game here or lets a draw be claimed, such as `checkmate`.
    pub fn ending(&self) -> Option<&'static str> {
        self.line.claimed_ending().map(Into::into)
    }

    /// The value of a PGN tag, such as `White`. For the result, see [`result`](Self::result).
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().rfind(|tag| tag.0.eq_ignore_ascii_case(name)).map(|tag| &*tag.1)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plies = self.line.moves().len();
        out.debug_struct("Game").field("fen", &self.fen()).field("plies", &plies).finish()
    }
}
