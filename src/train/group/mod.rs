//! The processes that train one model together. Without MPI there is one.

#[cfg_attr(feature = "mpi", path = "with_mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "without_mpi.rs")]
mod world;

use std::path::Path;

use anyhow::Result;
use world::World;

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

    /// The processes that were started with this one, to train into the same folder.
    pub fn join(out: &Path) -> Result<Self> {
        let count = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        let by_slurm = count("SLURM_STEP_NUM_TASKS").filter(|&tasks| tasks > 1);
        // `srun` starts independent runs too. If they share a folder, its lock refuses all but one.
        let has_pmi = ["PMIX_RANK", "PMI_RANK"].into_iter().any(|name| count(name).is_some());
        let started = match (count("OMPI_COMM_WORLD_SIZE"), by_slurm) {
            (None, Some(_)) if !(has_pmi && cfg!(feature = "mpi")) => None,
            (by_mpirun, _) => by_mpirun.or(count("PMI_SIZE")).or(by_slurm),
        };
        let Some(size @ 2..) = started else { return Ok(Self::alone()) };
        let (group, own) = (World::join(size)?, out.as_os_str().as_encoded_bytes());
        let differs = group.broadcast(own.into()) != own;
        let are_independent = by_slurm.is_some() && group.sum(vec![differs.into()])[0] > 0.0;
        Ok(if are_independent { Self::alone() } else { group })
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
