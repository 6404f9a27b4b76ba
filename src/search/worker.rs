//! One thread of a search: its stack of positions, its count of nodes, and when it must stop.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use shakmaty::{Chess, Move, Position};

use super::eval::{Accumulator, Nnue};
use super::history::{History, NO_LANDING, landing};
use super::moves::Packed;
use super::node::{Change, Node};
use super::ordering::{CutoffSampler, Hints, Ordering, Picker, ScoredMove};
use super::score::{INFINITE, MAX_PLY, PROVEN};
use super::table::TranspositionTable;
use super::{Handicap, Request, Settings, Tablebase};
use crate::base::NAP;

/// In place of the evaluation of a position in check.
pub const UNEVALUATED: i32 = -INFINITE;
const NODES_BETWEEN_CHECKS: u64 = 512;
/// The first iteration may take this many nodes whatever the limits, so that a move has a reason.
const FIRST_ITERATION_NODES: u64 = 4096;

pub struct Frame {
    pub node: Node,
    sums: Accumulator,
    /// The move that led here, and its landing.
    pub last: Option<Move>,
    landing: usize,
    /// Plies back to a capture, a pawn move or a null move, beyond which nothing can repeat.
    reversible: usize,
    pub evaluation: i32,
    pub killers: [Packed; 2],
    /// Left out while testing whether it is the only good move.
    pub excluded: Packed,
    pub double_extensions: u8,
    pub line: ArrayVec<Move, MAX_PLY>,
}

/// What a thread keeps from one search to the next.
pub struct Memory {
    pub history: History,
    pub frames: Vec<Frame>,
}

impl Default for Memory {
    fn default() -> Self {
        let node = Node::new(Chess::default());
        let frame = |_| Frame {
            node: node.clone(),
            sums: Accumulator::ZERO,
            last: None,
            landing: NO_LANDING,
            reversible: 0,
            evaluation: UNEVALUATED,
            killers: [Packed::NONE; 2],
            excluded: Packed::NONE,
            double_extensions: 0,
            line: ArrayVec::new(),
        };
        let frames = (0..MAX_PLY + 2).map(frame).collect();
        Self { history: History::default(), frames }
    }
}

/// What the threads of one search have in common.
pub struct Shared<'a> {
    pub request: &'a Request<'a>,
    pub table: &'a TranspositionTable,
    pub evaluation: &'a Nnue,
    pub ordering: &'a Ordering,
    pub tablebase: &'a Tablebase,
    pub root_moves: Vec<Move>,
    /// What the endgame tables say of the root.
    pub root_score: Option<i32>,
    pub began: Instant,
    pub helper_nodes: AtomicU64,
    pub tablebase_hits: AtomicU64,
    pub finished: AtomicBool,
}

