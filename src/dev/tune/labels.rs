//! Games to learn from, with a search's score for each position.

use anyhow::{Context, Result};
use rand::Rng;
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color, Position};

use crate::chess::notation::{fen, parse_fen};
use crate::chess::{GameRecord, GameResult, Line, Termination};
use crate::search::{Node, Packed, RawScore, Request, Searcher, Step, StopRules};

/// Self-play ends after a few plies at such a lead.
const DECISIVE: i32 = 900;
const DECISIVE_PLIES: usize = 4;
/// A game's positions are much alike, so it is dropped for a new one after about this many plies,
/// and sooner once it is lopsided.
const USUAL_PLIES: u32 = 80;
const LOPSIDED_PLIES: u32 = 16;
const LOPSIDED: i32 = 450;
/// Such scores come from rules, and not from the network.
const UNLEARNED: i32 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ply {
    played: u16,
    /// For the mover, before the move.
    pub score: i16,
    /// The search evaluates only quiet positions, so only they are learned.
    pub is_learned: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelledGame {
    /// A FEN, or none for the usual start.
    start: Option<String>,
    pub plies: Vec<Ply>,
    /// White's, in half points. None for a game that was not played out.
    pub result: Option<u8>,
    pub is_self_play: bool,
}

impl LabelledGame {
    fn new(start: &Chess, is_self_play: bool) -> Self {
        let start = (*start != Chess::default()).then(|| fen(start));
        Self { start, plies: vec![], result: None, is_self_play }
    }

    fn push(&mut self, line: &Line, played: Step, RawScore(score): RawScore, is_quiet: bool) {
        let is_learned = is_quiet && score.abs() < UNLEARNED && !line.position().is_check();
        self.plies.push(Ply { played: played.packed().0, score: score as i16, is_learned });
    }

    fn ended(self, result: Option<GameResult>) -> Self {
        Self { result: result.map(|result| result.index_for(Color::Black) as u8), ..self }
    }

    /// Fills `nodes` with the position before each ply.
    pub fn replay(&self, nodes: &mut Vec<Node>) -> Result<()> {
        let mut node = Node::new(&self.start.as_deref().map_or(Ok(Chess::default()), parse_fen)?);
        nodes.clear();
        for ply in &self.plies {
            nodes.push(node);
            node.play(node.legal(Packed(ply.played)).context("a game has an illegal move")?);
        }
        Ok(())
    }

    pub fn of_real_game(game: &GameRecord, searcher: &mut Searcher) -> Self {
        let mut line = Line::new(game.start(), &[]);
        let mut labelled = Self::new(line.position(), false);
        for (ply, &played) in game.moves.iter().enumerate() {
            let (score, is_quiet) = searcher.settle(&line);
            // The first plies are the same few positions over and over.
            labelled.push(&line, played.into(), score, is_quiet && ply >= 6);
            line.play(played);
        }
        let is_earned = matches!(game.info.termination, Termination::Normal | Termination::Unknown);
        labelled.ended(game.info.result.filter(|_| is_earned))
    }

    pub fn of_self_play(
        start: Chess,
        nodes: u64,
        searcher: &mut Searcher,
        random: &mut impl Rng,
    ) -> Self {
        let limits =
            StopRules { soft_nodes: Some(nodes), nodes: Some(8 * nodes), ..StopRules::default() };
        let (mut game, mut line) = (Self::new(&start, true), Line::new(start, &[]));
        loop {
            if let Some(ending) = line.ending() {
                return game.ended(Some(ending.result()));
            }
            if line.occurrences_at(game.plies.len()) >= 2 || line.position().halfmoves() >= 60 {
                return game.ended(Some(GameResult::Draw));
            }
            let best = searcher.search(&Request::new(&line, limits)).variations.remove(0);
            let played = best.moves[0];
            game.push(
                &line,
                played.into(),
                best.score,
                !played.is_capture() && !played.is_promotion(),
            );
            line.play(played);
            let decisive =
                game.plies.iter().rev().take_while(|ply| i32::from(ply.score).abs() >= DECISIVE);
            let plies = if best.score.0.abs() >= LOPSIDED { LOPSIDED_PLIES } else { USUAL_PLIES };
            if decisive.count() >= DECISIVE_PLIES || random.random_ratio(1, plies) {
                return game;
            }
        }
    }
}

#[cfg(test)]
impl LabelledGame {
    /// Random moves and scores, most of them learned.
    pub fn random(seed: u64, plies: usize, result: Option<GameResult>) -> Self {
        let mut random = crate::base::random::stream(seed, 0);
        let line = Line::random(plies, &mut random);
        let ply = |&played| Ply {
            played: Step::from(played).packed().0,
            score: random.random_range(-400..400),
            is_learned: random.random_ratio(3, 4),
        };
        Self { plies: line.moves().iter().map(ply).collect(), ..Self::new(&Chess::default(), true) }
            .ended(result)
    }
}
