//! The front ends. They translate, and hold no chess.

pub mod cli;
pub mod engine;
mod serve;
