//! A game between a person and a [`Player`], with its clocks and the ways in which it can end.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Concession, Decision};
use crate::base::{Error, Monitor, require};
use crate::chess::{Game, GameResult, Side};
use crate::search::{Limits, Score, Search};

const LONGEST_CLOCK: u32 = 24 * 3600;
/// The opponent takes a draw when this many centipawns behind, or late in a game that is this level.
const WORSE: i32 = 60;
const LEVEL: i32 = 20;
const LATE_PLIES: usize = 60;
const DRAW_NODES: u64 = 20_000;

/// The time control of a [`CasualGame`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CasualClock {
    /// Seconds for the game, from one to a day's.
    pub base: u32,
    /// Seconds for each move.
    pub increment: u32,
}

/// What has ended a [`CasualGame`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Cause {
    /// A flag has fallen.
    Time,
    /// The same, but the other side could not have mated.
    #[serde(rename = "time against insufficient material")]
    #[strum(to_string = "time against insufficient material")]
    TimeWithoutMate,
    /// One side has resigned.
    Resignation,
    /// A draw was agreed.
    Agreement,
    /// One of those that [`Game::ending`] names.
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Rule(String),
}

/// How a [`CasualGame`] has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Who won.
    pub result: GameResult,
    /// Why.
    pub reason: Cause,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Turn {
    uci: String,
    /// The mover's seconds after it.
    left: Option<f64>,
}

/// A game between a person and a [`Player`](crate::Player). It keeps no time by itself: each call is
/// told how long the mover has taken. Through serde, it can be stored and taken up again.
///
/// ```
/// use std::time::Duration;
///
/// use plywood::{CasualGame, Game, Monitor, Player, Side};
///
/// let mut game = CasualGame::new(&Game::default(), Side::White, None)?;
/// game.play("e4", Duration::ZERO)?;
/// let decision = Player::new(1200, None)?.decide(game.game()?, &game.limits(), &Monitor::new());
/// game.answer(&decision, Duration::ZERO)?;
/// game.resign()?;
/// assert_eq!(game.with_tags()?.result(), Some("0-1"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CasualGame {
    /// Seconds since 1970.
    pub began: u64,
    /// The player's name.
    pub opponent: String,
    /// Its rating.
    pub elo: Option<u16>,
    /// `None` while the game goes on.
    pub ending: Option<Outcome>,
    /// The player has offered one with its last move.
    pub offers_draw: bool,
    is_white: bool,
    clock: Option<CasualClock>,
    fen: String,
    /// Played before the two sat down.
    opening: Vec<String>,
    turns: Vec<Turn>,
    #[serde(skip)]
    replayed: OnceLock<Game>,
}

impl CasualGame {
    /// It goes on from `start`, and the person has `side`.
    pub fn new(start: &Game, side: Side, clock: Option<CasualClock>) -> Result<Self, Error> {
        let rule = start.ending().unwrap_or_default();
        require!(
            rule.is_empty(),
            InvalidInput,
            "that game is over by {rule}; choose another start"
        );
        let is_sound = |it: CasualClock| {
            (1..=LONGEST_CLOCK).contains(&it.base) && it.increment <= LONGEST_CLOCK
        };
        require!(clock.is_none_or(is_sound), InvalidInput, "a clock starts with a second to a day");
        Ok(Self {
            began: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            opponent: "plywood".into(),
            elo: None,
            ending: None,
            offers_draw: false,
            is_white: side == Side::White,
            clock,
            fen: crate::chess::notation::fen(start.line.position_at(0)),
            opening: start.moves().into_iter().map(|it| it.uci).collect(),
            turns: vec![],
            replayed: OnceLock::new(),
        })
    }

    /// The person's.
    pub fn side(&self) -> Side {
        if self.is_white { Side::White } else { Side::Black }
    }

    /// The time control.
    pub fn clock(&self) -> Option<CasualClock> {
        self.clock
    }

    /// The first position as a FEN, and the moves in UCI that were played before the two sat down.
    pub fn start(&self) -> (&str, &[String]) {
        (&self.fen, &self.opening)
    }

