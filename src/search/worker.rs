//! One thread of a search: its stack of positions, its count of nodes, and when it must stop.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use shakmaty::{Bitboard, Chess, Color, Position};

use super::claims::Claims;
use super::corrections::{Corrections, Likeness};
use super::eval::{Evaluator, Nnue};
use super::history::{History, NO_LANDING, Situation, landing};
use super::node::Node;
use super::ordering::{CutoffSampler, Hints, Ordering, Picker, ScoredMove};
use super::score::{INFINITE, MAX_PLY, PROVEN};
use super::step::{Packed, Step};
use super::table::TranspositionTable;
use super::threats::Threats;
use super::{Handicap, Parameters, Request, Settings, Tablebase};
use crate::base::NAP;

/// In place of the evaluation of a position in check.
pub const UNEVALUATED: i32 = -INFINITE;
const NODES_BETWEEN_CHECKS: u64 = 512;
/// The first iteration may take this many nodes whatever the limits, so that a move has a reason.
const FIRST_ITERATION_NODES: u64 = 4096;

pub struct Frame {
    pub node: Node,
    pub hints: Hints,
    /// Plies back to a capture, a pawn move or a null move, beyond which nothing can repeat.
    reversible: usize,
    pub evaluation: i32,
    /// Plies taken off the search of the move that led here.
    pub reduction: i32,
    /// At this ply, since the grandparent's search began.
    pub cutoffs: u32,
    /// Left out while testing whether it is the only good move.
    pub excluded: Packed,
    pub double_extensions: u8,
    pub line: ArrayVec<Step, MAX_PLY>,
}

/// What a thread keeps from one search to the next.
pub struct Memory {
    pub history: History,
    pub corrections: Corrections,
    pub evaluator: Evaluator,
    pub frames: Vec<Frame>,
}

impl Default for Memory {
    fn default() -> Self {
        let node = Node::new(&Chess::default());
        let situation =
            Situation { mover: Color::White, attacked: Bitboard::EMPTY, recent: [NO_LANDING; 3] };
        let frame = |_| Frame {
            node,
            hints: Hints {
                killers: [Packed::NONE; 2],
                last: None,
                situation,
                enemy: Threats::default(),
            },
            reversible: 0,
            evaluation: UNEVALUATED,
            reduction: 0,
            cutoffs: 0,
            excluded: Packed::NONE,
            double_extensions: 0,
            line: ArrayVec::new(),
        };
        Self {
            history: History::default(),
            corrections: Corrections::default(),
            evaluator: Evaluator::default(),
            frames: (0..MAX_PLY + 2).map(frame).collect(),
        }
    }
}

