//! `plywood sample`

use anyhow::Result;

use super::options::{PlayerFlags, PositionFlags, ThinkingModelFlags};
use super::output;
use crate::{Monitor, Sampling, Temperatures};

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
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=20_000))]
    max_plies: u64,
    /// One seed gives one output [default: random, and written to the Seed tag]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    model: ThinkingModelFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let opening = self.position.game()?;
        let job = Sampling::new(&self.model.open()?)
            .opening(&opening)
            .condition(self.players.condition())
            .temperatures(self.temperature)
            .max_plies(self.max_plies as usize)
            .seed(self.seed);
        job.run(self.games, &Monitor::new())?.try_for_each(|game| output::print(game?.to_pgn()))
    }
}
