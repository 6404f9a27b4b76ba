//! What a row of a table says of one position.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use shakmaty::uci::UciMove;

use super::columns::{Columns, listed, plain};
use super::row::items;
use super::{Cell, Record};
use crate::chess::{Game, Side, Tier, TimeControl};
use crate::data::pgn::{is_placeholder, rating, seconds};

/// Each field with the names that it goes by, best first and as [`plain`] spells them.
const FIELDS: [(&str, &[&str]); 16] = [
    ("fen", &["fen", "epd", "board", "position"]),
    ("moves", &["moves", "movetext", "pgn", "an", "history"]),
    ("move", &["move", "played", "uci", "san", "bm"]),
    ("elo", &["elo", "rating", "activeelo", "eloself"]),
    ("opponent_elo", &["opponentelo", "opponentrating", "elooppo"]),
    ("white_elo", &["whiteelo", "whiterating"]),
    ("black_elo", &["blackelo", "blackrating"]),
    ("time_control", &["timecontrol"]),
    ("clock", &["clock", "clockseconds"]),
    ("opponent_clock", &["opponentclock"]),
    ("white_clock", &["whiteclock"]),
    ("black_clock", &["blackclock"]),
    ("tier", &["tier"]),
    // These complete a bare board.
    (
        "turn",
        &["turn", "sidetomove", "tomove", "activecolor", "whitetomove", "stm", "side", "color"],
    ),
    ("castling", &["castling", "castlingrights"]),
    ("en_passant", &["enpassant", "ep", "epsquare"]),
];
const FEN: usize = 0;
const MOVES: usize = 1;
const MOVE: usize = 2;
const ELO: usize = 3;
const CLOCK: usize = 8;
const TIER: usize = 12;
const TURN: usize = 13;
/// What tables have for a number that is missing.
const MISSING: [&str; 7] = ["?", "-", "na", "n/a", "nan", "null", "none"];

/// For a field that is not to be read.
const NO_COLUMN: &str = "none";
pub const PUZZLE_HEADER: [&str; 10] = [
    "PuzzleId",
    "FEN",
    "Moves",
    "Rating",
    "RatingDeviation",
    "Popularity",
    "NbPlays",
    "Themes",
    "GameUrl",
    "OpeningTags",
];

/// As Lichess writes it: the move that sets the puzzle, and then the solver's first and last.
pub fn is_solution(moves: &str) -> bool {
    let count = items(moves).count();
    count > 0 && count.is_multiple_of(2) && items(moves).all(|it| it.parse::<UciMove>().is_ok())
}

/// python-chess has true for White.
fn turn_letter(text: &str) -> Option<&'static str> {
    match &*text.trim().to_lowercase() {
        "w" | "white" | "true" => Some("w"),
        "b" | "black" | "false" => Some("b"),
        _ => None,
    }
}

/// The columns that the user has named, by field.
#[derive(Clone, Debug, Default)]
pub struct PositionColumns(BTreeMap<usize, String>);

/// Which column holds each field.
pub struct Places {
    columns: [Option<usize>; FIELDS.len()],
    /// As Lichess publishes them: the FEN stands one move early, and the moves after it are the answer.
    is_puzzle: bool,
    /// The moves would do for a puzzle's.
    may_be_puzzle: bool,
    /// That it is a puzzle, so each row must bear it out.
    is_guess: bool,
}

pub struct PositionRow {
    pub game: Game,
    /// It is a bare board, and nothing says whose move it is.
    pub is_turn_guessed: bool,
    /// The moves whose probability is wanted.
    pub played: String,
    /// The mover's, then the opponent's.
    pub ratings: [Option<u16>; 2],
    /// White's, then Black's.
    pub side_ratings: [Option<u16>; 2],
    pub time_control: Option<TimeControl>,
    pub tier: Option<Tier>,
}

impl PositionColumns {
    /// The FEN and the moves, where the user has named them as a game's.
    pub fn of_games(columns: &Columns) -> Self {
        let named = |field: usize| Some((field, columns.named(FIELDS[field].0)?.to_owned()));
        Self([FEN, MOVES].into_iter().filter_map(named).collect())
    }

    pub fn name(&mut self, field: &str, column: &str) -> Result<()> {
        let Some(index) = FIELDS.iter().position(|it| plain(it.0) == plain(field)) else {
            let fields = FIELDS.iter().map(|it| it.0).join(", ");
            bail!("{field:?} is no field of a position; the fields are {fields}");
        };
        self.0.insert(index, column.into());
        Ok(())
    }

