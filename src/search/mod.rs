//! Alpha-beta search, with a learned evaluation and learned move ordering.

mod alpha_beta;
pub mod board;
mod claims;
mod corrections;
mod deepening;
pub mod eval;
mod generation;
mod handicap;
mod history;
mod limits;
mod node;
pub mod ordering;
mod parameters;
mod pruning;
mod quiescence;
mod score;
mod searcher;
pub mod see;
mod settings;
mod step;
mod table;
mod tablebase;
#[cfg(test)]
mod tests;
mod threats;
mod worker;

pub use deepening::Variation;
pub use handicap::{Handicap, Oversight};
pub use limits::{Clock, Limits};
pub use node::Node;
pub use parameters::Parameters;
pub use score::{Bound, Score};
pub use searcher::{Request, SearchResult, Searcher};
pub use settings::{Settings, Technique};
pub(crate) use step::{Packed, Step};
pub use tablebase::Tablebase;
