//! A [`Game`] from text, and as text.

use shakmaty::{Chess, Position};

use super::tags::{self, all_tags};
use super::{clock_comment, parse_moves, parse_only_game, write_game};
use crate::base::{Error, ErrorKind, OrKind, require};
use crate::chess::{Game, GameRecord, Move, read_fen, split_off_moves};

impl Game {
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

    /// The game of these moves, if the FEN shows its end. A table may give that, or the start.
    pub(crate) fn ending_in(moves: &str, fen: &str) -> Option<Self> {
        let board = fen.split([' ', '_']).next()?;
        let is_shown = |position: &Chess| position.board().to_string() == board;
        (!is_shown(&Chess::default())).then_some(())?;
        Self::from_text(moves).ok().filter(|game| is_shown(game.line.position()))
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

    /// The legal move that this text stands for, in SAN or long algebraic.
    pub fn parse_move(&self, text: &str) -> Result<Move, Error> {
        let position = self.line.position();
        let moves = parse_moves(position, text).or_kind(ErrorKind::InvalidInput)?;
        require!(moves.len() == 1, InvalidInput, "give one move, and not {text:.40?}");
        Ok(Move::new(position, moves[0]))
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
                is_name && !["SetUp", "FEN"].contains(&name),
                InvalidInput,
                "{name:?} is no tag to set"
            );
            game.tags.retain(|tag| !tag.0.eq_ignore_ascii_case(name));
            match name {
                "Result" => game.info.result = value.parse().ok(),
                _ => game.tags.push((name.into(), value.into())),
            }
        }
        game.info = tags::reread(game.info, &game.tags).or_kind(ErrorKind::InvalidInput)?;
        *self = game;
        Ok(())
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
