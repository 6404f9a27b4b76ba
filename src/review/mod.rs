//! What the model and the search make of played games and of positions: notes on each move, ratings,
//! mistakes to learn from, and practical scores.

mod annotation;
mod comment;
mod drills;
mod examiner;
mod exploration;
mod findings;
mod judgement;
mod kind;
mod mistake;
mod openings;
mod peers;
mod rating;
mod repertoire;
mod roster;
mod subject;

pub use annotation::{Annotation, Likelier, MoveNote, Verdict};
pub use drills::drills;
pub use examiner::{Examiner, Forecaster};
pub use exploration::{BookCounts, Exploration, ExploredMove, Explorer, Sharpness};
pub use findings::{Misplayed, Review};
pub use kind::MistakeKind;
pub use mistake::{GoingWrong, Mistake};
pub use openings::{Branch, Openings};
pub use peers::PeerRow;
pub use rating::{Accuracy, Estimate, Evidence};
pub use repertoire::{Departure, Repertoire};
pub use roster::{RatedPlayer, Roster};
pub use subject::{Numbered, Subject};

/// At which moves are set side by side.
const RATINGS: [u16; 9] = [800, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400];
