//! `plywood bench train`, `bench steps`, `bench batches` and `bench gpu`

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::compute::ComputeFlags;
use super::options::positive;
use super::output::{self, Format};
use super::train::follower;
use crate::base::files;
use crate::data::{GameReader, PrepareOptions, prepare};
use crate::kernels::{bf16, instructions};
use crate::model::ops::Precision;
use crate::train::{
    Agreement, Budget, OptimizerKind, ProcessGroup, Recipe, Run, Start, Trained, agreement,
    packed_plies_per_second, plies_per_second, ready_plies_per_second,
};

#[derive(clap::Args)]
pub struct Train {
    /// A TOML file, or the name of a built-in config
    config: PathBuf,
    /// Use this width, and an MLP four times as wide
    #[arg(long, value_name = "N")]
    width: Option<u16>,
    /// The optimizer to time, whatever the config's
    #[arg(long, default_value = "adamw")]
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
        let mut recipe = Recipe::open(&self.config)?;
        recipe.optimizer.kind = self.optimizer;
        if let Some(width) = self.width.map(usize::from) {
            (recipe.model.width, recipe.model.mlp_width) = (width, 4 * width);
            recipe.check()?;
        }
        let compute = self.compute.device().open(0)?;
        let speed = plies_per_second(&recipe, &compute, self.steps.into())?;
        let unit = bf16::unit()
            .filter(|_| compute.is_fused_cpu() && compute.precision() == Precision::Bf16);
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
pub struct Workload {
    /// A TOML file, or the name of a built-in config
    #[arg(default_value = "gpu")]
    config: PathBuf,
    /// Folders that `prepare` wrote [default: the example games]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

impl Workload {
    fn data(&self, scratch: &Path) -> Result<Vec<PathBuf>> {
        if !self.data.is_empty() {
            return Ok(files::expand(&self.data));
        }
        let options = PrepareOptions { validation: 0.05, min_clock: 0.0, shard_bytes: usize::MAX };
        prepare(&GameReader::example(), &options, scratch)?;
        Ok(vec![scratch.into()])
    }

    pub fn time_batches(self) -> Result<()> {
        let (recipe, scratch) = (Recipe::open(&self.config)?, tempfile::tempdir()?);
        let (first, stored) = packed_plies_per_second(&recipe, &self.data(scratch.path())?)?;
        let remark =
            stored.map_or(String::new(), |it| format!("; {it:.0} once the facts are stored"));
        print_speed(&self.format, first, ("stored_plies_per_second", json!(stored)), &remark)
    }
}

#[derive(clap::Args)]
pub struct Steps {
    #[command(flatten)]
    workload: Workload,
    /// The optimizer to time, whatever the config's
    #[arg(long, default_value = "adamw")]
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
        let (mut recipe, scratch) = (Recipe::open(&self.workload.config)?, tempfile::tempdir()?);
        recipe.optimizer.kind = self.optimizer;
        let (compute, data) = (self.compute.device().open(0)?, self.workload.data(scratch.path())?);
        let claim =
            |path: &PathBuf| files::claim_output(path, [&self.workload.config], self.overwrite);
        let _claim = self.export.as_ref().map(claim).transpose()?;
        let (speed, loss) = ready_plies_per_second(
            &recipe,
            &data,
            &compute,
            (self.steps.into(), self.export.as_deref()),
        )?;
        let figures = json!({ "plies_per_second": speed, "third_loss": loss });
        self.workload.format.print(&figures, || format!("{speed:.0} plies/s on {compute}"))
    }
}

#[derive(clap::Args)]
#[command(mut_arg("device", |flag| flag.help("cuda, cuda:N, metal, or cpu for a trial without a card [default: cuda]")))]
pub struct Gpu {
    #[command(flatten)]
    workload: Workload,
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
        let compute = ComputeFlags { device, plain: true, ..self.compute }.device().open(0)?;
        let (mut recipe, scratch) = (Recipe::open(&self.workload.config)?, tempfile::tempdir()?);
        let data = self.workload.data(scratch.path())?;
        let mut agreements = vec![];
        for precision in [Precision::F32, Precision::Bf16] {
            let is_wanted = self.compute.precision.is_none_or(|only| only == precision);
            if let Some(compute) = compute.in_precision(precision).filter(|_| is_wanted) {
                agreements.push(agreement(&recipe, &compute)?);
            }
        }
        agreements.iter().map(describe).for_each(output::note);
        agreements.iter().try_for_each(Agreement::require)?;
        // So it validates once, after the time is taken.
        (recipe.output.validation_steps, recipe.output.checkpoint_steps) = (u64::MAX, u64::MAX);
        let run = Run {
            settings: vec![],
            recipe,
            budget: Some(Budget::Minutes(self.minutes)),
            data,
            folder: scratch.path().join("run"),
            start: Start::Fresh,
            from: None,
            stop_at: None,
            compute,
            fact_bytes: 0,
        };
        let Trained { plies_per_second, data_wait, validation_bits, .. } =
            run.train(&ProcessGroup::alone(), &follower()?)?;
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
