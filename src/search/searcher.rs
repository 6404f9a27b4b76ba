//! What lasts from search to search, and the threads of one search.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use shakmaty::{Move, Position};

use super::claims::Claims;
use super::eval::Nnue;
use super::ordering::{CutoffSampler, Ordering};
use super::score::{INFINITE, is_proven};
use super::table::TranspositionTable;
use super::worker::{Memory, Shared, Worker};
use super::{Handicap, Parameters, Pv, RawScore, Settings, StopRules, Tablebase};
use crate::base::Monitor;
use crate::chess::Line;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub line: &'a Line,
    pub limits: StopRules,
    pub settings: Settings,
    pub handicap: Handicap,
    /// Centipawns that count toward the choice of these moves, but are in no reported score.
    pub bonuses: &'a [(Move, i32)],
    /// Search these legal moves only. Empty for all.
    pub among: &'a [Move],
    /// How many of the best moves get an exact score.
    pub variations: usize,
    pub monitor: &'a Monitor,
    /// Hears of each iteration but the last.
    pub report: Option<&'a (dyn Fn(&SearchResult) + Sync)>,
}

impl<'a> Request<'a> {
    pub fn new(line: &'a Line, limits: StopRules) -> Self {
        static SILENCE: LazyLock<Monitor> = LazyLock::new(Monitor::new);
        Self {
            line,
            limits,
            settings: Settings::default(),
            handicap: Handicap::default(),
            bonuses: &[],
            among: &[],
            variations: 1,
            monitor: &SILENCE,
            report: None,
        }
    }

