//! Test suites: positions with a best move, a move to avoid, or a mate.

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use shakmaty::Move;
use shakmaty::san::San;

use crate::chess::Line;
use crate::chess::notation::WrittenMove;
use crate::data::Epd;
use crate::search::{Limits, Request, Searcher};

pub struct Problem {
    name: String,
    line: Line,
    best: Vec<Move>,
    avoid: Vec<Move>,
    /// In moves; negative when the side to move is mated.
    pub mate: Option<i32>,
}

#[derive(Serialize)]
pub struct Attempt {
    pub name: String,
    pub solved: bool,
    pub played: Option<String>,
    pub mate: Option<i32>,
    pub nodes: u64,
}

impl Problem {
    pub fn new(epd: &Epd) -> Result<Self> {
        Self::parse(epd).context(epd.place.clone())
    }

    fn parse(epd: &Epd) -> Result<Self> {
        let moves = |text: Option<&str>| {
            let words = text.unwrap_or("").split([' ', ',', '\t']).filter(|word| !word.is_empty());
            let resolve = |word| WrittenMove::parse(word)?.resolve(&epd.position).ok();
            words
                .map(|word| resolve(word).ok_or_else(|| anyhow!("{word:?} is not a legal move")))
                .collect::<Result<Vec<_>>>()
        };
        let best = epd.operand("bm");
        let marked = best.and_then(|text| text.strip_prefix('#'));
        let mate = marked.or(epd.operand("dm")).map(str::parse).transpose();
        let problem = Self {
            name: epd.operand("id").unwrap_or(&epd.place).to_owned(),
            line: Line::new(epd.position.clone(), &[]),
            best: moves(best.filter(|_| marked.is_none()))?,
            avoid: moves(epd.operand("am"))?,
            mate: mate.context("the distance to mate is not a number")?,
        };
        let has_answer = problem.mate.is_some() || problem.best.len() + problem.avoid.len() > 0;
        ensure!(has_answer, "there is no bm, am or dm to judge a move by");
        Ok(problem)
    }

    /// A mate is searched for as `go mate` does, and must be found at its exact distance.
    pub fn attempt(&self, searcher: &mut Searcher, limits: Limits) -> Attempt {
        searcher.forget();
        let limits = Limits { mate: self.mate.and_then(|moves| moves.try_into().ok()), ..limits };
        let result = searcher.search(&Request::new(&self.line, limits));
        let played = result.variations.first().map(|best| best.moves[0]);
        let mate = result.variations.first().and_then(|best| best.score.mate_in());
        let is_right = |played| {
            (self.best.is_empty() || self.best.contains(&played)) && !self.avoid.contains(&played)
        };
        Attempt {
            name: self.name.clone(),
            solved: played.is_some_and(is_right) && self.mate.is_none_or(|_| mate == self.mate),
            played: played.map(|played| San::from_move(self.line.position(), played).to_string()),
            mate,
            nodes: result.nodes,
        }
    }
}
