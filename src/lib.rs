//! plywood learns how people play chess from their games, measures how many bits a move carries,
//! and samples games. The command line is its interface; see [`cli`].

// Each module uses only those above it.
mod files;

mod chess;

mod vocab;

mod data;

mod model;

mod measure;

mod train;

mod sample;

pub mod cli;

#[cfg(test)]
mod testing;
