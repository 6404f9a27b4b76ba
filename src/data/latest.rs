//! The latest games of an input that may be sorted either way, or not at all.

use super::Written;
use crate::chess::Date;

pub struct Latest {
    count: usize,
    held: Vec<Written>,
    last_seen: Option<(Date, u32)>,
    /// Above zero if more games are later than the one before them than are earlier.
    trend: i64,
}

fn when(written: &Written) -> Option<(Date, u32)> {
    written.game.as_ref().map(|game| game.info.when())
}

impl Latest {
    pub fn new(count: usize) -> Self {
        Self { count, held: vec![], last_seen: None, trend: 0 }
    }

    pub fn push(&mut self, written: Written) {
        let Some(now) = when(&written) else { return };
        self.trend += self.last_seen.replace(now).map_or(0, |before| now.cmp(&before) as i64);
        self.held.push(written);
        if self.held.len() > 3 * self.count {
            self.keep(&[true, false]);
        }
    }

    /// Among games of one day, only the input's order tells which are later.
    fn keep(&mut self, is_newest_first: &[bool]) {
        let mut is_kept = vec![false; self.held.len()];
        for &is_reversed in is_newest_first {
            let mut order: Vec<_> = (0..self.held.len()).collect();
            if is_reversed {
                order.reverse();
            }
            order.sort_by_key(|&index| when(&self.held[index]));
            order.iter().rev().take(self.count).for_each(|&index| is_kept[index] = true);
        }
        let mut is_kept = is_kept.into_iter();
        self.held.retain(|_| is_kept.next() == Some(true));
    }

    /// In the order of the input.
    pub fn finish(mut self) -> Vec<Written> {
        self.keep(&[self.trend < 0]);
        self.held
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::base::Monitor;
    use crate::data::Games;

    proptest! {
        #![proptest_config(crate::testing::seeded(60))]

        #[test]
        fn the_latest_are_the_same_whichever_way_the_file_is_sorted(
            mut days in proptest::collection::vec(2..7u8, 1..60),
            count in 1..12usize,
        ) {
            days.push(1);
            days.sort();
            let game = |(round, day)| format!("[Round \"{round}\"][Date \"2024.01.0{day}\"] 1. e4 *\n");
            let all: Vec<_> = days.iter().enumerate().map(game).collect();
            let rounds = |pgn: String| -> Vec<usize> {
                let games = Games::from_pgn(pgn).last(count as u64).iter(&Monitor::new());
                games.map(|game| game.unwrap().tag("Round").unwrap().parse().unwrap()).collect()
            };
            let latest = days.len().saturating_sub(count)..days.len();
            prop_assert!(rounds(all.concat()).into_iter().eq(latest.clone()));
            prop_assert!(rounds(all.into_iter().rev().collect()).into_iter().eq(latest.rev()));
        }
    }
}
