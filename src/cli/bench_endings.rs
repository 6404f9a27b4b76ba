//! `plywood bench endings`

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::options::ModelFlag;
use super::output::{self, Format};
use crate::arena::{BookEnding, Goal};
use crate::data::Epd;
use crate::search::Searcher;
use crate::{Model, Player};

#[derive(clap::Args)]
pub struct Endings {
    /// An EPD file, with c0 "win" or c0 "draw" for the side to move [default: 11 book endings]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// The ratings that play them
    #[arg(
        long,
        value_name = "N,N...",
        value_delimiter = ',',
        default_value = "800,1200,1600,2000,2400"
    )]
    levels: Vec<u16>,
    /// For each ending and level
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// The opponent's nodes for each move
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u64).range(1..))]
    nodes: u64,
    /// Seeds the players' choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    ending: BookEnding,
    /// For each level, the games in which it reached the goal.
    reached: Vec<u32>,
}

impl Endings {
    fn reached(&self, model: &Model, ending: &BookEnding, rating: u16, row: u64) -> Result<u32> {
        let game = |number: u32| {
            let mut player = Player::with_model(model)?;
            player.set_rating(rating)?;
            player.set_seed(self.seed ^ row << 48 ^ u64::from(number) << 16);
            ending.play(&mut player.chooser, &mut Searcher::built_in(4)?, self.nodes).map(u32::from)
        };
        (0..self.games).into_par_iter().map(game).sum()
    }

    pub fn run(self) -> Result<()> {
        let positions = match &self.positions {
            Some(path) => Epd::open(path)?,
            None => Epd::read("endings.epd", &include_bytes!("../../datasets/endings.epd")[..])?,
        };
        let endings = positions.iter().map(BookEnding::new).collect::<Result<Vec<_>>>()?;
        let (model, bar) = (self.model.open()?, output::progress("{pos} endings played")?);
        let mut rows = vec![];
        for (row, ending) in (0..).zip(endings) {
            let reached = self.levels.iter().map(|&it| self.reached(&model, &ending, it, row));
            rows.push(Row { reached: reached.collect::<Result<_>>()?, ending });
            bar.inc(1);
        }
        bar.finish_and_clear();
        let figures = json!({ "games": self.games, "levels": self.levels, "endings": rows });
        self.format.print(&figures, || {
            let mut text = format!("{:<30}", format!("of {} games", self.games));
            text.extend(self.levels.iter().map(|rating| format!("{rating:>6}")));
            for Row { ending, reached } in &rows {
                let goal = if ending.goal == Goal::Win { "won" } else { "held" };
                text += &format!("\n{:<25} {goal:<4}", ending.name);
                text.extend(reached.iter().map(|games| format!("{games:>6}")));
            }
            text
        })
    }
}
