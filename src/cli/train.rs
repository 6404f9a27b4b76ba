//! `plywood train`

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::HumanDuration;

use super::compute::ComputeFlags;
use super::interrupt::{self, Interrupted};
use super::options::positive;
use super::output::{self, Format};
use crate::base::files;
use crate::report::curves_page;
use crate::train::{Budget, Event, Metrics, Outcome, ProcessGroup, Recipe, Run, Start, Throughput};

const REDRAW_EVERY: Duration = Duration::from_secs(10);

#[derive(clap::Parser)]
pub struct Args {
    /// A TOML file, or a built-in config: tiny, moves-only, sighted, codec, gpu, t78
    config: PathBuf,
    /// Folders that `prepare` wrote
    #[arg(long, value_name = "DIR", required = true, num_args = 1..)]
    data: Vec<PathBuf>,
    /// How often each folder's games are used, relative to the others' [default: the config's, or alike]
    #[arg(long, value_name = "W,W...", value_delimiter = ',')]
    weights: Option<Vec<f64>>,
    /// The run's folder, which ends up as a model folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The length of the whole run in steps [default: the config's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// The length of the whole run in minutes, counted across resumes
    #[arg(long, value_name = "N", conflicts_with = "steps", value_parser = positive)]
    minutes: Option<f64>,
    /// Go on from the folder's last checkpoint
    #[arg(long)]
    resume: bool,
    /// Replace the run or model in the folder
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// Start from this model's weights
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Save and stop after this step, leaving the schedule as it is
    #[arg(long, value_name = "STEP", value_parser = clap::value_parser!(u64).range(1..))]
    stop_at: Option<u64>,
    /// Seeds the first weights and the order of the games [default: the config's]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let group = ProcessGroup::join()?;
        let (outcome, was_signalled) = self.train(&group).inspect_err(|error| {
            group.abort(|| output::note(format_args!("error on rank {}: {error:#}", group.rank)))
        })?;
        if group.is_leader() {
            self.format.print(&outcome, || describe(&outcome, &self.out))?;
        }
        ensure!(
            outcome.finished || !was_signalled,
            Interrupted("the run is saved, and --resume continues it")
        );
        Ok(())
    }

    fn train(&self, group: &ProcessGroup) -> Result<(Outcome, bool)> {
        let mut recipe = Recipe::open(&self.config)?;
        recipe.data.seed = self.seed.unwrap_or(recipe.data.seed);
        recipe.data.weights = self.weights.clone().unwrap_or(recipe.data.weights);
        recipe.check()?;
        let run = Run {
            recipe,
            budget: self.steps.map(Budget::Steps).or(self.minutes.map(Budget::Minutes)),
            data: files::expand(&self.data),
            folder: self.out.clone(),
            start: match (self.resume, self.overwrite) {
                (true, _) => Start::Resume,
                (_, true) => Start::Overwrite,
                _ => Start::Fresh,
            },
            from: self.from.clone(),
            stop_at: self.stop_at,
            compute: self.compute.open(group.local_rank)?,
        };
        follow(&run, group)
    }
}

/// Trains, showing progress. Also returns whether a signal came.
pub fn follow(run: &Run, group: &ProcessGroup) -> Result<(Outcome, bool)> {
    let stop = interrupt::flag()?;
    if !group.is_leader() {
        return Ok((run.train(group, &stop, &mut |_| ())?, stop.load(Ordering::Relaxed)));
    }
    let bar = output::progress("{bar:20} {percent:>3}% {wide_msg}")?;
    let mut drawn = None::<Instant>;
    let outcome = run.train(group, &stop, &mut |event| match event {
        Event::Note(text) => output::note(text),
        Event::Logged(metrics) => {
            if bar.is_hidden() || metrics.validation_bits.is_some() {
                output::note(log_line(metrics));
            }
            if drawn.is_none_or(|time| time.elapsed() >= REDRAW_EVERY) {
                draw_curves(&run.folder);
                drawn = Some(Instant::now());
            }
        }
        Event::Step {
            progress,
            seconds_left,
            pace: Throughput { plies_per_second, data_wait },
            loss,
        } => {
            let left = HumanDuration(Duration::try_from_secs_f64(seconds_left).unwrap_or_default());
            let loss = loss.map_or(String::new(), |loss| format!("loss {loss:.3}, "));
            bar.set_position((progress * 1000.0) as u64);
            bar.set_message(format!(
                "{loss}{plies_per_second:.0} plies/s, data wait {:.0}%, {left:#} left",
                100.0 * data_wait
            ));
        }
    })?;
    bar.finish_and_clear();
    draw_curves(&run.folder);
    Ok((outcome, stop.load(Ordering::Relaxed)))
}

/// A page that cannot be written is no reason to end a run.
fn draw_curves(folder: &Path) {
    let page = Metrics::read(folder).and_then(|log| curves_page(&log));
    if let Err(error) =
        page.and_then(|page| files::write_atomically(&folder.join("curves.html"), page.as_bytes()))
    {
        output::note(format_args!("{error:#}"));
    }
}

fn log_line(metrics: &Metrics) -> String {
    let Metrics { step, seconds, loss, plies_per_second, .. } = metrics;
    let wait = 100.0 * metrics.data_wait;
    let validation = metrics.validation_bits.map(|bits| format!("  validation {bits:.4} bits"));
    let validation = validation.unwrap_or_default();
    format!(
        "step {step:>6}  {seconds:>5.0} s  {plies_per_second:.0} plies/s  data wait {wait:.0}%  loss {loss:.4}{validation}"
    )
}

fn describe(outcome: &Outcome, folder: &Path) -> String {
    let Outcome { finished, steps, plies, seconds, .. } = outcome;
    let saved = if *finished { "the model" } else { "a checkpoint" };
    format!("{steps} steps, {plies} plies, {seconds:.0} s; {saved} is in {}", folder.display())
}
