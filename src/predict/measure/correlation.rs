//! Pearson's correlation, from running sums.

#[derive(Clone, Copy, Default)]
pub struct Correlation {
    pub pairs: u64,
    sums: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Correlation {
    pub fn add(&mut self, pair: [f64; 2]) {
        self.pairs += 1;
        self.products += pair[0] * pair[1];
        for ((sum, squares), value) in self.sums.iter_mut().zip(&mut self.squares).zip(pair) {
            (*sum, *squares) = (*sum + value, *squares + value * value);
        }
    }

    /// `None` unless both values vary.
    pub fn coefficient(&self) -> Option<f64> {
        let (count, [x, y]) = (self.pairs as f64, self.sums);
        let spreads = [self.squares[0] - x * x / count, self.squares[1] - y * y / count];
        let varies = spreads.iter().all(|&spread| spread > 1e-9 * count);
        varies.then(|| (self.products - x * y / count) / (spreads[0] * spreads[1]).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_a_worked_example_and_needs_variation() {
        let of = |pairs: &[[f64; 2]]| {
            let mut sums = Correlation::default();
            pairs.iter().for_each(|&pair| sums.add(pair));
            sums.coefficient()
        };
        assert_eq!(of(&[[1.0, 1.0], [2.0, 3.0], [3.0, 2.0]]), Some(0.5));
        assert_eq!([of(&[]), of(&[[1.0, 0.1], [2.0, 0.1], [3.0, 0.1]])], [None, None]);
    }
}
