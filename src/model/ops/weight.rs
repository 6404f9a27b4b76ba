//! A parameter as one worker sees it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use candle_core::{Result, Tensor, bail};

use crate::base::locked;
use crate::model::kernels::bf16::Packed;
use crate::model::kernels::cuda::Matrix;

/// One worker's sum for one parameter.
#[derive(Clone)]
pub struct Gradient(Arc<Mutex<Tensor>>);

impl Gradient {
    pub fn zeros_like(value: &Tensor) -> Result<Self> {
        Ok(Self(Arc::new(value.zeros_like()?.into())))
    }

    pub fn sum(&self) -> MutexGuard<'_, Tensor> {
        locked(&self.0)
    }
}

/// The forms in which a value is multiplied, each made when it is first needed.
#[derive(Default)]
pub(super) struct Forms {
    pub lowered: OnceLock<Tensor>,
    pub packed: OnceLock<Option<Packed>>,
    pub packed_transposed: OnceLock<Option<Packed>>,
}

/// Where a parameter is on a CUDA card.
#[derive(Clone)]
pub struct OnCard {
    pub value: Matrix,
    /// In the precision of products.
    pub lowered: Matrix,
    /// `None` outside training.
    pub gradient: Option<Matrix>,
}

/// Its clones share their forms, so once the value changes, a new one must be made.
#[derive(Clone)]
pub struct Weight {
    pub value: Tensor,
    /// `None` outside training.
    pub gradient: Option<Gradient>,
    /// Where it is set, the ops read this, and not `value`.
    pub on_card: Option<OnCard>,
    pub(super) forms: Arc<Forms>,
}

impl Weight {
    pub fn new(value: Tensor) -> Self {
        Self { value, gradient: None, on_card: None, forms: Arc::default() }
    }

    pub(super) fn gradient(&self) -> Result<MutexGuard<'_, Tensor>> {
        let Some(gradient) = &self.gradient else { bail!("this network is not being trained") };
        Ok(gradient.sum())
    }
}
