//! `plywood puzzles`

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use strum::VariantArray;

use super::games::GamesFlags;
use super::options::{ModelFlag, rating};
use super::output::{self, Format};
use crate::{Games, Motif, Puzzling, RowCounts, TableFormat};

#[derive(clap::Parser)]
#[command(mut_arg("player", |it| it.help("Take the positions in which this player was to move; repeat it for their other accounts [default: both sides']")))]
#[command(mut_arg("last", |it| it.help("The latest so many of those, by date [default: 200, unless a count or a date is given]")))]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// Write Lichess's .csv, or .pgn for a study; for a table of puzzles, .csv, .tsv, .ndjson or .parquet [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Only puzzles within this range of Lichess's puzzle ratings, as in 1400-1700
    #[arg(long, value_name = "FROM-TO", value_parser = range)]
    difficulty: Option<RangeInclusive<u16>>,
    /// Only puzzles with one of these motifs, as in fork,pin,mateIn2
    #[arg(long, value_name = "MOTIF,...", value_delimiter = ',', value_parser = motif)]
    motif: Vec<Motif>,
    /// The rating of those whose replies are chosen [default: each game's own]
    #[arg(long, value_name = "N", value_parser = rating)]
    elo: Option<u16>,
    /// Nodes for the search that confirms each of the solver's moves
    #[arg(long, value_name = "N", default_value_t = Puzzling::NODES, value_parser = clap::value_parser!(u32).range(1..))]
    nodes: u32,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

fn range(text: &str) -> Result<RangeInclusive<u16>> {
    let ends = text
        .split_once('-')
        .and_then(|(low, high)| Some(low.trim().parse().ok()?..=high.trim().parse().ok()?));
    ends.filter(|it| !it.is_empty())
        .context("write the lower rating and the higher, as in 1400-1700")
}

fn motif(text: &str) -> Result<Motif> {
    text.parse()
        .ok()
        .with_context(|| format!("the motifs are {}", Motif::VARIANTS.iter().join(", ")))
}

impl Args {
    fn rate(&self, job: &Puzzling, table: &Games) -> Result<()> {
        let otherwise =
            (&mut output::Printer as _, self.format.is_json().then_some(TableFormat::Ndjson));
        let counts @ RowCounts { rows, bad_rows, .. } =
            job.rate(table, otherwise, &output::monitor("puzzles")?)?;
        if bad_rows > 0 {
            output::note(format_args!("{bad_rows} of {rows} rows have no puzzle that can be read"));
        }
        let Some(out) = &self.out else { return Ok(()) };
        self.format.print(&counts, || {
            format!("{} puzzles were rated, and the table is in {}", rows - bad_rows, out.display())
        })
    }

    pub fn run(self) -> Result<()> {
        let job = Puzzling::new(&self.model.open()?)
            .nodes(self.nodes)
            .rating(self.elo)
            .difficulty(self.difficulty.clone())
            .motifs(&*self.motif)
            .out(self.out.as_deref())
            .overwrite(self.overwrite);
        let mut input = self.inputs.open()?;
        if Puzzling::is_table(&mut input)? {
            return self.rate(&job, &input);
        }
        let found = job.run(&input, &output::monitor("games")?)?;
        output::warn_of_skips(&found.tally);
        let (count, games) = (found.puzzles.len(), found.span.describe(found.games));
        let summary = format!("{count} puzzle{} in {games}", if count == 1 { "" } else { "s" });
        if self.out.is_none() && !self.format.is_json() {
            output::note(summary);
            return output::print(found.to_csv()?);
        }
        self.format.print(&found, || {
            format!("{summary}: see {}", found.files.iter().map(|it| it.display()).join(", "))
        })
    }
}
