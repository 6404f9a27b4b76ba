//! A group over MPI.

use anyhow::{Context, Result, ensure};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::ProcessGroup;

/// MPI counts in 32 bits.
const MOST_AT_ONCE: usize = 1 << 28;

pub struct World(Universe);

impl World {
    pub fn join(started: usize) -> Result<ProcessGroup> {
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).context("MPI does not start")?;
        let world = universe.world();
        let (rank, size) = (world.rank() as usize, world.size() as usize);
        ensure!(
            size == started,
            "{started} processes were started, but MPI joined {size}; use the launcher of the MPI that plywood was built with, or `srun --mpi=pmix`"
        );
        let local_rank = world.split_shared(0).rank() as usize;
        Ok(ProcessGroup { rank, size, local_rank, world: Some(Self(universe)) })
    }

    pub fn sum(&self, values: &[f32]) -> Vec<f32> {
        let mut sums = vec![0.0; values.len()];
        for (values, sums) in values.chunks(MOST_AT_ONCE).zip(sums.chunks_mut(MOST_AT_ONCE)) {
            self.0.world().all_reduce_into(values, sums, SystemOperation::sum());
        }
        sums
    }

    pub fn broadcast(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let (world, mut length) = (self.0.world(), bytes.len());
        let leader = world.process_at_rank(0);
        leader.broadcast_into(&mut length);
        bytes.resize(length, 0);
        bytes.chunks_mut(MOST_AT_ONCE).for_each(|chunk| leader.broadcast_into(chunk));
        bytes
    }

    pub fn abort(&self) {
        self.0.world().abort(1)
    }
}

/// Leaving in good order waits for the others, who would never come.
impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abort();
        }
    }
}
