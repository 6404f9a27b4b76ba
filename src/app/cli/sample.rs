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
    /// One temperature, or TEMPERATURE:LAST_PLY stages and a last temperature, or t78 for 1:10,0.25:20,0.1:40,0.025 [default: 1 for a rating or a fitted model, and else t78]
    #[arg(long, value_name = "SCHEDULE")]
    temperature: Option<Temperatures>,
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
            .max_plies(self.max_plies as usize)
            .seed(self.seed);
        let job = self.temperature.into_iter().fold(job, Sampling::temperatures);
        job.run(self.games, &Monitor::new())?.try_for_each(|game| output::print(game?.to_pgn()))
    }
}
