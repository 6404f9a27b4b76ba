//! `plywood fit`

use std::path::PathBuf;

use anyhow::Result;

use super::options::{GamesFlags, ModelFlag};
use super::output::{self, Format};
use crate::{FitReport, Fitted, Fitting};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    games: GamesFlags,
    /// The player's name in those games, in any case
    #[arg(long, value_name = "NAME")]
    player: String,
    /// Keep games in which both players have this rating
    #[arg(long, visible_alias = "min-rating", value_name = "N")]
    rated_from: Option<u16>,
    /// Keep games with this base time plus 40 increments
    #[arg(long, value_name = "SECONDS")]
    time_from: Option<u32>,
    /// The folder for the fitted model
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace a model in that folder
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    model: ModelFlag,
    /// Seeds the order of the games
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let job = Fitting::new(&self.model.open()?, self.player).seed(self.seed);
        let job = job.out(&self.out).overwrite(self.overwrite);
        let games = self.games.open()?.min_rating(self.rated_from).min_seconds(self.time_from);
        let Fitted { report, tally, .. } = job.run(&games, &output::monitor("games")?)?;
        output::warn_of_skips(&tally);
        let folder = self.out.display();
        self.format.print(&report, || format!("{}\nthe model is in {folder}", describe(&report)))
    }
}

fn describe(report: &FitReport) -> String {
    let FitReport {
        player,
        games,
        duplicates,
        held_out_games,
        passes,
        bits_before,
        bits_after,
        ..
    } = report;
    let rating = player.rating.map_or("no rating".into(), |rating| format!("rated {rating}"));
    let verdict =
        if *passes == 0 { "\nfitting did not help, so the weights are unchanged" } else { "" };
    format!(
        "{}, {rating}: {games} games, {duplicates} duplicates dropped\n\
         on their moves in the latest {held_out_games} games: {bits_before:.4} bits before, {bits_after:.4} after{verdict}",
        player.name
    )
}
