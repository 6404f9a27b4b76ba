//! What there is to practise: drills of mistakes, and puzzles from the user's games.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Home;
use super::collection::{self, ME, latest};
use super::practice::Practice;
use super::queue::rate_solver;
use super::records::{id_of, missing};
use super::reviews::StoredReview;
use crate::base::{Monitor, require};
use crate::chess::{Game, Motif};
use crate::data::Games;
use crate::data::pgn::braced;
use crate::model::known_rating;
use crate::play::Player;
use crate::review::study::Chapter;
use crate::review::{Drill, Puzzle, Puzzling, family};

/// For one search, which then takes about a minute.
const GAMES_FOR_PUZZLES: u64 = 100;
/// The opponent's move and two of the solver's, with a reply between them.
const FEWEST_PLIES: usize = 4;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Card {
    /// With the mistake as the release that found it wrote it.
    Drill { mistake: Value },
    /// From before the opponent's move.
    Puzzle {
        fen: String,
        moves: Vec<String>,
        solution: String,
        explanation: String,
        difficulty: u16,
    },
}

/// The share of people who find the first move.
#[derive(Serialize)]
pub struct Finders {
    pub elo: u16,
    pub share: f32,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Verdict {
    /// A puzzle goes on.
    Pending { reply: String },
    Final {
        good: bool,
        was_due: bool,
        due_in: u64,
        found: Finders,
        #[serde(flatten)]
        card: Card,
    },
}

pub fn drill_id(drill: &Drill) -> String {
    id_of(&drill.key())
}

fn motif_list(motifs: impl IntoIterator<Item = Motif>) -> String {
    motifs.into_iter().flat_map(|it| [it, family(it)]).unique().join(" ")
}

/// A review's mistakes, and those behind its findings.
pub fn add_drills(db: &Connection, id: &str, stored: &StoredReview<Value>) -> Result<()> {
    fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
        value[key].as_array().into_iter().flatten()
    }
    let motif = |it: &Value| it["motif"].as_str()?.parse::<Motif>().ok();
    let shown = items(&stored.review, "findings").flat_map(|finding| {
        items(finding, "positions").map(move |it| (&it["mistake"], motif(finding)))
    });
    db.execute("DELETE FROM cards WHERE review = ?", [id])?;
    for (mistake, of_finding) in items(&stored.review, "mistakes").map(|it| (it, None)).chain(shown)
    {
        let Ok(drill) = Drill::deserialize(mistake) else { continue };
        let motifs = motif_list(motif(mistake).into_iter().chain(of_finding));
        let json = serde_json::to_string(&Card::Drill { mistake: mistake.clone() })?;
        db.execute(
            "INSERT INTO cards (id, review, motifs, json) VALUES (?, ?, ?, ?)",
            (drill_id(&drill), id, motifs, json),
        )?;
    }
    Ok(())
}

/// Its game may have been deleted during the search.
pub fn add_puzzle(db: &Connection, game: i64, puzzle: &Puzzle) -> Result<()> {
    let (Puzzle { id, fen, moves, solution, difficulty, motifs, .. }, explanation) =
        (puzzle.clone(), puzzle.explanation());
    let json =
        serde_json::to_string(&Card::Puzzle { fen, moves, solution, explanation, difficulty })?;
    let sql = "INSERT INTO cards (id, game, difficulty, motifs, json) SELECT ?, id, ?, ?, ? FROM games WHERE id = ?";
    db.execute(sql, (id_of(&id), difficulty, motif_list(motifs), json, game))?;
    Ok(())
}

impl Card {
    pub fn read(db: &Connection, id: &str) -> Result<Self> {
        let sql = "SELECT json FROM cards WHERE id = ? ORDER BY rowid DESC";
        let json: Option<String> = db.query_row(sql, [id], |row| row.get(0)).optional()?;
        Ok(serde_json::from_str(&json.ok_or_else(|| missing("card"))?)?)
    }

    /// The position, and the moves that lead from it to the question.
    pub fn question(&self) -> Result<(String, Vec<String>)> {
        Ok(match self {
            Self::Drill { mistake } => (Drill::deserialize(mistake)?.fen, vec![]),
            Self::Puzzle { fen, moves, .. } => {
                (fen.clone(), moves.iter().take(1).cloned().collect())
            }
        })
    }

    fn position(&self) -> Result<Game> {
        let (fen, moves) = self.question()?;
        let mut game = Game::from_fen(&fen)?;
        game.play(&moves.join(" "))?;
        Ok(game)
    }

    fn first_moves(&self) -> Result<Vec<String>> {
        Ok(match self {
            Self::Drill { mistake } => Drill::deserialize(mistake)?.accepted,
            Self::Puzzle { moves, .. } => moves.iter().skip(1).take(1).cloned().collect(),
        })
    }

