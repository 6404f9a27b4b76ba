//! Version 1 of the inputs.
//!
//! Stored models, archives and hidden messages depend on every detail here, so no answer may ever
//! change. From outside it takes only the tokens, shakmaty's rules, and the plain values of a line
//! and a condition.
//!
//! Moves are described several at a time, one in each lane of a vector, and without branches. So a
//! value of the type `Wide` is a bitboard, a small integer or a mask for each of those moves.

mod board;
mod condition_values;
mod control;
mod move_facts;
mod pawns;
mod position_facts;
mod quiescence;
mod row;
mod scene;
mod see;
mod squares;
mod step;
mod tactics;
#[cfg(test)]
mod tests;
mod view;

use std::sync::LazyLock;

pub use quiescence::net_gain;
use row::{Rows, capped, exact};
use scene::{Scene, bitboard, prey};
use shakmaty::{Chess, Move, Position};
use step::Step;
use tactics::Tactics;

use super::{Ids, Request, SightedInputs, Table};
use crate::chess::Line;
use crate::chess::vocab::{self, Token};
use crate::model::Condition;
use crate::model::kernels::words::{Job, Words, on_widest};

const PLY_EMBEDDINGS: usize = 200;
const SQUARES: Table = Table { ids: 2 * 6 * 64 + vocab::SIZE, per_row: 3 };
/// Enough to fill the search's lists, and few enough to stay in the cache.
const PLIES_AT_ONCE: usize = 56;

static MOVE_FACTS: LazyLock<Table> = LazyLock::new(|| {
    let (line, mut sighted) = (Line::new(Chess::default(), &[]), SightedInputs::default());
    let (condition, lookups, rows) =
        (&Condition::default(), Default::default(), &mut Ids::default());
    let request = Request { line: &line, plies: 0..1, condition, lookups, memo: None, rows };
    describe(request, Some(&mut sighted));
    sighted.facts.table
});

pub fn describe(request: Request, sighted: Option<&mut SightedInputs>) -> Vec<Vec<Move>> {
    if let Some(sighted) = sighted {
        return on_widest(Sight(request, sighted));
    }
    let Request { line, plies, condition, rows, .. } = request;
    for ply in plies {
        let last = ply.checked_sub(1).map(|last| vocab::move_token(line.moves()[last]));
        Rows::write(1, rows, |row| add_tokens(line.position_at(ply), last, condition, row));
    }
    vec![]
}

#[inline(always)]
fn add_tokens(position: &Chess, last: Option<Token>, condition: &Condition, row: &mut Rows<u64>) {
    let prefix = usize::from(vocab::prefix_token(condition.tier));
    let number =
        (position.fullmoves().get() as usize - 1) * 2 + usize::from(position.turn().is_black());
    row.add([exact(last.map_or(prefix, usize::from), vocab::SIZE as i32)]);
    // The prefix is repeated in each row, since a long game's first row leaves the context.
    row.add([capped(prefix, 4)]);
    // Past the last embedding only the side to move is kept.
    row.add([exact(number.min(PLY_EMBEDDINGS - 2 + number % 2), PLY_EMBEDDINGS as i32)]);
}

fn squares(step: Step) -> [u16; SQUARES.per_row] {
    let piece = 64 * step.piece() as u16;
    [piece + step.to as u16, 6 * 64 + piece + step.from as u16, 2 * 6 * 64 + step.token()]
}

struct Sight<'a, 'b>(Request<'a>, &'b mut SightedInputs);

impl Job for Sight<'_, '_> {
    type Output = Vec<Vec<Move>>;

    fn run<W: Words>(self) -> Vec<Vec<Move>> {
        let Self(Request { line, plies, condition, mut memo, rows, .. }, sighted) = self;
        let prey_before = |ago| Some(prey::<W>(line.position_at(plies.start.checked_sub(ago)?)));
        let (mut past, mut legal) = ([1, 2].map(prey_before), Vec::with_capacity(plies.len()));
        let at_once = plies.len().div_ceil(plies.len().div_ceil(PLIES_AT_ONCE).max(1)).max(1);
        for first in plies.clone().step_by(at_once) {
            let Tactics { positions, groups } =
                Tactics::<W>::of(line, first..plies.end.min(first + at_once), memo.as_deref_mut());
            sighted.facts.values.reserve(groups.len() * W::COUNT * row::MAX_PER_ROW);
            for (ply, choices) in (first..).zip(positions) {
                W::outlined(
                    #[inline(always)]
                    || {
                        let scene = Scene::<W>::new(line, ply, &choices.board, past);
                        let last = scene.their_last.map(|last| last.step.token());
                        Rows::write(
                            1,
                            rows,
                            #[inline(always)]
                            |row| {
                                add_tokens(scene.position(), last, condition, row);
                                position_facts::describe(&scene, &choices, row);
                            },
                        );
                        move_facts::describe(
                            &scene,
                            &choices,
                            &groups[choices.groups.clone()],
                            &mut sighted.facts,
                        );
                        past = [Some(bitboard(scene.now.their_threatened)), past[0]];
                    },
                );
                for (row, &step) in sighted
                    .squares
                    .add_rows(choices.steps.len().max(1), SQUARES)
                    .zip(&choices.steps)
                {
                    row.copy_from_slice(&squares(step));
                }
                if choices.legal.is_empty() {
                    let _blank = sighted.facts.add_rows(1, *MOVE_FACTS);
                }
                let mover = line.position_at(ply).turn();
                sighted
                    .conditions
                    .extend(condition_values::values(&condition.for_mover(mover), mover));
                legal.push(choices.legal);
            }
        }
        legal
    }
}
