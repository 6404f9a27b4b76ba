//! `plywood annotate`

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::games::GamesFlags;
use super::options::ThinkingModelFlags;
use super::output::{self, Format};
use crate::{Annotating, Scoring};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ThinkingModelFlags,
    /// The search's nodes for each move, and more for a suspect; 0 leaves its verdicts out [default: 20000, or 4000 for a table]
    #[arg(long, value_name = "N")]
    nodes: Option<u32>,
    /// In place of PGN, write a row for each ply to this .csv, .tsv, .ndjson or .parquet file
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Replace that file
    #[arg(long, requires = "table")]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    fn write_table(&self, path: &Path) -> Result<()> {
        let job = Scoring::new(&self.model.open()?).search(self.nodes.unwrap_or(Scoring::NODES));
        let job = job.csv(Some(path)).overwrite(self.overwrite);
        let scores = job.run(&self.inputs.open()?, &output::monitor("games annotated")?)?;
        output::warn_of_skips(&scores.tally);
        let (games, plies, tally) =
            (scores.report.games, scores.report.overall.plies, scores.tally);
        let figures = json!({ "games": games, "plies": plies, "skipped": tally.skipped(), "repaired": tally.repaired });
        self.format
            .print(&figures, || format!("{plies} plies of {games} games are in {}", path.display()))
    }

    pub fn run(self) -> Result<()> {
        if let Some(path) = &self.table {
            return self.write_table(path);
        }
        let job =
            self.nodes.into_iter().fold(Annotating::new(&self.model.open()?), Annotating::nodes);
        let games = self.inputs.open()?;
        let (mut annotated, mut kept) =
            (job.run(&games, &output::monitor("games annotated")?), vec![]);
        for game in &mut annotated {
            match self.format.is_json() {
                true => kept.extend(game?.annotation),
                false => output::print(game?.pgn)?,
            }
        }
        output::warn_of_skips(annotated.tally());
        if self.format.is_json() {
            let tally = annotated.tally();
            let figures =
                json!({ "games": kept, "skipped": tally.skipped(), "repaired": tally.repaired });
            self.format.print(&figures, String::new)?;
        }
        Ok(())
    }
}
