//! `plywood solve`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::output::{self, Format};
use super::searcher::SearcherFlags;
use crate::arena::{Attempt, Problem};
use crate::data::Epd;
use crate::search::Limits;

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
        let suite = Epd::open(&self.suite)?;
        suite.iter().flat_map(|epd| &epd.warnings).take(5).for_each(output::note);
        let mut problems: Vec<_> = suite.iter().map(Problem::new).collect::<Result<_>>()?;
        if let Some(longest) = self.longest_mate {
            problems.retain(|problem| problem.mate.unwrap_or(0).unsigned_abs() <= longest);
        }
        let move_time = self.nodes.is_none().then(|| Duration::from_millis(self.movetime));
        let limits = Limits { move_time, nodes: self.nodes, ..Limits::default() };
        let mut searcher = self.searcher.open()?;
        let bar = output::progress("{bar:30} {pos}/{len} positions, {eta} left")?;
        bar.set_length(problems.len() as u64);
        let attempts = problems.iter().map(|problem| problem.attempt(&mut searcher, limits));
        let failed: Vec<_> = bar.wrap_iter(attempts).filter(|attempt| !attempt.solved).collect();
        bar.finish_and_clear();
        let solved = problems.len() - failed.len();
        let figures = json!({ "positions": problems.len(), "solved": solved, "failed": failed });
        self.format.print(&figures, || {
            let failures = failed.iter().map(|Attempt { name, played, .. }| {
                format!("{name}: played {}\n", played.as_deref().unwrap_or("nothing"))
            });
            format!("{}solved {solved} of {}", failures.collect::<String>(), problems.len())
        })
    }
}
