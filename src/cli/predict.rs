//! `plywood predict`

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::options::{ModelFlag, PlayerFlags, PositionFlags};
use super::output::Format;
use crate::Candidate;
use crate::chess::{Ending, GameResult, notation};
use crate::model::Predictor;
use crate::player::LEVELS;

/// In the table by rating, a move is shown if it is ever this likely.
const SHOWN: f32 = 0.02;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    position: PositionFlags,
    #[command(flatten)]
    players: PlayerFlags,
    /// Show how the moves change from 800 to 2400
    #[arg(long, conflicts_with_all = ["elo", "white_elo", "black_elo", "tier"])]
    by_rating: bool,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct AtRating {
    elo: u16,
    moves: Vec<Candidate>,
}

#[derive(Serialize)]
struct Output {
    fen: String,
    moves: Vec<Candidate>,
    /// The probability that the game ends here with each result.
    result_next: BTreeMap<&'static str, f32>,
    /// The probability of each result in the end.
    outcome: Option<BTreeMap<&'static str, f32>>,
    game_over: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by_rating: Vec<AtRating>,
}

fn by_result(probabilities: [f32; 3]) -> BTreeMap<&'static str, f32> {
    GameResult::ALL.map(GameResult::as_str).into_iter().zip(probabilities).collect()
}

impl Args {
    pub fn run(self) -> Result<()> {
        let line = self.position.line()?;
        let model = self.model.open()?;
        let mut predictor = Predictor::new(&model, Some(self.players.condition(&model)));
        let prediction = predictor.predict(&line)?;
        let mut by_rating = vec![];
        for elo in LEVELS.step_by(200).filter(|_| self.by_rating) {
            let mut predictor =
                Predictor::new(&model, Some(self.players.at(elo).condition(&model)));
            by_rating
                .push(AtRating { elo, moves: Candidate::all(&line, predictor.predict(&line)?) });
        }
        let certain =
            |ending: Ending| GameResult::ALL.map(|result| f32::from(result == ending.result()));
        let settled = line.ending().map(certain);
        let output = Output {
            fen: notation::fen(line.position()),
            moves: Candidate::all(&line, prediction),
            by_rating,
            result_next: by_result(settled.unwrap_or(prediction.results)),
            outcome: settled.or(prediction.outcome).map(by_result),
            game_over: line.ending().map(Ending::as_str),
        };
        self.format.print(&output, || {
            if self.by_rating && !output.moves.is_empty() {
                describe_ratings(&output)
            } else {
                describe(&output)
            }
        })
    }
}

fn describe_ratings(output: &Output) -> String {
    let heads: String = output.by_rating.iter().map(|it| format!("{:>7}", it.elo)).collect();
    let rows = output.moves.iter().filter_map(|Candidate { san, .. }| {
        let same = output.by_rating.iter().flat_map(|it| &it.moves).filter(|it| it.san == *san);
        let cells: String =
            same.clone().map(|it| format!("{:>6.1}%", 100.0 * it.probability)).collect();
        same.clone().any(|it| it.probability >= SHOWN).then(|| format!("\n{san:<8}{cells}"))
    });
    format!("{:<8}{heads}{}", "", rows.collect::<String>())
}

fn describe(output: &Output) -> String {
    let rows = output.moves.iter().map(|Candidate { uci, san, probability }| {
        format!(
            "{san:<8}{uci:<7}{:>7.2}%{:>7.2} bits",
            100.0 * probability,
            probability.log2().abs()
        )
    });
    let ending = output.game_over.map(|cause| format!("the game is over: {cause}"));
    let outcome = output.outcome.as_ref().map(|shares| {
        let [white, draw, black] = GameResult::ALL.map(|result| 100.0 * shares[result.as_str()]);
        format!("White wins {white:.0}%, draw {draw:.0}%, Black wins {black:.0}%")
    });
    ending.or(outcome).into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}
