//! Alpha-beta search, with a learned evaluation and learned move ordering.

mod alpha_beta;
mod deepening;
pub mod eval;
mod handicap;
mod history;
mod limits;
mod moves;
mod node;
pub mod ordering;
mod pruning;
mod quiescence;
mod score;
mod searcher;
pub mod see;
mod settings;
mod table;
mod tablebase;
#[cfg(test)]
mod tests;
mod threats;
mod worker;

pub use deepening::Variation;
pub use handicap::{Handicap, Oversight};
pub use limits::{Clock, Limits};
pub use score::{Bound, Score};
pub use searcher::{Request, SearchResult, Searcher};
pub use settings::{Settings, Technique};
pub use tablebase::Tablebase;
