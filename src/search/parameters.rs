//! The search's margins, reductions, bonuses and time management, which `tune search` tunes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::base::files;

pub struct Tunable {
    pub name: &'static str,
    /// Within it, the search's arithmetic cannot overflow.
    pub range: RangeInclusive<i32>,
    /// A change that is worth a few Elo.
    pub step: i32,
}

macro_rules! parameters {
    ($($name:ident = $value:literal, $range:expr, $step:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Parameters {
            $(pub(super) $name: i32,)+
        }

        impl Parameters {
            pub const BUILT_IN: Self = Self { $($name: $value,)+ };
            pub const TUNABLES: &[Tunable] =
                &[$(Tunable { name: stringify!($name), range: $range, step: $step },)+];

            /// In the order of `TUNABLES`.
            pub fn values(&mut self) -> [&mut i32; Self::TUNABLES.len()] {
                [$(&mut self.$name,)+]
            }
        }
    };
}

parameters! {
    // Name = value, range, step. Margins are centipawns, and a slope is so much for each ply of depth.
    aspiration = 15, 4..=60, 5;
    standing_margin = -10, -60..=150, 20;
    standing_slope = 54, 20..=200, 18;
    standing_improving = 61, 0..=200, 25;
    razor_margin = 208, 0..=600, 70;
    razor_slope = 129, 50..=600, 60;
    null_margin = 4, -100..=400, 50;
    null_slope = 21, 0..=80, 8;
    probcut_margin = 211, 50..=500, 45;
    futility_margin = 50, 0..=400, 35;
    futility_slope = 55, 20..=300, 25;
    capture_margin = 137, 0..=600, 60;
    capture_slope = 169, 30..=500, 50;
    pawn_worth = 145, 50..=300, 30;
    quiescence_margin = 155, 0..=500, 50;
    quiescence_pawn = 222, 50..=600, 60;
    hindsight_margin = 94, -50..=300, 45;
    deeper_margin = 49, 0..=200, 22;
    shallower_margin = 15, 0..=50, 6;
    double_margin = 16, 0..=100, 9;
    triple_margin = 78, 20..=300, 35;

    // In sixteenths: of a centipawn, a move, and a pawn.
    singular_slope = 25, 4..=64, 6;
    late_count = 73, 16..=200, 18;
    late_square = 19, 4..=48, 4;
    late_worsening = 9, 4..=16, 2;
    exchange_slope = 17, 4..=48, 5;
    exchange_square = 4, 1..=16, 2;

    // Reductions, in 1,024ths of a ply.
    null_reduction = 4580, 2048..=7000, 600;
    null_reduction_slope = 398, 100..=700, 80;
    reduction = 1076, -1000..=2500, 250;
    reduction_slope = 410, 150..=900, 70;
    reduction_history = 125, 0..=400, 30;
    reduction_good_capture = 1662, 0..=4096, 450;
    reduction_bad_capture = 448, -1024..=3072, 450;
    reduction_check = 1200, -1024..=3072, 400;
    reduction_principal = 827, 0..=3072, 400;
    reduction_cutoff = 1516, 0..=4096, 450;
    reduction_worsening = 591, -512..=2048, 300;
    reduction_table_capture = 1276, -512..=3072, 400;
    reduction_refuted = 1208, -512..=3072, 400;
    reduction_correction = 2, 0..=40, 5;

    // Counts of history, whose limit is 16,384.
    bonus_slope = 452, 50..=1200, 90;
    bonus_first = 152, 0..=1500, 120;
    bonus_most = 3008, 500..=8000, 650;
    malus_slope = 293, 50..=1200, 90;
    malus_first = 397, 0..=1500, 120;
    malus_most = 1554, 500..=8000, 650;
    unanswered_slope = 176, 0..=800, 70;
    swing_bonus = 8, 0..=40, 4;
    history_pruning = 5074, 500..=16000, 1300;
    history_depth = 155, 0..=512, 45;

    // Corrections of the evaluation: how fast they learn, in eighths, and what each counts for.
    correction_rate = 25, 2..=120, 9;
    correction_pawns = 35, 0..=256, 22;
    correction_pieces = 32, 0..=256, 20;
    correction_moves = 72, 0..=256, 22;

    // Time, in hundredths of an ordinary move's.
    time_share = 66, 30..=200, 12;
    time_doubt = 153, 0..=300, 40;
    time_unrest = 6, 0..=15, 3;
    time_worry = 152, 0..=400, 50;
}

impl Parameters {
    pub const FORMAT_VERSION: u32 = 1;

    /// The built-in values without a path.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::BUILT_IN) };
        Self::parse(&files::read_small(path)?)
            .with_context(|| format!("{}: not the search's parameters", path.display()))
    }

    /// The built-in values, but for those that are named.
    fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            values: BTreeMap<String, f64>,
        }
        let mut parameters = Self::BUILT_IN;
        for (name, value) in files::parse_versioned::<File>(json, Self::FORMAT_VERSION)?.values {
            let index = Self::TUNABLES.iter().position(|tunable| tunable.name == name);
            let index = index.with_context(|| format!("there is no parameter {name}"))?;
            let (range, whole) = (&Self::TUNABLES[index].range, value.round() as i32);
            let (least, most) = (range.start(), range.end());
            ensure!(
                range.contains(&whole),
                "{name} is {value}, and must be from {least} to {most}"
            );
            *parameters.values()[index] = whole;
        }
        Ok(parameters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_changes_the_values_that_it_names_and_no_others() {
        let parsed = |values: &str| {
            Parameters::parse(
                format!(r#"{{"format_version": 1, "values": {{{values}}}}}"#).as_bytes(),
            )
            .map_err(|error| error.to_string())
        };
        assert_eq!(
            parsed(r#""aspiration": 32.6"#),
            Ok(Parameters { aspiration: 33, ..Parameters::BUILT_IN })
        );
        assert_eq!(
            parsed(r#""aspiration": 3"#),
            Err("aspiration is 3, and must be from 4 to 60".into())
        );
        assert_eq!(parsed(r#""hope": 3"#), Err("there is no parameter hope".into()));
    }
}
