//! People, the blend and its rivals, on the same positions.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::errors::means;
use super::{Band, Errors, Judge};
use crate::base::random::stream;
use crate::model::LoadedModel;
use crate::player::{Calibration, Methods, Opening};

/// With fewer positions, a band's figures are mostly noise.
const FEWEST_JUDGED: usize = 3000;
/// The lowest `UCI_Elo` that Stockfish takes.
const WEAKEST_JUDGE: u16 = 1350;

#[derive(Serialize)]
pub struct Row {
    pub rating: u16,
    pub positions: usize,
    pub people: Errors,
    pub human: Errors,
    /// At temperature 1.
    pub model: Errors,
    pub classic: Option<Errors>,
    /// Under its own `UCI_Elo`.
    pub judge: Option<Errors>,
    /// The targets that the blend misses. `None` for a band too small to tell.
    pub misses: Option<Vec<&'static str>>,
}

/// How far the blend may be from people, as a share of their figure.
pub const LOSS_TOLERANCE: f64 = 0.15;
pub const BLUNDER_TOLERANCE: f64 = 0.25;
/// The bits that it may spend beyond the model's.
pub const BITS_TOLERANCE: f64 = 0.03;
/// From this rating up, it must hang fewer pieces than the model.
const CAREFUL_FROM: u16 = 1800;

fn misses(rating: u16, people: Errors, human: Errors, model: Errors) -> Vec<&'static str> {
    let is_near = |ours: f64, theirs: f64, share: f64| (ours - theirs).abs() <= share * theirs;
    let targets = [
        ("loss", is_near(human.loss, people.loss, LOSS_TOLERANCE)),
        ("blunders", is_near(human.blunders, people.blunders, BLUNDER_TOLERANCE)),
        ("bits", human.bits <= model.bits.map(|bits| bits + BITS_TOLERANCE)),
        ("hung_pieces", rating < CAREFUL_FROM || human.hung_pieces < model.hung_pieces),
    ];
    targets.into_iter().filter(|target| !target.1).map(|target| target.0).collect()
}

pub fn report(
    band: &Band,
    model: &Arc<LoadedModel>,
    calibration: &Calibration,
    judge: &Judge,
    with_rivals: bool,
) -> Result<Row> {
    let (rating, opening) = (band.rating, Opening::built_in()?);
    let level = calibration.level(rating);
    let means = means(band, model, judge, |case, analyst| {
        let blend = case.blend(analyst, &opening, level.nodes).chances(level.lambda);
        let mut players = case.of_chances(&[blend, case.prior()])?;
        players.push(case.of_move(case.persons_move)?);
        if with_rivals {
            let (seed, mut analysis) = (case.line.fingerprint(), analyst.begin(case.request()));
            players.push(case.of_move(Methods::default().choose(
                &mut analysis,
                rating,
                seed,
                &mut stream(seed, 0),
            ))?);
        }
        if with_rivals && rating >= WEAKEST_JUDGE {
            players.push(case.of_move(judge.weakened(&case.line, rating)?)?);
        }
        Ok(players)
    })?;
    let (human, model, people, positions) = (means[0], means[1], means[2], band.positions.len());
    let misses = (positions >= FEWEST_JUDGED).then(|| misses(rating, people, human, model));
    Ok(Row {
        rating,
        positions,
        people,
        human,
        model,
        classic: means.get(3).copied(),
        judge: means.get(4).copied(),
        misses,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_can_be_missed() {
        let people = Errors { loss: 4.0, blunders: 0.04, hung_pieces: 0.03, bits: Some(2.0) };
        let near = Errors { loss: 4.5, blunders: 0.031, hung_pieces: 0.02, bits: Some(2.02) };
        let far = Errors { loss: 3.3, blunders: 0.051, hung_pieces: 0.03, bits: Some(2.04) };
        assert!(misses(1800, people, near, people).is_empty());
        assert_eq!(misses(1800, people, far, people), ["loss", "blunders", "bits", "hung_pieces"]);
        assert_eq!(misses(1600, people, far, people).len(), 3);
    }
}
