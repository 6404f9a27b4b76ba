//! Opening a card.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard};

use candle_core::{Error, Result};
use cudarc::cublas::CudaBlas;
use cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
use cudarc::driver::{CudaContext, CudaFunction, CudaModule, CudaStream, result};

use super::advice::Advised;
use super::pinned::PinnedPool;
use crate::base::locked;

/// The kernels as PTX, for each compute capability from the highest down.
const MODULES: &[(i32, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));
const FIRST_WITH_BF16: i32 = 80;

pub struct Card {
    pub name: String,
    pub has_bf16: bool,
    pub(super) context: Arc<CudaContext>,
    /// So that a batch crosses while the last one is computed.
    pub(super) uploads: Arc<CudaStream>,
    pub(super) pinned: PinnedPool,
    worker: Mutex<Worker>,
}

/// All work of all threads goes through this one stream, which keeps it in order.
pub(super) struct Worker {
    pub stream: Arc<CudaStream>,
    pub blas: CudaBlas,
    module: Arc<CudaModule>,
    kernels: HashMap<&'static str, CudaFunction>,
}

impl Worker {
    pub fn kernel(&mut self, name: &'static str) -> Result<CudaFunction> {
        Ok(match self.kernels.entry(name) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.module.load_function(name).advised()?).clone(),
        })
    }
}

fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Msg(reason.into()))
}

/// By default the pool gives its free memory back whenever the host waits.
fn keep_freed_memory(context: &CudaContext) -> Result<()> {
    let mut most = u64::MAX;
    // SAFETY: the device is the context's, and this attribute is one `u64`.
    unsafe {
        let pool = result::device::get_mem_pool(context.cu_device()).advised()?;
        result::mem_pool::set_attribute(
            pool,
            CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
            (&raw mut most).cast(),
        )
        .advised()
    }
}

impl Card {
    pub fn open(number: usize) -> Result<Arc<Self>> {
        let Some(&(oldest, _)) = MODULES.last() else {
            return refuse(
                "this build has no cuda support; add `--features cuda` to `cargo install` or `cargo build --release`",
            );
        };
        // SAFETY: it loads NVIDIA's library, whose initialisers ask nothing of the caller.
        if !unsafe { cudarc::driver::sys::is_culib_present() } {
            return refuse(
                "there is no NVIDIA driver here; install one so that nvidia-smi shows the card, or use --device cpu",
            );
        }
        let context = CudaContext::new(number).advised()?;
        // SAFETY: likewise.
        if !unsafe { cudarc::cublas::sys::is_culib_present() } {
            return refuse(
                "cuBLAS is not found; add the CUDA toolkit's library folder to LD_LIBRARY_PATH, or on Windows to PATH",
            );
        }
        let (name, (major, minor)) =
            (context.name().advised()?, context.compute_capability().advised()?);
        let Some(&(capability, ptx)) = MODULES.iter().find(|it| it.0 <= 10 * major + minor) else {
            return refuse(format!(
                "{name} has compute capability {major}.{minor}, and this build needs {}.{}; use a newer card, or for 7.0 build with a toolkit of CUDA 12",
                oldest / 10,
                oldest % 10
            ));
        };
        // SAFETY: `Queue::submit` alone uses two streams, and orders them by an event.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context)?;
        }
        let (module, stream) =
            (context.load_module(ptx.into()).advised()?, context.new_stream().advised()?);
        let blas = CudaBlas::new(stream.clone()).advised()?;
        Ok(Arc::new(Self {
            name,
            has_bf16: capability >= FIRST_WITH_BF16,
            uploads: context.new_stream().advised()?,
            pinned: PinnedPool::default(),
            worker: Worker { stream, blas, module, kernels: HashMap::new() }.into(),
            context,
        }))
    }

    /// In bytes. What this process has taken and freed again does not count.
    pub fn free_memory(&self) -> Result<usize> {
        Ok(self.context.mem_get_info().advised()?.0)
    }

    pub(super) fn worker(&self) -> Result<MutexGuard<'_, Worker>> {
        self.context.bind_to_thread().advised()?;
        Ok(locked(&self.worker))
    }
}

/// Its kernels and pinned memory must outlive the work that uses them.
impl Drop for Card {
    fn drop(&mut self) {
        self.context.synchronize().ok();
    }
}
