//! The transformer: its inputs and layers, model folders, and exact cached inference.

mod batch;
mod checksum;
mod compute;
mod condition;
mod config;
mod distribution;
mod folder;
pub mod inputs;
#[cfg(test)]
mod launch_tests;
mod network;
pub mod ops;
mod parameters;
mod predictor;
mod sighted_head;
#[cfg(test)]
mod tests;
mod trunk;

pub use batch::{Batch, Example};
pub use compute::Compute;
pub use condition::{Condition, Conditioning};
pub use config::{Architecture, FittedPlayer, ModelConfig, Stack};
pub use distribution::Distribution;
pub use folder::{
    CALIBRATION, Digest, LoadedModel, Storage, holds_model, model_folder, save_model,
};
pub use network::Network;
pub use parameters::{Parameter, ParameterKind, Parameters};
pub use predictor::Predictor;
