//! `plywood-uci`: the player, behind the protocol.

mod options;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use shakmaty::{Color, Position};

use crate::chess::Line;
use crate::chess::notation::{parse_fen, parse_uci, uci};
use crate::player::{Choice, Chooser, LEVELS};
use crate::search::eval::Nnue;
use crate::search::{Bound, Clock, Limits, Request, Score, SearchResult, Signals, Variation};
use crate::uci::{self, Engine, Go, Info, OptionSpec, Value};

/// For a `go` that is garbled or has one clock only, where nobody knows how long is too long.
const HURRIED: Duration = Duration::from_millis(50);

/// A chess engine that speaks UCI on standard input and output.
#[derive(clap::Parser)]
#[command(name = "plywood-uci", version)]
struct Args {
    /// Play like a person of this Lichess rapid rating, from 800 to 2400 [default: full strength, or a fitted model's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(*LEVELS.start())..=i64::from(*LEVELS.end())))]
    elo: Option<u16>,
    /// A model folder [default: the built-in model]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

/// Runs the UCI engine on standard input and output.
pub fn main() -> ExitCode {
    let Err(error) = <Args as clap::Parser>::parse().run() else { return ExitCode::SUCCESS };
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}

impl Args {
    fn run(self) -> Result<()> {
        let mut player = Chooser::new(self.model.as_deref())?;
        (player.preferences.limits_strength, player.preferences.elo) =
            (self.elo.is_some(), self.elo);
        uci::serve(Session {
            player,
            flags: self,
            line: Line::new(Default::default(), &[]),
            variations: 1,
            overhead: Duration::from_millis(options::OVERHEAD_MILLISECONDS.into()),
            shows_outlook: false,
        })
    }
}

struct Session {
    player: Chooser,
    /// They set the options' defaults.
    flags: Args,
    line: Line,
    variations: usize,
    overhead: Duration,
    shows_outlook: bool,
}

fn limits(go: &Go, mover: Color, overhead: Duration) -> Limits {
    if go.infinite {
        return Limits::default();
    }
    let small = |number: u64| number.try_into().unwrap_or(u32::MAX);
    let side = mover.fold_wb(0, 1);
    let clock = go.times[side].map(|remaining| Clock {
        remaining: Duration::from_millis(remaining),
        increment: Duration::from_millis(go.increments[side].unwrap_or(0)),
        moves_to_go: go.moves_to_go.filter(|&moves| moves > 0).map(small),
        overhead,
    });
    let has_limit = clock.is_some() || go.depth.or(go.nodes).or(go.mate).is_some();
    let is_unclear =
        go.times[0].is_some() != go.times[1].is_some() || (!go.faults.is_empty() && !has_limit);
    Limits {
        depth: go.depth.map(small),
        nodes: go.nodes,
        soft_nodes: None,
        mate: go.mate.map(|moves| small(moves).max(1)),
        move_time: go.move_time.map(Duration::from_millis).or(is_unclear.then_some(HURRIED)),
        clock,
    }
}

fn infos(result: &SearchResult, outlook: Option<&Nnue>) -> Vec<Info> {
    let info = |(Variation { moves, score, bound, depth }, rank): (&Variation, usize)| Info {
        depth: *depth,
        deepest_ply: result.deepest_ply,
        rank,
        score: score.mate_in().map_or(uci::Score::Centipawns(score.0), uci::Score::Mate),
        is_lower_bound: *bound == Bound::Lower,
        outlook: outlook.map(|evaluation| match moves[..] {
            [] if score.0 == 0 => [0, 1000, 0],
            _ => evaluation.outlook(*score),
        }),
        nodes: result.nodes,
        elapsed: result.elapsed,
        table_fullness: result.table_fullness,
        tablebase_hits: result.tablebase_hits,
        moves: moves.iter().copied().map(uci).collect(),
    };
    result.variations.iter().zip(1..).map(info).collect()
}

impl Engine for Session {
    fn options(&self) -> Vec<OptionSpec> {
        options::all(self.flags.elo)
    }

    fn set_option(&mut self, name: &str, value: Value) -> Result<()> {
        options::set(self, name, value)
    }

    fn new_game(&mut self) {
        self.player.new_game();
    }

    fn set_position(&mut self, fen: Option<&str>, moves: &[String]) -> Result<()> {
        let start = fen.map(parse_fen).transpose().context("the position is unchanged")?;
        self.line = Line::new(start.unwrap_or_default(), &[]);
        for (index, word) in moves.iter().enumerate() {
            let illegal =
                || format!("{word} is illegal; the position is the one after {index} plies");
            let position = self.line.position();
            if word == "0000" {
                self.line =
                    Line::new(position.clone().swap_turn().ok().with_context(illegal)?, &[]);
            } else {
                self.line.play(parse_uci(position, word).with_context(illegal)?);
            }
        }
        Ok(())
    }

    fn go(&mut self, go: &Go, signals: &Signals) -> Vec<Info> {
        go.faults.iter().take(5).for_each(|fault| uci::note(format_args!("go: {fault}")));
        let position = self.line.position();
        let mut among = vec![];
        for word in &go.search_moves {
            match parse_uci(position, word) {
                Some(played) => among.push(played),
                None => uci::note(format_args!("searchmoves: {word} is illegal")),
            }
        }
        let outlook = self.shows_outlook.then(|| self.player.searcher.evaluation().clone());
        let report =
            |so_far: &SearchResult| infos(so_far, outlook.as_deref()).iter().for_each(uci::say);
        let request = Request {
            among: &among,
            variations: self.variations,
            signals,
            report: Some(&report),
            ..Request::new(&self.line, limits(go, position.turn(), self.overhead))
        };
        let Choice { mut result, is_from_book, fault } = match go.infinite || go.mate.is_some() {
            true => Choice { result: self.player.searcher.search(&request), ..Choice::default() },
            false => self.player.choose(&request),
        };
        if let Some(fault) = fault {
            uci::note(format_args!("{fault:#}; playing by search alone"));
        }
        if is_from_book {
            uci::note("book move");
        }
        if result.variations.is_empty() {
            let score = if position.is_check() { Score::MATED } else { Score(0) };
            result.variations.push(Variation {
                moves: vec![],
                score,
                bound: Bound::Exact,
                depth: 0,
            });
        }
        infos(&result, outlook.as_deref())
    }
}
