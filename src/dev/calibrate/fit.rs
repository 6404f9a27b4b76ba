//! Finding the tilt at which each level errs as much as people do.

use anyhow::Result;
use itertools::iproduct;
use serde::Serialize;

use super::errors::{Sums, sums};
use super::report::{BITS_TOLERANCE, BLUNDER_TOLERANCE, HUNG_TOLERANCE, LOSS_TOLERANCE};
use super::{Band, Errors, Judge};
use crate::predict::{Calibration, LEVEL_NODES, LEVELS, Level, Model, Tilt, interpolated};
use crate::search::book::Book;

/// The λs that are tried: from 2 to 256, eight to each doubling.
const STEPS: usize = 57;
/// The darings that are tried with each: from a half to 8, four to each doubling.
const DARINGS: usize = 17;
/// A part of the tolerance on bits is left for the chance of another sample.
const BITS_ALLOWED: f64 = 0.6 * BITS_TOLERANCE;

/// For a level to beat the one 200 below it clearly, the logarithm of its mean loss must be this
/// much lower. Strong people's own losses fall by less.
const SPACING: f64 = 0.14;
const SPACING_TOLERANCE: f64 = 0.03;

fn tilt(step: usize, daring: usize) -> Tilt {
    Tilt {
        lambda: libm::exp2(1.0 + step as f64 / 8.0),
        daring: libm::exp2(daring as f64 / 4.0 - 1.0),
    }
}

/// Nodes at 800 and at 2400. They rise geometrically with the rating.
#[derive(Clone, Copy)]
pub struct NodeBudget(pub [u64; 2]);

impl NodeBudget {
    fn at(self, rating: u16) -> u64 {
        let [low, high] = self.0.map(|it| it as f64);
        let nodes = low * libm::pow(high / low, (f64::from(rating) - 800.0) / 1600.0);
        (nodes.round() as u64).clamp(*LEVEL_NODES.start(), *LEVEL_NODES.end())
    }
}

/// What one band showed.
#[derive(Serialize)]
pub struct Trials {
    rating: u16,
    positions: usize,
    people: Errors,
    model: Errors,
    think: Errors,
    /// People's errors with less noise.
    aim: Errors,
    /// For each λ, the daring that suits it best, and the errors with that.
    darings: Vec<f64>,
    blends: Vec<Errors>,
}

/// Few people blunder in one band, so their share of the prior's errors is pooled with the next
/// bands', which count half.
fn aim(all: &[Trials], band: &Trials) -> Errors {
    let pooled = |of: fn(&Errors) -> f64| {
        let (mut people, mut prior) = (1.0, 1.0);
        for other in all {
            let nearness = 1.0 - f64::from(other.rating.abs_diff(band.rating)) / 400.0;
            let weight = nearness.max(0.0) * other.positions as f64;
            people += weight * of(&other.people);
            prior += weight * of(&other.think);
        }
        of(&band.think) * people / prior
    };
    Errors {
        loss: pooled(|it| it.loss),
        blunders: pooled(|it| it.blunders),
        hung_pieces: pooled(|it| it.hung_pieces),
        bits: None,
    }
}

impl Trials {
    /// In squared tolerances.
    fn misfit(&self, ours: Errors) -> f64 {
        // One more case on each side keeps a small band from dividing by zero.
        let (one, aim) = (1.0 / self.positions as f64, self.aim);
        let off = |ours: f64, theirs: f64| libm::log((ours + one) / (theirs + one));
        let extra_bits = ours.bits.zip(self.model.bits).map_or(0.0, |(ours, model)| ours - model);
        let offs = [
            off(ours.loss, aim.loss) / LOSS_TOLERANCE,
            off(ours.blunders, aim.blunders) / BLUNDER_TOLERANCE,
            off(ours.hung_pieces, aim.hung_pieces) / HUNG_TOLERANCE,
            (extra_bits - BITS_ALLOWED).max(0.0) / (BITS_TOLERANCE - BITS_ALLOWED),
        ];
        // A band has many losses and few blunders, so the loss is trusted more. A hung piece is what
        // an opponent notices first.
        offs.iter().zip([5.0, 0.5, 3.0, 1.0]).map(|(off, weight)| weight * off * off).sum()
    }

    /// From the errors of every tilt.
    fn choose_darings(&mut self, grid: &[Errors]) {
        for (step, row) in grid.chunks(DARINGS).enumerate() {
            let misfit = |daring: &usize| self.misfit(row[*daring]);
            let best = (0..DARINGS).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(0);
            self.darings.push(tilt(step, best).daring);
            self.blends.push(row[best]);
        }
    }

