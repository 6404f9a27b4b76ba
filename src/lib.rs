//! plywood learns how people play chess from their games, measures how many bits a move carries,
//! samples games, and plays through UCI.
//!
//! | To | Use |
//! |---|---|
//! | Hold a game, or read many | [`Game`], [`Games`] |
//! | Predict and score moves | [`Model`], told a [`Condition`]; a [`Cursor`] along a game |
//! | Play, search, look up an opening | [`Player`], [`Search`], [`Book`] |
//! | Rank moves against people | [`Exploring`] |
//! | Run a long job | [`Scoring`], [`Sampling`], [`Annotating`], [`Reviewing`], [`Rating`], [`Fitting`], [`Preparing`], [`Training`] |
//! | Follow or cancel one | [`Monitor`] |
//!
//! "On all cores" means rayon's current pool.
//!
//! ```
//! use plywood::{Game, Model, Player};
//!
//! let mut game = Game::default();
//! game.play("e4 e5")?;
//! let likeliest = &Model::built_in()?.predict(&game, Some(1500))?[0];
//! assert_eq!(likeliest.san, "Nf3");
//!
//! if let Some(reply) = Player::new(1200, None)?.choose(&game)? {
//!     game.play(&reply)?;
//! }
//! assert!(game.fen().contains(" b "));
//! # Ok::<(), plywood::Error>(())
//! ```

#![warn(missing_docs, unnameable_types)]

// Each module uses only those above it, which tests/cli/layers.rs checks.
mod base;

mod kernels;

mod chess;

mod vocab;

mod data;

mod model;

mod search;

mod book;

mod think;

mod measure;

mod train;

mod sample;

mod codec;

mod stego;

mod player;

mod review;

mod uci;

mod arena;

mod tune;

mod calibrate;

mod report;

mod api;

#[doc(hidden)]
pub mod engine;

mod serve;

#[doc(hidden)]
pub mod cli;

pub use api::*;

#[cfg(test)]
mod testing;
