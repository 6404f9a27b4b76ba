//! plywood learns how people play chess from their games, measures how many bits a move carries,
//! samples games, and plays through UCI.
//!
//! | To | Use |
//! |---|---|
//! | Hold a game, or read many | [`Game`], [`Games`] |
//! | Predict and score moves | [`Model`], told a [`Condition`]; a [`Cursor`] along a game |
//! | Play, search, look up an opening | [`Player`], [`Search`], [`Book`] |
//! | Rank moves against people | [`Exploring`] |
//! | Name a line's motifs, make and rate puzzles, prepare against a person | [`Game::motifs`], [`Puzzling`], [`Puzzle`], [`Scouting`] |
//! | Run a long job | [`Scoring`], [`Sampling`], [`Annotating`], [`Reviewing`], [`Rating`], [`Fitting`], [`Preparing`], [`Training`] |
//! | Play a person, or two engines against each other | [`CasualGame`], [`Match`] |
//! | Build a book, compress games, hide a message | [`BookBuilding`], [`Codec`], [`Hiding`] |
//! | Follow or cancel a job | [`Monitor`] |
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

mod chess;

mod data;

mod model;

mod search;

mod predict;

mod train;

mod play;

mod review;

mod home;

mod codec;

mod dev;

mod app;

#[doc(hidden)]
pub use app::{cli, engine};
pub use base::{Error, ErrorKind, Monitor, Progress, Step};
pub use chess::{
    Date, Game, GameResult, Motif, Move, OpeningName, Side, Speed, Tier, Tiers, TimeControl,
};
pub use codec::stego::{EngineOpponent, Hidden, Hiding, Key, Opponent, reveal};
pub use codec::{Codec, Sizes};
pub use data::html::piece_svg;
pub use data::{
    Column, GameIter, Games, Keep, MoveTree, Part, Prepared, Preparing, RowCounts, ShardCounts,
    TableFormat, Tally, TreeMove,
};
pub use model::ops::Precision;
pub use model::{Condition, Conditioning, Device, FittedPlayer, ThinkingTime};
pub use play::arena::{EngineCommand, Hypothesis, Match, MatchScore, Pace, Sprt, SprtResult};
pub use play::{
    CasualClock, CasualGame, Cause, Concession, Considered, Decision, Methods, Outcome, Player,
    Style,
};
pub use predict::measure::{
    Comparison, Faults, Figures, Quality, Report, ScoredPly, Scores, Scoring, Slice, TimeFit,
    Unmasked,
};
pub use predict::sample::{Sampling, Temperatures};
pub use predict::{
    Accuracy, Array, Candidate, Cursor, Estimate, Features, Inputs, Model, Predicting, Prediction,
    Wdl,
};
pub use review::{
    Annotated, Annotating, Annotation, Annotations, Basis, Branch, Departure, Drill, Example,
    Experience, Exploration, ExploredMove, Exploring, Finding, GoingWrong, Hole, LeftBy, Likelier,
    Misplayed, Mistake, MistakeKind, Month, MoveNote, Openings, PeerGroup, PeerRow, PeerVerdict,
    PlannedLine, Puzzle, Puzzles, Puzzling, RatedPlayer, Rating, RatingSource, Ratings,
    Recommendation, Review, Reviewed, Reviewing, Scouted, ScoutedMove, Scouting, Sharpness, Span,
    Topic, Verdict,
};
pub use search::book::{Book, BookBuilding, BookCounts, BookMove, BuiltBook, ExportedBook, Policy};
pub use search::{Analysis, Limits, Score, Search, Variation};
pub use train::{Compared, Comparing, FitReport, Fitted, Fitting, Standing, Trained, Training};

#[cfg(test)]
mod testing;