/// What the threads of one search have in common.
pub struct Shared<'a> {
    pub request: &'a Request<'a>,
    pub table: &'a TranspositionTable,
    pub evaluation: &'a Nnue,
    pub ordering: &'a Ordering,
    pub tablebase: &'a Tablebase,
    pub parameters: &'a Parameters,
    /// Only where there are several threads.
    pub claims: Option<Claims>,
    pub root_moves: Vec<Step>,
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
    pub parameters: Parameters,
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
        let earlier = (plies - reversible..=plies).map(|ply| line.position_at(ply));
        let mut hashes: Vec<_> = earlier.map(|position| Node::new(position).hash).collect();
        hashes.resize(reversible + MAX_PLY + 2, 0);
        let root = &mut memory.frames[0];
        (root.node, root.reversible) = (Node::new(line.position()), reversible);
        memory.evaluator.begin();
        Self {
            shared,
            memory,
            settings: shared.request.settings,
            parameters: *shared.parameters,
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
    pub fn play(&mut self, ply: usize, step: Step) {
        let (key_salt, table) = (self.salt(), self.shared.table);
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return };
        child.node = parent.node;
        child.node.play(step);
        table.prefetch(child.node.hash ^ key_salt);
        child.reversible = if child.node.halfmoves == 0 { 0 } else { parent.reversible + 1 };
        self.nodes += 1;
        self.descend(ply, Some(step));
    }

    /// Makes a null move. The mover must not be in check.
    pub fn pass(&mut self, ply: usize) {
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return };
        (child.node, child.reversible) = (parent.node, 0);
        child.node.pass();
        self.descend(ply, None);
    }

    #[inline(always)]
    fn descend(&mut self, ply: usize, last: Option<Step>) {
        let Memory { frames, evaluator, .. } = &mut *self.memory;
        let four_back = frames[ply.saturating_sub(2)].hints.situation.recent[0];
        let [parent, child, ..] = &mut frames[ply..] else { return };
        let mover = parent.node.turn;
        let one_back = last.map_or(NO_LANDING, |step| landing(step, mover));
        child.hints.situation.recent = [one_back, parent.hints.situation.recent[0], four_back];
        (child.hints.last, child.reduction, child.double_extensions) =
            (last, 0, parent.double_extensions);
        self.hashes[self.root_index + ply + 1] = child.node.hash;
        evaluator.descend(ply, last, mover);
    }

    #[inline]
    pub fn table_key(&self, ply: usize) -> u64 {
        self.memory.frames[ply].node.hash ^ self.salt()
    }

    #[inline]
    fn salt(&self) -> u64 {
        self.settings.salt() ^ self.handicap_salt
    }

    /// Works out what the ranking and the history of quiet moves need.
    #[inline]
    pub fn survey(&mut self, ply: usize) {
        let Frame { node, hints, .. } = &mut self.memory.frames[ply];
        hints.enemy = Threats::of(&node.board, !node.turn);
        (hints.situation.mover, hints.situation.attacked) = (node.turn, hints.enemy.all);
    }

    #[inline(always)]
    pub fn pick(&self, ply: usize, picker: &mut Picker) -> Option<ScoredMove> {
        let Frame { node, hints, .. } = &self.memory.frames[ply];
        picker.next(node, hints, &self.memory.history, self.shared.ordering)
    }

    /// The network's own score, which the table keeps.
    #[inline]
    pub fn evaluate(&mut self, ply: usize) -> i32 {
        let Memory { frames, evaluator, .. } = &mut *self.memory;
        evaluator.score(self.shared.evaluation, ply, &frames[ply].node)
    }

    #[inline(always)]
    pub fn likeness(&self, ply: usize) -> Likeness {
        let Frame { node, hints, .. } = &self.memory.frames[ply];
        Likeness::of(node, [hints.situation.recent[0], hints.situation.recent[1]])
    }

    #[inline(always)]
    pub fn correction(&self, ply: usize) -> i32 {
        self.memory.corrections.of(self.likeness(ply), &self.parameters)
    }

    /// Adds what depends on the game: the nearing fifty-move draw, and errors seen so far.
    #[inline(always)]
    pub fn corrected(&self, ply: usize, evaluation: i32, correction: i32) -> i32 {
        let node = &self.memory.frames[ply].node;
        let faded = evaluation * (240 - node.halfmoves.min(100) as i32) / 240;
        (faded + correction + self.handicap.noise_at(node.hash)).clamp(1 - PROVEN, PROVEN - 1)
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
        if node.halfmoves >= 100 {
            return !node.in_check() || !node.legal_moves().is_empty();
        }
        if node.board.is_dead() {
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
    pub fn extend_line(&mut self, ply: usize, played: Step) {
        let [parent, child, ..] = &mut self.memory.frames[ply..] else { return };
        parent.line.clear();
        parent.line.push(played);
        parent.line.extend(child.line.iter().copied());
    }

    pub fn all_nodes(&self) -> u64 {
        self.nodes + self.shared.helper_nodes.load(Relaxed)
    }

    /// On the clock that the limits mean.
    pub fn elapsed(&self) -> Duration {
        let by_nodes = |node_time: Duration| node_time.mul_f64(self.nodes as f64);
        self.shared.request.limits.node_time.map_or_else(|| self.shared.began.elapsed(), by_nodes)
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
        let is_late = || {
            limits.deadline().is_some_and(|deadline| self.elapsed() >= deadline)
                && !monitor.is_pondering()
        };
        let must_stop = || nodes_left == 0 || is_late() || monitor.is_cancelled();
        let mut interval = nodes_left.min(NODES_BETWEEN_CHECKS);
        if let speed @ 1.. = u64::from(self.handicap.nodes_per_second) {
            interval = interval.min(speed.div_ceil(100));
            let due = Duration::from_secs_f64(self.nodes as f64 / speed as f64);
            while began.elapsed() < due && !must_stop() {
                std::thread::sleep(due.saturating_sub(began.elapsed()).min(NAP));
            }
        }
        self.stopped |= must_stop() && (self.root_depth > 1 || self.nodes >= FIRST_ITERATION_NODES);
        self.next_check = self.nodes + interval;
    }
}
