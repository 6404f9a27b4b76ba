//! Refusing a job that the machine's memory cannot hold.

use anyhow::Result;
use itertools::Itertools;

use super::require;

/// All that this process could get, swap included. `None` where the system does not tell.
fn limit() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |group| group.total_memory);
    let limit = (memory > 0).then(|| memory + system.total_swap());
    #[cfg(unix)]
    let limit = limit.into_iter().chain(rlimit::Resource::AS.get_soft().ok()).min();
    limit
}

/// `parts` says what the job's bytes are for.
pub fn check(job: &str, parts: &[(&str, f64)]) -> Result<()> {
    let gigabytes = |bytes: f64| format!("{:.1} GB", bytes / 1e9);
    let needed: f64 = parts.iter().map(|part| part.1).sum();
    let limit = limit().map_or(f64::INFINITY, |bytes| bytes as f64);
    let fits = needed <= limit;
    require!(
        fits,
        InvalidInput,
        "{job} needs about {} of memory, and there are {}: {}",
        gigabytes(needed),
        gigabytes(limit),
        parts
            .iter()
            .map(|(purpose, bytes)| format!("{} for {purpose}", gigabytes(*bytes)))
            .join(", ")
    );
    Ok(())
}
