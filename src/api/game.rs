//! One game, as it grows and is taken back.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use shakmaty::{Chess, Color, Position};

use super::{Condition, Error, ErrorKind};
use crate::base::{OrKind, require};
use crate::chess::{
    Ending, GameInfo, GameRecord, GameResult, Line, Termination, notation, read_fen,
    split_off_moves,
};
use crate::data::pgn::{all_tags, clock_comment, parse_moves, parse_only_game, write_game};
use crate::vocab;

/// Tags that follow from the moves, and so are always written afresh.
const DERIVED_TAGS: [&str; 3] = ["Result", "SetUp", "FEN"];
/// Tags that no longer hold once a move is played or taken back.
const FINAL_TAGS: [&str; 3] = ["Termination", "EndedBy", "PlyCount"];

/// White or Black.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Moves first in the usual start.
    White,
    /// Moves second.
    Black,
}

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
    pub(super) fn new(position: &Chess, played: shakmaty::Move) -> Self {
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
    pub(super) line: Line,
    info: GameInfo,
    tags: Vec<(String, String)>,
    warnings: Vec<String>,
}

impl Default for Game {
    fn default() -> Self {
        Self::of(GameRecord::default(), vec![])
    }
}

impl Game {
    pub(super) fn of(record: GameRecord, mut tags: Vec<(String, String)>) -> Self {
        tags.retain(|tag| !DERIVED_TAGS.iter().any(|name| name.eq_ignore_ascii_case(&tag.0)));
        Self { line: Line::of_game(&record), info: record.info, tags, warnings: vec![] }
    }

    pub(super) fn record(&self) -> GameRecord {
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

    /// A game that starts from a set-up position. Rights that the board does not allow are dropped,
    /// and a missing move number is estimated, each with a [warning](Self::warnings).
    /// Moves after it are played, as in UCI's `position fen`.
    pub fn from_fen(fen: &str) -> Result<Self, Error> {
        let (fen, moves) = split_off_moves(fen);
        let setup = read_fen(fen).or_kind(ErrorKind::InvalidInput)?;
        let warnings = setup.warnings();
        let record = GameRecord { setup: Some(setup.position.into()), ..GameRecord::default() };
        let mut game = Self { warnings, ..Self::of(record, vec![]) };
        let is_usual = *game.line.position() == Chess::default();
        game.line.set_number_unknown(setup.is_number_estimated && !is_usual);
        game.play(moves).map(|()| game)
    }

    /// From the usual start, with moves as [`play`](Self::play) takes them.
    pub fn from_moves(moves: &str) -> Result<Self, Error> {
        let mut game = Self::default();
        game.play(moves).map(|()| game)
    }

    /// The tags, the main line and the clocks of one game. [`Games`](crate::Games) reads several.
    pub fn from_pgn(pgn: &str) -> Result<Self, Error> {
        let (parsed, frame) = parse_only_game(pgn).or_kind(ErrorKind::InvalidInput)?;
        let warnings = parsed
            .remarks
            .iter()
            .map(|it| format!("{:?}: {}", it.example, it.kind.describe()))
            .collect();
        Ok(Self { warnings, ..Self::of(parsed.game, all_tags(&frame.text)) })
    }

    /// A FEN, a game of PGN with its tags, or moves from the usual start: whichever the text is.
    ///
    /// ```
    /// use plywood::Game;
    ///
    /// let game = Game::from_text("1. e4 e5")?;
    /// assert_eq!(Game::from_text(&game.fen())?.fen(), Game::from_text(&game.to_pgn())?.fen());
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn from_text(text: &str) -> Result<Self, Error> {
        match text.split_whitespace().next().unwrap_or_default() {
            first if first.starts_with('[') => Self::from_pgn(text),
            // A result has two at most.
            first if first.matches('/').count() > 2 => Self::from_fen(text),
            first
                if !first.is_empty() && text.chars().all(|it| it.is_ascii_digit() || it == ' ') =>
            {
                Err(ErrorKind::InvalidInput
                    .because(format_args!("{text:.40?} is numbers, and not moves")))
            }
            _ => Self::from_moves(text),
        }
    }

    /// What was repaired, dropped or estimated in the text that [`from_fen`](Self::from_fen) or
    /// [`from_pgn`](Self::from_pgn) read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Plays moves in SAN or long algebraic, with or without numbers. After an error, none is played.
    ///
    /// ```
    /// let mut game = plywood::Game::default();
    /// assert!(game.play("e4 Ke7").is_err());
    /// game.play("1. f3 e5 2. g2g4 Qh4#")?;
    /// assert_eq!(game.result(), Some("0-1"));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn play(&mut self, moves: &str) -> Result<(), Error> {
        for played in parse_moves(self.line.position(), moves).or_kind(ErrorKind::InvalidInput)? {
            self.line.play(played);
            self.reopen();
        }
        Ok(())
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
    fn reopen(&mut self) {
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

    /// The side to move.
    pub fn turn(&self) -> Side {
        match self.line.position().turn() {
            Color::White => Side::White,
            Color::Black => Side::Black,
        }
    }

    /// The square of the mover's king, if it is in check.
    pub fn check(&self) -> Option<String> {
        let position = self.line.position();
        let king = position.board().king_of(position.turn());
        king.filter(|_| position.is_check()).map(|square| square.to_string())
    }

    /// Whether a side has the material to mate, and so wins if the other's time runs out.
    pub fn can_mate(&self, side: Side) -> bool {
        !self.line.position().has_insufficient_material(Color::from_white(side == Side::White))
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
        self.outcome().map(GameResult::as_str)
    }

    /// The rule that ends the game here or lets a draw be claimed, such as `checkmate`.
    pub fn ending(&self) -> Option<&'static str> {
        self.line.claimed_ending().map(Ending::as_str)
    }

    /// The value of a PGN tag, such as `White`. For the result, see [`result`](Self::result).
    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.iter().rfind(|tag| tag.0.eq_ignore_ascii_case(name)).map(|tag| &*tag.1)
    }

