//! Between candle's tensors and the slices that kernels work on.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Mutex;

use candle_core::{
    CpuStorage, CustomOp2, Device, InplaceOp1, Layout, Result, Shape, Storage, StorageRef, Tensor,
    WithDType, bail,
};

use super::Weight;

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

impl Weight {
    pub(super) fn add_gradient(&self, mut add: impl FnMut(&mut [f32])) -> Result<()> {
        let Some(gradient) = &self.gradient else { bail!("this network is not being trained") };
        modify(gradient, |sum| {
            add(sum);
            Ok(())
        })
    }
}

/// The gradients of an op's two inputs. `None` for a weight, which has added its own.
pub type InputGradients = [Option<Vec<f32>>; 2];

struct Computed<F> {
    output: Mutex<Vec<f32>>,
    shape: Shape,
    backward: F,
}

impl<F: Fn(&[f32]) -> Result<InputGradients>> CustomOp2 for Computed<F> {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let Ok(mut output) = self.output.lock() else { bail!("a fused op panicked") };
        Ok((CpuStorage::F32(std::mem::take(&mut output)), self.shape.clone()))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let [to_first, to_second] = (self.backward)(&read(&gradient.contiguous()?)?)?;
        let like = |values: Option<Vec<f32>>, input: &Tensor| {
            values.map(|values| Tensor::from_vec(values, input.shape(), &Device::Cpu)).transpose()
        };
        Ok((like(to_first, first)?, like(to_second, second)?))
    }
}

/// Enters a result that a kernel has computed from `inputs` into candle's graph.
pub fn attach(
    inputs: [&Tensor; 2],
    output: Vec<f32>,
    shape: impl Into<Shape>,
    backward: impl Fn(&[f32]) -> Result<InputGradients> + Send + Sync + 'static,
) -> Result<Tensor> {
    inputs[0]
        .apply_op2(inputs[1], Computed { output: output.into(), shape: shape.into(), backward })
}
