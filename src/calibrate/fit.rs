//! Finding the λ at which each level errs as much as people do.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::errors::means;
use super::report::{BITS_TOLERANCE, BLUNDER_TOLERANCE, LOSS_TOLERANCE};
use super::{Band, Errors, Judge};
use crate::model::LoadedModel;
use crate::player::{Calibration, LEVELS, Level, Opening, interpolated};

/// The λs that are tried: from 2 to 256, eight to each doubling.
const STEPS: usize = 57;
/// A part of the tolerance on bits is left for the chance of another sample.
const BITS_ALLOWED: f64 = 0.6 * BITS_TOLERANCE;

/// For a level to beat the one 200 below it clearly, the logarithm of its mean loss must be this
/// much lower: up to `WIDER_ABOVE`, and beyond. Strong people's own losses fall by less.
const SPACINGS: [f64; 2] = [0.13, 0.17];
const WIDER_ABOVE: u16 = 1400;
const SPACING_TOLERANCE: f64 = 0.02;

fn lambda(step: usize) -> f64 {
    libm::exp2(1.0 + step as f64 / 8.0)
}

/// Nodes for the weakest level and the strongest; those between rise geometrically.
#[derive(Clone, Copy)]
pub struct NodeBudget(pub [u64; 2]);

impl NodeBudget {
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
    /// In squared tolerances.
    fn misfit(&self, step: usize) -> f64 {
        let (ours, people) = (self.blends[step], self.people);
        // One more case on each side keeps a small band from dividing by zero.
        let one = 1.0 / self.positions as f64;
        let off = |ours: f64, theirs: f64| libm::log((ours + one) / (theirs + one));
        let extra_bits = ours.bits.zip(self.model.bits).map_or(0.0, |(ours, model)| ours - model);
        let offs = [
            // A band has many losses and few blunders, so the loss is trusted more.
            2.0 * off(ours.loss, people.loss) / LOSS_TOLERANCE,
            off(ours.blunders, people.blunders) / BLUNDER_TOLERANCE,
            (extra_bits - BITS_ALLOWED).max(0.0) / (BITS_TOLERANCE - BITS_ALLOWED),
        ];
        offs.iter().map(|off| off * off).sum()
    }

    /// In squared tolerances too.
    fn crowding(&self, step: usize, below: &Self, below_step: usize) -> f64 {
        let rungs = f64::from(self.rating - below.rating) / 200.0;
        let wanted = rungs * SPACINGS[usize::from(self.rating > WIDER_ABOVE)];
        let fall = libm::log(below.blends[below_step].loss / self.blends[step].loss);
        ((wanted - fall).max(0.0) / rungs / SPACING_TOLERANCE).powi(2)
    }
}

/// A step for each band, never rising, with the least misfit and crowding in all.
fn best_steps(all: &[Trials]) -> Vec<usize> {
    let cheapest = |paths: Vec<(f64, Vec<usize>)>| {
        paths.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    };
    // The best path to each step of the latest band.
    let mut paths: Vec<_> = (0..STEPS).map(|step| (all[0].misfit(step), vec![step])).collect();
    for (below, band) in all.iter().zip(&all[1..]) {
        let best_to = |step: usize| {
            let from = |last: usize| {
                let (cost, path) = &paths[last];
                (
                    cost + band.misfit(step) + band.crowding(step, below, last),
                    [&path[..], &[step]].concat(),
                )
            };
            cheapest((step..STEPS).map(from).collect())
        };
        paths = (0..STEPS).map(best_to).collect();
    }
    cheapest(paths).1
}

/// There must be a band.
pub fn fit(
    bands: &[Band],
    model: &Arc<LoadedModel>,
    judge: &Judge,
    budget: NodeBudget,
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
    let fitted: Vec<_> =
        all.iter().map(|it| it.rating).zip(best_steps(&all).into_iter().map(lambda)).collect();
    let level = |rating| Level {
        rating,
        nodes: budget.at(rating),
        lambda: (10.0 * interpolated(fitted.iter().copied(), rating)).round() / 10.0,
    };
    Ok((Calibration::new(LEVELS.step_by(200).map(level).collect()), all))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Our loss is in proportion to λ, and people's is ours at `step`.
    fn band(rating: u16, step: usize, cheap_from: usize) -> Trials {
        let errors = |step: usize| Errors {
            loss: lambda(step),
            blunders: lambda(step) / 300.0,
            hung_pieces: 0.0,
            bits: Some(if step < cheap_from { 3.0 } else { 2.0 }),
        };
        Trials {
            rating,
            positions: 3000,
            people: errors(step),
            model: errors(STEPS),
            blends: (0..STEPS).map(errors).collect(),
        }
    }

    #[test]
    fn levels_match_people_unless_that_costs_bits_or_crowds_them() {
        assert_eq!(
            best_steps(&[band(800, 50, 0), band(1000, 45, 0), band(2400, 9, 0)]),
            [50, 45, 9]
        );
        assert_eq!(best_steps(&[band(800, 50, 0), band(2400, 9, 14)]), [50, 14]);
        assert_eq!(best_steps(&[band(2200, 20, 0), band(2400, 20, 0)]), [21, 19]);
    }
}