    /// Sets tags, which are then read as a file's would be. `Result` records how the game ended.
    ///
    /// ```
    /// let mut game = plywood::Game::from_moves("e4")?;
    /// game.set_tags(&[("White", "Ann"), ("Result", "1-0")])?;
    /// assert_eq!((game.tag("White"), game.result()), (Some("Ann"), Some("1-0")));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn set_tags(&mut self, tags: &[(&str, &str)]) -> Result<(), Error> {
        let mut game = self.clone();
        for &(name, value) in tags {
            let is_name = !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric());
            require!(
                is_name && !DERIVED_TAGS[1..].contains(&name),
                InvalidInput,
                "{name:?} is no tag to set"
            );
            game.tags.retain(|tag| !tag.0.eq_ignore_ascii_case(name));
            match name {
                "Result" => {
                    game.info.result = GameResult::ALL.into_iter().find(|it| it.as_str() == value)
                }
                _ => game.tags.push((name.into(), value.into())),
            }
        }
        game.info = Self::from_pgn(&game.to_pgn())?.info;
        *self = game;
        Ok(())
    }

    /// What the game's tags tell a model. What they leave out is unknown.
    pub fn condition(&self) -> Condition {
        Condition::of_game(&self.record())
    }

    /// With its tags and clocks, and a blank line after it.
    pub fn to_pgn(&self) -> String {
        let mut tags: Vec<_> = self.tags.iter().map(|tag| (&*tag.0, tag.1.clone())).collect();
        tags.extend(self.tag("Round").is_none().then(|| ("Round", "?".into())));
        let record = self.record();
        let clocks = record.clocks.iter().map(|clock| clock.map(clock_comment).unwrap_or_default());
        write_game(&record, "?", 1, &tags, &clocks.collect::<Vec<_>>())
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plies = self.line.moves().len();
        out.debug_struct("Game").field("fen", &self.fen()).field("plies", &plies).finish()
    }
}
