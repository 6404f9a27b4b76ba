//! `plywood tune`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::games::GamesFlags;
use super::options::ModelFlag;
use super::output::{self, Format};
use super::searcher::WeightFlags;
use crate::base::files::expand;
use crate::base::{Claim, Mark, claim_output};
use crate::dev::tune::{self, EvaluationPlan, Job, OrderingPlan, SearchPlan};
use crate::dev::{ThinkPlan, ThinkReport, TrainingConfig};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Train the search's evaluation, on real games and then by self-play
    Evaluation(Evaluation),
    /// Train the search's move ordering, on its own searches of the games' positions
    Ordering(Ordering),
    /// Tune the search's margins, reductions and time management by SPSA, in games against itself
    Search(Search),
    /// Distil the search's evaluation into the small one that a new model's inputs read
    SmallNnue(SmallNnue),
    /// Train the correction that --think applies to a model's predictions
    Think(Think),
    /// Fit the difficulty of puzzles to their ratings, with the built-in model
    Difficulty(Difficulty),
}

#[derive(clap::Args)]
struct Common {
    /// The file for the weights
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    format: Format,
}

impl Common {
    fn job<'a>(
        &self,
        inputs: &'a GamesFlags,
        others: impl IntoIterator<Item = &'a PathBuf>,
        (mark, done): (&'static str, &str),
    ) -> Result<(Job, Claim)> {
        let games = inputs.open()?;
        let read = [games.files(), others.into_iter().cloned().collect()].concat();
        let claim = claim_output((&self.out, Mark::Holds(mark)), &read, self.overwrite)?;
        Ok((Job { games, out: self.out.clone(), monitor: output::monitor(done)? }, claim))
    }
}

#[derive(clap::Args)]
pub struct Evaluation {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    common: Common,
    /// Go on from this evaluation [default: one that only counts material]
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Rounds on the real games alone, each labelled by the last one's network
    #[arg(long, value_name = "N", default_value_t = 1)]
    real_rounds: u16,
    /// Rounds of self-play after those
    #[arg(long, value_name = "N", default_value_t = 4)]
    rounds: u16,
    /// New games of self-play in a round, each from a position of the real games
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(..=100_000_000))]
    round_games: u32,
    /// Self-play begins no iteration after this many nodes
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    nodes: u32,
    /// Passes over all the games in each round
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    passes: u16,
    /// Keep the games of self-play in this folder, and learn from those already there too
    #[arg(long, value_name = "DIR")]
    self_play: Option<PathBuf>,
    /// Whether to have a convolutional network over the pawns [default: as in --from, or else true]
    #[arg(long, value_name = "BOOL")]
    pawn_network: Option<bool>,
}

#[derive(clap::Args)]
pub struct Ordering {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    common: Common,
    /// Search with this evaluation [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    evaluation: Option<PathBuf>,
    /// Positions of the games to play a few plies from
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = clap::value_parser!(u16).range(1..))]
    positions: u16,
    /// Nodes for each search
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    nodes: u32,
}

#[derive(clap::Args)]
pub struct Search {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    common: Common,
    /// Go on with the run in the --out file
    #[arg(long, conflicts_with_all = ["overwrite", "parameters"])]
    resume: bool,
    #[command(flatten)]
    weights: WeightFlags,
    /// Pairs of games to play in all
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    pairs: u32,
    /// The clocks allow about this many nodes for a move
    #[arg(long, value_name = "N", default_value_t = 5000, value_parser = clap::value_parser!(u32).range(100..))]
    nodes: u32,
}

#[derive(clap::Args)]
pub struct SmallNnue {
    #[command(flatten)]
    inputs: GamesFlags,
    #[command(flatten)]
    common: Common,
    /// Each takes about 5,000 positions
    #[arg(long, value_name = "N", default_value_t = 12_000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
}

#[derive(clap::Args)]
#[command(mut_arg("out", |out| out.help("A model reads think.safetensors in its folder")))]
pub struct Think {
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    common: Common,
    /// Folders that `prepare` wrote: those that the model was trained on, in the same order
    #[arg(long, value_name = "DIR", required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    /// Games are drawn as at the end of a run with this config
    #[arg(long, value_name = "CONFIG", default_value = "sighted")]
    config: PathBuf,
    /// How many are searched
    #[arg(long, value_name = "N", default_value_t = 2_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    plies: u32,
    /// How often each is learned from
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    passes: u16,
}

