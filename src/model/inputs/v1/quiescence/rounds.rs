//! Alpha-beta for many boards together, one in each lane.
//!
//! In a round, every node of one depth that is still open tries its next move. The children are then
//! searched together, and the nodes that are done leave their list. Each board gets the answer that
//! it would get alone.

use std::marker::PhantomData;

use shakmaty::{Bitboard, Color};

use super::candidates::{Attacks, Candidate, Candidates, Captures, Evasions};
use super::columns::Columns;
use super::{MATE, Root};
use crate::model::inputs::v1::board::Board;
use crate::model::inputs::v1::squares::Square;
use crate::model::kernels::words::{Wide, Words};

/// The first columns of a list are the board's. Then come alpha, beta, and the row that waits for
/// the node's score.
const WINDOW: usize = 6;
/// An open node also has its best score, and what it has left to try.
const BEST: usize = 9;
const LEFT: usize = 10;
/// Set beside the row where the children may try quiet checks. The root may, and so may the first
/// node below it that is not in check.
const MAY_CHECK: u64 = 1 << 32;

/// The nodes of one depth.
#[derive(Default)]
pub struct Level {
    evasions: Nodes<4, Evasions>,
    attacks: Nodes<6, Attacks>,
    captures: Nodes<2, Captures>,
    /// For each open node: what its move won, or -1 if it made none, and what the reply won.
    round: Columns<2>,
    /// The rows and scores of the nodes that are done.
    done: Columns<2>,
}

#[derive(Default)]
struct Nodes<const N: usize, C> {
    new: Columns<BEST>,
    open: Columns<{ LEFT + 6 }>,
    kind: PhantomData<C>,
}

impl Level {
    #[inline(always)]
    pub fn add_root<W: Words>(&mut self, root: &Root<W>, row: usize) {
        let rest = [Wide::new(-MATE), Wide::new(MATE), Wide::counting(row) | MAY_CHECK];
        self.evasions.add(root.board, rest, root.wanted & root.in_check);
        self.attacks.add(root.board, rest, root.wanted & !root.in_check);
    }
}

/// Takes the nodes off the first level, and writes their scores. A score of zero may be left out.
pub fn solve<W: Words>(levels: &mut [Level], side: Color, scores: &mut [u64]) {
    let Some((Level { evasions, attacks, captures, round, done }, deeper)) =
        levels.split_first_mut()
    else {
        return;
    };
    evasions.open::<W>(side, -MATE, done);
    attacks.open::<W>(side, 0, done);
    captures.open::<W>(side, 0, done);
    while evasions.open.len + attacks.open.len + captures.open.len > 0 {
        let rows = [0, evasions.open.len, evasions.open.len + attacks.open.len];
        evasions.try_moves::<W>(side, round, rows[0], deeper.first_mut());
        attacks.try_moves::<W>(side, round, rows[1], deeper.first_mut());
        captures.try_moves::<W>(side, round, rows[2], deeper.first_mut());
        solve::<W>(deeper, !side, &mut round.columns[1].0);
        evasions.hear_replies::<W>(round, rows[0], done);
        attacks.hear_replies::<W>(round, rows[1], done);
        captures.hear_replies::<W>(round, rows[2], done);
    }
    let [rows, found] = &*done.columns;
    for (&row, &score) in rows.0.iter().zip(&found.0).take(std::mem::take(&mut done.len)) {
        scores[(row & !MAY_CHECK) as usize] = score;
    }
}

/// Calls `work` for each vector of rows, with the first of them and the mask of those that exist.
#[inline(always)]
fn by_vector<W: Words>(count: usize, mut work: impl FnMut(usize, Wide<W>)) {
    if count > 0 {
        W::outlined(
            #[inline(always)]
            || {
                for row in (0..count).step_by(W::COUNT) {
                    work(row, Wide::first_lanes(count - row));
                }
            },
        );
    }
}

impl<const N: usize, C: Candidates<N>> Nodes<N, C> {
    #[inline(always)]
    fn add<W: Words>(&mut self, board: Board<W>, rest: [Wide<W>; 3], wanted: Wide<W>) {
        let lanes = wanted.lanes();
        if lanes != 0 {
            self.new.append(0, board.words(), lanes);
            self.new.append(WINDOW, rest, lanes);
            self.new.grow(lanes);
        }
    }

