//! `plywood train`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::HumanDuration;

use super::compute::ComputeFlags;
use super::interrupt::{self, interrupted};
use super::options::positive;
use super::output::{self, Format};
use crate::{Monitor, Progress, Step, Trained, Training};

#[derive(clap::Parser)]
pub struct Args {
    /// A TOML file, or a built-in config: finetune, tiny, moves-only, sighted, codec, gpu, t78
    #[arg(required_unless_present = "resume")]
    config: Option<PathBuf>,
    /// Folders that `prepare` wrote
    #[arg(long, value_name = "DIR", required_unless_present = "resume", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Override a key of the config, as in schedule.steps=500; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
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
    /// Go on from the folder's last checkpoint; the config, the data and the seed may be left out
    #[arg(long)]
    resume: bool,
    /// Replace the run or model in the folder
    #[arg(long, conflicts_with = "resume")]
    overwrite: bool,
    /// Start from the weights of this model folder or checkpoint, or of built-in
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Save and stop after this step, leaving the schedule as it is
    #[arg(long, value_name = "STEP", value_parser = clap::value_parser!(u64).range(1..))]
    stop_at: Option<u64>,
    /// Seeds the first weights and the order of the games [default: the config's]
    #[arg(long)]
    seed: Option<u64>,
    /// Room in each data folder for facts that are then worked out only once; 0 for none [default: 2]
    #[arg(long, value_name = "GB")]
    stored_facts: Option<f64>,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

fn setting(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').context("write KEY=VALUE, as in schedule.steps=500")?;
    Ok((key.into(), value.into()))
}

impl Args {
    pub fn run(self) -> Result<()> {
        let monitor = follower()?;
        let job = match self.config {
            Some(config) => Training::new(config, self.data, &self.out),
            None => Training::resuming(&self.out).data(self.data),
        };
        let trained = (self.set.iter().fold(job, |job, (key, value)| job.set(key, value)))
            .weights(self.weights)
            .steps(self.steps)
            .minutes(self.minutes)
            .resume(self.resume)
            .overwrite(self.overwrite)
            .from_model(self.from.as_deref())
            .stop_at(self.stop_at)
            .seed(self.seed)
            .stored_facts(self.stored_facts)
            .device(self.compute.device())
            .run(&monitor)?;
        let is_interrupted = !trained.finished && monitor.is_cancelled();
        drop(monitor);
        if trained.is_leader {
            self.format.print(&trained, || describe(&trained, &self.out))?;
        }
        ensure!(!is_interrupted, interrupted("the run is saved, and --resume continues it"));
        Ok(())
    }
}

/// Shows a run's progress, and stops it on Ctrl-C.
pub fn follower() -> Result<Monitor> {
    let bar = output::progress("{bar:20} {percent:>3}% {wide_msg}")?;
    Ok(interrupt::monitor()?.on_progress(move |progress| match progress {
        Progress::Note(text) => output::note(text),
        Progress::Step(step) => {
            if step.is_logged && (bar.is_hidden() || step.validation_bits.is_some()) {
                output::note(log_line(step));
            }
            let left =
                HumanDuration(Duration::try_from_secs_f64(step.seconds_left).unwrap_or_default());
            let loss = step.loss.map_or(String::new(), |loss| format!("loss {loss:.3}, "));
            let (speed, wait) = (step.plies_per_second, 100.0 * step.data_wait);
            bar.set_position((step.share_done * 1000.0) as u64);
            bar.set_message(format!(
                "{loss}{speed:.0} plies/s, data wait {wait:.0}%, {left:#} left"
            ));
        }
        _ => {}
    }))
}

fn log_line(step: Step) -> String {
    let Step { number, seconds, plies_per_second, .. } = step;
    let wait = 100.0 * step.data_wait;
    let mut line = format!(
        "step {number:>6}  {seconds:>5.0} s  {plies_per_second:.0} plies/s  data wait {wait:.0}%"
    );
    line.extend(step.loss.map(|loss| format!("  loss {loss:.4}")));
    line.extend(step.validation_bits.map(|bits| format!("  validation {bits:.4} bits")));
    line
}

fn describe(outcome: &Trained, folder: &Path) -> String {
    let Trained { finished, steps, plies, seconds, .. } = outcome;
    let saved = if *finished { "the model" } else { "a checkpoint" };
    format!("{steps} steps, {plies} plies, {seconds:.0} s; {saved} is in {}", folder.display())
}
