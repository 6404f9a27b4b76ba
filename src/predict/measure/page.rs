//! Where the bits of some games lie.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use shakmaty::Position;

use super::slices::{MOVES_REMARK, Row, Slices, moves_around, series, table};
use super::{Comparison, GameScore, Mean, PlyScore, Report};
use crate::base::shown_name;
use crate::chess::notation::{numbered, san};
use crate::chess::{GameRecord, Line, TimeControl};
use crate::data::html::{Page, Section, Series, Surprise, Table, board, chart};

const SURPRISES: usize = 12;
/// Seconds at which each slice of the clock starts.
const CLOCKS: [u32; 11] = [0, 5, 10, 20, 30, 60, 120, 180, 300, 450, 600];
/// Lichess's names, each with the time at which it starts.
const SPEEDS: [(f32, &str); 6] = [
    (0.0, "ultrabullet"),
    (30.0, "bullet"),
    (180.0, "blitz"),
    (480.0, "rapid"),
    (1500.0, "classical"),
    (21_600.0, "correspondence"),
];
/// Shannon counted games of 40 moves.
const SHANNONS_PLIES: f64 = 80.0;

#[derive(Default)]
pub struct EntropyPage {
    by_move: Slices,
    by_speed: Slices,
    by_clock: Slices,
    /// For each tenth of the favourite's probability: that, and whether it was played.
    by_confidence: BTreeMap<u32, [Mean; 2]>,
    games: usize,
    whole_plies: usize,
    /// The most surprising first.
    surprises: Vec<Surprise>,
}

fn speed(time: Option<TimeControl>) -> usize {
    time.map_or(SPEEDS.len(), |time| SPEEDS.partition_point(|it| it.0 <= time.seconds()) - 1)
}

fn tabled(title: &'static str, remark: &str, head: &'static str, rows: &[Row]) -> Section {
    Section { title, remark: remark.into(), chart: None, table: Some(table(head, rows)) }
}

fn charted(title: &'static str, remark: &str, head: &'static str, rows: &[Row]) -> Result<Section> {
    let chart = Some(chart([head, "bits per ply"], vec![series("", rows)])?);
    Ok(Section { chart, ..tabled(title, remark, head, rows) })
}

fn surprise(number: usize, game: &GameRecord, ply: &PlyScore) -> Surprise {
    let line = Line::new(game.start(), &game.moves[..ply.index]);
    let (position, played, (favourite, probability)) =
        (line.position(), game.moves[ply.index], ply.favourite);
    let players = game.info.players.as_ref().map(|player| {
        let rating = player.rating.map_or(String::new(), |rating| format!(" ({rating})"));
        shown_name(&player.name) + &rating
    });
    let source = format!(
        "Game {number}: {} – {}. {} to move.",
        players.white,
        players.black,
        position.turn().fold_wb("White", "Black")
    );
    Surprise {
        bits: ply.bits,
        board: board(position, &[(favourite, "#1f69aa"), (played, "#c62828")]),
        played: numbered(position, played),
        expected: format!("{} ({:.0}%)", san(position, favourite), 100.0 * probability),
        source,
    }
}

impl EntropyPage {
    /// `number` is the game's among those that were read.
    pub fn add(&mut self, number: usize, game: &GameRecord, score: &GameScore) {
        if !score.plies.is_empty() {
            self.games += 1;
            self.whole_plies += game.moves.len();
        }
        for ply in &score.plies {
            self.by_move.add(moves_around(ply.number), number, ply.bits);
            self.by_speed.add((speed(game.info.time_control) as u32, None), number, ply.bits);
            if let Some(seconds) = game.clock_before(ply.index) {
                let next = CLOCKS.partition_point(|&from| from as f32 <= seconds);
                let slice = (CLOCKS[next - 1], CLOCKS.get(next).map(|from| from - 1));
                self.by_clock.add(slice, number, ply.bits);
            }
            let confidence = f64::from(ply.favourite.1);
            let [said, seen] =
                self.by_confidence.entry(((10.0 * confidence) as u32).min(9)).or_default();
            said.add(number, 100.0 * confidence);
            seen.add(number, 100.0 * f64::from(ply.rank == 0));
            let place = self.surprises.partition_point(|it| it.bits >= ply.bits);
            if place < SURPRISES && ply.rank > 0 {
                self.surprises.insert(place, surprise(number, game, ply));
                self.surprises.truncate(SURPRISES);
            }
        }
    }

