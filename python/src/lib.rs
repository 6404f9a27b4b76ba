//! `plywood._plywood`: the library's calls, on plain Python values. The package gives them their shape.

mod arrays;
mod coaching;
mod error;
mod games;
mod jobs;
mod model;
mod player;
mod position;
mod table;
mod worker;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

// Training frees and allocates megabytes a step; this allocator keeps its pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// As the commands print it.
fn json(figures: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(figures).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pymodule]
mod _plywood {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        coaching::{motifs, puzzles, rate_puzzles, scout},
        games::{Reader, faults},
        jobs::{annotate, compare, explore, fit, prepare, rate, review, sample, score, train},
        model::Model,
        player::Player,
        position::opening,
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| plywood::cli::run(arguments))
    }

    #[pyfunction]
    fn run_engine(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| plywood::engine::run(arguments))
    }
}
