//! One call of a kernel.

use arrayvec::ArrayVec;
use bytemuck::Pod;
use candle_core::{Result, bail};
use cudarc::driver::{DeviceRepr, LaunchConfig, PushKernelArg};

use super::advice::Advised;
use super::card::Worker;
use super::{Buffer, Matrix};
use crate::model::kernels::Precision;

/// As in `device/matrix.cuh`.
pub const BLOCK: usize = 256;
pub const WARP: usize = 32;
const MOST_ARGUMENTS: usize = 12;

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [usize; 3],
    pub threads: usize,
}

impl Grid {
    pub fn blocks(count: usize) -> Self {
        Self { blocks: [count, 1, 1], threads: BLOCK }
    }

    /// At least so many.
    pub fn threads(count: usize) -> Self {
        Self::blocks(count.div_ceil(BLOCK))
    }

    /// A thread for each eight values.
    pub fn eights(rows: usize, columns: usize) -> Self {
        Self::threads(rows * columns / 8)
    }
}

/// Room for the largest argument. The driver takes as many bytes as the kernel's parameter has.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Bytes([u64; 6]);

// SAFETY: it is plain bytes.
unsafe impl DeviceRepr for Bytes {}

/// If it has a buffer, its first word becomes that one's address.
#[derive(Default)]
pub struct Argument(Option<Buffer>, Bytes);

pub trait ToArgument {
    fn argument(&self) -> Argument;
}

/// A `repr(C)` value, passed as it is.
pub struct Plain<T>(pub T);

impl<T: Pod> ToArgument for Plain<T> {
    fn argument(&self) -> Argument {
        let mut bytes = Bytes::default();
        bytemuck::bytes_of_mut(&mut bytes.0)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&self.0));
        Argument(None, bytes)
    }
}

/// Kernels count in 32 bits, and a batch is far smaller.
fn narrow(count: usize) -> u32 {
    count.try_into().expect("a count fits in 32 bits")
}

impl ToArgument for usize {
    fn argument(&self) -> Argument {
        Plain(narrow(*self)).argument()
    }
}

impl ToArgument for f32 {
    fn argument(&self) -> Argument {
        Plain(*self).argument()
    }
}

impl ToArgument for Buffer {
    fn argument(&self) -> Argument {
        Argument(Some(self.clone()), Bytes::default())
    }
}

impl ToArgument for Matrix {
    fn argument(&self) -> Argument {
        let is_bf16 = usize::from(self.precision == Precision::Bf16);
        let fields = [0, 0, self.rows, self.columns, self.stride, is_bf16].map(narrow);
        Argument(Some(self.buffer.clone()), Plain(fields).argument().1)
    }
}

/// `None` is a null pointer, or a matrix without data.
impl<T: ToArgument> ToArgument for Option<T> {
    fn argument(&self) -> Argument {
        self.as_ref().map_or_else(Argument::default, T::argument)
    }
}

impl<T: ToArgument> ToArgument for &T {
    fn argument(&self) -> Argument {
        T::argument(self)
    }
}

pub struct Launch {
    pub kernel: &'static str,
    pub grid: Grid,
    pub arguments: ArrayVec<Argument, MOST_ARGUMENTS>,
}

impl Launch {
    pub(super) fn run(&self, worker: &mut Worker) -> Result<()> {
        let Grid { blocks, threads } = self.grid;
        if blocks[0] * threads > u32::MAX as usize {
            bail!(
                "a batch is too large for the card's kernels; train with a smaller --set data.plies_per_batch=N"
            );
        }
        let (kernel, mut all) = (worker.kernel(self.kernel)?, [Bytes::default(); MOST_ARGUMENTS]);
        for (bytes, Argument(buffer, given)) in all.iter_mut().zip(&self.arguments) {
            *bytes = *given;
            if let Some(buffer) = buffer {
                bytes.0[0] = buffer.address(&worker.stream)?;
            }
        }
        let mut call = worker.stream.launch_builder(&kernel);
        for bytes in &all {
            call.arg(bytes);
        }
        let shape = LaunchConfig {
            grid_dim: blocks.map(narrow).into(),
            block_dim: (narrow(threads), 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: no kernel has more or larger parameters than `all`, so the driver reads only that.
        // The kernel gets addresses on the card alone, where a stray access is the driver's error.
        unsafe { call.launch(shape) }.map(drop).advised()
    }
}