    fn calibration(&self) -> Result<Section> {
        let bins = || self.by_confidence.values().map(|[said, seen]| (said.value(), seen));
        let mut played = Series::new("measured", bins().map(|(said, seen)| (said, seen.value())));
        played.whiskers.extend(bins().filter_map(|(said, seen)| Some((said, seen.interval()?))));
        let ideal = Series::new("ideal", [(0.0, 0.0), (100.0, 100.0)]);
        let chart = chart(["predicted, %", "played, %"], vec![played, ideal])?;
        let rows = bins().map(|(said, seen)| {
            let margin = seen.margin().map_or(String::new(), |it| format!("±{it:.1}"));
            [format!("{said:.1}%"), seen.count.to_string(), format!("{:.1}%", seen.value()), margin]
        });
        let plies: u64 = bins().map(|it| it.1.count).sum();
        let gaps = bins().map(|(said, seen)| seen.count as f64 * (said - seen.value()).abs());
        let gap = gaps.sum::<f64>() / plies as f64;
        let remark = format!(
            "How often the model's favourite move is played, against its probability. The mean gap is {gap:.1} points."
        );
        let table = Table::new(["predicted", "plies", "played", "95% interval"], rows);
        Ok(Section { title: "Calibration", remark, chart: Some(chart), table: Some(table) })
    }

    fn plausible_games(&self, bits_per_ply: f64) -> Section {
        let length = self.whole_plies as f64 / self.games as f64;
        let row = |name: String, bits: f64, plies: f64| {
            [name, format!("{bits:.2}"), format!("10^{:.0}", bits * plies * 2f64.log10())]
        };
        let rows = [
            row("Shannon's count, 80 plies".into(), 1000f64.log2() / 2.0, SHANNONS_PLIES),
            row("These games, 80 plies".into(), bits_per_ply, SHANNONS_PLIES),
            row(format!("At their mean length, {length:.0} plies"), bits_per_ply, length),
        ];
        let remark = "At H bits a ply, nearly all games of n plies lie among 2^(Hn). Shannon allowed a thousand choices for each pair of moves. A better model would find fewer still.";
        let table = Some(Table::new(["", "bits per ply", "games"], rows));
        Section { title: "How many games are plausible", remark: remark.into(), chart: None, table }
    }

    /// `method` says what was measured, and how.
    pub fn html(
        &self,
        report: &Report,
        against: Option<&Comparison>,
        method: &str,
    ) -> Result<String> {
        let overall = &report.overall;
        let interval = |it: Option<[f64; 2]>| {
            it.map_or(String::new(), |[low, high]| format!(" (95%: {low:.3} to {high:.3})"))
        };
        let mut headlines = vec![
            (
                format!("{:.3}", overall.bits_per_ply),
                format!("bits per ply{}", interval(report.interval)),
            ),
            (format!("{:.1}%", 100.0 * overall.top1), "of moves predicted".into()),
            (report.games.to_string(), format!("games, {} plies", overall.plies)),
        ];
        headlines.extend(against.map(|it| {
            (
                format!("{:+.3}", it.gain),
                format!("bits gained on the other model{}", interval(it.gain_interval)),
            )
        }));
        let speeds = self
            .by_speed
            .named(|(index, _)| SPEEDS.get(index as usize).map_or("unknown", |it| it.1).to_owned());
        let [ratings, tiers] = [&report.by_rating, &report.by_tier]
            .map(|slices| slices.iter().map(Row::of).collect::<Vec<_>>());
        let clocks = format!(
            "The mover's time left. {} of the games have clocks.",
            report.games_with_clocks
        );
        let sections = vec![
            charted("By move number", MOVES_REMARK, "move", &self.by_move.rows())?,
            charted(
                "By rating",
                "The mover's, from each value up to the next.",
                "rating",
                &ratings,
            )?,
            charted("By clock", &clocks, "seconds left", &self.by_clock.rows())?,
            self.calibration()?,
            tabled(
                "By tier",
                "A is for the strongest players, in games that are not fast.",
                "tier",
                &tiers,
            ),
            tabled(
                "By time control",
                "By the base time and 40 increments, as Lichess names them.",
                "speed",
                &speeds,
            ),
            self.plausible_games(overall.bits_per_ply),
        ];
        let (title, surprises) = ("How much information is in a move", &self.surprises[..]);
        Ok(Page { title, method: Some(method), headlines, sections, surprises }.render()?)
    }
}
