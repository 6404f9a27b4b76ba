//! `plywood predict`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::compute::ComputeFlags;
use super::options::{ClocksFlag, PlayerFlags, PositionFlags, ThinkingModelFlags, column};
use super::output::{self, Format};
use crate::{Candidate, Predicting, Prediction, RowCounts, Side, TableFormat, ThinkingTime, Wdl};

/// White's win, a draw, and Black's win.
const RESULTS: [&str; 3] = ["1-0", "1/2-1/2", "0-1"];
/// In the table by rating, a move is shown if it is ever this likely.
const SHOWN: f32 = 0.02;

#[derive(clap::Parser)]
#[command(group = clap::ArgGroup::new("timed").multiple(true).args(["elo", "white_elo", "black_elo", "time_control", "by_rating"]))]
#[command(mut_arg("clocks", |clocks| clocks.requires("timed")))]
pub struct Args {
    #[command(flatten)]
    position: PositionFlags,
    /// A table of positions (CSV, JSON, Parquet or EPD), which is written back with predictions
    #[arg(long, value_name = "FILE", conflicts_with_all = ["moves", "fen", "clocks", "by_rating"])]
    positions: Option<PathBuf>,
    /// The column of that table that holds a field, as in fen=board; may be repeated
    #[arg(long, value_name = "FIELD=NAME", value_parser = column, requires = "positions")]
    column: Vec<(String, String)>,
    /// That table's encoding, if it has no byte order mark, as in windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", requires = "positions")]
    encoding: Option<String>,
    /// List only so many of each row's moves [default: all]
    #[arg(long, value_name = "N", requires = "positions")]
    top: Option<usize>,
    /// Write the table to this .csv, .tsv, .ndjson or .parquet file [default: standard output]
    #[arg(long, value_name = "FILE", requires = "positions")]
    out: Option<PathBuf>,
    /// Replace that file
    #[arg(long, requires = "out")]
    overwrite: bool,
    #[command(flatten)]
    players: PlayerFlags,
    #[command(flatten)]
    clocks: ClocksFlag,
    /// Show how the moves change from 800 to 2400
    #[arg(long, conflicts_with_all = ["elo", "white_elo", "black_elo", "tier"])]
    by_rating: bool,
    #[command(flatten)]
    model: ThinkingModelFlags,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct AtRating {
    elo: u16,
    moves: Vec<Candidate>,
}

#[derive(Serialize)]
struct Output {
    fen: String,
    moves: Vec<Candidate>,
    /// The probability that the game ends here with each result.
    result_next: BTreeMap<&'static str, f32>,
    /// The probability of each result in the end.
    outcome: Option<BTreeMap<&'static str, f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_time: Option<ThinkingTime>,
    game_over: Option<&'static str>,
    white_elo_used: Option<u16>,
    black_elo_used: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by_rating: Vec<AtRating>,
}

impl Args {
    fn run_table(&self, positions: &Path) -> Result<()> {
        let mut job = Predicting::new(&self.model.open()?.on(&self.compute.device())?)
            .condition(self.players.condition())
            .top(self.top)
            .overwrite(self.overwrite)
            .encoding(self.encoding.as_deref())
            .context("--encoding")?;
        for (field, name) in &self.column {
            job = job.column(field, name).context("--column")?;
        }
        let monitor = output::monitor("positions")?;
        let counts = match &self.out {
            Some(out) => job.save(positions, out, &monitor)?,
            None => job.format(self.format.is_json().then_some(TableFormat::Ndjson)).write(
                positions,
                &mut output::Printer,
                &monitor,
            )?,
        };
        drop(monitor);
        if counts.bad_rows > 0 {
            let RowCounts { rows, bad_rows, .. } = counts;
            output::note(format_args!("{bad_rows} of {rows} rows have an error and no prediction"));
        }
        let Some(out) = &self.out else { return Ok(()) };
        self.format.print(&counts, || format!("{} rows are in {}", counts.rows, out.display()))
    }

    pub fn run(self) -> Result<()> {
        if let Some(positions) = &self.positions {
            return self.run_table(positions);
        }
        let (mut game, model, condition) = (
            self.position.game()?,
            self.model.open()?.on(&self.compute.device())?,
            self.players.condition(),
        );
        self.clocks.set_in(&mut game);
        let Prediction {
            moves,
            outcome,
            ends_now,
            thinking_time,
            game_over,
            white_elo_used,
            black_elo_used,
            ..
        } = model.predict_with(&game, condition)?;
        let mut by_rating = vec![];
        for elo in (800..=2400).step_by(200).filter(|_| self.by_rating) {
            by_rating.push(AtRating {
                elo,
                moves: model.predict_with(&game, condition.rating(elo))?.moves,
            });
        }
        let by_result = |Wdl { win, draw, loss, .. }| {
            let shares =
                if game.turn() == Side::White { [win, draw, loss] } else { [loss, draw, win] };
            RESULTS.into_iter().zip(shares).collect()
        };
        let (result_next, outcome) = (by_result(ends_now), outcome.map(by_result));
        let output = Output {
            fen: game.fen(),
            moves,
            result_next,
            outcome,
            thinking_time,
            game_over,
            white_elo_used,
            black_elo_used,
            by_rating,
        };
        self.format.print(&output, || {
            if self.by_rating && !output.moves.is_empty() {
                describe_ratings(&output)
            } else {
                self.players.limits_met([white_elo_used, black_elo_used]) + &describe(&output)
            }
        })
    }
}

fn describe_ratings(output: &Output) -> String {
    let heads: String = output.by_rating.iter().map(|it| format!("{:>7}", it.elo)).collect();
    let rows = output.moves.iter().filter_map(|Candidate { san, .. }| {
        let same = output.by_rating.iter().flat_map(|it| &it.moves).filter(|it| it.san == *san);
        let cells: String =
            same.clone().map(|it| format!("{:>6.1}%", 100.0 * it.probability)).collect();
        same.clone().any(|it| it.probability >= SHOWN).then(|| format!("\n{san:<8}{cells}"))
    });
    format!("{:<8}{heads}{}", "", rows.collect::<String>())
}

fn describe(output: &Output) -> String {
    let rows = output.moves.iter().map(|Candidate { uci, san, probability }| {
        format!(
            "{san:<8}{uci:<7}{:>7.2}%{:>7.2} bits",
            100.0 * probability,
            probability.log2().abs()
        )
    });
    let ending = output.game_over.map(|cause| format!("the game is over: {cause}"));
    let outcome = output.outcome.as_ref().map(|shares| {
        let [white, draw, black] = RESULTS.map(|result| 100.0 * shares[result]);
        let time = output.thinking_time.map_or(String::new(), |time| {
            let [low, median, high] = [0.1, 0.5, 0.9].map(|share| time.quantile(share));
            format!("; the move takes {median:.1} s (80%: {low:.1} to {high:.1})")
        });
        format!("White wins {white:.0}%, draw {draw:.0}%, Black wins {black:.0}%{time}")
    });
    ending.or(outcome).into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}
