//! Which card comes next, among those of all reviews and games.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use super::Home;
use super::cards::Card;
use super::collection::{self, ME};
use super::database::{set, setting};
use super::practice::Practice;
use crate::play::Player;

const NEW_EACH_DAY: usize = 10;
const PUZZLE_RATING: &str = "puzzle_rating";
/// The most that one puzzle moves the solver's rating. It is large, since they solve a few a day.
const STEP: f64 = 100.0;

/// A part of the queue, which has no daily limit. The default is the day's round.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wish {
    pub motif: Option<String>,
    pub review: Option<String>,
    /// Go on though nothing is due.
    pub early: bool,
}

#[derive(Serialize)]
pub struct Question {
    pub id: String,
    pub kind: &'static str,
    pub fen: String,
    /// To play before it is asked.
    pub moves: Vec<String>,
    pub difficulty: Option<u16>,
    pub tries: u32,
}

#[derive(Serialize)]
pub struct Queue {
    pub due: usize,
    pub cards: usize,
    /// Seconds, until one that has been solved is due again.
    pub next_in: Option<u64>,
    pub puzzle_rating: u16,
    pub unsearched_games: u64,
    pub card: Option<Question>,
}

struct Waiting {
    id: String,
    /// Of a puzzle.
    difficulty: Option<u16>,
    practice: Practice,
}

fn solver_rating(db: &Connection) -> Result<f64> {
    let start = collection::rating(db)?.unwrap_or(Player::USUAL_RATING);
    Ok(setting(db, PUZZLE_RATING)?.unwrap_or(start.into()))
}

/// By the Elo formula, after their first try of a puzzle.
pub fn rate_solver(db: &Connection, difficulty: u16, is_good: bool) -> Result<()> {
    let rating = solver_rating(db)?;
    let expected = 1.0 / (1.0 + libm::exp10((f64::from(difficulty) - rating) / 400.0));
    set(db, PUZZLE_RATING, rating + STEP * (f64::from(u8::from(is_good)) - expected))
}

/// The latest review's first, in its own order.
fn waiting(db: &Connection, Wish { motif, review, .. }: &Wish) -> Result<Vec<Waiting>> {
    let mut all = db.prepare(
        "SELECT cards.id AS card, cards.difficulty AS level, practice.* FROM cards LEFT JOIN practice USING (id)
        WHERE (?1 IS NULL OR instr(' ' || motifs || ' ', ' ' || ?1 || ' ')) AND (?2 IS NULL OR review = ?2)
        ORDER BY review DESC, cards.rowid",
    )?;
    let of = |row: &Row| {
        Ok(Waiting {
            id: row.get("card")?,
            difficulty: row.get("level")?,
            practice: Practice::of(row)?,
        })
    };
    Ok(all
        .query_map((motif, review), of)?
        .process_results(|rows| rows.unique_by(|it| it.id.clone()).collect())?)
}

impl Home {
    pub fn queue(&self, wish: &Wish) -> Result<Queue> {
        let now = self.now();
        self.database.read(|db| {
            let (all, rating) = (waiting(db, wish)?, solver_rating(db)?);
            let (new, mut known): (Vec<_>, Vec<_>) =
                all.iter().partition(|it| it.practice.tries == 0);
            let begun = known.iter().filter(|it| it.practice.is_new_this_round(now)).collect_vec();
            let is_part = wish.motif.is_some() || wish.review.is_some();
            let room = if is_part {
                new.len()
            } else {
                NEW_EACH_DAY.saturating_sub(begun.len()).min(new.len())
            };
            // Drills and puzzles take turns, and the puzzle is the one nearest to the solver's rating.
            let puzzles_begun = begun.iter().filter(|it| it.difficulty.is_some()).count();
            let wants_puzzle = 2 * puzzles_begun < begun.len();
            let distance = |it: &Waiting| it.difficulty.map(|it| it.abs_diff(rating as u16));
            let fresh =
                new.iter().min_by_key(|it| (it.difficulty.is_some() != wants_puzzle, distance(it)));
            known.sort_by_key(|it| it.practice.due);
            let (due, later): (Vec<&Waiting>, Vec<_>) =
                known.into_iter().partition(|it| it.practice.is_due(now));
            let ready = due.first().into_iter().chain(fresh.filter(|_| room > 0));
            // An early answer moves no date, so those cards take turns by their tries.
            let early =
                fresh.or(later.iter().min_by_key(|it| it.practice.tries)).filter(|_| wish.early);
            let question = |Waiting { id, difficulty, practice }: &Waiting| -> Result<_> {
                let (fen, moves) = Card::read(db, id)?.question()?;
                let kind = if difficulty.is_some() { "puzzle" } else { "drill" };
                Ok(Question {
                    id: id.clone(),
                    kind,
                    fen,
                    moves,
                    difficulty: *difficulty,
                    tries: practice.tries,
                })
            };
            let unsearched = "SELECT count(*) FROM games WHERE person = ? AND NOT is_searched";
            Ok(Queue {
                due: due.len() + room,
                cards: all.len(),
                next_in: later.first().map(|it| it.practice.due - now),
                puzzle_rating: rating.round() as u16,
                unsearched_games: db.query_row(unsearched, [ME], |row| row.get(0))?,
                card: ready
                    .min_by_key(|it| it.practice.turn(now))
                    .or(early)
                    .map(|it| question(it))
                    .transpose()?,
            })
        })
    }
}