    /// `stand_pat` is the score of a node without a move.
    #[inline(always)]
    fn open<W: Words>(&mut self, side: Color, stand_pat: i32, done: &mut Columns<2>) {
        by_vector::<W>(
            std::mem::take(&mut self.new.len),
            #[inline(always)]
            |row, present| {
                let (board, [alpha, beta, waiting]) =
                    (Board::from_words(self.new.load(0, row)), self.new.load(WINDOW, row));
                let node = [alpha, beta, waiting, Wide::new(stand_pat)];
                self.sort(board, node, C::all(board, side), [present, Wide::new(false)], done);
            },
        );
    }

    /// Lists each node as open or as done.
    #[inline(always)]
    fn sort<W: Words>(
        &mut self,
        board: Board<W>,
        node: [Wide<W>; 4],
        mut left: [Wide<W>; N],
        [present, is_cut]: [Wide<W>; 2],
        done: &mut Columns<2>,
    ) {
        let [alpha, _, waiting, best] = node;
        C::prune(&mut left, board, alpha.max(best));
        let mut squares = Wide::new(0);
        for &set in &left[1..] {
            squares = squares | set;
        }
        let is_open = squares.any() & !is_cut;
        let (open, over) = ((present & is_open).lanes(), (present & !is_open & best.any()).lanes());
        if open != 0 {
            self.open.append(0, board.words(), open);
            self.open.append(WINDOW, node, open);
            self.open.append(LEFT, left, open);
            self.open.grow(open);
        }
        done.append(0, [waiting, best], over);
        done.grow(over);
    }

    /// These nodes have the rows of `round` from `first` on.
    #[inline(always)]
    fn try_moves<W: Words>(
        &mut self,
        side: Color,
        round: &mut Columns<2>,
        first: usize,
        mut children: Option<&mut Level>,
    ) {
        by_vector::<W>(
            self.open.len,
            #[inline(always)]
            |row, present| {
                let (board, mut left) =
                    (Board::from_words(self.open.load(0, row)), self.open.load(LEFT, row));
                // What an earlier round left in the spare lanes would only prolong the exchanges.
                let board = Board { enemy: board.enemy & present, ..board };
                let Candidate { from, to, won, is_tried } = C::next(&mut left, board, side);
                self.open.store(LEFT, row, left);
                if (present & is_tried).lanes() == 0 {
                    return round.store(0, first + row, [Wide::<W>::new(-1), Wide::new(0)]);
                }
                // A candidate leaves the king to no attacker but one that a pinned piece uncovers.
                let after = board.moved(from, to);
                let pinners =
                    after.sliders_to(Square::of(after.kings() & after.own), after.occupied());
                let is_made = present & is_tried & !pinners.meets(after.enemy);
                let won = won + (from.meets(board.pawns) & to.meets(Bitboard::BACKRANKS) & 8);
                round.store(0, first + row, [won | !is_made, Wide::new(0)]);

                let Some(children) = &mut children else { return };
                let [alpha, beta, waiting, best] = self.open.load(WINDOW, row);
                let (child, alpha, beta) = (after.swapped(), won - beta, won - alpha.max(best));
                let (in_check, row) = (child.checkers(!side).any(), Wide::counting(first + row));
                children.evasions.add(
                    child,
                    [alpha, beta, row | (waiting & MAY_CHECK)],
                    is_made & in_check,
                );
                // With a beta of zero or less, it would stand pat.
                let is_free = is_made & !in_check & beta.above(0);
                let attacks = is_free & waiting.meets(MAY_CHECK);
                children.attacks.add(child, [alpha, beta, row], attacks);
                children.captures.add(child, [alpha, beta, row], is_free ^ attacks);
            },
        );
    }

    #[inline(always)]
    fn hear_replies<W: Words>(&mut self, round: &Columns<2>, first: usize, done: &mut Columns<2>) {
        by_vector::<W>(
            std::mem::take(&mut self.open.len),
            #[inline(always)]
            |row, present| {
                let [won, reply] = round.load::<W, 2>(0, first + row);
                let [alpha, beta, waiting, best] = self.open.load(WINDOW, row);
                let material = (won - reply).max(1 - MATE).min(MATE - 1);
                let score = reply.abs().is(MATE).pick(reply.negated(), material);
                let is_made = won.above(-1);
                let best = is_made.pick(best.max(score), best);
                let is_cut = is_made & !best.below(beta.min(MATE));
                let (board, left) =
                    (Board::from_words(self.open.load(0, row)), self.open.load(LEFT, row));
                self.sort(board, [alpha, beta, waiting, best], left, [present, is_cut], done);
            },
        );
    }
}
