//! plywood learns how people play chess from their games, measures how many bits a move carries,
//! samples games, and plays through UCI. The command line is its interface; see [`cli`].

// Each module uses only those above it.
mod files;

mod random;

mod kernels;

mod chess;

mod vocab;

mod data;

mod model;

mod measure;

mod train;

mod sample;

mod codec;

mod search;

mod book;

mod player;

mod uci;

mod arena;

mod studies;

pub mod cli;

#[cfg(test)]
mod testing;
