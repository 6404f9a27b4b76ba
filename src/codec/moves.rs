//! A game's moves, its end and its result, coded by a model.

use anyhow::{Result, ensure};
use shakmaty::Move;

use super::header::Header;
use super::{Decoder, Encoder};
use crate::chess::{GameResult, Line};
use crate::model::{Distribution, Predictor, Transformer};

/// The rest of a longer game is text.
pub const MAX_PLIES: usize = 20_000;
/// Before each ply, one of these symbols is coded: each result, then these two.
const NO_RESULT: usize = 3;
const GOES_ON: usize = 4;

#[derive(Default)]
pub struct Played {
    pub moves: Vec<Move>,
    pub result: Option<GameResult>,
}

/// In bits.
#[derive(Clone, Copy, Default)]
pub struct Costs {
    pub moves: f64,
    pub endings: f64,
}

/// Never zero, so that anything can be coded.
pub fn weight(probability: f32) -> u32 {
    1 + (probability * (1 << 24) as f32) as u32
}

fn move_weights(prediction: &Distribution) -> Vec<u32> {
    prediction.probabilities.iter().copied().map(weight).collect()
}

fn ending_weights(prediction: &Distribution) -> [u32; 5] {
    let [white, draw, black] = prediction.results;
    let goes_on = if prediction.moves.is_empty() { 0 } else { weight(1.0 - white - draw - black) };
    [weight(white), weight(draw), weight(black), 1 << 12, goes_on]
}

fn encode_symbol(encoder: &mut Encoder, weights: &[u32], symbol: usize) -> f64 {
    encoder.encode(weights, symbol);
    (weights.iter().copied().map(f64::from).sum::<f64>() / f64::from(weights[symbol])).log2()
}

pub fn encode(
    model: &Transformer,
    header: &Header,
    played: &Played,
    encoder: &mut Encoder,
    costs: &mut Costs,
) -> Result<()> {
    let line = Line::new(header.start.clone(), &played.moves);
    let mut predictor = Predictor::new(model, Some(header.condition()));
    for (ply, prediction) in predictor.predict_all(&line)?.iter().enumerate() {
        let next = prediction.moves.iter().position(|legal| Some(legal) == played.moves.get(ply));
        let ending = next.map_or(played.result.map_or(NO_RESULT, |it| it as usize), |_| GOES_ON);
        costs.endings += encode_symbol(encoder, &ending_weights(prediction), ending);
        if let Some(index) = next {
            costs.moves += encode_symbol(encoder, &move_weights(prediction), index);
        }
    }
    Ok(())
}

pub fn decode(
    model: &Transformer,
    header: &Header,
    decoder: &mut Decoder<impl Iterator<Item = u8>>,
) -> Result<Played> {
    let mut line = Line::new(header.start.clone(), &[]);
    let mut predictor = Predictor::new(model, Some(header.condition()));
    loop {
        let prediction = predictor.predict(&line)?;
        let ending = decoder.decode(&ending_weights(prediction));
        if ending != GOES_ON {
            return Ok(Played {
                moves: line.moves().to_vec(),
                result: GameResult::ALL.get(ending).copied(),
            });
        }
        ensure!(line.moves().len() < MAX_PLIES, "a game never ends");
        line.play(prediction.moves[decoder.decode(&move_weights(prediction))]);
    }
}
