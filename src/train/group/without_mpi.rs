//! A build without MPI, in which no group of several can exist.

use anyhow::{Result, bail};

use super::ProcessGroup;

pub enum World {}

impl World {
    pub fn join(started: usize) -> Result<ProcessGroup> {
        bail!(
            "{started} processes were started, but this build has no MPI support; add `--features mpi` to `cargo install` or `cargo build`"
        )
    }

    pub fn sum(&self, _: &[f32]) -> Vec<f32> {
        match *self {}
    }

    pub fn broadcast(&self, _: Vec<u8>) -> Vec<u8> {
        match *self {}
    }

    pub fn abort(&self) {
        match *self {}
    }
}
