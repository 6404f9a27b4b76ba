//! `plywood annotate`

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use super::options::{GamesFlags, ModelFlag};
use super::output::{self, Format};
use crate::data::pgn::terminated;
use crate::data::{Filter, GameReader};
use crate::review::Annotation;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ModelFlag,
    /// The search's nodes for each move; 0 leaves its verdicts out
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    nodes: u32,
    /// Stop after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let model = self.model.open()?;
        let games = GameReader { limit: self.games, ..self.inputs.open(Filter::EVERY_GAME)? };
        let bar = output::progress("{spinner} {human_pos} games annotated, {elapsed}")?;
        let mut kept = vec![];
        let tally = games.read_written(|batch| {
            for written in batch.chunks(4 * rayon::current_num_threads()) {
                let annotate = |game| Annotation::new(&model, game, self.nodes.into());
                let annotations =
                    written.par_iter().map(|it| it.game.as_ref().map(annotate).transpose());
                for (annotation, written) in
                    annotations.collect::<Result<Vec<_>>>()?.into_iter().zip(written)
                {
                    bar.inc(annotation.is_some().into());
                    match annotation {
                        _ if self.format.is_json() => kept.extend(annotation),
                        Some(annotation) => {
                            bar.suspend(|| output::print(annotation.pgn(&written.text)))?
                        }
                        // A game that cannot be read is still the user's.
                        None => bar.suspend(|| output::print(terminated(&written.text)))?,
                    }
                }
            }
            Ok(())
        })?;
        bar.finish_and_clear();
        if bar.position() == 0 {
            return Err(tally.nothing_left(""));
        }
        output::warn_of_skips(&tally);
        if self.format.is_json() {
            self.format.print(&json!({ "games": kept, "skipped": tally.skipped }), String::new)?;
        }
        Ok(())
    }
}
