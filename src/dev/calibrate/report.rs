//! People, the blend and its rivals, on the same positions.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::errors::{Sums, sums};
use super::{Band, Errors, Judge};
use crate::base::random::stream;
use crate::chess::Phase;
use crate::play::Methods;
use crate::predict::Model;
use crate::search::ShortSearch;
use crate::search::book::Book;

/// With fewer positions, a band's figures are mostly noise.
const FEWEST_JUDGED: usize = 2000;
/// The lowest `UCI_Elo` that Stockfish takes.
const WEAKEST_JUDGE: u16 = 1350;

/// The players' errors in some positions.
#[derive(Serialize)]
pub struct Players {
    pub positions: usize,
    pub people: Errors,
    pub human: Errors,
    /// Half the 95% interval of the difference between those two.
    pub margin: Errors,
    /// At temperature 1.
    pub model: Errors,
    /// The same, with the correction.
    pub think: Errors,
    pub classic: Option<Errors>,
    /// Under its own `UCI_Elo`.
    pub judge: Option<Errors>,
}

#[derive(Serialize)]
pub struct Row {
    pub rating: u16,
    #[serde(flatten)]
    pub players: Players,
    /// The targets that the blend misses. `None` for a band too small to tell.
    pub misses: Option<Vec<&'static str>>,
    /// Those in which the band has a position.
    pub by_phase: BTreeMap<Phase, Players>,
}

/// How far the blend may be from people, as a share of their figure, unless it is within the margin.
pub const LOSS_TOLERANCE: f64 = 0.10;
pub const BLUNDER_TOLERANCE: f64 = 0.10;
pub const HUNG_TOLERANCE: f64 = 0.25;
/// The bits that it may spend beyond the model's.
pub const BITS_TOLERANCE: f64 = 0.03;

fn misses(people: Errors, human: Errors, margin: Errors, model: Errors) -> Vec<&'static str> {
    let is_near = |of: fn(Errors) -> f64, share: f64| {
        (of(human) - of(people)).abs() <= of(margin).max(share * of(people))
    };
    let targets = [
        ("loss", is_near(|it| it.loss, LOSS_TOLERANCE)),
        ("blunders", is_near(|it| it.blunders, BLUNDER_TOLERANCE)),
        ("bits", human.bits <= model.bits.map(|bits| bits + BITS_TOLERANCE)),
        ("hung_pieces", is_near(|it| it.hung_pieces, HUNG_TOLERANCE)),
    ];
    targets.into_iter().filter(|target| !target.1).map(|target| target.0).collect()
}

fn squared_gap(one: f64, other: f64) -> f64 {
    (one - other).powi(2)
}

impl Players {
    /// In the order in which [`report`] judges them.
    fn new(sums: &Sums) -> Self {
        let means = sums.means();
        Self {
            positions: sums.positions,
            human: means[0],
            model: means[1],
            think: means[2],
            people: means[3],
            margin: means[4].combined(
                means[0].combined(means[3], squared_gap),
                |square, of_means| {
                    1.96 * ((square - of_means).max(0.0) / sums.positions as f64).sqrt()
                },
            ),
            classic: means.get(5).copied(),
            judge: means.get(6).copied(),
        }
    }
}

pub fn report(band: &Band, model: &Model, judge: &Judge, with_rivals: bool) -> Result<Row> {
    let (rating, book) = (band.rating, Book::built_in()?);
    let level = model.levels()?.level(rating);
    let phases = sums(band, model, judge, |case| {
        let blend = case.blend(&book, level.nodes)?(level.tilt);
        let [model, think] = case.priors();
        let mut players = case.of_chances(&[blend, model, think])?;
        players.push(case.of_move(case.persons_move)?);
        players.push(players[0].combined(players[3], squared_gap));
        if with_rivals {
            let seed = case.line.fingerprint();
            let classic = |it: &mut ShortSearch| {
                Methods::default().choose(it, rating, seed, &mut stream(seed, 0))
            };
            players.push(case.of_move(ShortSearch::run(case.request(), classic)?)?);
        }
        if with_rivals && rating >= WEAKEST_JUDGE {
            players.push(case.of_move(judge.weakened(&case.line, rating)?)?);
        }
        Ok(players)
    })?;
    let players = Players::new(&Sums::total(&phases));
    let Players { positions, people, human, margin, model, .. } = players;
    let by_phase = Phase::ALL.into_iter().zip(&phases).filter(|it| it.1.positions > 0);
    Ok(Row {
        rating,
        players,
        misses: (positions >= FEWEST_JUDGED).then(|| misses(people, human, margin, model)),
        by_phase: by_phase.map(|(phase, sums)| (phase, Players::new(sums))).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_can_be_missed() {
        let people = Errors { loss: 4.0, blunders: 0.04, hung_pieces: 0.03, bits: Some(2.0) };
        let near = Errors { loss: 4.3, blunders: 0.037, hung_pieces: 0.037, bits: Some(2.02) };
        let far = Errors { loss: 3.5, blunders: 0.051, hung_pieces: 0.022, bits: Some(2.04) };
        assert!(misses(people, near, Errors::default(), people).is_empty());
        assert_eq!(
            misses(people, far, Errors::default(), people),
            ["loss", "blunders", "bits", "hung_pieces"]
        );
        let margin = Errors { loss: 0.4, blunders: 0.012, ..Errors::default() };
        assert_eq!(misses(people, far, margin, people), ["loss", "bits", "hung_pieces"]);
    }
}
