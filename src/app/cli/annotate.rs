//! `plywood annotate`

use anyhow::Result;
use serde_json::json;

use super::games::GamesFlags;
use super::options::ThinkingModelFlags;
use super::output::{self, Format};
use crate::Annotating;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ThinkingModelFlags,
    /// The search's nodes for each move, and more for a suspect; 0 leaves its verdicts out
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    nodes: u32,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let job = Annotating::new(&self.model.open()?).nodes(self.nodes);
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
