//! Short searches of a few moves: for the correction, for a level's move, and for a review.
//!
//! They have a table of their own, one thread, and no memory of earlier positions, so their results
//! depend on the line alone.

use std::cell::RefCell;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use shakmaty::Move;

use super::{Handicap, Pv, RawScore, Request, SearchResult, Searcher, StopRules};
use crate::base::locked;

/// An iteration once begun is finished, unless it takes this many times the budget.
const OVERRUN: u64 = 4;
/// The same for [`ShortSearch::iterations`], on which stored corrections were trained.
const TRACED_OVERRUN: u64 = 3;
/// Enough for a score that a bot can resign by.
const SCORING_NODES: u64 = 1500;

thread_local!(static IDLE: RefCell<Vec<Searcher>> = const { RefCell::new(vec![]) });

/// The searches of one position, which must have a legal move.
pub struct ShortSearch<'a> {
    searcher: &'a mut Searcher,
    pub request: Request<'a>,
    began: Instant,
    nodes: u64,
}

impl ShortSearch<'_> {
    /// With a searcher that this thread keeps. Of the request's limits, only time counts.
    pub fn run<T>(request: Request, work: impl FnOnce(&mut ShortSearch) -> T) -> Result<T> {
        let began = Instant::now();
        let mut searcher =
            IDLE.with_borrow_mut(Vec::pop).map_or_else(|| Searcher::built_in(1), Ok)?;
        searcher.forget();
        let done = work(&mut ShortSearch { searcher: &mut searcher, request, began, nodes: 0 });
        IDLE.with_borrow_mut(|idle| idle.push(searcher));
        Ok(done)
    }

    fn search_within(&mut self, request: Request, nodes: u64, overrun: u64) -> SearchResult {
        let left = self.request.limits.deadline().map(|time| time.saturating_sub(self.elapsed()));
        let limits = StopRules {
            soft_nodes: Some(nodes),
            nodes: Some(overrun * nodes),
            // The searches that follow need time too.
            move_time: left.map(|time| time / 2),
            ..StopRules::default()
        };
        let result = self.searcher.search(&Request { limits, ..request });
        self.nodes += result.nodes;
        result
    }

    fn search(&mut self, request: Request, nodes: u64) -> SearchResult {
        self.search_within(Request { report: None, ..request }, nodes, OVERRUN)
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// The best so many of these moves, each with its score after every iteration.
    pub fn iterations(
        &mut self,
        among: &[Move],
        variations: usize,
        nodes: u64,
    ) -> Vec<(Pv, Vec<RawScore>)> {
        let earlier = Mutex::new(vec![]);
        let note = |result: &SearchResult| {
            locked(&earlier).extend(result.variations.iter().map(|it| (it.moves[0], it.score)));
        };
        let request = Request { among, variations, report: Some(&note), ..self.request };
        let found = self.search_within(request, nodes, TRACED_OVERRUN).variations;
        let with_scores = |last: Pv| {
            let earlier = locked(&earlier);
            let own = earlier.iter().filter(|it| it.0 == last.moves[0]).map(|it| it.1);
            let scores = own.chain([last.score]).collect();
            (last, scores)
        };
        found.into_iter().map(with_scores).collect()
    }

    pub fn best_of(&mut self, among: &[Move], nodes: u64) -> Pv {
        self.search(Request { among, variations: 1, ..self.request }, nodes).variations.remove(0)
    }

    pub fn each_of(&mut self, among: &[Move], nodes: u64) -> Vec<Pv> {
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
    pub fn conclude(&mut self, played: Move) -> SearchResult {
        let request = Request { among: &[played], variations: 1, ..self.request };
        let result = self.search(request, SCORING_NODES.max(self.nodes / 8));
        SearchResult { nodes: self.nodes, elapsed: self.elapsed(), ..result }
    }
}
