//! How many kernels a GPU is sent.
//!
//! Each kernel of candle's, and each copy to a card, makes one new storage. So the plain ops are run
//! on the CPU, and the allocations of a storage's size are counted. `scripts/check-cuda` counts at the
//! driver instead.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use candle_core::{Device, Storage, Tensor};

use super::ops::{Backend, Precision};
use super::{Batch, Parameters, Stack};
use crate::testing::example;
use crate::train::Recipe;

thread_local! {
    static STORAGES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: all the work is the system allocator's, and the counter allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // candle puts it behind a lock, in an `Arc` with its two counts.
        if layout == Layout::new::<([usize; 3], Storage)>() {
            STORAGES.set(STORAGES.get() + 1);
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn launches(work: impl FnOnce()) -> usize {
    let before = STORAGES.get();
    work();
    STORAGES.get() - before
}

#[test]
fn a_batch_of_the_gpu_config_takes_under_1600_launches() {
    let square = Tensor::ones((2, 2), candle_core::DType::F32, &Device::Cpu).unwrap();
    assert_eq!(
        launches(|| drop(square.t().unwrap().sqr().unwrap().exp().unwrap().unsqueeze(0))),
        2
    );

    // Widths do not change the count.
    let mut model = Recipe::open("gpu".as_ref()).unwrap().model;
    (model.width, model.mlp_width) = (32, 32);
    let sight = model.sight.as_mut().unwrap();
    sight.reranker = Stack { width: 16, mlp_width: 16, ..sight.reranker };
    let mut batch = Batch::new(&model);
    [3, 2]
        .into_iter()
        .for_each(|plies| batch.push(&example(1, plies, None), Default::default(), None));
    let (network, _) = super::tests::learner(&model, &Parameters::random(&model, 0).unwrap());
    let count =
        launches(|| drop(network.learn(Backend::Plain(Precision::Bf16), &batch, 0.0).unwrap()));
    assert!((1000..1600).contains(&count), "{count}");
}
