//! Test suites: positions with a best move, a move to avoid, or a mate.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use shakmaty::Move;
use shakmaty::san::San;

use crate::base::{Monitor, Progress};
use crate::chess::Line;
use crate::chess::notation::WrittenMove;
use crate::data::Epd;
use crate::search::{Limits, Request, Search, Searcher, StopRules};

struct Problem {
    name: String,
    line: Line,
    best: Vec<Move>,
    avoid: Vec<Move>,
    /// In moves; negative when the side to move is mated.
    mate: Option<i32>,
}

#[derive(Serialize)]
pub struct Attempt {
    pub name: String,
    pub solved: bool,
    pub played: Option<String>,
    pub mate: Option<i32>,
    pub nodes: u64,
}

/// Each position of an EPD file, but for longer mates. The monitor hears how many are done.
pub fn solve(
    suite: &Path,
    longest_mate: Option<u32>,
    search: &mut Search,
    limits: &Limits,
    monitor: &Monitor,
) -> Result<Vec<Attempt>> {
    let suite = Epd::open(suite)?;
    suite.iter().flat_map(|epd| &epd.warnings).take(5).for_each(|warning| monitor.note(warning));
    let parse = |epd: &Epd| Problem::parse(epd).context(epd.place.clone());
    let mut problems: Vec<_> = suite.iter().map(parse).collect::<Result<_>>()?;
    problems
        .retain(|it| longest_mate.is_none_or(|most| it.mate.unwrap_or(0).unsigned_abs() <= most));
    monitor.report(Progress::Total(problems.len() as u64));
    let attempt = |(problem, done): (&Problem, u64)| {
        monitor.report(Progress::Done(done));
        problem.attempt(&mut search.searcher, limits.stop_rules())
    };
    Ok(problems.iter().zip(0..).map(attempt).collect())
}

impl Problem {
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
    fn attempt(&self, searcher: &mut Searcher, limits: StopRules) -> Attempt {
        searcher.forget();
        let limits =
            StopRules { mate: self.mate.and_then(|moves| moves.try_into().ok()), ..limits };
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
