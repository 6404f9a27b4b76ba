//! Between candle's tensors and the slices that kernels work on.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use candle_core::{
    CpuStorage, InplaceOp1, Layout, Result, Storage, StorageRef, Tensor, WithDType, bail,
};

/// The values of a contiguous CPU tensor.
pub struct Values<'a, T> {
    storage: StorageRef<'a>,
    range: Range<usize>,
    kind: PhantomData<T>,
}

pub fn read<T: WithDType>(tensor: &Tensor) -> Result<Values<'_, T>> {
    let (storage, layout) = tensor.storage_and_layout();
    match layout.contiguous_offsets() {
        Some((start, end)) if tensor.device().is_cpu() && tensor.dtype() == T::DTYPE => {
            Ok(Values { storage, range: start..end, kind: PhantomData })
        }
        _ => bail!("a fused op needs a contiguous {:?} tensor on the CPU", T::DTYPE),
    }
}

impl<T: WithDType> Deref for Values<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let Storage::Cpu(storage) = &*self.storage else {
            unreachable!("`read` checks the device")
        };
        &T::cpu_storage_as_slice(storage).expect("`read` checks the type")[self.range.clone()]
    }
}

/// Changes a contiguous f32 CPU tensor in place.
pub fn modify(tensor: &Tensor, change: impl FnMut(&mut [f32]) -> Result<()>) -> Result<()> {
    struct Modify<F>(RefCell<F>);
    impl<F: FnMut(&mut [f32]) -> Result<()>> InplaceOp1 for Modify<F> {
        fn name(&self) -> &'static str {
            "modify"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
            match (storage, layout.contiguous_offsets()) {
                (CpuStorage::F32(values), Some((start, end))) => {
                    self.0.borrow_mut()(&mut values[start..end])
                }
                _ => bail!("only a contiguous f32 tensor can be changed in place"),
            }
        }
    }
    tensor.inplace_op1(&Modify(RefCell::new(change)))
}
