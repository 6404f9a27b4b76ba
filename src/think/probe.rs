//! The short searches of one position.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use shakmaty::Move;

use crate::chess::Line;
use crate::search::{Limits, Request, Score, SearchResult, Searcher, Variation};

/// No iteration is begun after so many nodes: for the likely moves together, and for the others.
const LIKELY_NODES: u64 = 1000;
const OTHER_NODES: u64 = 250;
/// One that has begun is finished, unless it takes this many times as long.
const OVERRUN: u64 = 3;

/// What was found out about one move.
pub struct Probed {
    pub variation: Variation,
    /// After each iteration, the last included.
    pub scores: Vec<Score>,
}

fn search(searcher: &mut Searcher, request: Request, nodes: u64) -> Vec<Probed> {
    let iterations = Mutex::new(vec![]);
    let note = |result: &SearchResult| {
        let scores = result.variations.iter().map(|it| (it.moves[0], it.score));
        iterations.lock().unwrap_or_else(PoisonError::into_inner).extend(scores);
    };
    let limits =
        Limits { soft_nodes: Some(nodes), nodes: Some(OVERRUN * nodes), ..Limits::default() };
    let found = searcher.search(&Request { limits, report: Some(&note), ..request }).variations;
    let iterations = iterations.into_inner().unwrap_or_else(PoisonError::into_inner);
    let with_history = |variation: Variation| {
        let earlier = iterations.iter().filter(|it| it.0 == variation.moves[0]).map(|it| it.1);
        Probed { scores: earlier.chain([variation.score]).collect(), variation }
    };
    found.into_iter().map(with_history).collect()
}

/// Each of `likely` in its order, then the best of `others` if there are any. The searcher starts
/// afresh, so the result depends on the line up to `ply` alone.
pub fn probe(line: &Line, ply: usize, likely: &[Move], others: &[Move]) -> Result<Vec<Probed>> {
    thread_local!(static SEARCHER: RefCell<Option<Searcher>> = const { RefCell::new(None) });
    let line = line.for_search(ply);
    SEARCHER.with_borrow_mut(|searcher| {
        let searcher = match searcher {
            Some(searcher) => searcher,
            None => searcher.insert(Searcher::built_in(1)?),
        };
        searcher.forget();
        let request = Request::new(&line, Limits::default());
        let each = Request { among: likely, variations: likely.len(), ..request };
        let mut probed = search(searcher, each, LIKELY_NODES);
        probed.sort_by_key(|it| likely.iter().position(|&other| other == it.variation.moves[0]));
        if !others.is_empty() {
            probed.extend(search(searcher, Request { among: others, ..request }, OTHER_NODES));
        }
        Ok(probed)
    })
}
