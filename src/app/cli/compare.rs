//! `plywood compare`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::compute::ComputeFlags;
use super::games::GamesFlags;
use super::options::documented;
use super::output::{self, Format};
use crate::{Compared, Comparing, Conditioning, Model, Standing};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// A model, or seeds of one config as in wide=runs/a,runs/b. Give two or more; gains are on the first
    #[arg(long, value_name = "[NAME=]DIR[,DIR...]", required = true, num_args = 1..)]
    model: Vec<String>,
    /// What the models are told about each game
    #[arg(long, default_value = "ratings", value_parser = documented::<Conditioning>())]
    condition: Conditioning,
    /// Skip the first 10 plies, and stop when the mover has under 30 seconds, as published figures do
    #[arg(long)]
    usual_protocol: bool,
    /// Write the table and the runs' curves, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

/// The name and the models. A folder may itself be called `rate=0.1,seed=2`.
fn group(text: &str) -> (&str, Vec<&str>) {
    let is_there = |text: &str| Path::new(text).exists();
    let (name, list) = text.split_once('=').filter(|_| !is_there(text)).unwrap_or((text, text));
    (name, if is_there(list) { vec![list] } else { list.split(',').collect() })
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut comparing, device) = (Comparing::new(), self.compute.device());
        for text in &self.model {
            let (name, folders) = group(text);
            let models = folders.into_iter().map(|folder| Model::open(folder)?.on(&device));
            let models =
                models.collect::<Result<Vec<_>, _>>().with_context(|| format!("--model {text}"))?;
            comparing = comparing.group(name, &models);
        }
        let games = self.inputs.open()?;
        let compared = comparing
            .conditioning(self.condition)
            .usual_protocol(self.usual_protocol)
            .html(self.html.as_deref())
            .overwrite(self.overwrite)
            .run(&games, &output::monitor("games scored")?)?;
        output::warn_of_skips(&compared.tally);
        self.format.print(&compared, || describe(&compared))
    }
}

fn describe(compared: &Compared) -> String {
    let Compared { games, plies, groups, .. } = compared;
    let width = groups.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let mut text = format!(
        "{games} games, {plies} plies\n\n{:width$}  models    bits   top-1     gain  95% interval",
        ""
    );
    for Standing { name, bits_per_ply, bits_by_model, top1, gain, gain_interval, .. } in groups {
        let (models, top1) = (bits_by_model.len(), 100.0 * top1);
        text += &format!("\n{name:width$}{models:>8}{bits_per_ply:>8.4}{top1:>7.1}%");
        text.extend((*name != groups[0].name).then(|| format!("{gain:>+9.4}")));
        text.extend(gain_interval.map(|[low, high]| format!("  {low:+.4} to {high:+.4}")));
    }
    format!("{text}\n\n{}", compared.caveat())
}
