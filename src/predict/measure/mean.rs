//! A mean over plies with its interval, in constant memory. Games are the independent units.

/// Student's t for a 95% interval. Beyond the table, the expansion errs by under 0.002.
pub fn t_quantile(degrees: usize) -> f64 {
    let inverse = 1.0 / degrees as f64;
    let expansion = 1.96 + inverse * (2.372 + inverse * (2.822 + inverse * 2.9));
    [f64::INFINITY, 12.706, 4.303, 3.182, 2.776].get(degrees).copied().unwrap_or(expansion)
}

#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub count: u64,
    sum: f64,
    pub games: usize,
    /// The latest game: its number, its sum and its count.
    open: (usize, f64, f64),
    /// Over the earlier games: sum², sum × count and count².
    products: [f64; 3],
}

impl Mean {
    /// A game's values must come together.
    pub fn add(&mut self, game: usize, value: f64) {
        if self.games == 0 || game != self.open.0 {
            (self.products, self.open) = (self.all_products(), (game, 0.0, 0.0));
            self.games += 1;
        }
        self.open = (game, self.open.1 + value, self.open.2 + 1.0);
        self.sum += value;
        self.count += 1;
    }

    fn all_products(&self) -> [f64; 3] {
        let ((_, sum, count), [sums, mixed, counts]) = (self.open, self.products);
        [sums + sum * sum, mixed + sum * count, counts + count * count]
    }

    pub fn value(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// Half the 95% interval, from the cluster-robust standard error. `None` for one game.
    pub fn margin(&self) -> Option<f64> {
        let ([sums, mixed, counts], mean) = (self.all_products(), self.value());
        let residuals = (sums - 2.0 * mean * mixed + mean * mean * counts).max(0.0);
        let degrees = self.games.checked_sub(1).filter(|&it| it > 0)?;
        let variance = residuals * self.games as f64 / degrees as f64;
        Some(t_quantile(degrees) * variance.sqrt() / self.count as f64)
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        self.margin().map(|margin| [self.value() - margin, self.value() + margin])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plies_that_repeat_within_a_game_narrow_nothing() {
        // The values 1, 2, 3, 4, 5 and 9 have a standard deviation of 2.828, and t is 2.571.
        for repeats in [1, 50] {
            let mut mean = Mean::default();
            for (game, value) in [1.0, 2.0, 3.0, 4.0, 5.0, 9.0].into_iter().enumerate() {
                assert_eq!(mean.interval().is_some(), game > 1);
                (0..repeats).for_each(|_| mean.add(game, value));
            }
            assert_eq!(mean.value(), 4.0);
            assert!((mean.margin().unwrap() - 2.969).abs() < 0.003);
        }
    }
}
