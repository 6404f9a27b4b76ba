//! Intervals by resampling whole games, since the plies of one game are not independent.

use rand::Rng;
use rayon::prelude::*;

const RESAMPLES: usize = 1000;

/// The 95% interval of the ratio of the sums of `(bits, plies)`. `None` for fewer than two games.
pub fn ratio_interval(games: &[(f64, f64)], seed: u64) -> Option<[f64; 2]> {
    if games.len() < 2 {
        return None;
    }
    let resample = |stream: usize| {
        let mut random = crate::base::random::stream(seed, stream as u64);
        let drawn = games.iter().map(|_| games[random.random_range(0..games.len())]);
        let (bits, plies) = drawn.fold((0.0, 0.0), |sum, game| (sum.0 + game.0, sum.1 + game.1));
        bits / plies
    };
    let mut ratios: Vec<f64> = (0..RESAMPLES).into_par_iter().map(resample).collect();
    ratios.sort_by(f64::total_cmp);
    Some([ratios[RESAMPLES / 40], ratios[RESAMPLES - 1 - RESAMPLES / 40]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_normal_approximation() {
        // Mean 2, standard deviation 1, 400 games: 2 ± 0.098.
        let games: Vec<_> =
            (0..400).map(|n| (if n % 2 == 0 { 10.0 } else { 30.0 }, 10.0)).collect();
        let [low, high] = ratio_interval(&games, 0).unwrap();
        assert!((low - 1.902).abs() < 0.015 && (high - 2.098).abs() < 0.015, "{low} {high}");
        assert_eq!(ratio_interval(&games[..1], 0), None);
    }
}