    /// A column is only guessed if it `fits`.
    fn find_where(
        &self,
        field: usize,
        names: &[String],
        fits: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let at = |wanted: &str| names.iter().position(|name| plain(name) == wanted);
        let is_free = |column: usize| !self.0.values().any(|it| plain(it) == plain(&names[column]));
        match self.0.get(&field) {
            Some(named) if named == NO_COLUMN => None,
            Some(named) => names.iter().position(|it| it == named).or_else(|| at(&plain(named))),
            None => FIELDS[field]
                .1
                .iter()
                .filter_map(|name| at(name))
                .find(|&it| is_free(it) && fits(it)),
        }
    }

    fn find(&self, field: usize, names: &[String]) -> Option<usize> {
        self.find_where(field, names, |_| true)
    }

    pub fn holds_positions(&self, column: &str) -> bool {
        [FEN, MOVES].into_iter().any(|field| self.find(field, &[column.into()]).is_some())
    }

    /// Refuses a table without positions, or without a column that the user has named.
    pub fn check(&self, names: &[String]) -> Result<()> {
        let all = || listed(names);
        for (&field, name) in &self.0 {
            let is_there = name == NO_COLUMN || self.find(field, names).is_some();
            ensure!(
                is_there,
                "no column {name:?} for {}; the columns are {}",
                FIELDS[field].0,
                all()
            );
        }
        ensure!(
            names.iter().any(|name| self.holds_positions(name)),
            "no column of positions; give the table a header, or name one with --column fen=NAME or moves=NAME. The columns are {}",
            all()
        );
        let has_move = [MOVES, MOVE].into_iter().any(|field| self.find(field, names).is_some());
        ensure!(
            has_move
                || self.0.contains_key(&FEN)
                || !names.iter().any(|name| plain(name) == "puzzleid"),
            "Lichess's puzzles need their Moves, since the FEN stands one move early; --column fen=FEN takes it as it is"
        );
        Ok(())
    }

    /// By the names, and by what one row has under them.
    pub fn places(&self, Record { names, cells, .. }: &Record) -> Places {
        let text = |column: Option<usize>| column.map(|it| cells[it].text()).unwrap_or_default();
        let fits = |field, text: String| match field {
            // `move`, `moves` and `board` are as often numbers.
            FEN | MOVES | MOVE => !text.trim().parse().is_ok_and(f64::is_finite),
            CLOCK => !text.contains(['+', '{']),
            TIER => text.is_empty() || text == "?" || text.parse::<Tier>().is_ok(),
            TURN => text.is_empty() || turn_letter(&text).is_some(),
            _ => true,
        };
        let mut columns: [_; FIELDS.len()] = std::array::from_fn(|field| {
            self.find_where(field, names, |it| fits(field, text(Some(it))))
        });
        let (fen, moves) = (text(columns[FEN]), text(columns[MOVES]));
        // A list of openings has each line in two notations.
        if !self.0.contains_key(&MOVE) && Game::ending_in(&text(columns[MOVE]), &fen).is_some() {
            columns[MOVE] = None;
        }
        if fen.trim().contains([' ', '_']) {
            (TURN..FIELDS.len())
                .filter(|it| !self.0.contains_key(it))
                .for_each(|it| columns[it] = None);
        }
        let may_be_puzzle = !fen.is_empty()
            && !self.0.contains_key(&MOVES)
            && is_solution(&moves)
            && Game::ending_in(&moves, &fen).is_none();
        let is_spelled_so =
            PUZZLE_HEADER[1..3].iter().all(|it| names.iter().any(|name| name == it));
        let has = |wanted: &str| names.iter().any(|name| plain(name) == wanted);
        let is_sure = has("puzzleid") || has("nbplays");
        let has_no_moves = moves.trim().is_empty() && has("rating") && !self.0.contains_key(&MOVES);
        let is_puzzle = columns[..=MOVES].iter().all(Option::is_some)
            && (is_sure || ((may_be_puzzle || has_no_moves) && (is_spelled_so || has("themes"))));
        // A puzzle's rating is no player's.
        if is_puzzle && !self.0.contains_key(&ELO) {
            columns[ELO] = columns[ELO].filter(|&column| plain(&names[column]) != "rating");
        }
        Places { columns, is_puzzle, may_be_puzzle, is_guess: is_puzzle && !is_sure }
    }
}

impl Places {
    /// Columns are guessed by their names, so the user is told.
    pub fn describe(&self, names: &[String]) -> String {
        let read = FIELDS
            .iter()
            .zip(self.columns)
            .filter_map(|(field, column)| Some(format!("{}={:.40?}", field.0, names[column?])));
        let read = read.format(", ");
        match (self.is_puzzle, self.may_be_puzzle) {
            (true, _) => format!("reading puzzles, with {read}"),
            (_, true) => format!(
                "reading {read}; if these are Lichess's puzzles, call the columns FEN and Moves"
            ),
            _ => format!("reading {read}"),
        }
    }

