//! The processes that train one model together. Without MPI there is one.

#[cfg_attr(feature = "mpi", path = "with_mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "without_mpi.rs")]
mod world;

use anyhow::Result;
use world::World;

/// Where Open MPI, MPICH and Slurm say how many processes they started.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

/// Every member must make the same calls in the same order.
pub struct ProcessGroup {
    pub rank: usize,
    pub size: usize,
    /// Among the members on this machine.
    pub local_rank: usize,
    world: Option<World>,
}

impl ProcessGroup {
    pub fn alone() -> Self {
        Self { rank: 0, size: 1, local_rank: 0, world: None }
    }

    /// The processes that were started with this one.
    pub fn join() -> Result<Self> {
        let size = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        match SIZE_VARIABLES.into_iter().find_map(size) {
            Some(size @ 2..) => World::join(size),
            _ => Ok(Self::alone()),
        }
    }

    /// The one that writes.
    pub fn is_leader(&self) -> bool {
        self.rank == 0
    }

    /// Element by element, over all members.
    pub fn sum(&self, values: Vec<f32>) -> Vec<f32> {
        match &self.world {
            Some(world) => world.sum(&values),
            None => values,
        }
    }

    /// The leader's bytes.
    pub fn broadcast(&self, bytes: Vec<u8>) -> Vec<u8> {
        match &self.world {
            Some(world) => world.broadcast(bytes),
            None => bytes,
        }
    }

    /// Ends every member, since the others would wait for this one for ever. Alone, it returns.
    pub fn abort(&self, last_words: impl FnOnce()) {
        if let Some(world) = &self.world {
            last_words();
            world.abort();
        }
    }
}
