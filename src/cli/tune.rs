//! `plywood tune`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::options::{GamesFlags, ModelFlag};
use super::output::{self, Format};
use super::searcher::WeightFlags;
use crate::base::files::{Claim, claim_output, expand, write_json};
use crate::chess::GameRecord;
use crate::search::eval::{Nnue, NnueWeights};
use crate::train::{ThinkPlan, ThinkReport, open_model, train_correction};
use crate::tune::{
    EvaluationPlan, OrderingPlan, Round, SearchPlan, Tuning, tune_evaluation, tune_ordering,
};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Train the search's evaluation, on real games and then by self-play
    Evaluation {
        #[command(flatten)]
        job: Job,
        /// Go on from this evaluation [default: one that only counts material]
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        #[command(flatten)]
        plan: EvaluationPlan,
    },
    /// Train the search's move ordering, on its own searches of the games' positions
    Ordering {
        #[command(flatten)]
        job: Job,
        /// Search with this evaluation [default: the built-in one]
        #[arg(long, value_name = "FILE")]
        evaluation: Option<PathBuf>,
        #[command(flatten)]
        plan: OrderingPlan,
    },
    /// Tune the search's margins, reductions and time management by SPSA, in games against itself
    Search {
        #[command(flatten)]
        job: Job,
        /// Go on with the run in the --out file
        #[arg(long, conflicts_with_all = ["overwrite", "parameters"])]
        resume: bool,
        #[command(flatten)]
        weights: WeightFlags,
        #[command(flatten)]
        plan: SearchPlan,
    },
    /// Train the correction that --think applies to a model's predictions
    Think {
        #[command(flatten)]
        model: ModelFlag,
        #[command(flatten)]
        plan: ThinkPlan,
        /// A model reads think.safetensors in its folder
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Replace that file
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub struct Job {
    #[command(flatten)]
    games: GamesFlags,
    /// The file for the weights
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

impl Job {
    fn claim<'a>(&'a self, others: impl IntoIterator<Item = &'a PathBuf>) -> Result<Claim> {
        claim_output(&self.out, self.games.paths.iter().chain(others), self.overwrite)
    }

    fn read_games(&self) -> Result<Vec<GameRecord>> {
        let (games, tally) = self.games.open()?.reader(&output::monitor("games")?).collect()?;
        output::warn_of_skips(&tally);
        Ok(games)
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Evaluation { job, from, plan } => {
                let start =
                    from.as_deref().map(|path| NnueWeights::open(Some(path))).transpose()?;
                let _claim = job.claim(from.as_ref())?;
                let (began, mut rounds) = (Instant::now(), vec![]);
                tune_evaluation(&job.read_games()?, start, &plan, |weights, round| {
                    let Round { self_play, positions, cross_entropy } = round;
                    let source = if self_play { "self-play" } else { "real games" };
                    rounds.push(round);
                    output::note(format_args!(
                        "round {}, {source}: {positions} positions, cross-entropy {cross_entropy:.4}, {} s",
                        rounds.len(),
                        began.elapsed().as_secs()
                    ));
                    weights.save(&job.out)
                })?;
                let text = || format!("the evaluation is in {}", job.out.display());
                job.format.print(&json!({ "rounds": rounds }), text)
            }
            Self::Ordering { job, evaluation: path, plan } => {
                let evaluation = Nnue::open(path.as_deref())?;
                let _claim = job.claim(path.as_ref())?;
                let games = job.read_games()?;
                let (ordering, report) = tune_ordering(&games, evaluation, plan)?;
                ordering.save(&job.out)?;
                job.format.print(&report, || {
                    let (moves, loss, out) =
                        (report.moves, report.cross_entropy, job.out.display());
                    format!("{moves} moves, cross-entropy {loss:.4}; the ordering is in {out}")
                })
            }
            Self::Think { model, mut plan, out, overwrite, format } => {
                // Without the correction that it has, which may be the damaged one to replace.
                let model = open_model(model.folder())?;
                let _claim = claim_output(&out, [], overwrite)?;
                plan.data = expand(&plan.data);
                let (correction, report) =
                    train_correction(&model, &plan, &output::monitor("plies searched")?)?;
                correction.save(&out)?;
                format.print(&report, || {
                    let ThinkReport { plies, gains, .. } = &report;
                    let (gain, out) = (gains.last().unwrap_or(&0.0), out.display());
                    format!("{plies} plies, on which it saves {gain:.4} bits each; the correction is in {out}")
                })
            }
            Self::Search { mut job, resume, weights, plan } => {
                let searcher = weights.searcher(1)?;
                job.overwrite |= resume;
                let _claim = job.claim(weights.paths())?;
                let mut tuning = match resume {
                    true => Tuning::resume(&job.out, plan)?,
                    false => Tuning::new(searcher.parameters, plan),
                };
                let games = job.read_games()?;
                let bar = output::progress("{bar:30} {pos}/{len} pairs, {eta} left")?;
                bar.set_length(plan.pairs.into());
                while !tuning.is_done() {
                    bar.set_position(tuning.pairs_played.into());
                    tuning.advance(&games, searcher.evaluation(), &searcher.ordering)?;
                    write_json(&job.out, &tuning)?;
                }
                bar.finish_and_clear();
                job.format.print(&tuning, || {
                    let rows =
                        tuning.values.iter().map(|(name, value)| format!("{name:24}{value:6.0}\n"));
                    format!(
                        "{}the parameters are in {}",
                        rows.collect::<String>(),
                        job.out.display()
                    )
                })
            }
        }
    }
}
