//! Bits per ply for each slice of the plies, as a chart and a table.

use std::collections::BTreeMap;

use super::{Mean, Slice};
use crate::data::html::{Series, Table, interval_text};

pub const MOVES_REMARK: &str =
    "Past move 40, five moves make a point, and all past move 80 make the last.";

/// The first move of the slice that a ply is in, and its last if it has one.
pub fn moves_around(ply: usize) -> (u32, Option<u32>) {
    match (ply / 2 + 1).min(81) as u32 {
        number @ ..=40 => (number, Some(number)),
        81 => (81, None),
        number => ((number - 1) / 5 * 5 + 1, Some(number.div_ceil(5) * 5)),
    }
}

pub struct Row {
    name: String,
    /// Where it is drawn, if it is.
    place: Option<f64>,
    plies: u64,
    bits: f64,
    interval: Option<[f64; 2]>,
}

impl Row {
    /// A slice whose name starts with a number is drawn there.
    pub fn of(slice: &Slice) -> Self {
        let number = slice.name.split('-').next().and_then(|it| it.parse().ok());
        let (name, interval) = (slice.name.clone(), slice.interval);
        let (plies, bits) = (slice.figures.plies, slice.figures.bits_per_ply);
        Self { name, place: number, plies, bits, interval }
    }
}

/// By the lowest and the highest value in each.
#[derive(Default)]
pub struct Slices(BTreeMap<(u32, Option<u32>), Mean>);

impl Slices {
    pub fn add(&mut self, slice: (u32, Option<u32>), game: usize, bits: f64) {
        self.0.entry(slice).or_default().add(game, bits);
    }

    pub fn named(&self, name: impl Fn((u32, Option<u32>)) -> String) -> Vec<Row> {
        let row = |(&slice, mean): (&(u32, _), &Mean)| Row {
            name: name(slice),
            place: Some(slice.0.into()),
            plies: mean.count,
            bits: mean.value(),
            interval: mean.interval(),
        };
        self.0.iter().map(row).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        self.named(|(low, high)| match high {
            None => format!("{low}+"),
            Some(high) if high == low => low.to_string(),
            Some(high) => format!("{low}-{high}"),
        })
    }
}

pub fn table(head: &'static str, rows: &[Row]) -> Table {
    let cells = |Row { name, plies, bits, interval, .. }: &Row| {
        [name.clone(), plies.to_string(), format!("{bits:.3}"), interval_text(*interval)]
    };
    Table::new([head, "plies", "bits per ply", "95% interval"], rows.iter().map(cells))
}

pub fn series(name: &str, rows: &[Row]) -> Series {
    let mut series = Series::new(name, rows.iter().filter_map(|it| Some((it.place?, it.bits))));
    series.whiskers.extend(rows.iter().filter_map(|it| it.place.zip(it.interval)));
    series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ply_is_in_the_slice_that_names_its_move() {
        for ply in 0..400 {
            let ((low, high), number) = (moves_around(ply), ply as u32 / 2 + 1);
            assert!((low..=high.unwrap_or(u32::MAX)).contains(&number), "{ply}");
        }
        assert_eq!([80, 89, 160].map(moves_around), [(41, Some(45)), (41, Some(45)), (81, None)]);
    }
}
