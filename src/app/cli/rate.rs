//! `plywood rate`

use anyhow::Result;
use serde_json::json;

use super::games::GamesFlags;
use super::options::ModelFlag;
use super::output::{self, Format};
use crate::base::shown_name;
use crate::{Accuracy, Estimate, RatedPlayer, Rating, Ratings};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ModelFlag,
    /// Give an estimate for every N games of a player [default: one for all of them]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    every: Option<u32>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let job = Rating::new(&self.model.open()?).every(self.every);
        let games = self.inputs.open()?;
        let Ratings { players, accuracy, tally } = job.run(&games, &output::monitor("games")?)?;
        output::warn_of_skips(&tally);
        let figures = json!({ "players": players, "accuracy": accuracy, "skipped": tally.skipped(), "repaired": tally.repaired });
        self.format.print(&figures, || describe(&players, accuracy.as_ref()))
    }
}

fn describe(rows: &[RatedPlayer], accuracy: Option<&Accuracy>) -> String {
    let mut lines = vec![format!(
        "{:<24}{:>6}{:>10}{:>15}{:>8}",
        "player", "games", "estimate", "95% interval", "tags"
    )];
    lines.extend(rows.iter().map(
        |RatedPlayer {
             name,
             estimate: Estimate { rating, interval: [low, high] },
             games,
             tagged,
             ..
         }| {
            let name = shown_name(name);
            let tagged = tagged.map_or("-".into(), |it| format!("{it:.0}"));
            format!("{name:<24.23}{games:>6}{rating:>10}{low:>7} to {high:>4}{tagged:>8}")
        },
    ));
    if let Some(Accuracy { estimates: count @ 2.., mean_error, baseline_error, coverage }) =
        accuracy
    {
        lines.push(format!(
            "\nagainst the tags, over {count} estimates: mean error {mean_error:.0} (always guessing their mean: {baseline_error:.0}); {:.1}% of the intervals hold them",
            100.0 * coverage
        ));
    }
    lines.join("\n")
}
