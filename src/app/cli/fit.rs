//! `plywood fit`

use std::path::PathBuf;

use anyhow::Result;

use super::games::GamesFlags;
use super::options::ModelFlag;
use super::output::{self, Format};
use crate::{FitReport, Fitted, Fitting};

#[derive(clap::Parser)]
#[command(mut_arg("player", |player| player.required(true)))]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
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
        let job = Fitting::new(&self.model.open()?, &self.inputs.player[0]).seed(self.seed);
        let job = job.out(&self.out).overwrite(self.overwrite);
        let games = self.inputs.open()?;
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