    /// So far, with those of the start.
    pub fn plies(&self) -> usize {
        self.opening.len() + self.turns.len()
    }

    /// After so many turns: the mover's seconds, then the other side's.
    fn seconds_after(&self, turns: usize) -> Option<[f64; 2]> {
        let base = f64::from(self.clock?.base);
        Some(
            [2, 1].map(|back| {
                turns.checked_sub(back).and_then(|it| self.turns[it].left).unwrap_or(base)
            }),
        )
    }

    /// White's and Black's, once the mover has taken so long.
    pub fn seconds_left(&self, spent: Duration) -> Result<Option<[f64; 2]>, Error> {
        let Some([own, other]) = self.seconds_after(self.turns.len()) else { return Ok(None) };
        let own = if self.has_flag_fallen() { 0.0 } else { (own - spent.as_secs_f64()).max(0.0) };
        Ok(Some(self.game()?.turn().color().fold_wb([own, other], [other, own])))
    }

    fn has_flag_fallen(&self) -> bool {
        matches!(self.ending, Some(Outcome { reason: Cause::Time | Cause::TimeWithoutMate, .. }))
    }

    /// As on Lichess, each side's first move is free.
    pub fn is_clock_running(&self) -> bool {
        self.clock.is_some() && self.turns.len() >= 2 && self.ending.is_none()
    }

    /// The mover's clock, for [`Player::decide`](crate::Player::decide).
    pub fn limits(&self) -> Limits {
        let left = self
            .seconds_after(self.turns.len())
            .and_then(|it| Duration::try_from_secs_f64(it[0]).ok());
        Limits::new()
            .clock(left, Duration::from_secs(self.clock.map_or(0, |it| it.increment).into()))
    }

    fn set_clocks(&self, game: &mut Game, turns: usize) {
        if let Some(seconds) = self.seconds_after(turns) {
            game.line.set_clocks(seconds.map(|left| Some(left as f32)));
        }
    }

    /// The moves so far, with their clocks. It is an error if what was stored is no legal game.
    pub fn game(&self) -> Result<&Game, Error> {
        if let Some(game) = self.replayed.get() {
            return Ok(game);
        }
        let mut game = Game::from_fen(&self.fen)?;
        self.opening.iter().try_for_each(|uci| game.play_uci(uci))?;
        self.set_clocks(&mut game, 0);
        for (turn, count) in self.turns.iter().zip(1..) {
            game.play_uci(&turn.uci)?;
            self.set_clocks(&mut game, count);
        }
        Ok(self.replayed.get_or_init(|| game))
    }

    /// The same with the names, the date and the result. The person is called `You`.
    pub fn with_tags(&self) -> Result<Game, Error> {
        let (own, theirs) = if self.is_white { ("White", "Black") } else { ("Black", "White") };
        let day = chrono::DateTime::from_timestamp(self.began as i64, 0).unwrap_or_default();
        let date = day.date_naive().to_string().replace('-', ".");
        let time = self.clock.map_or("-".into(), |it| format!("{}+{}", it.base, it.increment));
        let (rating_tag, rating) = (format!("{theirs}Elo"), self.elo.map(|it| it.to_string()));
        let mut tags = vec![
            ("Event", "Casual game"),
            ("Date", &date),
            (own, "You"),
            (theirs, &self.opponent),
            ("TimeControl", &time),
        ];
        tags.extend(rating.as_deref().map(|it| (&*rating_tag, it)));
        let ending = self.ending.as_ref().map(|it| (it.result.into(), it.reason.to_string()));
        if let Some((result, reason)) = &ending {
            let termination = if self.has_flag_fallen() { "Time forfeit" } else { "Normal" };
            tags.extend([("Result", *result), ("Termination", termination), ("EndedBy", reason)]);
        }
        let mut game = self.game()?.clone();
        game.set_tags(&tags).map(|()| game)
    }