    /// Whether the solver's moves are good, and the reply if more are needed. No move is giving up.
    fn judge(&self, answers: &[String]) -> Result<(bool, Option<String>)> {
        let moves = match (self, answers) {
            (_, []) => return Ok((false, None)),
            (Self::Drill { mistake }, [answer, ..]) => {
                return Ok((Drill::deserialize(mistake)?.accepts(answer)?, None));
            }
            (Self::Puzzle { moves, .. }, _) => moves,
        };
        let (mut game, mut reply) = (self.position()?, None);
        for (answer, due) in answers.iter().zip(moves[1..].chunks(2)) {
            let uci = game.parse_move(answer)?.uci;
            game.play_uci(&uci)?;
            // As on Lichess, any mate solves it.
            if uci != due[0] {
                return Ok((game.ending() == Some("checkmate"), None));
            }
            reply = due.get(1).cloned();
            reply.iter().try_for_each(|it| game.play_uci(it))?;
        }
        Ok((true, reply))
    }

    fn chapter(&self, number: usize) -> Result<String> {
        let (game, text) =
            (self.position()?, |it: &Value| it.as_str().unwrap_or_default().to_owned());
        let (kind, line, words) = match self {
            Self::Drill { mistake } => {
                ("Drill", text(&mistake["better_san"]), text(&mistake["explanation"]))
            }
            Self::Puzzle { solution, explanation, .. } => {
                ("Puzzle", solution.clone(), explanation.clone())
            }
        };
        let (title, side, fen) =
            (format!("{kind} {number}"), game.turn().color(), Some(game.fen()));
        let lines = [line].into_iter().chain(braced(&words)).collect_vec();
        Ok(Chapter { title, side, fen, ..Chapter::default() }.with(&lines))
    }
}

impl Home {
    /// Keeps the answer, and gives how things stood before it and how they stand now.
    pub(super) fn practise(
        &self,
        id: &str,
        is_good: bool,
        difficulty: Option<u16>,
    ) -> Result<[Practice; 2]> {
        self.database.write(|db| {
            let before = Practice::read(db, id)?;
            difficulty
                .filter(|_| before.tries == 0)
                .map_or(Ok(()), |it| rate_solver(db, it, is_good))?;
            let after = before.after(is_good, self.now());
            after.write(db, id).map(|()| [before, after])
        })
    }

    /// With the solver's moves so far.
    pub fn answer(&self, id: &str, answers: &[String]) -> Result<Verdict> {
        let (card, own) =
            self.database.read(|db| Ok((Card::read(db, id)?, collection::rating(db)?)))?;
        let good = match card.judge(answers)? {
            (_, Some(reply)) => return Ok(Verdict::Pending { reply }),
            (good, None) => good,
        };
        let (difficulty, reviewed) = match &card {
            Card::Drill { mistake } => (None, u16::deserialize(&mistake["peers"]["elo"]).ok()),
            Card::Puzzle { difficulty, .. } => (Some(*difficulty), None),
        };
        let (elo, first) =
            (known_rating(own.or(reviewed).unwrap_or(Player::USUAL_RATING)), card.first_moves()?);
        let candidates = self.model.thinking_if_able().predict(&card.position()?, Some(elo))?;
        let share =
            candidates.iter().filter(|it| first.contains(&it.uci)).map(|it| it.probability).sum();
        let ([before, after], now) = (self.practise(id, good, difficulty)?, self.now());
        let (was_due, due_in) = (before.is_due(now), after.due.saturating_sub(now));
        Ok(Verdict::Final { good, was_due, due_in, found: Finders { elo, share }, card })
    }

    /// Searches the latest games that have not been, for either side's chances. It gives the number of new puzzles.
    pub fn find_puzzles(&self, monitor: &Monitor) -> Result<usize> {
        let unsearched = ("person = ? AND NOT is_searched", &[ME.to_owned()][..]);
        let games = self.database.read(|db| latest(db, unsearched, GAMES_FOR_PUZZLES))?;
        require!(
            !games.is_empty(),
            NoGames,
            "no game is left to search; bring more in under Games"
        );
        let text = games.iter().flat_map(|it| &it.pgn).join("");
        let found =
            Puzzling::new(&self.model).run(&Games::from_bytes("the collection", text), monitor)?;
        let long = found.puzzles.iter().filter(|it| it.moves.len() >= FEWEST_PLIES);
        let placed = long.filter_map(|it| Some((games.get(it.game? - 1)?.id, it))).collect_vec();
        self.database.write(|db| {
            placed.iter().try_for_each(|(game, it)| add_puzzle(db, *game, it))?;
            let mut mark = db.prepare("UPDATE games SET is_searched = TRUE WHERE id = ?")?;
            games.iter().try_for_each(|it| mark.execute([it.id]).map(drop))?;
            Ok(placed.len())
        })
    }

    /// A chapter for each.
    pub fn cards_as_pgn(&self) -> Result<String> {
        self.database.read(|db| {
            let mut all = db.prepare("SELECT json FROM cards GROUP BY id ORDER BY min(rowid)")?;
            let chapter = |(json, number): (rusqlite::Result<String>, usize)| {
                serde_json::from_str::<Card>(&json?)?.chapter(number)
            };
            all.query_map([], |row| row.get(0))?.zip(1..).map(chapter).collect()
        })
    }
}
