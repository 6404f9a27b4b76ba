//! An outside engine's verdicts on moves. Each is a search from a clean state with a fixed number
//! of nodes, so it is the same whoever played the move, and can be kept.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use shakmaty::Move;

use crate::base::{files, locked};
use crate::chess::Line;
use crate::chess::notation::{parse_uci, uci};
use crate::play::arena::{EngineCommand, UciEngine};
use crate::play::uci::Go;
use crate::search::{RawScore, Score};

const FORMAT_VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(120);
const MATE_CENTIPAWNS: i32 = 10_000;

#[derive(Serialize, Deserialize)]
struct Verdicts {
    format_version: u32,
    judge: String,
    nodes: u64,
    /// The move and its centipawns, by the line and the question.
    answers: BTreeMap<String, (String, i32)>,
}

pub struct Judge {
    command: String,
    pub name: String,
    pub nodes: u64,
    /// Engines that no thread is using, each with the rating that it is limited to.
    idle: Mutex<Vec<(Option<u16>, UciEngine)>>,
    verdicts: Mutex<Verdicts>,
    cache: Option<PathBuf>,
}

fn start(command: &str, rating: Option<u16>) -> Result<UciEngine> {
    // A small table is quick to clear.
    let mut engine = EngineCommand::new(command).option("Hash", "1");
    if let Some(rating) = rating {
        engine = engine.option("UCI_LimitStrength", "true").option("UCI_Elo", &rating.to_string());
    }
    engine.start(PATIENCE)
}

impl Judge {
    pub fn start(command: String, nodes: u64, cache: Option<PathBuf>) -> Result<Self> {
        let engine = start(&command, None).context("the judge")?;
        let name = engine.name.clone();
        let mut verdicts = Verdicts {
            format_version: FORMAT_VERSION,
            judge: name.clone(),
            nodes,
            answers: BTreeMap::new(),
        };
        if let Some(path) = cache.as_ref().filter(|path| path.exists()) {
            verdicts = files::parse_versioned(&files::read(path)?, FORMAT_VERSION)
                .with_context(|| format!("{}: not a file of verdicts", path.display()))?;
            let (path, Verdicts { judge, nodes: theirs, .. }) = (path.display(), &verdicts);
            ensure!(
                (judge, *theirs) == (&name, nodes),
                "{path}: these are the verdicts of {judge} at {theirs} nodes"
            );
        }
        Ok(Self {
            command,
            name,
            nodes,
            idle: vec![(None, engine)].into(),
            verdicts: verdicts.into(),
            cache,
        })
    }

    pub fn save(&self) -> Result<()> {
        let Some(path) = &self.cache else { return Ok(()) };
        files::write_json(path, &*locked(&self.verdicts))
    }

    /// The move that it would play, and the winning chances after it.
    pub fn best(&self, line: &Line) -> Result<(Move, f64)> {
        self.answer(line, None, None)
    }

    pub fn chances_after(&self, line: &Line, played: Move) -> Result<f64> {
        Ok(self.answer(line, Some(played), None)?.1)
    }

    /// What it plays under its own `UCI_Elo`.
    pub fn weakened(&self, line: &Line, rating: u16) -> Result<Move> {
        Ok(self.answer(line, None, Some(rating))?.0)
    }

    fn answer(&self, line: &Line, only: Option<Move>, rating: Option<u16>) -> Result<(Move, f64)> {
        let question = only.map(uci).or(rating.map(|it| it.to_string())).unwrap_or_default();
        let key = format!("{:016x}{question}", line.fingerprint());
        let known = locked(&self.verdicts).answers.get(&key).cloned();
        let known =
            known.and_then(|(word, score)| Some((parse_uci(line.position(), &word)?, score)));
        let (played, score) = match known {
            Some(answer) => answer,
            None => self
                .search(line, only, rating)
                .with_context(|| format!("the judge, {}", self.command))?,
        };
        locked(&self.verdicts).answers.insert(key, (uci(played), score));
        Ok((played, RawScore(score).winning_chances()))
    }

    fn search(&self, line: &Line, only: Option<Move>, rating: Option<u16>) -> Result<(Move, i32)> {
        let waiting = locked(&self.idle).extract_if(.., |it| it.0 == rating).next();
        let engine = waiting.map_or_else(|| start(&self.command, rating), |it| Ok(it.1))?;
        let go = Go {
            nodes: Some(self.nodes),
            search_moves: only.map(uci).into_iter().collect(),
            ..Go::default()
        };
        let answer = (engine.new_game(PATIENCE))
            .and_then(|()| engine.ask(line, go, PATIENCE, &|| false))
            .map_err(|forfeit| anyhow!("it {}", forfeit.describe()))?;
        ensure!(only.is_none_or(|only| only == answer.played), "it ignores searchmoves");
        let score = match answer.score.context("it gives no score")? {
            Score::Centipawns(score) => score,
            Score::Mate(moves) => moves.signum() * MATE_CENTIPAWNS,
        };
        // Each weakened engine would otherwise stay for the rest of the run.
        let mut idle = locked(&self.idle);
        idle.retain(|it| rating.is_none() || it.0.is_none() || it.0 == rating);
        idle.push((rating, engine));
        Ok((answer.played, score))
    }
}