    fn end(&mut self, winner: Option<Side>, reason: Cause) {
        let result = winner.map_or(GameResult::Draw, |side| GameResult::won_by(side.color()));
        (self.ending, self.offers_draw) = (Some(Outcome { result, reason }), false);
    }

    fn check_open(&self) -> Result<(), Error> {
        require!(self.ending.is_none(), InvalidState, "the game is over");
        Ok(())
    }

    /// Ends the game if the mover has taken longer than they had, and says whether it did.
    pub fn flag(&mut self, spent: Duration) -> Result<bool, Error> {
        let left = self.seconds_after(self.turns.len()).filter(|_| self.is_clock_running());
        let (has_fallen, winner) =
            (left.is_some_and(|it| spent.as_secs_f64() >= it[0]), !self.game()?.turn());
        match self.game()?.can_mate(winner) {
            true if has_fallen => self.end(Some(winner), Cause::Time),
            false if has_fallen => self.end(None, Cause::TimeWithoutMate),
            _ => {}
        }
        Ok(has_fallen)
    }

    fn make_move(&mut self, side: Side, text: &str, spent: Duration) -> Result<(), Error> {
        self.check_open()?;
        let mut game = self.game()?.clone();
        require!(game.turn() == side, InvalidState, "it is not your move");
        let uci = game.parse_move(text)?.uci;
        if self.flag(spent)? {
            return Ok(());
        }
        game.play_uci(&uci)?;
        let running = self.clock.filter(|_| self.is_clock_running());
        let gain = running.map_or(0.0, |it| f64::from(it.increment) - spent.as_secs_f64());
        let left = self.seconds_after(self.turns.len()).map(|it| (it[0] + gain).max(0.0));
        self.turns.push(Turn { uci, left });
        self.set_clocks(&mut game, self.turns.len());
        self.offers_draw = false;
        if let Some(rule) = game.line.claimed_ending() {
            self.ending =
                Some(Outcome { result: rule.result(), reason: Cause::Rule(rule.to_string()) });
        }
        self.replayed = game.into();
        Ok(())
    }

    /// The person's move, which has taken so long.
    pub fn play(&mut self, text: &str, spent: Duration) -> Result<(), Error> {
        self.make_move(self.side(), text, spent)
    }

    /// The player's move, with its resignation or its offer of a draw.
    pub fn answer(&mut self, decision: &Decision, spent: Duration) -> Result<(), Error> {
        self.check_open()?;
        if decision.concession == Some(Concession::Resign) {
            self.end(Some(self.side()), Cause::Resignation);
        } else if let Some(played) = &decision.played {
            self.make_move(!self.side(), &played.uci, spent)?;
            self.offers_draw =
                self.ending.is_none() && decision.concession == Some(Concession::Draw);
        }
        Ok(())
    }

    /// The person resigns.
    pub fn resign(&mut self) -> Result<(), Error> {
        self.check_open().map(|()| self.end(Some(!self.side()), Cause::Resignation))
    }

    /// The person offers one, or takes the player's. If it is agreed, the game has ended.
    pub fn propose_draw(&mut self) -> Result<(), Error> {
        self.check_open()?;
        let game = self.game()?;
        let found = Search::new()?.analyse(game, &Limits::new().nodes(DRAW_NODES), &Monitor::new());
        let movers = match found.variations[0].score {
            Score::Centipawns(centipawns) => centipawns,
            Score::Mate(moves) => moves.signum() * 10_000,
        };
        let outlook = if game.turn() == self.side() { -movers } else { movers };
        if self.offers_draw || outlook <= if self.plies() >= LATE_PLIES { LEVEL } else { -WORSE } {
            self.end(None, Cause::Agreement);
        }
        Ok(())
    }

    /// To before the person's last move, even once the game is over.
    pub fn take_back(&mut self) -> Result<(), Error> {
        let plies = if self.game()?.turn() == self.side() { 2 } else { 1 };
        require!(self.turns.len() >= plies, InvalidState, "there is no move to take back");
        self.turns.truncate(self.turns.len() - plies);
        (self.ending, self.offers_draw, self.replayed) = (None, false, OnceLock::new());
        Ok(())
    }
}