    /// In squared tolerances too.
    fn crowding(&self, step: usize, below: &Self, below_step: usize) -> f64 {
        let rungs = f64::from(self.rating - below.rating) / 200.0;
        let fall = libm::log(below.blends[below_step].loss / self.blends[step].loss);
        ((rungs * SPACING - fall).max(0.0) / rungs / SPACING_TOLERANCE).powi(2)
    }
}

/// A step for each band, never rising, with the least misfit and crowding in all.
fn best_steps(all: &[Trials]) -> Vec<usize> {
    let cheapest = |paths: Vec<(f64, Vec<usize>)>| {
        paths.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    };
    // The best path to each step of the latest band.
    let mut paths: Vec<_> =
        (0..STEPS).map(|step| (all[0].misfit(all[0].blends[step]), vec![step])).collect();
    for (below, band) in all.iter().zip(&all[1..]) {
        let best_to = |step: usize| {
            let from = |last: usize| {
                let (cost, path) = &paths[last];
                (
                    cost + band.misfit(band.blends[step]) + band.crowding(step, below, last),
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
    model: &Model,
    judge: &Judge,
    budget: NodeBudget,
    done: impl Fn(&Band),
) -> Result<(Calibration, Vec<Trials>)> {
    let book = Book::built_in()?;
    let (mut all, mut grids) = (vec![], vec![]);
    for band in bands {
        let phases = sums(band, model, judge, |case| {
            let blend = case.blend(&book, budget.at(band.rating))?;
            let tilts = iproduct!(0..STEPS, 0..DARINGS).map(|(step, daring)| tilt(step, daring));
            let chances: Vec<_> = tilts.map(blend).chain(case.priors()).collect();
            let mut players = case.of_chances(&chances)?;
            players.push(case.of_move(case.persons_move)?);
            Ok(players)
        })?;
        let mut grid = Sums::total(&phases).means();
        let rest = grid.split_off(STEPS * DARINGS);
        all.push(Trials {
            rating: band.rating,
            positions: band.positions.len(),
            model: rest[0],
            think: rest[1],
            people: rest[2],
            aim: rest[2],
            darings: vec![],
            blends: vec![],
        });
        grids.push(grid);
        done(band);
    }
    for (index, grid) in grids.iter().enumerate() {
        all[index].aim = aim(&all, &all[index]);
        all[index].choose_darings(grid);
    }
    let steps = best_steps(&all);
    let level = |rating| {
        let fitted = |of: fn(&Trials, usize) -> f64| {
            let points = all.iter().zip(&steps).map(|(band, &step)| (band.rating, of(band, step)));
            (100.0 * interpolated(points, rating)).round() / 100.0
        };
        let lambda = fitted(|_, step| tilt(step, 0).lambda);
        let daring = fitted(|band, step| band.darings[step]);
        Level { rating, nodes: budget.at(rating), tilt: Tilt { lambda, daring } }
    };
    Ok((Calibration::new(LEVELS.step_by(200).map(level).collect()), all))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Our loss is in proportion to λ, and people's is ours at `step`, with a daring of 2.
    fn band(rating: u16, step: usize, cheap_from: usize) -> Trials {
        let errors = |(step, daring)| Errors {
            loss: tilt(step, daring).lambda,
            blunders: tilt(step, daring).lambda / 300.0,
            hung_pieces: tilt(step, daring).daring / 100.0,
            bits: Some(if step < cheap_from { 3.0 } else { 2.0 }),
        };
        let (people, model) = (errors((step, 8)), errors((STEPS, 4)));
        let (positions, darings, blends) = (3000, vec![], vec![]);
        let mut band =
            Trials { rating, positions, people, model, think: model, aim: people, darings, blends };
        band.choose_darings(&iproduct!(0..STEPS, 0..DARINGS).map(errors).collect::<Vec<_>>());
        band
    }

    #[test]
    fn levels_match_people_unless_that_costs_bits_or_crowds_them() {
        let apart = [band(800, 50, 0), band(1000, 45, 0), band(2400, 9, 0)];
        assert_eq!(best_steps(&apart), [50, 45, 9]);
        assert_eq!(apart[1].darings[45], 2.0);
        assert_eq!(best_steps(&[band(800, 50, 0), band(2400, 9, 14)]), [50, 14]);
        let crowded = best_steps(&[band(2200, 20, 0), band(2400, 20, 0)]);
        assert!(crowded[0] > crowded[1], "{crowded:?}");
    }

    #[test]
    fn a_band_borrows_from_its_neighbours_and_from_no_other() {
        let all = [band(800, 40, 0), band(1000, 32, 0), band(1400, 8, 0)];
        let [low, far] = [0, 2].map(|index| aim(&all, &all[index]).loss);
        assert!((low - (64.0 + 32.0 / 2.0) / 1.5).abs() < 0.01 && (far - 4.0).abs() < 0.01);
    }
}
