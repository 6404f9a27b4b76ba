//! Work that needs several of the other parts at once.

pub mod suite;
pub mod tuning;
