//! The transformer: its inputs, its layers with their kernels, and exact cached inference.

mod batch;
mod card_weights;
mod compute;
mod condition;
mod config;
pub mod counted;
mod device;
mod distribution;
mod gradients;
mod habits;
pub mod inputs;
pub mod kernels;
mod network;
pub mod ops;
mod parameters;
mod predictor;
mod sighted_head;
mod storage;
mod tables;
#[cfg(test)]
mod tests;
mod thinking_time;
mod transformer;
mod trunk;

pub use batch::{Batch, Example};
pub use card_weights::{CardWeights, Place};
pub use compute::Compute;
pub use condition::{Condition, Conditioning, known_rating};
pub use config::{Architecture, FittedPlayer, ModelConfig, Stack};
pub use device::Device;
pub use distribution::Distribution;
pub use gradients::loss_and_gradients;
pub use habits::{Habit, Habits};
pub use network::Network;
pub use parameters::{Blueprint, Builder, Parameter, ParameterKind, Parameters};
pub use predictor::Predictor;
pub use storage::Storage;
pub use tables::{Tables, unpacked};
pub use thinking_time::ThinkingTime;
pub use transformer::{CONFIG, Transformer, WEIGHTS};
pub use trunk::Trunk;
