//! When a person would give the game up, or settle for a draw.

use rand::Rng;
use shakmaty::Color;

use crate::base::random::index_at;
use crate::chess::GameResult;
use crate::model::Distribution;
use crate::search::RawScore;

/// Games also end on time or by a lost connection, whatever the position, so the search must agree.
const LOST: RawScore = RawScore(-300);
const NOT_WINNING: RawScore = RawScore(100);

/// What a person would do here instead of playing on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concession {
    /// Give up.
    Resign,
    /// Offer a draw, or take one.
    Draw,
}

/// Drawn as often as people's games end so in such a position.
pub fn concession(
    prediction: &Distribution,
    mover: Color,
    score: RawScore,
    random: &mut impl Rng,
) -> Option<Concession> {
    let result = GameResult::ALL[index_at(prediction.results.map(f64::from), random.random())?];
    match result {
        GameResult::Draw if score <= NOT_WINNING => Some(Concession::Draw),
        _ => (result == GameResult::won_by(!mover) && score <= LOST).then_some(Concession::Resign),
    }
}
