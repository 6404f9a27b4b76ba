//! Finding the λ at which each level errs as much as people do.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::errors::means;
use super::report::{BITS_TOLERANCE, BLUNDER_TOLERANCE, LOSS_TOLERANCE};
use super::{Band, Errors, Judge};
use crate::model::Model;
use crate::player::{Calibration, LEVELS, Level, Opening, interpolated};

/// The λs that are tried: from 2 to 256, eight to each doubling.
const STEPS: usize = 57;
/// A part of the tolerance on bits is left for the chance of another sample.
const BITS_ALLOWED: f64 = 0.6 * BITS_TOLERANCE;

fn lambda(step: usize) -> f64 {
    libm::exp2(1.0 + step as f64 / 8.0)
}

/// Nodes for the weakest level and the strongest; those between rise geometrically.
#[derive(Clone, Copy)]
pub struct Budget(pub [u64; 2]);

impl Budget {
    fn at(self, rating: u16) -> u64 {
        let ends =
            [*LEVELS.start(), *LEVELS.end()].into_iter().zip(self.0.map(|it| libm::log(it as f64)));
        libm::exp(interpolated(ends, rating)).round() as u64
    }
}

/// What one band showed.
#[derive(Serialize)]
pub struct Trials {
    rating: u16,
    positions: usize,
    people: Errors,
    model: Errors,
    /// For each λ.
    blends: Vec<Errors>,
}

impl Trials {
    /// In squared tolerances, for each position.
    fn misfit(&self, step: usize) -> f64 {
        let (ours, people) = (self.blends[step], self.people);
        // One more case on each side keeps a small band from dividing by zero.
        let one = 1.0 / self.positions as f64;
        let off = |ours: f64, theirs: f64| libm::log((ours + one) / (theirs + one));
        let extra_bits = ours.bits.zip(self.model.bits).map_or(0.0, |(ours, model)| ours - model);
        let offs = [
            off(ours.loss, people.loss) / LOSS_TOLERANCE,
            off(ours.blunders, people.blunders) / BLUNDER_TOLERANCE,
            (extra_bits - BITS_ALLOWED).max(0.0) / (BITS_TOLERANCE - BITS_ALLOWED),
        ];
        self.positions as f64 * offs.iter().map(|off| off * off).sum::<f64>()
    }
}

/// The parabola through these steps at the weakest, the middle and the strongest level.
fn step_at([weakest, middle, strongest]: [usize; 3], rating: u16) -> usize {
    let x =
        2.0 * f64::from(rating - LEVELS.start()) / f64::from(LEVELS.end() - LEVELS.start()) - 1.0;
    let step = weakest as f64 * x * (x - 1.0) / 2.0
        + middle as f64 * (1.0 - x * x)
        + strongest as f64 * x * (x + 1.0) / 2.0;
    (step.round() as usize).clamp(strongest, weakest)
}

/// One falling curve for all the bands, since any one band has too few blunders to go by.
fn best_curve(all: &[Trials]) -> [usize; 3] {
    let misfits: Vec<Vec<f64>> =
        all.iter().map(|it| (0..STEPS).map(|step| it.misfit(step)).collect()).collect();
    let misfit = |curve| {
        all.iter()
            .zip(&misfits)
            .map(|(it, misfits)| misfits[step_at(curve, it.rating)])
            .sum::<f64>()
    };
    let curves =
        (0..STEPS).flat_map(|a| (0..=a).flat_map(move |b| (0..=b).map(move |c| [a, b, c])));
    // Where bands are missing many curves fit alike, and the flattest claims least.
    let ranked = curves.map(|curve| (misfit(curve), curve[0] - curve[2], curve));
    ranked.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map_or([0; 3], |it| it.2)
}

pub fn fit(
    bands: &[Band],
    model: &Arc<Model>,
    judge: &Judge,
    budget: Budget,
    done: impl Fn(&Band),
) -> Result<(Calibration, Vec<Trials>)> {
    let opening = Opening::built_in()?;
    let mut all = vec![];
    for band in bands {
        let mut blends = means(band, model, judge, |case, analyst| {
            let blend = case.blend(analyst, &opening, budget.at(band.rating));
            let mut chances: Vec<_> = (0..STEPS).map(|step| blend.chances(lambda(step))).collect();
            chances.push(case.prior());
            let mut players = case.of_chances(&chances)?;
            players.push(case.of_move(case.persons_move)?);
            Ok(players)
        })?;
        let rest = blends.split_off(STEPS);
        all.push(Trials {
            rating: band.rating,
            positions: band.positions.len(),
            model: rest[0],
            people: rest[1],
            blends,
        });
        done(band);
    }
    let curve = best_curve(&all);
    let level = |rating| Level {
        rating,
        nodes: budget.at(rating),
        lambda: (10.0 * lambda(step_at(curve, rating))).round() / 10.0,
    };
    Ok((Calibration::new(LEVELS.step_by(200).map(level).collect()), all))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_that_matches_people_is_found_unless_it_costs_bits() {
        let truth = [50, 24, 10];
        let trials = |cheap_from: usize| -> Vec<_> {
            let errors = |step: usize| Errors {
                loss: 1.0 + step as f64,
                blunders: 0.01 + step as f64 / 500.0,
                hung_pieces: 0.0,
                bits: Some(if step < cheap_from { 3.0 } else { 2.0 }),
            };
            let band = |rating| Trials {
                rating,
                positions: 3000,
                people: errors(step_at(truth, rating)),
                model: errors(STEPS),
                blends: (0..STEPS).map(errors).collect(),
            };
            LEVELS.step_by(200).map(band).collect()
        };
        assert_eq!(best_curve(&trials(0)), truth);
        assert_eq!(best_curve(&trials(14))[2], 14);
    }
}
