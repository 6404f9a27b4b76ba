//! What the lookahead finds for each move of a position, in the steps that the facts use.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use shakmaty::{Chess, Move, Position};

use super::lookahead::{Lookahead, MATE};
use super::nnue::SmallNnue;
use crate::base::locked;

/// So many moves are searched deeply, if after the captures they are this near the best.
const LIKELY: (usize, i32) = (6, 120);
/// Others that are this near get one ply.
const NEAR: i32 = 70;
/// No deep search is begun after so many nodes of them.
const DEEP_NODES: u32 = 500;
/// How far below the best a score is exact: after the captures, and in a deep search.
const WINDOWS: [i32; 2] = [220, 130];

/// In centipawns, as are the limits below.
const LOSSES: [i32; 19] =
    [1, 6, 12, 19, 27, 36, 47, 60, 76, 96, 122, 155, 200, 260, 340, 450, 620, 900, 2000];
const CHANGES: [i32; 7] = [8, 20, 40, 75, 140, 260, 500];
const LEADS: [i32; 12] = [15, 40, 70, 110, 160, 230, 320, 440, 600, 850, 1300, MATE - 100];

pub const LOSS_STEPS: usize = LOSSES.len() + 1;
pub const CHANGE_STEPS: usize = 2 * CHANGES.len() + 1;
pub const LEAD_STEPS: usize = 2 * LEADS.len() + 1;

fn reached(value: i32, limits: &[i32]) -> u8 {
    limits.iter().filter(|&&limit| value >= limit).count() as u8
}

/// The middle step stands for zero.
fn signed(value: i32, limits: &[i32]) -> u8 {
    limits.len() as u8 + reached(value, limits) - reached(-value, limits)
}

/// One move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Prospect {
    /// Against the best move, by the deepest search of each.
    pub loss: u8,
    /// The same after the captures alone.
    pub quiet_loss: u8,
    /// What the deeper search added.
    pub swing: u8,
    /// What the move adds to the evaluation before any answer.
    pub gain: u8,
    /// From the low bit up: it checks, it was searched deeply, it threatens, and the kind of answer.
    pub traits: u8,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook {
    /// The best score, and what that adds to the evaluation.
    pub summary: [u8; 2],
    pub moves: Vec<Prospect>,
}

struct Scores {
    standing: i32,
    quiet: i32,
    deep: i32,
    traits: u8,
}

/// The answer is none, a capture of the piece that moved, another capture, or a quiet move.
fn traits(search: &Lookahead, played: Move, checks: bool, depth: i32) -> u8 {
    let answer =
        search.reply.map_or(0, |it| it.victim.map_or(3, |_| 2 - u8::from(it.to == played.to())));
    u8::from(checks) | u8::from(depth > 1) << 1 | u8::from(search.threatens) << 2 | answer << 3
}

impl Outlook {
    pub fn of(nnue: &SmallNnue, position: &Chess, legal: &[Move]) -> Self {
        let (mut search, mut best_quiet) = (Lookahead::new(nnue, position), -MATE);
        let after_captures = |&played: &Move| {
            let (node, quiet) = search.score(played, 0, best_quiet - WINDOWS[0]);
            best_quiet = best_quiet.max(quiet);
            let traits = traits(&search, played, node.checkers.any(), 0);
            Scores { standing: -node.evaluation, quiet, deep: quiet, traits }
        };
        let mut all: Vec<_> = legal.iter().map(after_captures).collect();
        let mut ranked: Vec<_> = all.iter_mut().zip(legal).collect();
        ranked.sort_by_key(|it| -it.0.quiet);
        let (last_node, mut deepest) = (search.nodes + DEEP_NODES, -MATE);
        for (place, (scores, &played)) in ranked.into_iter().enumerate() {
            let (behind, checks) = (best_quiet - scores.quiet, scores.traits & 1 == 1);
            let (depth, window) =
                match (place < LIKELY.0 && behind <= LIKELY.1, checks || played.is_capture()) {
                    _ if search.nodes > last_node => break,
                    (true, true) => (4, WINDOWS[1]),
                    (true, false) => (2, WINDOWS[1]),
                    // A sacrifice matters only if it is best.
                    (false, true) => (4, 0),
                    (false, false) if behind <= NEAR => (1, WINDOWS[1]),
                    (false, false) => continue,
                };
            let score = search.score(played, depth, deepest - window).1;
            scores.deep = if score > deepest - window { score } else { score.min(scores.quiet) };
            scores.traits = traits(&search, played, checks, depth);
            deepest = deepest.max(scores.deep);
        }
        let (best, now) = (all.iter().map(|it| it.deep).max().unwrap_or(0), search.root.evaluation);
        let prospect = |it: &Scores| Prospect {
            loss: reached(best - it.deep, &LOSSES),
            quiet_loss: reached(best_quiet - it.quiet, &LOSSES),
            swing: signed(it.deep - it.quiet, &CHANGES),
            gain: signed(2 * (it.standing - now), &CHANGES),
            traits: it.traits,
        };
        let summary = [signed(best, &LEADS), signed(best - now, &CHANGES)];
        Self { summary, moves: all.iter().map(prospect).collect() }
    }

    pub fn byte_count(moves: usize) -> usize {
        2 + moves * size_of::<Prospect>()
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.summary.iter().chain(bytemuck::cast_slice(&self.moves)).copied()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { summary: [bytes[0], bytes[1]], moves: bytemuck::cast_slice(&bytes[2..]).into() }
    }
}

/// A prime.
const SLOTS: usize = 61;

/// The latest outlooks. A row also reads that of the position before, which was usually the last one asked for.
pub struct Recent([Mutex<Option<(Chess, Outlook)>>; SLOTS]);

impl Default for Recent {
    fn default() -> Self {
        Self([const { Mutex::new(None) }; _])
    }
}

impl Recent {
    pub fn get_or(&self, position: &Chess, find: impl FnOnce() -> Outlook) -> Outlook {
        let slot = &self.0[(position.board().occupied().0 % SLOTS as u64) as usize];
        let known = locked(slot).as_ref().filter(|it| it.0 == *position).map(|it| it.1.clone());
        known.unwrap_or_else(|| {
            let found = find();
            *locked(slot) = Some((position.clone(), found.clone()));
            found
        })
    }
}
