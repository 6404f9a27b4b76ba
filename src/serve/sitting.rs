//! A game between the user and the model, as it is kept.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::call::conflict;
use super::home::Kept;
use crate::{Concession, Decision, Game, Limits, Monitor, Score, Search, Side};

/// The opponent takes a draw when this many centipawns behind, or late in a game that is this level.
const WORSE: i32 = 60;
const LEVEL: i32 = 20;
const LATE_PLIES: usize = 60;
const DRAW_NODES: u64 = 20_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    pub base: u32,
    pub increment: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub result: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub uci: String,
    /// The mover's seconds after it.
    pub left: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Sitting {
    /// Seconds since 1970.
    pub began: u64,
    pub opponent: String,
    /// The id of a fitted opponent.
    pub against: Option<String>,
    pub elo: Option<u16>,
    pub is_white: bool,
    pub clock: Option<Clock>,
    pub fen: String,
    /// Played before the two sat down.
    pub opening: Vec<String>,
    pub turns: Vec<Turn>,
    pub ending: Option<Ending>,
    pub offers_draw: bool,
    /// It counts the changes, so that one made for an older state is refused.
    pub revision: u64,
    /// The revision that the user's last action made.
    pub acted: u64,
}

impl Kept for Sitting {
    const FOLDER: &str = "games";
    const NAME: &str = "game";
}

fn other(side: Side) -> Side {
    if side == Side::White { Side::Black } else { Side::White }
}

impl Sitting {
    pub fn side(&self) -> Side {
        if self.is_white { Side::White } else { Side::Black }
    }

    /// After so many turns: the mover's seconds, then the other side's.
    pub fn seconds_left(&self, turns: usize) -> Option<[f64; 2]> {
        let base = f64::from(self.clock?.base);
        Some(
            [2, 1].map(|back| {
                turns.checked_sub(back).and_then(|it| self.turns[it].left).unwrap_or(base)
            }),
        )
    }

    /// As on Lichess, each side's first move is free.
    pub fn is_clock_running(&self) -> bool {
        self.clock.is_some() && self.turns.len() >= 2 && self.ending.is_none()
    }

    pub fn game(&self) -> Result<Game> {
        let mut game = Game::from_fen(&self.fen)?;
        self.opening.iter().try_for_each(|uci| game.play_uci(uci))?;
        for index in 0..=self.turns.len() {
            if let Some([own, other]) = self.seconds_left(index) {
                let [white, black] =
                    if game.turn() == Side::White { [own, other] } else { [other, own] };
                game.set_clocks(
                    Duration::try_from_secs_f64(white)?,
                    Duration::try_from_secs_f64(black)?,
                );
            }
            self.turns.get(index).map(|turn| game.play_uci(&turn.uci)).transpose()?;
        }
        Ok(game)
    }

    pub fn pgn(&self) -> Result<String> {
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
        if let Some(Ending { result, reason }) = &self.ending {
            let termination = if reason.starts_with("time") { "Time forfeit" } else { "Normal" };
            tags.extend([("Result", &**result), ("Termination", termination), ("EndedBy", reason)]);
        }
        let mut game = self.game()?;
        game.set_tags(&tags)?;
        Ok(game.to_pgn())
    }

    fn end(&mut self, winner: Option<Side>, reason: &str) {
        let result =
            winner.map_or("1/2-1/2", |side| if side == Side::White { "1-0" } else { "0-1" });
        self.ending = Some(Ending { result: result.into(), reason: reason.into() });
        self.offers_draw = false;
    }

    pub fn check_open(&self) -> Result<()> {
        ensure!(self.ending.is_none(), conflict("the game is over"));
        Ok(())
    }

    /// Ends the game if the mover has taken longer than they had.
    pub fn flag(&mut self, game: &Game, spent: Duration) -> bool {
        let left = self.seconds_left(self.turns.len()).filter(|_| self.is_clock_running());
        let has_fallen = left.is_some_and(|left| spent.as_secs_f64() >= left[0]);
        match other(game.turn()) {
            winner if has_fallen && game.can_mate(winner) => self.end(Some(winner), "time"),
            _ if has_fallen => self.end(None, "time against insufficient material"),
            _ => {}
        }
        has_fallen
    }

    pub fn play(&mut self, mut game: Game, word: &str, spent: Duration) -> Result<()> {
        let (mover, plies) = (game.turn(), game.moves().len());
        game.play(word)?;
        let mut moves = game.moves();
        ensure!(moves.len() == plies + 1, super::call::invalid("give one move"));
        let gain = self
            .clock
            .filter(|_| self.is_clock_running())
            .map(|it| f64::from(it.increment) - spent.as_secs_f64());
        let left =
            self.seconds_left(self.turns.len()).map(|it| (it[0] + gain.unwrap_or(0.0)).max(0.0));
        self.turns.push(Turn { uci: moves.remove(plies).uci, left });
        self.offers_draw = false;
        if let Some(rule) = game.ending() {
            self.end((rule == "checkmate").then_some(mover), rule);
        }
        Ok(())
    }

    pub fn answer(&mut self, game: Game, decision: &Decision, spent: Duration) -> Result<()> {
        if decision.concession == Some(Concession::Resign) {
            self.end(Some(self.side()), "resignation");
        } else if let Some(played) = &decision.played {
            self.play(game, &played.uci, spent)?;
            self.offers_draw =
                self.ending.is_none() && decision.concession == Some(Concession::Draw);
        }
        Ok(())
    }

    pub fn resign(&mut self) {
        self.end(Some(other(self.side())), "resignation");
    }

    /// The user offers one, or takes the opponent's.
    pub fn propose_draw(&mut self, game: &Game) -> Result<()> {
        let found = Search::new()?.analyse(game, &Limits::new().nodes(DRAW_NODES), &Monitor::new());
        let movers = match found.variations[0].score {
            Score::Centipawns(centipawns) => centipawns,
            Score::Mate(moves) => moves.signum() * 10_000,
        };
        let outlook = if game.turn() == self.side() { -movers } else { movers };
        let bar = if self.opening.len() + self.turns.len() >= LATE_PLIES { LEVEL } else { -WORSE };
        if self.offers_draw || outlook <= bar {
            self.end(None, "agreement");
        }
        Ok(())
    }

    /// To before the user's last move, even once the game is over.
    pub fn take_back(&mut self, game: &Game) -> Result<()> {
        let plies = if game.turn() == self.side() { 2 } else { 1 };
        let kept = self
            .turns
            .len()
            .checked_sub(plies)
            .ok_or_else(|| conflict("there is no move to take back"))?;
        self.turns.truncate(kept);
        (self.ending, self.offers_draw) = (None, false);
        Ok(())
    }
}
