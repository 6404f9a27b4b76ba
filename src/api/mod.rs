//! The library as other programs see it. No type of a dependency shows here, so that it can stay as it is.

mod annotating;
mod book;
mod comparing;
mod device;
mod exploring;
mod fitting;
mod game;
mod games;
mod insides;
mod model;
mod player;
mod predicting;
mod prediction;
mod preparing;
mod rating;
mod reviewing;
mod sampling;
mod scoring;
mod search;
mod training;
mod tree;

pub use annotating::{Annotated, Annotating, Annotations};
pub use book::{Book, BookMove};
pub use comparing::{Compared, Comparing};
pub use device::Device;
pub use exploring::Exploring;
pub use fitting::{Fitted, Fitting};
pub use game::{Game, Move, Side};
pub use games::{GameIter, Games};
pub use insides::{Array, Features, Inputs};
pub use model::{Entropy, Model};
pub use player::{Considered, Decision, Player};
pub use predicting::{Predicted, Predicting};
pub use prediction::{Candidate, Cursor, Prediction, Wdl};
pub use preparing::Preparing;
pub use rating::{Rating, Ratings};
pub use reviewing::{Reviewed, Reviewing};
pub use sampling::Sampling;
pub use scoring::{Scores, Scoring};
pub use search::{Analysis, Limits, Score, Search, Variation};
pub use training::Training;
pub use tree::{MoveTree, TreeMove};

// Plain values that the parts below define. Whatever is `pub` on them is promised too.
pub use crate::base::{Error, ErrorKind, Monitor, Progress, Step};
pub use crate::book::Policy;
pub use crate::chess::{Date, Tier, Tiers, TimeControl};
pub use crate::data::{Keep, Prepared, ShardCounts, Tally};
pub use crate::measure::{
    Comparison, Faults, Figures, Report, ScoredPly, Slice, Standing, TimeFit, Unmasked,
};
pub use crate::model::ops::Precision;
pub use crate::model::{Condition, Conditioning, FittedPlayer, ThinkingTime};
pub use crate::player::{Concession, Style};
pub use crate::report::{TableFormat, piece_svg};
pub use crate::review::{
    Accuracy, Annotation, BookCounts, Branch, Departure, Estimate, Exploration, ExploredMove,
    GoingWrong, Likelier, Misplayed, Mistake, MistakeKind, MoveNote, Openings, PeerRow,
    RatedPlayer, Review, Sharpness, Verdict,
};
pub use crate::sample::Temperatures;
pub use crate::train::{FitReport, Trained};