    /// Those that may be played.
    pub fn moves(&self) -> Vec<Move> {
        match self.among {
            [] => self.line.position().legal_moves().to_vec(),
            among => among.to_vec(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SearchResult {
    /// Best first. Empty when there is no legal move.
    pub variations: Vec<Pv>,
    pub nodes: u64,
    pub deepest_ply: usize,
    pub elapsed: Duration,
    pub tablebase_hits: u64,
    /// In thousandths. Measured only for a request with a `report`.
    pub table_fullness: u32,
}

/// So that the helpers stop even if the main thread panics.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

pub struct Searcher {
    table: TranspositionTable,
    evaluation: Arc<Nnue>,
    /// One for each thread.
    memories: Vec<Memory>,
    is_fresh: bool,
    pub ordering: Ordering,
    pub parameters: Parameters,
    pub tablebase: Tablebase,
    /// Collects training data for the ordering, when present.
    pub sampler: Option<CutoffSampler>,
}

impl Searcher {
    /// Enough for the deepest recursion several times over.
    pub const STACK_BYTES: usize = 16 << 20;

    pub fn new(evaluation: Arc<Nnue>, ordering: Ordering, megabytes: usize) -> Result<Self> {
        Ok(Self {
            table: TranspositionTable::new(megabytes)?,
            evaluation,
            memories: vec![Memory::default()],
            is_fresh: true,
            ordering,
            parameters: Parameters::BUILT_IN,
            tablebase: Tablebase::default(),
            sampler: None,
        })
    }

    /// With the built-in evaluation and ordering.
    pub fn built_in(megabytes: usize) -> Result<Self> {
        Self::new(Nnue::open(None)?, Ordering::open(None)?, megabytes)
    }

    pub fn evaluation(&self) -> &Arc<Nnue> {
        &self.evaluation
    }

    pub fn set_evaluation(&mut self, evaluation: Arc<Nnue>) {
        self.evaluation = evaluation;
        self.forget();
    }

    /// The old table stays if the new one cannot be had.
    pub fn set_table_size(&mut self, megabytes: usize) -> Result<()> {
        self.table = TranspositionTable::new(megabytes)?;
        Ok(())
    }

    pub fn set_threads(&mut self, threads: usize) {
        self.memories.resize_with(threads.max(1), Memory::default);
    }

    /// After this, a search on one thread gives what a new searcher's would.
    pub fn forget(&mut self) {
        if !std::mem::replace(&mut self.is_fresh, true) {
            self.table.clear();
            self.memories.fill_with(Memory::default);
        }
    }

    /// The hits of the main thread's pawn cache since it last forgot, and its probes.
    pub fn pawn_cache_use(&self) -> [u64; 2] {
        self.memories[0].evaluator.pawn_cache_use()
    }

    /// The score once captures are played out, and whether the position is quiet already.
    pub fn settle(&mut self, line: &Line) -> (RawScore, bool) {
        let request = Request::new(line, StopRules::default());
        self.run(&request, vec![], None, |worker| {
            let score = worker.quiesce(0, -INFINITE, INFINITE);
            (RawScore(score), worker.memory.frames[0].line.is_empty())
        })
        .0
    }

    /// The quiescence search's score in the null window above `alpha`.
    #[cfg(test)]
    pub fn quiesce_in(&mut self, line: &Line, alpha: i32) -> i32 {
        let request = Request::new(line, StopRules::default());
        self.run(&request, vec![], None, |worker| worker.quiesce(0, alpha, alpha + 1)).0
    }

    /// With one thread, the search runs on the caller's.
    pub fn search(&mut self, request: &Request) -> SearchResult {
        let position = request.line.position();
        self.table.begin_search();
        let moves = request.moves();
        let wants_one_move = request.variations <= 1 && request.limits.mate.is_none();
        let sorted_out = wants_one_move.then(|| self.tablebase.best_moves(position, &moves));
        let (best_moves, root_score) = sorted_out.flatten().unzip();
        let (mut result, helpers) =
            self.run(request, best_moves.unwrap_or(moves), root_score, |worker| worker.deepen());
        // A helper may have finished a move that the main thread was still searching.
        for found in helpers.into_iter().filter(|_| wants_one_move).flat_map(|it| it.variations) {
            let own = &mut result.variations[0];
            if found.depth > own.depth && (found.score >= own.score || !is_proven(own.score.0)) {
                *own = found;
            }
        }
        result
    }

    /// What the main thread's `work` gives, and what the helpers found meanwhile.
    fn run<T>(
        &mut self,
        request: &Request,
        root_moves: Vec<Move>,
        root_score: Option<i32>,
        work: impl FnOnce(&mut Worker) -> T,
    ) -> (T, Vec<SearchResult>) {
        self.is_fresh = false;
        let threads = if request.handicap.nodes_per_second == 0 { self.memories.len() } else { 1 };
        let shared = Shared {
            request,
            table: &self.table,
            evaluation: &self.evaluation,
            ordering: &self.ordering,
            tablebase: &self.tablebase,
            tablebase_hits: AtomicU64::new(root_score.is_some().into()),
            parameters: &self.parameters,
            claims: (threads > 1).then(Claims::new),
            root_moves: root_moves.into_iter().map(Into::into).collect(),
            root_score,
            began: Instant::now(),
            helper_nodes: AtomicU64::new(0),
            finished: AtomicBool::new(false),
        };
        let (main, helpers) = self.memories[..threads].split_at_mut(1);
        std::thread::scope(|scope| {
            let finish = SetOnDrop(&shared.finished);
            // Helpers search the same tree and share the table, and put off what others have claimed.
            let start = |memory| {
                let help = || Worker::new(&shared, memory, false).deepen();
                // A helper that cannot start is only missed.
                std::thread::Builder::new()
                    .stack_size(Self::STACK_BYTES)
                    .spawn_scoped(scope, help)
                    .ok()
            };
            let helpers: Vec<_> = helpers.iter_mut().filter_map(start).collect();
            let mut worker = Worker::new(&shared, &mut main[0], true);
            worker.sampler = self.sampler.as_mut();
            let done = work(&mut worker);
            drop(finish);
            let found = helpers.into_iter().map(|helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            (done, found.collect())
        })
    }
}
