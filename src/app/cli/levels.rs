//! `plywood calibrate` and `plywood levels`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::games::GamesFlags;
use super::options::ModelFlag;
use super::output::{self, Format};
use crate::base::files;
use crate::base::{Claim, Mark, claim_output};
use crate::dev::calibrate::{
    Band, Errors, Judge, MARK, NodeBudget, Players, Row, bands, fit, report,
};
use crate::dev::{LEVEL_NODES, Level, Tilt};

#[derive(clap::Args)]
#[command(mut_arg("time_from", |seconds| seconds.default_value("480")))]
struct Trial {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    model: ModelFlag,
    /// The UCI engine that judges the moves
    #[arg(long, value_name = "ENGINE", default_value = "stockfish")]
    judge: String,
    /// Its nodes for each move
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    judge_nodes: u64,
    /// Keep its verdicts in this file, for later runs
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// At most this many for each band of 200 points
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = clap::value_parser!(u32).range(1..))]
    positions: u32,
    /// Seeds the draw of the positions
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
}

impl Trial {
    fn begin(&self) -> Result<(Vec<Band>, Judge, Option<Claim>)> {
        let claim = |path| {
            claim_output((path, Mark::Holds("\"judge\"")), &self.inputs.open()?.files(), true)
        };
        let claim = self.verdicts.as_deref().map(claim).transpose()?;
        let judge = Judge::start(self.judge.clone(), self.judge_nodes, self.verdicts.clone())?;
        let games = self.inputs.open()?.humans_only(true);
        let (bands, tally) =
            bands(&games, self.positions as usize, self.seed, &output::monitor("games")?)?;
        output::warn_of_skips(&tally);
        ensure!(
            !bands.is_empty(),
            "no game from 2016 on, of {} s or more (--time-from), has a player rated 500 to 2699",
            self.inputs.time_from.unwrap_or(0)
        );
        Ok((bands, judge, claim))
    }
}

fn note_done(band: &Band) {
    output::note(format_args!("{}: {} positions judged", band.rating, band.positions.len()));
}

fn budget(text: &str) -> Result<NodeBudget> {
    let nodes = |text: &str| text.trim().parse().ok().filter(|nodes| LEVEL_NODES.contains(nodes));
    let ends = text.split_once(',').and_then(|(low, high)| Some([nodes(low)?, nodes(high)?]));
    ends.map(NodeBudget).context("write two numbers of nodes, as in 200,20000")
}

#[derive(clap::Args)]
pub struct CalibrateArgs {
    #[command(flatten)]
    trial: Trial,
    /// The engine reads calibration.json in a model's folder
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    /// The search's nodes for a move at 800 and at 2400
    #[arg(long, value_name = "LOW,HIGH", default_value = "200,32000", value_parser = budget)]
    nodes: NodeBudget,
}

impl CalibrateArgs {
    pub fn run(self) -> Result<()> {
        let trial = &self.trial;
        let _claim = claim_output(
            (&self.out, MARK),
            trial.inputs.open()?.files().iter().chain(&trial.verdicts),
            self.overwrite,
        )?;
        let model = trial.model.open()?;
        let (bands, judge, _verdicts) = trial.begin()?;
        let (calibration, trials) = fit(&bands, &model, &judge, self.nodes, note_done)?;
        files::write_json(&self.out, &calibration)?;
        trial.format.print(&json!({ "levels": calibration.levels, "trials": trials }), || {
            let row = |Level { rating, nodes, tilt: Tilt { lambda, daring } }: &Level| {
                format!("{rating:>6} {nodes:>8} {lambda:>7.1} {daring:>7.2}\n")
            };
            let rows: String = calibration.levels.iter().map(row).collect();
            format!(
                "rating    nodes  lambda  daring\n{rows}the calibration is in {}",
                self.out.display()
            )
        })
    }
}

#[derive(clap::Args)]
pub struct LevelsArgs {
    #[command(flatten)]
    trial: Trial,
    /// Also judge the Classic style, and the judge under its own UCI_Elo
    #[arg(long)]
    rivals: bool,
}

fn lines(label: &str, players: &[(&str, Option<Errors>, String)]) -> String {
    let mut text = String::new();
    for (name, errors, remark) in players {
        let Some(Errors { loss, blunders, hung_pieces, bits }) = errors else { continue };
        let (blunders, hung) = (100.0 * blunders, 100.0 * hung_pieces);
        let bits = bits.map_or(String::new(), |bits| format!("{bits:.3}"));
        text += format!(
            "\n{label}  {name:<8}{loss:>6.2}{blunders:>9.2}%{hung:>12.2}%{bits:>7}  {remark}"
        )
        .trim_end();
    }
    text
}

fn table(rows: &[Row]) -> String {
    let header = "player    loss  blunders  hung pieces   bits";
    let (mut bands, mut phases) =
        (format!("rating  {header}"), format!("rating  phase       {header}"));
    let people = |it: &Players| ("people", Some(it.people), format!("{} positions", it.positions));
    for Row { rating, players, misses, by_phase } in rows {
        let verdict = match misses.as_deref() {
            None => "too few positions to judge".into(),
            Some([]) => String::new(),
            Some(misses) => format!("misses: {}", misses.join(", ").replace('_', " ")),
        };
        let all = [
            people(players),
            ("Human", Some(players.human), verdict),
            ("margin", Some(players.margin), String::new()),
            ("model", Some(players.model), String::new()),
            ("think", Some(players.think), String::new()),
            ("Classic", players.classic, String::new()),
            ("judge", players.judge, String::new()),
        ];
        bands += &lines(&format!("{rating:>6}"), &all);
        for (phase, players) in by_phase {
            let both = [people(players), ("Human", Some(players.human), String::new())];
            phases += &lines(&format!("{rating:>6}  {:<10}", phase), &both);
        }
    }
    format!("{bands}\n\n{phases}")
}

impl LevelsArgs {
    pub fn run(self) -> Result<()> {
        let trial = &self.trial;
        let model = trial.model.open()?;
        let (bands, judge, _verdicts) = trial.begin()?;
        let row = |band| report(band, &model, &judge, self.rivals).inspect(|_| note_done(band));
        let rows = bands.iter().map(row).collect::<Result<Vec<_>>>()?;
        let figures = json!({ "judge": judge.name, "judge_nodes": judge.nodes, "bands": rows });
        trial.format.print(&figures, || table(&rows))
    }
}
