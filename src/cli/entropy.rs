//! `plywood entropy`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::compute::ComputeFlags;
use super::options::{GamesFlags, ModelFlag, check_output};
use super::output::{self, Format};
use crate::base::files;
use crate::data::{Filter, GameReader, Keep, REFERENCE_MAX_PLIES, Reason};
use crate::measure::{Comparison, Figures, Report, Scorer, Totals};
use crate::model::{Conditioning, LoadedModel};
use crate::report::EntropyPage;
use crate::report::write_rows;

/// What Maia and its successors leave out: the first plies, and all from a clock this low.
const USUAL_FIRST_PLY: usize = 11;
const USUAL_MIN_CLOCK: f32 = 30.0;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ModelFlag,
    /// Also score with this model folder, or `built-in`, and give the gain over it
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// What the model is told about each game
    #[arg(long, default_value = "ratings")]
    condition: Conditioning,
    /// Which games to score
    #[arg(long, default_value = "all")]
    keep: Keep,
    /// Stop after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,
    /// Score this player's own moves only
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// The first ply that counts; White's first move is ply 1
    #[arg(long, value_name = "N", default_value_t = 1)]
    from_ply: usize,
    /// Skip the first 10 plies, and stop when the mover has under 30 seconds, as published figures do
    #[arg(long, conflicts_with = "from_ply")]
    usual_protocol: bool,
    /// Write a report, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a row for each ply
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
    skipped: &'a BTreeMap<Reason, u64>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        for path in self.html.iter().chain(&self.csv) {
            check_output(path, &self.inputs.paths, self.overwrite)?;
        }
        if let Some((html, csv)) = self.html.as_ref().zip(self.csv.as_ref()) {
            ensure!(!files::is_same(html, csv), "--html and --csv name the same file");
        }
        let compute = self.compute.open(0)?;
        let placed = |model: LoadedModel| model.moved_to(&compute);
        let model = placed(self.model.open()?)?;
        let open_rival =
            |path: &Path| placed(LoadedModel::open(Some(path).filter(|&path| path != "built-in"))?);
        let rival = self.against.as_deref().map(open_rival).transpose()?;
        let filter = Filter {
            keep: self.keep,
            tiers: model.config.tiers,
            max_plies: REFERENCE_MAX_PLIES,
            player: self.player.clone(),
            humans_only: self.keep == Keep::Tiers,
            ..Filter::EVERY_GAME
        };
        let games = GameReader { limit: self.games, ..self.inputs.open(filter)? };
        let scorer = Scorer {
            model: &model,
            conditioning: self.condition,
            from_ply: if self.usual_protocol { USUAL_FIRST_PLY } else { self.from_ply },
            min_clock: if self.usual_protocol { USUAL_MIN_CLOCK } else { 0.0 },
            player: self.player.as_deref(),
            history: !self.no_history,
        };
        let bar = output::progress("{spinner} {human_pos} games scored, {elapsed}")?;
        let (mut totals, mut rival_totals) = (Totals::default(), Totals::default());
        let cannot_write = |path: &Path| format!("{}: cannot write", path.display());
        let begin_rows = |path| {
            anyhow::Ok((
                path,
                csv::Writer::from_writer(files::temporary_in(files::folder_of(path))?),
            ))
        };
        let mut rows = self.csv.as_deref().map(begin_rows).transpose()?;
        let mut page = EntropyPage::default();
        let tally = games.read(|batch| {
            let scores = scorer.score_all(&batch)?;
            let rivals = rival.as_ref().map(|model| Scorer { model, ..scorer }.score_all(&batch));
            let rivals = rivals.transpose()?.unwrap_or_default();
            totals.add(&scores);
            rival_totals.add(&rivals);
            for (index, (game, score)) in batch.iter().zip(&scores).enumerate() {
                let number = bar.position() as usize + index + 1;
                if self.html.is_some() {
                    page.add(number, game, score);
                }
                if let Some((path, rows)) = &mut rows {
                    write_rows(rows, number, game, score, rivals.get(index))
                        .with_context(|| cannot_write(path))?;
                }
            }
            bar.inc(batch.len() as u64);
            Ok(())
        })?;
        bar.finish_and_clear();
        if totals.games() == 0 {
            return Err(tally.nothing_left(if scorer.from_ply > 1 {
                "; none reaches --from-ply"
            } else {
                ""
            }));
        }
        output::warn_of_skips(&tally);
        let report = totals.report(self.unmasked, self.seed);
        let against = rival.map(|_| totals.against(&rival_totals, self.seed));
        let figures =
            Output { condition: self.condition, report: &report, against, skipped: &tally.skipped };
        if let Some((path, rows)) = rows {
            files::publish(
                rows.into_inner()
                    .map_err(|error| error.into_error())
                    .with_context(|| cannot_write(path))?,
                path,
            )?;
        }
        if let Some(path) = &self.html {
            let html = page.html(&report, figures.against.as_ref(), &self.method(&scorer))?;
            files::write_atomically(path, html.as_bytes())?;
        }
        self.format.print(&figures, || describe(&figures, &tally.reasons()))
    }

    /// Only the last part of each path, since a page is made to be passed on.
    fn method(&self, scorer: &Scorer) -> String {
        let name = |path: &Path| {
            path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
        };
        let games: Vec<_> = self.inputs.paths.iter().map(|path| name(path)).collect();
        let model = self
            .model
            .folder()
            .map_or("the built-in model".into(), |it| format!("the model {}", name(it)));
        let condition = format!("{:?}", self.condition).to_lowercase();
        let mut text = format!(
            "{:.300}, scored by {model} over the legal moves, from ply {}. Condition: {condition}.",
            games.join(", "),
            scorer.from_ply
        );
        text.extend(
            self.usual_protocol.then(|| {
                format!(" A game stops when the mover has under {USUAL_MIN_CLOCK} seconds.")
            }),
        );
        text.extend(self.player.as_ref().map(|name| format!(" Only the moves of {name} count.")));
        text.extend(self.no_history.then_some(" The model saw no earlier moves."));
        text
    }
}

fn describe(Output { report, against, .. }: &Output, skipped: &str) -> String {
    let Figures { plies, bits_per_ply, perplexity, top1, top5, uniform_bits_per_ply } =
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
    if let Some(Comparison { bits_per_ply, gain, gain_interval }) = *against {
        let interval = interval(gain_interval);
        lines.push(format!("gain          {gain:.4}{interval}, against {bits_per_ply:.4} bits"));
    }
    if !skipped.is_empty() {
        lines.push(format!("skipped       {skipped}"));
    }
    let tables = [
        ("tier", &report.by_tier),
        ("mover's rating", &report.by_rating),
        ("phase", &report.by_phase),
    ];
    for (title, slices) in tables {
        lines.push(format!("\n{title:<26}{:>10}{:>8}{:>8}", "plies", "bits", "top-1"));
        lines.extend(slices.iter().map(|slice| {
            let Figures { plies, bits_per_ply, top1, .. } = slice.figures;
            format!("  {:<24}{plies:>10}{bits_per_ply:>8.3}{:>7.1}%", slice.name, 100.0 * top1)
        }));
    }
    lines.join("\n")
}
