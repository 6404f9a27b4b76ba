//! `plywood sample`

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::Chess;

use super::options::{ModelFlag, PlayerFlags, PositionFlags};
use super::output;
use crate::chess::{GameInfo, GameRecord, MAX_PLIES};
use crate::data::pgn::write_game;
use crate::model::Predictor;
use crate::sample::{Sampled, Sampler, Temperatures};

const GAMES_AT_ONCE: usize = 64;

#[derive(clap::Parser)]
pub struct Args {
    /// How many games to write
    #[arg(long, value_name = "N", default_value_t = 1)]
    games: usize,
    #[command(flatten)]
    position: PositionFlags,
    #[command(flatten)]
    players: PlayerFlags,
    /// One temperature, or TEMPERATURE:LAST_PLY stages and a last temperature
    #[arg(long, value_name = "SCHEDULE", default_value = Temperatures::REFERENCE)]
    temperature: Temperatures,
    /// Leave a game unfinished at this length
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=MAX_PLIES as u64))]
    max_plies: u64,
    /// One seed gives one output [default: random, and written to the Seed tag]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    model: ModelFlag,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let opening = self.position.line()?;
        let model = self.model.open()?;
        let condition = self.players.condition(&model);
        let sampler =
            Sampler { temperatures: self.temperature.clone(), max_plies: self.max_plies as usize };
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let sample_one = |index: usize| {
            let mut random = crate::base::random::stream(seed, index as u64);
            let mut predictor = Predictor::new(&model, Some(condition));
            let sampled = sampler.play_out(&mut predictor, opening.clone(), &mut random)?;
            Ok(pgn(&sampled, self.players.info(&model), index + 1, seed))
        };
        for first in (0..self.games).step_by(GAMES_AT_ONCE) {
            let games = (first..self.games.min(first + GAMES_AT_ONCE)).into_par_iter();
            output::print(&games.map(sample_one).collect::<Result<String>>()?)?;
        }
        Ok(())
    }
}

fn pgn(Sampled { line, stop }: &Sampled, mut info: GameInfo, round: usize, seed: u64) -> String {
    info.result = stop.result();
    info.players.iter_mut().for_each(|player| player.name = "plywood".into());
    let start = line.position_at(0);
    let setup = (*start != Chess::default()).then(|| Box::new(start.clone()));
    let game = GameRecord { info, setup, moves: line.moves().to_vec(), clocks: vec![] };
    let termination = if stop.result().is_some() { "Normal" } else { "Unterminated" };
    let tags = [
        ("Termination", termination.into()),
        ("EndedBy", stop.as_str().into()),
        ("Seed", seed.to_string()),
    ];
    write_game(&game, "Sampled by plywood", round, &tags, &[])
}
