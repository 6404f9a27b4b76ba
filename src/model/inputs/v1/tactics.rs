//! The legal moves of some positions, with what the quiescence search finds after each.

use std::ops::Range;

use shakmaty::{Chess, Move, Position};

use super::board::Board;
use super::quiescence::{MATE, Root, after, best_gains};
use super::scene::turned;
use super::step::{Step, Steps};
use super::view::{THEM, US};
use crate::chess::{Line, vocab};
use crate::model::inputs::Memo;
use crate::model::kernels::words::{MOST_WORDS, Wide, Words};

/// One position.
pub struct Choices {
    pub board: shakmaty::Board,
    /// In token order, as is `steps`.
    pub legal: Vec<Move>,
    pub steps: Vec<Step>,
    /// Among [`Tactics::groups`].
    pub groups: Range<usize>,
    pub in_check: bool,
    /// What they would win if we passed.
    pub their_threat: i32,
    pub best_score: i32,
    /// How many moves reach `best_score`.
    pub best_moves: i32,
}

/// As many moves of one position as there are lanes.
pub struct Group<W> {
    pub packed: Wide<W>,
    pub after: Board<W>,
    /// What they can win in reply.
    pub their_gain: Wide<W>,
    /// The material that the move wins or loses in all.
    pub score: Wide<W>,
    /// What we would win if they passed, or -1 after a check or a move that loses much.
    pub threat: Wide<W>,
}

pub struct Tactics<W> {
    pub positions: Vec<Choices>,
    pub groups: Vec<Group<W>>,
}

/// The score of a move that mates at once.
pub const MATE_NOW: i32 = MATE + 1;

const USUAL_MOVES: usize = 40;

/// By square: our turns since a piece of ours arrived there, from 1; 0 if not lately.
fn arrivals(line: &Line, ply: usize) -> [u8; 64] {
    let mut arrivals = [0; 64];
    for turns in (1..=12.min(ply / 2)).rev() {
        let step = Step::new(line.moves()[ply - 2 * turns], line.position_at(ply).turn());
        arrivals[step.to as usize] = turns as u8;
    }
    arrivals
}

impl Choices {
    fn new(position: &Chess, groups: Range<usize>) -> Self {
        let legal = vocab::legal_moves(position);
        Self {
            board: turned(position, position.turn()),
            steps: legal.iter().map(|&played| Step::new(played, position.turn())).collect(),
            legal,
            groups,
            in_check: position.is_check(),
            their_threat: 0,
            best_score: -MATE,
            best_moves: 0,
        }
    }
}

impl<W: Words> Tactics<W> {
    pub fn of(line: &Line, plies: Range<usize>, memo: Option<&mut Memo>) -> Self {
        let usual = plies.len() * (USUAL_MOVES / W::COUNT + 2);
        let (positions, groups) = (Vec::with_capacity(plies.len()), Vec::with_capacity(usual));
        let (mut tactics, mut roots) = (Self { positions, groups }, Vec::with_capacity(usual));
        W::outlined(
            #[inline(always)]
            || {
                for ply in plies.clone() {
                    tactics.add_position(line, ply, &mut roots);
                }
                for Choices { board, in_check, .. } in &tactics.positions {
                    let wanted = Wide::first_lanes(usize::from(!in_check));
                    roots.push(Root {
                        board: Board::of(board, THEM),
                        wanted,
                        in_check: Wide::new(false),
                    });
                }
                let mut memo = memo;
                let (gains, threats) = memo.as_mut().and_then(|memo| tactics.recall(memo)).unzip();
                let gains = gains.unwrap_or_else(|| best_gains(&roots, THEM));
                roots.truncate(tactics.groups.len());
                let passes = gains[roots.len() * W::COUNT..].iter().step_by(W::COUNT);
                for ((choices, ply), &threat) in tactics.positions.iter_mut().zip(plies).zip(passes)
                {
                    choices.their_threat = threat as i32;
                    let (groups, roots) = (
                        &mut tactics.groups[choices.groups.clone()],
                        &mut roots[choices.groups.clone()],
                    );
                    score(
                        choices,
                        line.position_at(ply),
                        groups,
                        roots,
                        &gains[choices.groups.start * W::COUNT..],
                    );
                }
                let threats = threats.unwrap_or_else(|| {
                    let threats = best_gains(&roots, US);
                    memo.into_iter().for_each(|memo| tactics.record(memo, &gains, &threats));
                    threats
                });
                for ((group, root), threats) in
                    tactics.groups.iter_mut().zip(&roots).zip(threats.chunks(W::COUNT))
                {
                    group.threat = Wide::load(threats) | !root.wanted;
                }
            },
        );
        tactics
    }

