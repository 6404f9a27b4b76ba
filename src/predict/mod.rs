//! A [`Model`]: the network with its correction and its calibration. Predictions, bits per ply and
//! sampled games all come from it.

mod calibration;
mod checkpoint;
mod folder;
mod insides;
mod likelihoods;
pub mod measure;
mod model;
mod prediction;
pub mod sample;
mod table;
pub mod think;

pub use calibration::{Calibration, LEVEL_NODES, LEVELS, Level, Tilt, interpolated};
pub use checkpoint::{CHECKPOINT_VERSION, Checkpoint};
pub use folder::{CORRECTION, ModelFiles, holds_model, model_folder, require_own_model};
pub use insides::{Array, Features, Inputs};
pub use likelihoods::{Accuracy, ByRating, Estimate, Likelihoods};
pub use model::Model;
pub use prediction::{Candidate, Cursor, Prediction, Wdl};
pub use table::Predicting;
