//! The short searches behind a move that is not simply the search's best.
//!
//! They have a table of their own, one thread, and no memory of earlier moves, so their results
//! depend on the line alone.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use shakmaty::Move;

use crate::search::{Handicap, Limits, Request, SearchResult, Searcher, Variation};

/// An iteration once begun is finished, unless it takes this many times the budget.
const OVERRUN: u64 = 4;
/// Enough for a score that a bot can resign by.
const SCORING_NODES: u64 = 1500;

pub struct Analyst(Searcher);

/// The searches for one move. There must be a legal one.
pub struct Analysis<'a> {
    searcher: &'a mut Searcher,
    pub request: Request<'a>,
    began: Instant,
    nodes: u64,
}

impl Analyst {
    pub fn new() -> Result<Self> {
        Searcher::built_in(1).map(Self)
    }

    /// With this thread's own. `work` must not wait for other threads.
    pub fn of_thread<T>(request: Request, work: impl FnOnce(&mut Analysis) -> T) -> Result<T> {
        thread_local!(static OWN: RefCell<Option<Analyst>> = const { RefCell::new(None) });
        OWN.with_borrow_mut(|own| {
            let analyst = match own {
                Some(analyst) => analyst,
                None => own.insert(Self::new()?),
            };
            let done = work(&mut analyst.begin(request));
            request.monitor.check()?;
            Ok(done)
        })
    }

    /// Of the request's limits, only time counts.
    pub fn begin<'a>(&'a mut self, request: Request<'a>) -> Analysis<'a> {
        let began = Instant::now();
        self.0.forget();
        Analysis { searcher: &mut self.0, request, began, nodes: 0 }
    }
}

impl Analysis<'_> {
    fn search(&mut self, request: Request, nodes: u64) -> SearchResult {
        let left = self.request.limits.deadline().map(|time| time.saturating_sub(self.elapsed()));
        let limits = Limits {
            soft_nodes: Some(nodes),
            nodes: Some(OVERRUN * nodes),
            // The searches that follow need time too.
            move_time: left.map(|time| time / 2),
            ..Limits::default()
        };
        let result = self.searcher.search(&Request { limits, report: None, ..request });
        self.nodes += result.nodes;
        result
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// So far.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// The best so many of the request's moves.
    pub fn leaders(&mut self, variations: usize, nodes: u64) -> Vec<Variation> {
        self.search(Request { variations, ..self.request }, nodes).variations
    }

    pub fn best_of(&mut self, among: &[Move], nodes: u64) -> Variation {
        self.search(Request { among, variations: 1, ..self.request }, nodes).variations.remove(0)
    }

    pub fn each_of(&mut self, among: &[Move], nodes: u64) -> Vec<Variation> {
        self.search(Request { among, variations: among.len(), ..self.request }, nodes).variations
    }

    pub fn handicapped(
        &mut self,
        among: &[Move],
        nodes: u64,
        handicap: Handicap,
        bonuses: &[(Move, i32)],
    ) -> Move {
        let request = Request { among, variations: 1, handicap, bonuses, ..self.request };
        self.search(request, nodes).variations[0].moves[0]
    }

    /// What to report of the move that was chosen.
    pub fn conclude(mut self, played: Move) -> SearchResult {
        let request = Request { among: &[played], variations: 1, ..self.request };
        let result = self.search(request, SCORING_NODES.max(self.nodes / 8));
        SearchResult { nodes: self.nodes, elapsed: self.elapsed(), ..result }
    }
}
