//! `plywood prepare`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::options::{GamesFlags, share};
use super::output::{self, Format};
use crate::chess::Tiers;
use crate::data::{Filter, Games, Keep, PrepareOptions, Prepared, REFERENCE_MAX_PLIES, prepare};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    games: GamesFlags,
    /// The folder for the shards
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Which games to keep [default: tiers, or all with --player]
    #[arg(long)]
    keep: Option<Keep>,
    /// Keep this player's games only
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Leave moves made with less time on the clock out of the loss
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    min_clock: u32,
    /// The share of games held out for validation
    #[arg(long, value_name = "SHARE", default_value_t = 0.01, value_parser = share)]
    validation: f64,
    /// Both players need this rating for a slow game to be tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::REFERENCE.min_rating)]
    min_rating: u16,
    /// With both players at this rating, a slow game is tier A and a fast one tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::REFERENCE.strong_rating)]
    strong_rating: u16,
    /// A game is slow from this base time plus 40 increments
    #[arg(long, value_name = "SECONDS", default_value_t = Tiers::REFERENCE.min_seconds)]
    min_time: u32,
    /// The longest game that --keep tiers keeps
    #[arg(long, value_name = "N", default_value_t = REFERENCE_MAX_PLIES)]
    max_plies: usize,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let out = self.out.display();
        ensure!(!self.games.names(&self.out), "{out}: --out must not be one of the inputs");
        self.run_on(&self.games.open(self.filter())?)
    }

    pub fn filter(&self) -> Filter {
        let keep = self.keep.unwrap_or(if self.player.is_some() { Keep::All } else { Keep::Tiers });
        Filter {
            keep,
            tiers: Tiers {
                min_rating: self.min_rating,
                strong_rating: self.strong_rating,
                min_seconds: self.min_time,
            },
            max_plies: self.max_plies,
            player: self.player.clone(),
            humans_only: self.player.is_none() || keep == Keep::Tiers,
        }
    }

    pub fn run_on(&self, games: &Games) -> Result<()> {
        let options =
            PrepareOptions { validation: self.validation, min_clock: self.min_clock as f32 };
        let bar = output::progress("{spinner} {human_pos} games kept, {elapsed}")?;
        let prepared = prepare(games, &options, &self.out, move |kept| bar.set_position(kept))?;
        output::warn_of_skips(&prepared.tally);
        self.format.print(&prepared, || describe(&prepared))
    }
}

fn describe(prepared: &Prepared) -> String {
    let Prepared { tally, kept, plies, unscored_plies, tier_a, tier_b, validation_games } =
        prepared;
    let mut text = format!(
        "read     {} games\nkept     {kept} ({tier_a} of tier A, {tier_b} of tier B), {plies} plies\nheld out {validation_games}",
        tally.read
    );
    if *unscored_plies > 0 {
        text += &format!("\nhurried  {unscored_plies} plies, left out of the loss");
    }
    if !tally.skipped.is_empty() {
        text += &format!("\nskipped  {}", tally.reasons());
    }
    text
}
