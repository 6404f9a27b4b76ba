//! `plywood fit`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::options::{GamesFlags, ModelFlag};
use super::output::{self, Format};
use crate::base::files;
use crate::data::Filter;
use crate::model::{Storage, holds_model, save_model};
use crate::train::{FitReport, PlayerGames, fit, holds_run};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    games: GamesFlags,
    /// The player's name in those games, in any case
    #[arg(long, value_name = "NAME")]
    player: String,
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
        let folder = self.out.display();
        ensure!(!self.model.is(&self.out), "{folder}: --model and --out must differ");
        ensure!(
            self.overwrite || !holds_model(&self.out),
            "{folder} holds a model; --overwrite replaces it"
        );
        ensure!(!holds_run(&self.out)?, "{folder} holds a training run; choose another --out");
        let base = self.model.open()?;
        let player = PlayerGames::read(&self.games.open(Filter::EVERY_GAME)?, &self.player)?;
        output::warn_of_skips(&player.tally);
        let _lock = files::lock(&self.out)?;
        let progress = |pass, bits| output::note(format_args!("pass {pass}: {bits:.4} bits"));
        let (model, report) = fit(&base, &player, self.seed, progress)?;
        save_model(&model, Storage::F32, &self.out)?;
        self.format.print(&report, || format!("{}\nthe model is in {folder}", describe(&report)))
    }
}

fn describe(report: &FitReport) -> String {
    let FitReport { player, games, duplicates, held_out_games, passes, bits_before, bits_after } =
        report;
    let rating = player.rating.map_or("no rating".into(), |rating| format!("rated {rating}"));
    let verdict =
        if *passes == 0 { "\nfitting did not help, so the weights are unchanged" } else { "" };
    format!(
        "{}, {rating}: {games} games, {duplicates} duplicates dropped\n\
         on their moves in the latest {held_out_games} games: {bits_before:.4} bits before, {bits_after:.4} after{verdict}",
        player.name
    )
}
