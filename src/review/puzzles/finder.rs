//! The positions of a game in which one move clearly wins or saves.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use shakmaty::{Move, Position};

use super::Puzzle;
use super::puzzle::solution;
use crate::chess::Line;
use crate::chess::motifs::Combination;
use crate::model::Condition;
use crate::play::{MISTAKE, Survey, chances};
use crate::predict::Cursor;
use crate::review::{Annotator, Numbered};
use crate::search::Pv;

/// Each search has this share of the nodes, and lets a move through that is this far from clear.
const STAGES: [(u64, f64); 3] = [(40, 14.0), (6, 6.0), (1, 0.0)];
/// In winning chances. The only move leads the next by so much, and at least holds. The next does not
/// win, or beside a mate does not win easily.
const LEAD: f64 = 25.0;
const HOLDING: f64 = 40.0;
const WINNING: f64 = 67.0;
const WINNING_EASILY: f64 = 75.0;
/// A saving move that is this likely is routine.
const ROUTINE: f32 = 0.6;
const FEWEST_CHOICES: usize = 3;
const MOST_MOVES: usize = 6;
/// In pawns. A way to mate that forks before its end has no point unless it has won so much.
const PLAIN_GAIN: i32 = 2;

fn is_clear(best: &Pv, next: &Pv, slack: f64) -> bool {
    let most = if best.score.mate_in().is_some() { WINNING_EASILY } else { WINNING };
    chances(next.score) - slack <= most.min(chances(best.score) - LEAD)
}

pub struct Finder<'a> {
    /// Its nodes are those of the deepest search.
    pub annotator: &'a Annotator<'a>,
    pub condition: Condition,
}

impl Finder<'_> {
    /// At the end of a line. `is_worth` may give up on a move before the deeper searches.
    fn only_move(&self, line: &Line, is_worth: impl Fn(&Pv) -> bool) -> Result<Option<Pv>> {
        let (legal, is_first) = (line.position().legal_moves(), line.moves().len() == 1);
        self.annotator.analyse((line, line.moves().len()), |search| {
            let mut found = None;
            for (share, slack) in STAGES {
                let nodes = self.annotator.nodes / share + 1;
                let best = search.best_of(&[], nodes);
                let others = legal.iter().copied().filter(|&it| it != best.moves[0]).collect_vec();
                // As on Lichess, any mate may end a puzzle.
                if !is_first && (others.is_empty() || best.score.mate_in() == Some(1)) {
                    return Some(best);
                }
                (chances(best.score) + slack >= HOLDING && is_worth(&best)).then_some(())?;
                let next = search.best_of(&others, nodes / 2 + 1);
                is_clear(&best, &next, slack).then_some(())?;
                found = Some(best);
            }
            found
        })
    }

    /// The one that people try most, of those that lose no faster than the best.
    fn reply(&self, line: &Line) -> Result<Move> {
        let prediction =
            Cursor::new(&self.annotator.model, self.condition).after(line)?.into_owned();
        let (rating, nodes) =
            (self.condition.ratings[line.position().turn()], self.annotator.nodes / 4);
        let survey = self.annotator.analyse((line, line.moves().len()), |it| {
            Survey::new(it, &prediction, rating, nodes)
        })?;
        let mate = survey.best().score.mate_in();
        let fair = survey
            .moves
            .iter()
            .filter(|it| it.loss < MISTAKE && it.variation.score.mate_in() == mate);
        Ok(fair
            .max_by(|a, b| a.probability.total_cmp(&b.probability))
            .map_or(survey.best(), |it| &it.variation)
            .moves[0])
    }

    /// It ends with the solver's last choice that is the only one.
    fn followed(&self, mut line: Line, first: Move) -> Result<Line> {
        line.play(first);
        let mut plies = line.moves().len();
        while line.claimed_ending().is_none() && line.moves().len() < 2 * MOST_MOVES {
            line.play(self.reply(&line)?);
            let is_again = line.occurrences_at(line.moves().len()) > 1;
            if is_again || line.claimed_ending().is_some() {
                break;
            }
            let Some(next) = self.only_move(&line, |_| true)? else { break };
            let is_forced = line.position().legal_moves().len() == 1;
            line.play(next.moves[0]);
            if !is_forced || line.position().is_checkmate() {
                plies = line.moves().len();
            }
        }
        Ok(line.part(0..plies))
    }

    /// At those of these plies that have one. A position inside one solution starts no other.
    pub fn puzzles(
        &self,
        game: &Numbered,
        plies: impl Iterator<Item = usize>,
    ) -> Result<Vec<Puzzle>> {
        let (whole, mut covered, mut puzzles) =
            (Line::of_game(&game.record), HashSet::new(), vec![]);
        let mut cursor = Cursor::new(&self.annotator.model.unthinking(), self.condition);
        let opening = whole.opening_names().last().flatten();
        for ply in plies.filter(|&ply| ply > 0) {
            // The solver knows no more than this.
            let line = Line::new(whole.position_at(ply - 1).clone(), &whole.moves()[ply - 1..ply]);
            let (position, lead_in) = (line.position(), Some(line.moves()[0]));
            if position.legal_moves().len() < FEWEST_CHOICES || !covered.insert(whole.hash_at(ply))
            {
                continue;
            }
            let people = cursor.after(&whole.part(0..ply))?;
            let is_worth = |best: &Pv| {
                let is_routine = people.probability_of(best.moves[0]) >= ROUTINE;
                let is_modest = chances(best.score) < WINNING
                    || Combination::new(position, lead_in, &best.moves[..1]).is_recapture();
                best.score.mate_in().is_some() || !(is_routine && is_modest)
            };
            let Some(first) = self.only_move(&line, is_worth)? else { continue };
            let line = self.followed(line, first.moves[0])?;
            let gain = solution(&line).balance(line.moves().len() - 1);
            let is_cut_short = first.score.mate_in().is_some() && !line.position().is_checkmate();
            if is_cut_short && gain < PLAIN_GAIN {
                continue;
            }
            covered.extend((1..line.moves().len()).map(|ply| line.hash_at(ply)));
            puzzles.push(Puzzle {
                game: Some(game.number),
                link: game.link.clone(),
                opening,
                was_found: whole.moves().get(ply).map(|&played| played == first.moves[0]),
                chances: Some(chances(first.score)),
                ..Puzzle::of(line)?
            });
        }
        Ok(puzzles)
    }
}
