//! Endings whose result is known, played out by a level against the search.

use std::path::PathBuf;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Chess, Position};

use crate::base::{Monitor, Progress};
use crate::chess::{GameResult, Line};
use crate::data::Epd;
use crate::play::{Chooser, Player};
use crate::predict::Model;
use crate::search::{Request, Searcher, StopRules};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    Win,
    Draw,
}

pub struct EndingsPlan {
    /// EPD, in place of the built-in endings.
    pub positions: Option<PathBuf>,
    pub levels: Vec<u16>,
    /// For each ending and level.
    pub games: u32,
    /// The opponent's, for each move.
    pub nodes: u64,
    pub seed: u64,
}

#[derive(Serialize)]
pub struct PlayedEnding {
    pub name: String,
    /// For the side to move.
    pub goal: Goal,
    /// For each level, the games in which it reached the goal.
    pub reached: Vec<u32>,
    #[serde(skip)]
    start: Chess,
}

impl EndingsPlan {
    pub fn run(&self, model: &Model, monitor: &Monitor) -> Result<Vec<PlayedEnding>> {
        let positions = match &self.positions {
            Some(path) => Epd::open(path)?,
            None => Epd::read("endings.epd", &include_bytes!("../../datasets/endings.epd")[..])?,
        };
        let mut endings: Vec<_> = positions.iter().map(PlayedEnding::new).collect::<Result<_>>()?;
        for (ending, row) in endings.iter_mut().zip(0u64..) {
            monitor.report(Progress::Done(row));
            for &rating in &self.levels {
                let game = |number: u32| {
                    let mut player = Player::with_model(model)?;
                    player.set_rating(rating)?;
                    player.set_seed(self.seed ^ row << 48 ^ u64::from(number) << 16);
                    ending
                        .play(&mut player.chooser, &mut Searcher::built_in(4)?, self.nodes)
                        .map(u32::from)
                };
                let reached = (0..self.games).into_par_iter().map(game).sum::<Result<_>>()?;
                ending.reached.push(reached);
            }
        }
        Ok(endings)
    }
}

impl PlayedEnding {
    fn new(epd: &Epd) -> Result<Self> {
        let goal = match epd.operand("c0") {
            Some("win") => Goal::Win,
            Some("draw") => Goal::Draw,
            _ => bail!(r#"{}: an ending needs c0 "win" or c0 "draw""#, epd.place),
        };
        let name = epd.operand("id").unwrap_or(&epd.place).into();
        Ok(Self { name, goal, reached: vec![], start: epd.position.clone() })
    }

    /// Whether the player reaches the goal, if the opponent claims every draw.
    fn play(&self, player: &mut Chooser, opponent: &mut Searcher, nodes: u64) -> Result<bool> {
        let (mut line, side) = (Line::new(self.start.clone(), &[]), self.start.turn());
        let limits = StopRules { nodes: Some(nodes), ..StopRules::default() };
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