pub struct Worker<'a> {
    pub shared: &'a Shared<'a>,
    pub memory: &'a mut Memory,
    pub settings: Settings,
    pub handicap: Handicap,
    handicap_salt: u64,
    pub sampler: Option<&'a mut CutoffSampler>,
    pub is_main: bool,
    /// Of the game's positions that could come again, then of those on the path from the root.
    hashes: Vec<u64>,
    root_index: usize,
    /// Moves made.
    pub nodes: u64,
    next_check: u64,
    pub root_depth: i32,
    pub deepest_ply: usize,
    pub stopped: bool,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>, memory: &'a mut Memory, is_main: bool) -> Self {
        let line = shared.request.line;
        let plies = line.moves().len();
        let reversible = (line.position().halfmoves() as usize).min(plies).min(100);
        let earlier = (plies - reversible..=plies).map(|ply| line.position_at(ply).clone());
        let mut hashes: Vec<_> = earlier.map(|position| Node::new(position).hash).collect();
        hashes.resize(reversible + MAX_PLY + 2, 0);
        let root = &mut memory.frames[0];
        root.node = Node::new(line.position().clone());
        root.sums = shared.evaluation.accumulate(line.position().board());
        root.reversible = reversible;
        Self {
            shared,
            memory,
            settings: shared.request.settings,
            handicap: shared.request.handicap,
            handicap_salt: shared.request.handicap.salt(),
            sampler: None,
            is_main,
            hashes,
            root_index: reversible,
            nodes: 0,
            next_check: 0,
            root_depth: 0,
            deepest_ply: 0,
            stopped: false,
        }
    }

    /// Fills the next ply's frame; there is nothing to take back.
    pub fn play(&mut self, ply: usize, played: Move) {
        let (key_salt, shared) = (self.salt(), self.shared);
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return };
        let mover = parent.node.position.turn();
        let change = Change::of(played, mover);
        child.node = parent.node.clone();
        child.node.play(played, &change);
        shared.table.prefetch(child.node.hash ^ key_salt);
        let board = child.node.position.board();
        shared.evaluation.update(&parent.sums, &mut child.sums, board, &change);
        (child.last, child.landing) = (Some(played), landing(played, mover));
        child.reversible = if played.is_zeroing() { 0 } else { parent.reversible + 1 };
        child.double_extensions = parent.double_extensions;
        self.hashes[self.root_index + ply + 1] = child.node.hash;
        self.nodes += 1;
    }

    /// Makes a null move, if one is possible.
    pub fn pass(&mut self, ply: usize) -> Option<()> {
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return None };
        child.node = parent.node.passed()?;
        child.sums = parent.sums;
        (child.last, child.landing, child.reversible) = (None, NO_LANDING, 0);
        child.double_extensions = parent.double_extensions;
        self.hashes[self.root_index + ply + 1] = child.node.hash;
        Some(())
    }

    #[inline]
    pub fn table_key(&self, ply: usize) -> u64 {
        self.memory.frames[ply].node.hash ^ self.salt()
    }

    #[inline]
    fn salt(&self) -> u64 {
        self.settings.salt() ^ self.handicap_salt
    }

    #[inline]
    pub fn hints(&self, ply: usize, table_move: Packed) -> Hints {
        let (frames, frame) = (&self.memory.frames, &self.memory.frames[ply]);
        let before = ply.checked_sub(1).map_or(NO_LANDING, |earlier| frames[earlier].landing);
        Hints {
            table_move,
            killers: frame.killers,
            recent: [frame.landing, before],
            last: frame.last,
            in_check: frame.node.in_check,
        }
    }

    #[inline]
    pub fn pick(&self, ply: usize, picker: &mut Picker) -> Option<ScoredMove> {
        let Memory { frames, history, .. } = &*self.memory;
        picker.next(&frames[ply].node.position, history, self.shared.ordering)
    }

    /// The network's own score, which the table keeps.
    #[inline]
    pub fn evaluate(&self, ply: usize) -> i32 {
        let Frame { node, sums, .. } = &self.memory.frames[ply];
        self.shared.evaluation.score(&node.position, sums)
    }

    /// Adds what depends on the game: the nearing fifty-move draw, and errors seen so far.
    #[inline]
    pub fn corrected(&self, ply: usize, evaluation: i32) -> i32 {
        let node = &self.memory.frames[ply].node;
        let faded = evaluation * (240 - node.position.halfmoves().min(100) as i32) / 240;
        (faded + self.memory.history.correction(node) + self.handicap.noise_at(node.hash))
            .clamp(1 - PROVEN, PROVEN - 1)
    }

    /// The score of a node that needs no search: a draw, the last ply, or any once stopped.
    #[inline]
    pub fn enter(&mut self, ply: usize) -> Option<i32> {
        self.memory.frames[ply].line.clear();
        self.deepest_ply = self.deepest_ply.max(ply);
        if self.nodes >= self.next_check {
            self.check_limits();
        }
        if self.stopped || self.is_drawn(ply) {
            return Some(0);
        }
        (ply >= MAX_PLY - 1).then(|| self.evaluate(ply))
    }

    #[inline]
    fn is_drawn(&self, ply: usize) -> bool {
        let Frame { node, reversible, .. } = &self.memory.frames[ply];
        let (position, board) = (&node.position, node.position.board());
        if position.halfmoves() >= 100 {
            return !position.is_checkmate();
        }
        if (board.pawns() | board.rooks_and_queens()).is_empty()
            && position.is_insufficient_material()
        {
            return true;
        }
        // What the search can repeat once it can repeat twice; the game's own must come a third time.
        let (mut back, mut seen) = (4, false);
        while back <= *reversible {
            if self.hashes[self.root_index + ply - back] == node.hash {
                if back < ply || seen {
                    return true;
                }
                seen = true;
            }
            back += 2;
        }
        false
    }

    /// Makes `played`, then the next ply's line, this ply's line.
    pub fn extend_line(&mut self, ply: usize, played: Move) {
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return };
        parent.line.clear();
        parent.line.push(played);
        parent.line.extend(child.line.iter().copied());
    }

    pub fn all_nodes(&self) -> u64 {
        self.nodes + self.shared.helper_nodes.load(Relaxed)
    }

    #[cold]
    fn check_limits(&mut self) {
        let Shared { request: Request { limits, monitor, .. }, began, .. } = self.shared;
        self.next_check = self.nodes + NODES_BETWEEN_CHECKS;
        if !self.is_main {
            self.shared.helper_nodes.fetch_add(self.nodes.min(NODES_BETWEEN_CHECKS), Relaxed);
            self.stopped = self.shared.finished.load(Relaxed);
            return;
        }
        let nodes_left =
            limits.nodes.map_or(u64::MAX, |most| most.saturating_sub(self.all_nodes()));
        self.next_check = self.next_check.min(self.nodes.saturating_add(nodes_left));
        let is_late = || {
            limits.deadline().is_some_and(|deadline| began.elapsed() >= deadline)
                && !monitor.is_pondering()
        };
        let must_stop = || nodes_left == 0 || is_late() || monitor.is_cancelled();
        if let speed @ 1.. = u64::from(self.handicap.nodes_per_second) {
            self.next_check = self.next_check.min(self.nodes + speed.div_ceil(100));
            let due = Duration::from_secs_f64(self.nodes as f64 / speed as f64);
            while began.elapsed() < due && !must_stop() {
                std::thread::sleep(due.saturating_sub(began.elapsed()).min(NAP));
            }
        }
        self.stopped |= must_stop() && (self.root_depth > 1 || self.nodes >= FIRST_ITERATION_NODES);
    }
}