    /// For each position, the lanes of its moves among all roots, then that of passing.
    fn lanes(&self) -> impl Iterator<Item = usize> {
        (self.groups.len()..).zip(&self.positions).flat_map(|(pass, choices)| {
            let first = choices.groups.start * W::COUNT;
            (first..first + choices.legal.len()).chain([pass * W::COUNT])
        })
    }

    /// Two bytes for each of those lanes: what they win, and what we threaten.
    fn record(&self, memo: &mut Memo, gains: &[u64], threats: &[u64]) {
        let bytes = |lane| [gains[lane] as u8, threats.get(lane).map_or(0, |&it: &u64| it as u8)];
        memo.record(self.lanes().flat_map(bytes));
    }

    fn recall(&self, memo: &mut Memo) -> Option<(Vec<u64>, Vec<u64>)> {
        let bytes = memo.recall(2 * self.lanes().count())?;
        let mut gains = vec![0; (self.groups.len() + self.positions.len()) * W::COUNT];
        let mut threats = gains.clone();
        for (lane, &[gain, threat]) in self.lanes().zip(bytes.as_chunks().0) {
            (gains[lane], threats[lane]) = (gain as i8 as u64, threat as i8 as u64);
        }
        Some((gains, threats))
    }

    /// Adds a root for their reply to each move.
    #[inline(always)]
    fn add_position(&mut self, line: &Line, ply: usize, roots: &mut Vec<Root<W>>) {
        let mut choices = Choices::new(line.position_at(ply), self.groups.len()..0);
        let (board, arrivals) = (Board::of(&choices.board, US), arrivals(line, ply));
        for steps in choices.steps.chunks(W::COUNT) {
            // Spare lanes repeat a move, so that they hold a real board.
            let mut words = [0; MOST_WORDS];
            for (lane, word) in words[..W::COUNT].iter_mut().enumerate() {
                let step = steps[lane.min(steps.len() - 1)];
                *word = step.packed(arrivals[step.from as usize]);
            }
            let (packed, unknown) = (Wide::load(&words), Wide::new(0));
            let after = Steps::unpack(packed).played_on(board);
            let in_check = after.swapped().checkers(THEM).any();
            roots.push(Root {
                board: after.swapped(),
                wanted: Wide::first_lanes(steps.len()),
                in_check,
            });
            self.groups.push(Group {
                packed,
                after,
                their_gain: unknown,
                score: unknown,
                threat: unknown,
            });
        }
        choices.groups.end = self.groups.len();
        self.positions.push(choices);
    }
}

/// Scores one position's moves by their `gains`, and turns the roots into those for our threats.
#[inline(always)]
fn score<W: Words>(
    choices: &mut Choices,
    position: &Chess,
    groups: &mut [Group<W>],
    roots: &mut [Root<W>],
    gains: &[u64],
) {
    let mut best = Wide::new(-MATE);
    for ((group, legal), gains) in
        groups.iter_mut().zip(choices.legal.chunks(W::COUNT)).zip(gains.chunks(W::COUNT))
    {
        let gain = Wide::load(gains);
        let is_mate = gain.is(-MATE).ask(|lane| after(position, legal[lane]).is_checkmate().into());
        let material =
            (Steps::unpack(group.packed).material_won() - gain).max(1 - MATE).min(MATE - 1);
        (group.their_gain, group.score) =
            (gain, gain.abs().is(MATE).pick(is_mate - gain, material));
        best = best.max(Wide::first_lanes(legal.len()).pick(group.score, -MATE));
    }
    for lane in 0..W::COUNT {
        choices.best_score = choices.best_score.max(best.lane(lane) as i32);
    }
    for (group, root) in groups.iter().zip(roots) {
        choices.best_moves +=
            (group.score.is(choices.best_score) & root.wanted).lanes().count_ones() as i32;
        let wanted = root.wanted & !root.in_check & group.score.above(choices.best_score - 3);
        *root = Root { board: group.after, wanted, in_check: Wide::new(false) };
    }
}
