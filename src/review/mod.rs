//! What the model and the search make of played games and of positions: notes on each move, ratings,
//! mistakes and findings, puzzles, practical scores, and preparing against a person.

mod annotating;
mod annotation;
mod annotator;
mod comment;
mod drill;
mod drills;
mod explanation;
mod exploration;
mod exploring;
mod finding;
mod findings;
mod judgement;
mod kind;
mod lookahead;
mod mistake;
mod openings;
mod page;
mod peers;
pub mod puzzles;
mod quality;
mod rating;
mod repertoire;
mod report;
mod reviewing;
mod roster;
mod scouting;
mod selection;
mod slips;
mod statistics;
pub mod study;
mod subject;
mod tactic;

pub use annotating::{Annotated, Annotating, Annotations};
pub use annotation::{Annotation, Likelier, MoveNote, Verdict};
use annotator::Annotator;
pub use drill::Drill;
pub use exploration::{Exploration, ExploredMove, Sharpness};
pub use exploring::Exploring;
pub use finding::{Example, Finding, Month, Topic};
pub use kind::MistakeKind;
pub use mistake::{GoingWrong, Mistake};
pub use openings::{Branch, Openings};
pub use peers::{PeerGroup, PeerRow, PeerVerdict};
pub use puzzles::{Puzzle, Puzzles, Puzzling};
pub use rating::{Rating, Ratings};
use repertoire::Repertoire;
pub use repertoire::{Departure, LeftBy};
pub use report::Review;
pub use reviewing::{Reviewed, Reviewing};
pub use roster::RatedPlayer;
pub use scouting::{
    Basis, Experience, Hole, PlannedLine, Recommendation, Scouted, ScoutedMove, Scouting,
};
pub use selection::{MOST_GAMES, Span};
use selection::{Numbered, Selection};
pub use slips::Misplayed;
pub use statistics::family;
pub use subject::RatingSource;
use subject::Subject;

use crate::predict::{Accuracy, Estimate, Likelihoods};

/// At which moves are set side by side.
const RATINGS: [u16; 9] = [800, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400];
