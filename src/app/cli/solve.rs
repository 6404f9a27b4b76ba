//! `plywood solve`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::output::{self, Format};
use super::searcher::SearcherFlags;
use crate::Limits;
use crate::dev::{Attempt, solve};

#[derive(clap::Parser)]
pub struct Args {
    /// An EPD file whose positions have bm, am or dm
    suite: PathBuf,
    /// Milliseconds for each position
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    movetime: u64,
    /// Nodes for each position, in place of time
    #[arg(long, value_name = "N", conflicts_with = "movetime")]
    nodes: Option<u64>,
    /// Leave out mates of more moves than this
    #[arg(long, value_name = "MOVES")]
    longest_mate: Option<u32>,
    #[command(flatten)]
    searcher: SearcherFlags,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let move_time = self.nodes.is_none().then(|| Duration::from_millis(self.movetime));
        let (limits, mut search) =
            (Limits::new().move_time(move_time).nodes(self.nodes), self.searcher.open()?);
        let all = solve(
            &self.suite,
            self.longest_mate,
            &mut search,
            &limits,
            &output::monitor("positions")?,
        )?;
        let failed: Vec<_> = all.iter().filter(|attempt| !attempt.solved).collect();
        let solved = all.len() - failed.len();
        let figures = json!({ "positions": all.len(), "solved": solved, "failed": failed });
        self.format.print(&figures, || {
            let failures = failed.iter().map(|Attempt { name, played, .. }| {
                format!("{name}: played {}\n", played.as_deref().unwrap_or("nothing"))
            });
            format!("{}solved {solved} of {}", failures.collect::<String>(), all.len())
        })
    }
}
