//! How much stronger a fit has made a model at ratings that are not its player's.

use anyhow::Result;
use rayon::prelude::*;

use crate::base::Monitor;
use crate::chess::{GameRecord, Line};
use crate::data::Filter;
use crate::model::{Condition, Distribution, Predictor, Transformer};
use crate::search::{Request, ShortSearch, StopRules};

/// The fitted model is tried at the first of these, and its base at all three.
const RATINGS: [u16; 3] = [1200, 900, 1500];
const MOST_GAMES: usize = 50;
const NODES: u64 = 1000;
/// A move that no model gives so much is not searched.
const PLAUSIBLE: f32 = 0.004;
/// So many games count as much as the belief that there is no edge.
const DOUBT: f64 = 2.0;
const LARGEST: f64 = 300.0;

/// The winning chances that each prediction expects to lose.
fn losses(line: &Line, ply: usize, predictions: [&Distribution; 4]) -> Result<[f64; 4]> {
    let is_plausible =
        |played: &_| predictions.iter().any(|it| it.probability_of(*played) >= PLAUSIBLE);
    let moves: Vec<_> = predictions[0].moves.iter().copied().filter(is_plausible).collect();
    let line = line.for_search(ply);
    let found = ShortSearch::run(Request::new(&line, StopRules::default()), |it| {
        it.each_of(&moves, NODES)
    })?;
    let best = found.iter().map(|it| it.score.winning_chances()).fold(0.0, f64::max);
    Ok(predictions.map(|prediction| {
        let chance = |played| f64::from(prediction.probability_of(played));
        found.iter().map(|it| chance(it.moves[0]) * (best - it.score.winning_chances())).sum()
    }))
}

/// In points of rating, by the losses to expect in the player's positions. The fit must not have seen the games.
pub fn edge(
    [base, fitted]: [&Transformer; 2],
    games: &[GameRecord],
    filter: &Filter,
    monitor: &Monitor,
) -> Result<i16> {
    let games = &games[games.len().saturating_sub(MOST_GAMES)..];
    let of_game = |game: &GameRecord| {
        monitor.check()?;
        let (line, mut sums) = (Line::new(game.start(), &game.moves), [0.0; 4]);
        let told = |rating| Condition::new().rating(rating).time_control(game.info.time_control);
        let predict = |model, rating| {
            Predictor::new(model, Some(told(rating))).predict_all(&line).map(Vec::from)
        };
        let [middle, low, high] = RATINGS.map(|rating| predict(base, rating));
        let all = [predict(fitted, RATINGS[0])?, middle?, low?, high?];
        for ply in
            (0..game.moves.len()).filter(|&ply| filter.side(&game.info) == Some(game.mover(ply)))
        {
            let found = losses(&line, ply, all.each_ref().map(|it| &it[ply]))?;
            sums.iter_mut().zip(found).for_each(|(sum, loss)| *sum += loss);
        }
        Ok(sums)
    };
    let sums = games.par_iter().map(of_game).collect::<Result<Vec<_>>>()?;
    let [own, middle, low, high] =
        [0, 1, 2, 3].map(|index| libm::log(1.0 + sums.iter().map(|it| it[index]).sum::<f64>()));
    // A base that plays alike at every rating gives no scale.
    let points = if low > high {
        (middle - own) / (low - high) * f64::from(RATINGS[2] - RATINGS[1])
    } else {
        0.0
    };
    Ok((points * games.len() as f64 / (games.len() as f64 + DOUBT)).clamp(-LARGEST, LARGEST) as i16)
}
