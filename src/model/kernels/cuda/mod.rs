//! A CUDA card: its memory, the kernels in `device/`, and cuBLAS's products.
//!
//! NVIDIA's libraries are loaded when a card is first opened, so this is in every build. The feature
//! `cuda` adds the compiled kernels.

mod advice;
mod card;
mod launch;
mod memory;
mod pinned;
mod product;
mod queue;

pub use card::Card;
pub use launch::{BLOCK, Grid, Plain, WARP};
pub use memory::{Buffer, Matrix};
pub use product::Product;
pub use queue::Queue;
