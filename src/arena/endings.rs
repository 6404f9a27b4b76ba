//! Endings whose result is known, played out by a level against the search.

use anyhow::{Result, bail};
use serde::Serialize;
use shakmaty::{Chess, Position};

use crate::chess::{GameResult, Line};
use crate::data::Epd;
use crate::player::Chooser;
use crate::search::{Limits, Request, Searcher};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    Win,
    Draw,
}

#[derive(Serialize)]
pub struct BookEnding {
    pub name: String,
    /// For the side to move.
    pub goal: Goal,
    #[serde(skip)]
    start: Chess,
}

impl BookEnding {
    pub fn new(epd: &Epd) -> Result<Self> {
        let goal = match epd.operand("c0") {
            Some("win") => Goal::Win,
            Some("draw") => Goal::Draw,
            _ => bail!(r#"{}: an ending needs c0 "win" or c0 "draw""#, epd.place),
        };
        let name = epd.operand("id").unwrap_or(&epd.place).into();
        Ok(Self { name, goal, start: epd.position.clone() })
    }

    /// Whether the player reaches the goal, if the opponent claims every draw.
    pub fn play(&self, player: &mut Chooser, opponent: &mut Searcher, nodes: u64) -> Result<bool> {
        let (mut line, side) = (Line::new(self.start.clone(), &[]), self.start.turn());
        let limits = Limits { nodes: Some(nodes), ..Limits::default() };
        opponent.forget();
        loop {
            if let Some(result) = line.claimed_ending().map(|ending| ending.result()) {
                let is_held = self.goal == Goal::Draw && result == GameResult::Draw;
                return Ok(is_held || result == GameResult::won_by(side));
            }
            let request = Request::new(&line, limits);
            let found = if line.position().turn() == side {
                let choice = player.choose(opponent, &request);
                choice.fault.map_or(Ok(choice.result), Err)?
            } else {
                opponent.search(&request)
            };
            line.play(found.variations[0].moves[0]);
        }
    }
}
