//! `plywood rate`

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use shakmaty::Color;

use super::options::{GamesFlags, ModelFlag};
use super::output::{self, Format};
use crate::data::{Filter, GameReader};
use crate::review::{Accuracy, Estimate, Evidence};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ModelFlag,
    /// Rate this player only
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Give an estimate for every N games of a player [default: one for all of them]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    every: Option<u32>,
    /// Stop after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,
    #[command(flatten)]
    format: Format,
}

#[derive(Default)]
struct Group {
    name: String,
    evidence: Evidence,
    tags: Vec<f64>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    estimate: Estimate,
    #[serde(flatten)]
    evidence: Evidence,
    /// The mean of the rating tags, which the estimate has not seen.
    tagged: Option<f64>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let model = self.model.open()?;
        let filter = Filter { player: self.player.clone(), ..Filter::EVERY_GAME };
        let games = GameReader { limit: self.games, ..self.inputs.open(filter)? };
        let bar = output::progress("{spinner} {human_pos} games, {elapsed}")?;
        let (mut groups, mut open) = (Vec::<Group>::new(), HashMap::new());
        let tally = games.read(|batch| {
            let weighed = batch
                .par_iter()
                .map(|game| Evidence::of_game(&model, game).inspect(|_| bar.inc(1)));
            for (sides, game) in weighed.collect::<Result<Vec<_>>>()?.into_iter().zip(&batch) {
                let wanted = self.player.as_ref().and_then(|name| game.info.side_of(name));
                for side in Color::ALL
                    .into_iter()
                    .filter(|&side| sides[side].games > 0 && wanted.is_none_or(|it| it == side))
                {
                    let player = &game.info.players[side];
                    let name = player.name.to_lowercase();
                    // Players without a name need not be the same person.
                    let index =
                        open.remove(&name).filter(|_| !name.is_empty()).unwrap_or_else(|| {
                            groups.push(Group { name: player.name.clone(), ..Group::default() });
                            groups.len() - 1
                        });
                    groups[index].evidence.add(&sides[side]);
                    groups[index].tags.extend(player.rating.map(f64::from));
                    if self.every != Some(groups[index].evidence.games) {
                        open.insert(name, index);
                    }
                }
            }
            Ok(())
        })?;
        bar.finish_and_clear();
        if groups.is_empty() {
            return Err(tally.nothing_left(""));
        }
        output::warn_of_skips(&tally);
        let row = |Group { name, evidence, tags }| {
            let tagged = (!tags.is_empty()).then(|| tags.iter().sum::<f64>() / tags.len() as f64);
            Row { name, estimate: evidence.estimate(), evidence, tagged }
        };
        let rows: Vec<_> = groups.into_iter().map(row).collect();
        let whole =
            rows.iter().filter(|row| self.every.is_none_or(|games| games == row.evidence.games));
        let accuracy = Accuracy::of(
            &whole.filter_map(|row| Some((row.estimate, row.tagged?))).collect::<Vec<_>>(),
        );
        let figures = json!({ "players": rows, "accuracy": accuracy, "skipped": tally.skipped });
        self.format.print(&figures, || describe(&rows, accuracy.as_ref()))
    }
}

fn describe(rows: &[Row], accuracy: Option<&Accuracy>) -> String {
    let mut lines = vec![format!(
        "{:<24}{:>6}{:>10}{:>15}{:>8}",
        "player", "games", "estimate", "95% interval", "tags"
    )];
    lines.extend(rows.iter().map(
        |Row { name, estimate: Estimate { rating, interval: [low, high] }, evidence, tagged }| {
            let name =
                if name.is_empty() { "?".into() } else { name.replace(char::is_control, " ") };
            let (games, tagged) =
                (evidence.games, tagged.map_or("-".into(), |it| format!("{it:.0}")));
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
