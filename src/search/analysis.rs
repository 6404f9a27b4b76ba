//! The search, at full strength.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use derive_setters::Setters;
use shakmaty::{Chess, Position};

use super::eval::Nnue;
use super::ordering::Ordering;
use super::{
    Bound, Clock, Parameters, Pv, RawScore, Request, SearchResult, Searcher, StopRules, Tablebase,
};
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::notation::parse_uci;
use crate::chess::{Game, Move};

/// When a search ends, and what it looks at. It ends at the first limit that it meets; without one,
/// when its [`Monitor`] cancels it. Every option takes a value or `None`.
#[derive(Clone, Debug, Default, Setters)]
#[setters(into)]
pub struct Limits {
    /// In plies.
    depth: Option<u32>,
    /// A node is a move made.
    nodes: Option<u64>,
    /// Look for a mate in at most this many moves.
    mate: Option<u32>,
    /// The most time for this move.
    move_time: Option<Duration>,
    #[setters(skip)]
    clock: Option<(Duration, Duration)>,
    /// The moves until the clock gets more time.
    moves_to_go: Option<u32>,
    /// What each move loses of the clock on its way to the opponent.
    overhead: Duration,
    #[setters(skip)]
    among: Vec<String>,
    /// How many of the best moves get an exact score. One by default.
    #[setters(into = false)]
    variations: usize,
}

impl Limits {
    /// No limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// The mover's clock, of which the search takes a fitting share.
    #[must_use]
    pub fn clock(self, remaining: impl Into<Option<Duration>>, increment: Duration) -> Self {
        Self { clock: remaining.into().map(|remaining| (remaining, increment)), ..self }
    }

    pub(crate) fn stop_rules(&self) -> StopRules {
        let Limits { depth, nodes, move_time, overhead, .. } = *self;
        let (mate, moves_to_go) =
            (self.mate.map(|it| it.max(1)), self.moves_to_go.filter(|&it| it > 0));
        let clock = self.clock.map(|(remaining, increment)| Clock {
            remaining,
            increment,
            moves_to_go,
            overhead,
        });
        StopRules { depth, nodes, mate, move_time, clock, ..StopRules::default() }
    }

    /// Only these moves, as UCI writes them. One that is illegal is passed over, with a note.
    #[must_use]
    pub fn among(self, moves: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { among: moves.into_iter().map(Into::into).collect(), ..self }
    }
}

/// What a position is worth to the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// Hundredths of a pawn.
    Centipawns(i32),
    /// In moves. Zero or less when the side to move is the one mated.
    Mate(i32),
}

/// A line of best play.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variation {
    /// Empty only if there is no legal move.
    pub moves: Vec<Move>,
    /// For the side that makes the first of them.
    pub score: Score,
    /// The search ended before it knew how much better the move is.
    pub is_lower_bound: bool,
    /// In plies.
    pub depth: u32,
    /// Thousandths of a win, a draw and a loss, on the scale of the search's own fast games.
    pub wdl: [u32; 3],
}

/// What a search has found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// Best first. There is always one.
    pub variations: Vec<Variation>,
    /// On all threads.
    pub nodes: u64,
    /// The longest line that was looked at, in plies.
    pub selective_depth: usize,
    /// Since the search began.
    pub elapsed: Duration,
    /// Positions found in the endgame tables.
    pub tablebase_hits: u64,
    /// Thousandths of the transposition table that this search has filled.
    pub hash_fullness: u32,
}

impl Analysis {
    fn new(root: &Chess, result: &SearchResult, evaluation: &Nnue) -> Self {
        let variation = |found: &Pv| {
            let mut position = root.clone();
            let write = |&played| {
                let written = Move::new(&position, played);
                position.play_unchecked(played);
                written
            };
            let is_stalemate = found.moves.is_empty() && found.score.0 == 0;
            Variation {
                moves: found.moves.iter().map(write).collect(),
                score: found.score.mate_in().map_or(Score::Centipawns(found.score.0), Score::Mate),
                is_lower_bound: found.bound == Bound::Lower,
                depth: found.depth,
                wdl: if is_stalemate { [0, 1000, 0] } else { evaluation.outlook(found.score) },
            }
        };
        let mut variations: Vec<_> = result.variations.iter().map(variation).collect();
        if variations.is_empty() {
            let score = if root.is_check() { RawScore::MATED } else { RawScore(0) };
            variations.push(variation(&Pv { moves: vec![], score, bound: Bound::Exact, depth: 0 }));
        }
        Self {
            variations,
            nodes: result.nodes,
            selective_depth: result.deepest_ply,
            elapsed: result.elapsed,
            tablebase_hits: result.tablebase_hits,
            hash_fullness: result.table_fullness,
        }
    }
}