    /// Whether the row has moves from a FEN, and no players as a game would.
    pub fn suggests_puzzle(&self, record: &Record) -> bool {
        let is_of_game = |name: &String| {
            ["white", "result", "winner"].iter().any(|it| plain(name).starts_with(it))
        };
        let goes_on = |(fen, moves): (String, String)| {
            !fen.is_empty() && !moves.is_empty() && Game::ending_in(&moves, &fen).is_none()
        };
        self.is_puzzle
            || (!record.names.iter().any(is_of_game) && self.puzzle(record).is_ok_and(goes_on))
    }

    /// Its FEN and its moves, and nothing else.
    pub fn puzzle(&self, record: &Record) -> Result<(String, String)> {
        if let Some(fault) = &record.fault {
            bail!("{fault}");
        }
        let [fen, moves] = [FEN, MOVES]
            .map(|it| self.columns[it].map(|at| record.cells[at].text()).unwrap_or_default());
        Ok((fen, items(&moves).join(" ")))
    }

    pub fn has_move(&self) -> bool {
        self.is_puzzle || self.columns[MOVE].is_some()
    }

    pub fn row(&self, record: &Record) -> Result<PositionRow> {
        if let Some(fault) = &record.fault {
            bail!("{fault}");
        }
        let cell = |column: Option<usize>| column.map_or(&Cell::Null, |it| &record.cells[it]);
        let [mut fen, moves, played, numbers @ .., tier, turn, castling, passed] =
            self.columns.map(|column| cell(column).text().trim().to_owned());
        let [ratings @ .., time, own_clock, other_clock, white_clock, black_clock] =
            numbers.map(|it| Some(it).filter(|it| !it.is_empty()));
        let is_given = |text: &String| !MISSING.contains(&&*text.to_lowercase());
        let [own, other, white, black] = ratings.map(|text| {
            let parse =
                |text: String| rating(&text).with_context(|| format!("{text:?} is not a rating"));
            text.filter(|it| !is_placeholder(it)).map(parse).transpose()
        });
        let has_moves = !matches!(cell(self.columns[MOVES]), Cell::Null);
        ensure!(
            !fen.is_empty() || (has_moves && (!moves.is_empty() || self.columns[FEN].is_none())),
            "it has no position"
        );
        // A list that has been through CSV keeps its brackets, and PGN has a tag in them.
        let is_list = moves.starts_with('[') && !moves.contains("\"]\n") && moves.ends_with(']');
        let moves = if is_list { items(&moves).join(" ") } else { moves };
        ensure!(
            !self.is_guess || is_solution(&moves),
            "the table is read as puzzles, and these moves are no solution; --column moves=NAME plays them all"
        );
        let (moves, played) = match self.is_puzzle {
            true => items(&moves)
                .map(String::from)
                .next_tuple()
                .context("a puzzle has two moves or more")?,
            false => (moves, played),
        };
        let is_bare = fen.contains('/') && !fen.contains([' ', '_']);
        if is_bare && !turn.is_empty() {
            let turn = turn_letter(&turn).with_context(|| format!("{turn:.40?} is not w or b"))?;
            let [castling, passed] = [&castling, &passed]
                .map(|it| if !it.is_empty() && is_given(it) { it } else { "-" });
            fen = format!("{fen} {turn} {castling} {passed}");
        }
        let (mut game, is_turn_guessed) = match Game::ending_in(&moves, &fen) {
            Some(game) => (game, false),
            None if fen.is_empty() => (Game::from_text(&moves)?, false),
            None => {
                let mut game = Game::from_fen(&fen)?;
                game.play(&moves)?;
                (game, is_bare && turn.is_empty())
            }
        };
        let [own_clock, other_clock, white_clock, black_clock] =
            [own_clock, other_clock, white_clock, black_clock].map(|text| {
                let parse = |text: String| {
                    seconds(&text).with_context(|| format!("{text:.40?} is not a clock's seconds"))
                };
                text.filter(is_given).map(parse).transpose()
            });
        let [mover, waiting] = if game.turn() == Side::White {
            [white_clock?, black_clock?]
        } else {
            [black_clock?, white_clock?]
        };
        game.line.set_known_clocks([own_clock?.or(mover), other_clock?.or(waiting)]);
        let tier = Some(tier).filter(|it| !it.is_empty() && is_given(it));
        Ok(PositionRow {
            tier: tier
                .map(|it| it.parse().with_context(|| format!("{it:.40?} is not A or B")))
                .transpose()?,
            game,
            is_turn_guessed,
            played,
            ratings: [own?, other?],
            side_ratings: [white?, black?],
            time_control: time
                .filter(|it| it == "-" || is_given(it))
                .map(|it| it.parse())
                .transpose()?,
        })
    }
}
