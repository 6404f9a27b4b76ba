//! `plywood entropy`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::compute::ComputeFlags;
use super::games::GamesFlags;
use super::options::{ThinkingModelFlags, documented, rating};
use super::output::{self, Format};
use crate::{Comparison, Conditioning, Figures, Keep, Model, Report, Scores, Scoring, TimeFit};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ThinkingModelFlags,
    /// Also score with this model folder, or `built-in`, and give the gain over it
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// What the model is told about each game
    #[arg(long, default_value = "ratings", value_parser = documented::<Conditioning>())]
    condition: Conditioning,
    /// Take every player for this rating, whatever the tags say
    #[arg(long, value_name = "N", value_parser = rating, conflicts_with = "condition")]
    elo: Option<u16>,
    /// Which games to score
    #[arg(long, default_value = "all", value_parser = documented::<Keep>())]
    keep: Keep,
    /// The first ply that counts; White's first move is ply 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    from_ply: usize,
    /// Skip the first 10 plies, and stop when the mover has under 30 seconds, as published figures do
    #[arg(long, conflicts_with = "from_ply")]
    usual_protocol: bool,
    /// Write a report, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a row for each ply, as CSV or, by the file's ending, as .tsv, .ndjson or .parquet
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Replace those files
    #[arg(long)]
    overwrite: bool,
    /// Show the model each position as a bare FEN, without the moves that led to it
    #[arg(long)]
    no_history: bool,
    /// Also give the bits without the legal mask, and the probability spent on illegal moves
    #[arg(long)]
    unmasked: bool,
    /// Seeds the resampling behind the interval
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Output<'a> {
    condition: Conditioning,
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<Comparison>,
    skipped: BTreeMap<&'static str, u64>,
    repaired: u64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let device = self.compute.device();
        let model = self.model.open()?.on(&device)?;
        let rival = self.against.as_ref().map(|path| Model::open(path)?.on(&device)).transpose()?;
        let games = self.inputs.open()?.keep(self.keep);
        let Scores { report, against, tally, .. } = Scoring::new(&model)
            .against(rival.as_ref())
            .conditioning(self.condition)
            .rating(self.elo)
            .from_ply(self.from_ply)
            .usual_protocol(self.usual_protocol)
            .history(!self.no_history)
            .unmasked(self.unmasked)
            .seed(self.seed)
            .html(self.html.as_deref())
            .csv(self.csv.as_deref())
            .overwrite(self.overwrite)
            .run(&games, &output::monitor("games scored")?)?;
        output::warn_of_skips(&tally);
        let figures = Output {
            condition: self.condition,
            report: &report,
            against,
            skipped: tally.skipped(),
            repaired: tally.repaired,
        };
        self.format.print(&figures, || describe(&figures, &tally.reasons()))
    }
}

fn describe(Output { report, against, .. }: &Output, skipped: &str) -> String {
    let Figures { plies, bits_per_ply, perplexity, top1, top5, uniform_bits_per_ply, .. } =
        report.overall;
    let interval = |interval: Option<[f64; 2]>| {
        interval.map_or(String::new(), |[low, high]| format!(" (95%: {low:.4} to {high:.4})"))
    };
    let mut lines = vec![
        format!(
            "games         {}, {plies} plies; {} games have clocks",
            report.games, report.games_with_clocks
        ),
        format!("bits per ply  {bits_per_ply:.4}{}", interval(report.interval)),
        format!("perplexity    {perplexity:.3}"),
        format!("top-1, top-5  {:.1}%, {:.1}%", 100.0 * top1, 100.0 * top5),
        format!("uniform       {uniform_bits_per_ply:.4} bits, guessing among the legal moves"),
    ];
    if let Some(unmasked) = &report.unmasked {
        let (bits, illegal) =
            (unmasked.unmasked_bits_per_ply, 100.0 * unmasked.illegal_probability);
        lines.push(format!("unmasked      {bits:.4} bits, {illegal:.2}% on illegal moves"));
    }
    if let Some(TimeFit { plies, correlation, .. }) = report.thinking_time {
        lines.push(format!(
            "thinking time {correlation:.3} correlation in log seconds, over {plies} plies"
        ));
    }
    if let Some(Comparison { bits_per_ply, gain, gain_interval, interval_covers, .. }) = *against {
        let interval = interval(gain_interval);
        lines.push(format!("gain          {gain:.4}{interval}, against {bits_per_ply:.4} bits"));
        lines.push(format!("              its interval covers {interval_covers}"));
    }
    lines.extend(report.limited_ratings().map(|sentence| format!("ratings       {sentence}")));
    if !skipped.is_empty() {
        lines.push(format!("skipped       {skipped}"));
    }
    let tables = [
        ("tier", &report.by_tier),
        ("mover's rating", &report.by_rating),
        ("phase", &report.by_phase),
    ];
    for (title, slices) in tables {
        lines.push(format!("\n{title:<26}{:>10}{:>8}{:>8}{:>8}", "plies", "bits", "±95%", "top-1"));
        lines.extend(slices.iter().map(|slice| {
            let Figures { plies, bits_per_ply, top1, .. } = slice.figures;
            let margin =
                slice.interval.map_or(String::new(), |it| format!("{:.3}", it[1] - bits_per_ply));
            format!(
                "  {:<24}{plies:>10}{bits_per_ply:>8.3}{margin:>8}{:>7.1}%",
                slice.name,
                100.0 * top1
            )
        }));
    }
    lines.join("\n")
}
