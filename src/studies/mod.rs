//! Work that needs several of the other parts at once.

pub mod annotation;
pub mod hiding;
pub mod levels;
pub mod pages;
pub mod ply_table;
pub mod rating;
pub mod suite;
pub mod tuning;
