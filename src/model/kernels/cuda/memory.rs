//! Memory on the card. It is taken when a launch first uses it, and freed after the last.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use candle_core::Result;
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr};

use super::advice::Advised;
use crate::model::kernels::Precision;

/// Kernels move this many values at a time, and tensor cores are slow unless rows are a multiple of it.
const ALIGNMENT: usize = 8;

struct Allocation {
    bytes: usize,
    memory: OnceLock<CudaSlice<u8>>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(context) = self.memory.get().map(CudaSlice::context) {
            context.record_err(context.bind_to_thread());
        }
    }
}

/// A place in an allocation, which its clones share. It holds anything at all until it is written.
#[derive(Clone)]
pub struct Buffer {
    allocation: Arc<Allocation>,
    offset: usize,
}

impl Buffer {
    pub fn of<T>(count: usize) -> Self {
        let bytes = count * size_of::<T>();
        Self { allocation: Allocation { bytes, memory: OnceLock::new() }.into(), offset: 0 }
    }

    pub(super) fn skipping(&self, bytes: usize) -> Self {
        Self { allocation: self.allocation.clone(), offset: self.offset + bytes }
    }

    /// In place of memory of its own, before its first use.
    pub(super) fn back_with(&self, memory: CudaSlice<u8>) {
        self.allocation.memory.get_or_init(|| memory);
    }

    pub(super) fn address(&self, stream: &Arc<CudaStream>) -> Result<u64> {
        let Allocation { bytes, memory } = &*self.allocation;
        let memory = match memory.get() {
            Some(memory) => memory,
            None => {
                // SAFETY: the host never reads it but through a copy, as floats, of which any bits are one.
                let new = unsafe { stream.alloc((*bytes).max(1)) }.advised()?;
                memory.get_or_init(|| new)
            }
        };
        Ok(memory.device_ptr(stream).0 + self.offset as u64)
    }
}

/// Rows of floats. Where there are gaps between them, those hold zeros.
#[derive(Clone)]
pub struct Matrix {
    pub buffer: Buffer,
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
    pub precision: Precision,
}

impl Matrix {
    pub fn new(rows: usize, columns: usize, precision: Precision) -> Self {
        Self::within(
            Buffer::of::<u8>(rows * columns * precision.bytes()),
            [rows, columns],
            precision,
        )
    }

    pub fn within(buffer: Buffer, [rows, columns]: [usize; 2], precision: Precision) -> Self {
        Self { buffer, rows, columns, stride: columns, precision }
    }

    /// With gaps that align its rows, and that whatever writes it must fill.
    pub fn aligned(rows: usize, columns: usize, precision: Precision) -> Self {
        Self { columns, ..Self::new(rows, Self::aligned_stride(columns), precision) }
    }

    pub fn aligned_stride(columns: usize) -> usize {
        columns.next_multiple_of(ALIGNMENT)
    }

    /// Another of the same shape.
    pub fn like(&self, precision: Precision) -> Self {
        Self::new(self.rows, self.columns, precision)
    }

    /// The same, with its gaps as further columns.
    pub fn widened(&self) -> Self {
        Self { columns: self.stride, ..self.clone() }
    }

    /// Some of its values, as so many rows.
    pub fn part(&self, values: Range<usize>, rows: usize) -> Self {
        assert!(values.end <= self.length(), "a part lies within its matrix");
        let buffer = self.buffer.skipping(values.start * self.precision.bytes());
        Self::within(buffer, [rows, values.len() / rows], self.precision)
    }

    /// In values, gaps included.
    pub fn length(&self) -> usize {
        self.rows * self.stride
    }
}
