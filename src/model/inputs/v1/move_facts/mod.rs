//! What the move scorers see of each legal move. Most facts are crossed with the moving piece.

mod history;
mod placement;
mod structure;
mod tactics;

use shakmaty::{Chess, Move};

use super::board::Board;
use super::quiescence::after;
use super::row::{Part, Rows, exact, flag};
use super::scene::Scene;
use super::squares::Cover;
use super::step::Steps;
use super::tactics::{Choices, Group};
use super::view::{US, View};
use crate::model::inputs::Ids;
use crate::model::kernels::words::{Wide, Words};

struct Facts<'a, W> {
    scene: &'a Scene<'a, W>,
    choices: &'a Choices,
    group: &'a Group<W>,
    /// One for each lane that is not spare.
    legal: &'a [Move],
    step: Steps<W>,
    before: &'a View<W>,
    after: &'a View<W>,
    /// See [`View::posts`].
    posts: &'a [Cover<W>; 6],
    piece: Part<W>,
    captures: Part<W>,
    /// Whether the move is as good as the best by the material search.
    sound: Part<W>,
    /// What the piece attacks from its old square and from its new one.
    old_reach: Wide<W>,
    reach: Wide<W>,
}

#[inline(always)]
pub fn describe<W: Words>(scene: &Scene<W>, choices: &Choices, groups: &[Group<W>], ids: &mut Ids) {
    let (before, posts) = (&scene.now, &scene.now.posts());
    for (group, legal) in groups.iter().zip(choices.legal.chunks(W::COUNT)) {
        Rows::write(
            legal.len(),
            ids,
            #[inline(always)]
            |rows| {
                let (step, after) = (Steps::unpack(group.packed), &View::new(group.after));
                let facts = Facts {
                    scene,
                    choices,
                    group,
                    legal,
                    step,
                    before,
                    after,
                    posts,
                    piece: exact(step.role.0 - 1, 6),
                    captures: flag(step.capture.0.any()),
                    sound: flag(group.score.is(choices.best_score)),
                    old_reach: step.role.reach(US, step.from, before.board.occupied()),
                    reach: step.arriving.reach(US, step.to, after.board.occupied()),
                };
                facts.geometry(rows);
                facts.safety(rows);
                facts.tactics(rows);
                facts.targets(rows);
                facts.activity(rows);
                facts.pawns(rows);
                facts.history(rows);
                facts.attention(rows);
                facts.plans(rows);
                facts.lines(rows);
                facts.ending(rows);
            },
        );
    }
}

impl<W: Words> Facts<'_, W> {
    /// For the rare questions that need all the rules: asks of the position after each such move.
    #[inline(always)]
    fn ask_after(&self, moves: Wide<W>, question: impl Fn(&Chess) -> usize) -> Wide<W> {
        let (position, legal) = (self.scene.position(), self.legal);
        (moves & Wide::first_lanes(legal.len()))
            .ask(|lane| question(&after(position, legal[lane])) as u64)
    }
}

/// Pawn, minor piece, rook, queen, king, or none.
#[inline(always)]
fn cheapest_kind<W: Words>(board: Board<W>, squares: Wide<W>) -> Part<W> {
    let mut kind = squares.meets(board.occupied()).pick(4, 5);
    kind = squares.meets(board.queens()).pick(3, kind);
    kind = squares.meets(board.rooks()).pick(2, kind);
    kind = squares.meets(board.knights | board.bishops()).pick(1, kind);
    exact(kind & !squares.meets(board.pawns), 6)
}

/// Which of pawn, minor piece, rook and queen stand on the squares.
#[inline(always)]
fn kinds<W: Words>(board: Board<W>, squares: Wide<W>) -> Part<W> {
    let kinds = (squares.meets(board.pawns) & 1)
        | (squares.meets(board.knights | board.bishops()) & 2)
        | (squares.meets(board.rooks()) & 4)
        | (squares.meets(board.queens()) & 8);
    exact(kinds, 16)
}
