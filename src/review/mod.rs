//! What the model and the search make of played games and of positions: notes on each move, ratings,
//! mistakes to learn from, and practical scores.

mod annotating;
mod annotation;
mod annotator;
mod comment;
mod drills;
mod exploration;
mod exploring;
mod findings;
mod judgement;
mod kind;
mod mistake;
mod openings;
mod page;
mod peers;
mod practice;
mod quality;
mod rating;
mod repertoire;
mod reviewing;
mod roster;
mod subject;

pub use annotating::{Annotated, Annotating, Annotations};
pub use annotation::{Annotation, Likelier, MoveNote, Verdict};
use annotator::Annotator;
pub use exploration::{Exploration, ExploredMove, Sharpness};
pub use exploring::Exploring;
pub use findings::{Misplayed, Review};
pub use kind::MistakeKind;
pub use mistake::{GoingWrong, Mistake};
pub use openings::{Branch, Openings};
pub use peers::{PeerGroup, PeerRow, PeerVerdict};
pub use practice::{Drill, Practice};
pub use rating::{Rating, Ratings};
use repertoire::Repertoire;
pub use repertoire::{Departure, LeftBy};
pub use reviewing::{Reviewed, Reviewing};
pub use roster::RatedPlayer;
pub use subject::RatingSource;
use subject::{Numbered, Subject};

use crate::predict::{Accuracy, Estimate, Likelihoods};

/// At which moves are set side by side.
const RATINGS: [u16; 9] = [800, 1000, 1200, 1400, 1600, 1800, 2000, 2200, 2400];
