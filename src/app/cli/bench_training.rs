//! `plywood bench train`, `bench steps`, `bench batches` and `bench gpu`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::compute::ComputeFlags;
use super::options::{documented, positive};
use super::output::{self, Format};
use super::train::follower;
use crate::Trained;
use crate::base::{Mark, claim_output};
use crate::dev::bench::{self, Workload};
use crate::dev::{Agreement, OptimizerKind, instructions};

#[derive(clap::Args)]
pub struct Train {
    /// A TOML file, or the name of a built-in config
    config: PathBuf,
    /// Use this width, and an MLP four times as wide
    #[arg(long, value_name = "N")]
    width: Option<u16>,
    /// The optimizer to time, whatever the config's
    #[arg(long, default_value = "adamw", value_parser = documented::<OptimizerKind>())]
    optimizer: OptimizerKind,
    /// Steps to time, after three to warm up
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    #[command(flatten)]
    compute: ComputeFlags,
    #[command(flatten)]
    format: Format,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let config =
            bench::training_config(&self.config, Some(self.optimizer), self.width.map(Into::into))?;
        let device = self.compute.device();
        let (speed, unit) = (
            bench::plies_per_second(&config, &device, self.steps.into())?,
            bench::bf16_instructions(&device)?,
        );
        let remark = unit.map_or(String::new(), |unit| format!(", with bf16 on {unit:?}"));
        print_speed(&self.format, speed, ("bf16_instructions", json!(unit)), &remark)
    }
}

fn print_speed(
    format: &Format,
    speed: f64,
    (key, value): (&str, Value),
    remark: &str,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let figures = json!({ "plies_per_second": speed, "threads": threads, "instructions": instructions(), key: value });
    format.print(&figures, || {
        format!("{speed:.0} plies/s on {threads} threads, {:?}{remark}", instructions())
    })
}

#[derive(clap::Args)]
pub struct WorkloadFlags {
    /// A TOML file, or the name of a built-in config
    #[arg(default_value = "gpu")]
    config: PathBuf,
    /// Folders that `prepare` wrote [default: the example games]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl WorkloadFlags {
    fn open(&self, optimizer: Option<OptimizerKind>) -> Result<Workload> {
        Workload::new(bench::training_config(&self.config, optimizer, None)?, &self.data)
    }

    pub fn time_batches(self) -> Result<()> {
        let (first, stored) = self.open(None)?.packed_plies_per_second()?;
        let remark =
            stored.map_or(String::new(), |it| format!("; {it:.0} once the facts are stored"));
        print_speed(&self.format, first, ("stored_plies_per_second", json!(stored)), &remark)
    }
}

#[derive(clap::Args)]
pub struct Steps {
    #[command(flatten)]
    workload: WorkloadFlags,
    /// The optimizer to time, whatever the config's
    #[arg(long, default_value = "adamw", value_parser = documented::<OptimizerKind>())]
    optimizer: OptimizerKind,
    /// Steps to time, after three to warm up
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Write a sighted model's config, first weights and batches to this .npz file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Replace that file
    #[arg(long, requires = "export")]
    overwrite: bool,
    #[command(flatten)]
    compute: ComputeFlags,
}

impl Steps {
    pub fn run(self) -> Result<()> {
        let workload = self.workload.open(Some(self.optimizer))?;
        let claim = |path: &PathBuf| {
            claim_output((path, Mark::Holds("config.npy")), [&self.workload.config], self.overwrite)
        };
        let _claim = self.export.as_ref().map(claim).transpose()?;
        let (speed, loss) = workload.ready_plies_per_second(
            &self.compute.device(),
            self.steps.into(),
            self.export.as_deref(),
        )?;
        let figures = json!({ "plies_per_second": speed, "third_loss": loss });
        self.workload.format.print(&figures, || format!("{speed:.0} plies/s"))
    }
}

#[derive(clap::Args)]
#[command(mut_arg("device", |flag| flag.help("cuda, cuda:N, metal, or cpu for a trial without a card [default: cuda]")))]
pub struct Gpu {
    #[command(flatten)]
    workload: WorkloadFlags,
    /// How long to train
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = positive)]
    minutes: f64,
    #[command(flatten)]
    compute: ComputeFlags,
}

fn describe(agreement: &Agreement) -> String {
    let Agreement { precision, loss_error, worst_tensor, gradient_error, agrees } = agreement;
    format!(
        "{precision:?}: the loss is off by {loss_error:.1e}, and gradients by at most {gradient_error:.1e} ({worst_tensor}): {}",
        if *agrees { "good" } else { "WRONG" }
    )
}

impl Gpu {
    pub fn run(self) -> Result<()> {
        let device = self.compute.device.or(Some("cuda".into()));
        let (device, workload) = (
            ComputeFlags { device, plain: true, ..self.compute }.device(),
            self.workload.open(None)?,
        );
        let agreements = workload.agreements(&device, self.compute.precision)?;
        agreements.iter().map(describe).for_each(output::note);
        agreements.iter().try_for_each(Agreement::require)?;
        let Trained { plies_per_second, data_wait, validation_bits, .. } =
            workload.timed_run(&device, self.minutes, &follower()?)?;
        let figures = json!({ "gradients": agreements, "plies_per_second": plies_per_second, "data_wait": data_wait, "validation_bits": validation_bits });
        self.workload.format.print(&figures, || {
            let validation = validation_bits
                .map_or("no games are held out to validate on".into(), |bits| {
                    format!("validation {bits:.4} bits")
                });
            format!(
                "{plies_per_second:.0} plies/s, {:.0}% of the time waiting for data; {validation}",
                100.0 * data_wait
            )
        })
    }
}
