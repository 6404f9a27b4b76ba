//! `plywood predict`

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use shakmaty::san::SanPlus;

use super::options::{ModelFlag, PlayerFlags, PositionFlags};
use super::output::Format;
use crate::chess::{Ending, GameResult, notation};
use crate::model::Predictor;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    position: PositionFlags,
    #[command(flatten)]
    players: PlayerFlags,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Candidate {
    uci: String,
    san: String,
    probability: f32,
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
        let candidates = prediction.moves.iter().zip(&prediction.probabilities);
        let mut moves: Vec<Candidate> = candidates
            .map(|(&legal, &probability)| Candidate {
                uci: notation::uci(legal),
                san: SanPlus::from_move(line.position().clone(), legal).to_string(),
                probability,
            })
            .collect();
        moves.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let certain =
            |ending: Ending| GameResult::ALL.map(|result| f32::from(result == ending.result()));
        let settled = line.ending().map(certain);
        let output = Output {
            fen: notation::fen(line.position()),
            moves,
            result_next: by_result(settled.unwrap_or(prediction.results)),
            outcome: settled.or(prediction.outcome).map(by_result),
            game_over: line.ending().map(Ending::as_str),
        };
        self.format.print(&output, || describe(&output))
    }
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