/// An alpha-beta search with a learned evaluation. It remembers what it has searched.
///
/// ```
/// use plywood::{Game, Limits, Monitor, Score, Search};
///
/// let game = Game::from_moves("f3 e5 g4")?;
/// let analysis = Search::new()?.analyse(&game, &Limits::new().depth(4), &Monitor::new());
/// assert_eq!(analysis.variations[0].moves[0].san, "Qh4#");
/// assert_eq!(analysis.variations[0].score, Score::Mate(1));
/// # Ok::<(), plywood::Error>(())
/// ```
pub struct Search {
    pub(crate) searcher: Searcher,
    listener: Box<dyn Fn(&Analysis) + Send + Sync>,
}

impl Search {
    /// The transposition table's size at first.
    pub const HASH_MEGABYTES: u32 = 16;
    /// What the thread that searches should have.
    pub const STACK_BYTES: usize = Searcher::STACK_BYTES;

    /// With one thread, and 16 MB for its transposition table.
    pub fn new() -> Result<Self, Error> {
        let searcher =
            Searcher::built_in(Self::HASH_MEGABYTES as usize).or_kind(ErrorKind::Other)?;
        Ok(Self { searcher, listener: Box::new(|_| ()) })
    }

    /// The size of the transposition table. After an error, the old table stays.
    pub fn set_hash(&mut self, megabytes: usize) -> Result<(), Error> {
        self.searcher.set_table_size(megabytes).or_kind(ErrorKind::Other)
    }

    /// Returns how many it will use: more than the machine has cores would only take turns.
    pub fn set_threads(&mut self, threads: usize) -> usize {
        let cores = std::thread::available_parallelism().map_or(usize::MAX, usize::from);
        let threads = threads.clamp(1, cores);
        self.searcher.set_threads(threads);
        threads
    }

    /// Folders of Syzygy tables, separated as in `PATH`. Returns notes on what was found.
    pub fn set_tablebases(&mut self, folders: impl AsRef<OsStr>) -> Vec<String> {
        let notes;
        (self.searcher.tablebase, notes) = Tablebase::open(folders.as_ref());
        notes
    }

    /// A file from `plywood tune evaluation`, or the built-in one.
    pub fn set_evaluation(&mut self, path: Option<&Path>) -> Result<(), Error> {
        Nnue::open(path).map(|it| self.searcher.set_evaluation(it)).or_kind(ErrorKind::InvalidData)
    }

    /// A file from `plywood tune ordering`, `hand-set`, or the built-in one.
    pub fn set_ordering(&mut self, path: Option<&Path>) -> Result<(), Error> {
        Ordering::open(path).map(|it| self.searcher.ordering = it).or_kind(ErrorKind::InvalidData)
    }

    /// A file from `plywood tune search`, or the built-in values.
    pub fn set_parameters(&mut self, path: Option<&Path>) -> Result<(), Error> {
        Parameters::open(path)
            .map(|it| self.searcher.parameters = it)
            .or_kind(ErrorKind::InvalidData)
    }

    /// The listener hears of each finished depth but the last.
    pub fn on_iteration(&mut self, listener: impl Fn(&Analysis) + Send + Sync + 'static) {
        self.listener = Box::new(listener);
    }

    /// After this, a search on one thread gives what a new one would.
    pub fn clear(&mut self) {
        self.searcher.forget();
    }

    /// A cancelled search returns what it has found so far.
    pub fn analyse(&mut self, game: &Game, limits: &Limits, monitor: &Monitor) -> Analysis {
        self.run(game, limits, monitor, |searcher, request| (searcher.search(request), ())).0
    }

    pub(crate) fn run<T>(
        &mut self,
        game: &Game,
        limits: &Limits,
        monitor: &Monitor,
        work: impl FnOnce(&mut Searcher, &Request) -> (SearchResult, T),
    ) -> (Analysis, T) {
        let (root, evaluation) = (game.line.position(), self.searcher.evaluation().clone());
        let mut among = vec![];
        for word in &limits.among {
            match parse_uci(root, word) {
                Some(played) => among.push(played),
                None => monitor.note(format_args!("searchmoves: {word} is illegal")),
            }
        }
        let report =
            |so_far: &SearchResult| (self.listener)(&Analysis::new(root, so_far, &evaluation));
        let request = Request {
            among: &among,
            variations: limits.variations.max(1),
            monitor,
            report: Some(&report),
            ..Request::new(&game.line, limits.stop_rules())
        };
        let (result, rest) = work(&mut self.searcher, &request);
        (Analysis::new(root, &result, &evaluation), rest)
    }
}
