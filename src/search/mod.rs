//! Alpha-beta search, with a learned evaluation and learned move ordering; and opening books.

mod alpha_beta;
mod analysis;
pub mod board;
pub mod book;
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
mod short;
mod step;
mod table;
mod tablebase;
#[cfg(test)]
mod tests;
mod threats;
mod worker;

pub use analysis::{Analysis, Limits, Score, Search, Variation};
pub use deepening::Pv;
pub use handicap::{Handicap, Oversight};
pub use limits::{Clock, StopRules};
pub use node::Node;
pub use parameters::Parameters;
pub use score::{Bound, RawScore};
pub use searcher::{Request, SearchResult, Searcher};
pub use settings::{Settings, Technique};
pub use short::ShortSearch;
pub(crate) use step::{Packed, Step};
pub use tablebase::Tablebase;
