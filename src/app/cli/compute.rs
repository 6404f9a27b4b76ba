//! The flags that choose a device and its arithmetic.

use super::options::documented;
use crate::{Device, Precision};

#[derive(clap::Args)]
pub struct ComputeFlags {
    /// cpu, cuda, cuda:N or metal [default: cpu]
    #[arg(long)]
    pub device: Option<String>,
    /// The type in which matrices are multiplied [default: bf16 on a CUDA card that has it, or else f32]
    #[arg(long, value_parser = documented::<Precision>())]
    pub precision: Option<Precision>,
    /// Run the reference ops, which Metal uses too, on the CPU, slowly
    #[arg(long)]
    pub plain: bool,
}

impl ComputeFlags {
    pub fn device(&self) -> Device {
        let device = self.device.as_ref().map_or_else(Device::default, Device::named);
        device.precision(self.precision).plain(self.plain)
    }
}