#[derive(clap::Args)]
pub struct Difficulty {
    /// A table in Lichess's columns
    puzzles: PathBuf,
    #[command(flatten)]
    common: Common,
}

impl Args {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Evaluation(Evaluation {
                inputs,
                common,
                from,
                real_rounds,
                rounds,
                round_games,
                nodes,
                passes,
                self_play,
                pawn_network,
            }) => {
                let (seed, (job, _claim)) =
                    (common.seed, common.job(&inputs, &from, ("\"plywood_evaluation\"", "games"))?);
                let plan = EvaluationPlan {
                    real_rounds,
                    rounds,
                    round_games,
                    nodes,
                    passes,
                    self_play,
                    pawn_network,
                    seed,
                };
                let figures = json!({ "rounds": job.evaluation(from.as_deref(), &plan)? });
                common
                    .format
                    .print(&figures, || format!("the evaluation is in {}", job.out.display()))
            }
            Self::Ordering(Ordering { inputs, common, evaluation, positions, nodes }) => {
                let (job, _claim) = common.job(&inputs, &evaluation, ("\"flags\"", "games"))?;
                let report = job.ordering(
                    evaluation.as_deref(),
                    OrderingPlan { positions, nodes, seed: common.seed },
                )?;
                let (moves, loss, out) = (report.moves, report.cross_entropy, job.out.display());
                common.format.print(&report, || {
                    format!("{moves} moves, cross-entropy {loss:.4}; the ordering is in {out}")
                })
            }
            Self::Search(Search { inputs, mut common, resume, weights, pairs, nodes }) => {
                common.overwrite |= resume;
                let (job, _claim) =
                    common.job(&inputs, weights.paths(), ("\"values\"", "pairs"))?;
                let tuning = job.search(
                    &weights.open()?,
                    resume,
                    SearchPlan { pairs, nodes, seed: common.seed },
                )?;
                let rows: String = tuning
                    .values
                    .iter()
                    .map(|(name, value)| format!("{name:24}{value:6.0}\n"))
                    .collect();
                common
                    .format
                    .print(&tuning, || format!("{rows}the parameters are in {}", job.out.display()))
            }
            Self::SmallNnue(SmallNnue { inputs, common, steps }) => {
                let (job, _claim) =
                    common.job(&inputs, None, ("\"plywood_small_nnue\"", "done"))?;
                let (error, out) = (job.small_nnue(steps.into(), common.seed)?, job.out.display());
                common.format.print(&json!({ "error": error }), || {
                    format!("it errs by {error:.0} centipawns; the network is in {out}")
                })
            }
            Self::Difficulty(Difficulty {
                puzzles,
                common: Common { out, overwrite, seed, format },
            }) => {
                let _claim = claim_output((&out, tune::DIFFICULTY_MARK), [&puzzles], overwrite)?;
                let report = tune::difficulty(&puzzles, &out, seed, &output::monitor("puzzles")?)?;
                let (count, error, out) = (report.puzzles, report.error, out.display());
                format.print(&report, || {
                    format!(
                        "{count} puzzles, on which it errs by {error:.0}; the network is in {out}"
                    )
                })
            }
            Self::Think(Think { model, common, data, config, plies, passes }) => {
                let (Common { out, overwrite, seed, format }, model) = (common, model.open()?);
                let (_claim, plan) = (
                    claim_output((&out, tune::CORRECTION_MARK), &data, overwrite)?,
                    ThinkPlan {
                        data: expand(&data),
                        config: TrainingConfig::open(&config)?,
                        plies,
                        passes,
                        seed,
                    },
                );
                let report =
                    tune::correction(&model, &plan, &out, &output::monitor("plies searched")?)?;
                let ThinkReport { plies, gains, .. } = &report;
                let (gain, out) = (gains.last().unwrap_or(&0.0), out.display());
                format.print(&report, || format!("{plies} plies, on which it saves {gain:.4} bits each; the correction is in {out}"))
            }
        }
    }
}
