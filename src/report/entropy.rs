//! Where the bits of some games lie.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use shakmaty::Position;

use super::board::board;
use super::chart::{Series, chart};
use super::page::{Page, Section, Surprise, Table};
use crate::chess::notation::{numbered, san};
use crate::chess::{GameRecord, Line, TimeControl};
use crate::measure::{Comparison, GameScore, PlyScore, Report};

const SURPRISES: usize = 12;
/// Later moves are counted with this one.
const LAST_MOVE: u32 = 80;
/// A mean of fewer plies is tabled but not drawn, unless there is no other.
const FEWEST_DRAWN: f64 = 100.0;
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

/// Plies and the sums of `N` figures, for each slice.
#[derive(Default)]
struct Slices<const N: usize>(BTreeMap<u32, (f64, Vec<f64>)>);

impl<const N: usize> Slices<N> {
    fn add(&mut self, slice: u32, figures: [f64; N]) {
        let (plies, sums) = self.0.entry(slice).or_insert_with(|| (0.0, vec![0.0; N]));
        *plies += 1.0;
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
    }

    fn means(&self) -> impl Iterator<Item = (u32, f64, [f64; N])> {
        self.0.iter().map(|(&slice, (plies, sums))| {
            (slice, *plies, std::array::from_fn(|index| sums[index] / plies))
        })
    }

    fn drawn(&self) -> impl Iterator<Item = (u32, f64, [f64; N])> {
        let most = self.means().map(|it| it.1).fold(0.0, f64::max);
        self.means().filter(move |it| it.1 >= FEWEST_DRAWN.min(most / 4.0))
    }
}

impl Slices<1> {
    fn table(&self, head: &'static str, name: impl Fn(u32) -> String) -> Table {
        let row = |(slice, plies, [bits]): (u32, f64, [f64; 1])| {
            [name(slice), plies.to_string(), format!("{bits:.3}")]
        };
        Table { heads: [head, "plies", "bits per ply"], rows: self.means().map(row).collect() }
    }

    fn section(
        &self,
        title: &'static str,
        remark: String,
        across: &'static str,
    ) -> Result<Section> {
        let points = self.drawn().map(|(slice, _, [bits])| (slice.into(), bits)).collect();
        let chart = Some(chart([across, "bits per ply"], vec![Series { name: "", points }])?);
        Ok(Section {
            title,
            remark,
            chart,
            table: Some(self.table(across, |slice| slice.to_string())),
        })
    }
}

#[derive(Default)]
pub struct EntropyPage {
    by_move: Slices<1>,
    by_rating: Slices<1>,
    by_speed: Slices<1>,
    by_clock: Slices<1>,
    /// The favourite's probability, and whether it was played.
    by_confidence: Slices<2>,
    games: usize,
    whole_plies: usize,
    /// The most surprising first.
    surprises: Vec<Surprise>,
}

fn speed(time: Option<TimeControl>) -> usize {
    time.map_or(SPEEDS.len(), |time| SPEEDS.partition_point(|it| it.0 <= time.seconds()) - 1)
}

fn surprise(number: usize, game: &GameRecord, ply: &PlyScore) -> Surprise {
    let line = Line::new(game.start(), &game.moves[..ply.index]);
    let (position, played, (favourite, probability)) =
        (line.position(), game.moves[ply.index], ply.favourite);
    let players = game.info.players.as_ref().map(|player| {
        let name = if player.name.is_empty() { "?" } else { &player.name };
        format!(
            "{:.60}{}",
            name.replace(char::is_control, " "),
            player.rating.map_or(String::new(), |rating| format!(" ({rating})"))
        )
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
            self.by_move.add((ply.number / 2 + 1).min(LAST_MOVE as usize) as u32, [ply.bits]);
            self.by_speed.add(speed(game.info.time_control) as u32, [ply.bits]);
            if let Some(rating) = ply.rating {
                self.by_rating.add((u32::from(rating) + 100) / 200 * 200, [ply.bits]);
            }
            if let Some(seconds) = game.clock_before(ply.index) {
                self.by_clock.add(
                    CLOCKS[CLOCKS.partition_point(|&from| from as f32 <= seconds) - 1],
                    [ply.bits],
                );
            }
            let confidence = f64::from(ply.favourite.1);
            self.by_confidence.add(
                ((10.0 * confidence) as u32).min(9),
                [100.0 * confidence, if ply.rank == 0 { 100.0 } else { 0.0 }],
            );
            let place = self.surprises.partition_point(|it| it.bits >= ply.bits);
            if place < SURPRISES && ply.rank > 0 {
                self.surprises.insert(place, surprise(number, game, ply));
                self.surprises.truncate(SURPRISES);
            }
        }
    }

    fn calibration(&self) -> Result<Section> {
        let bins = &self.by_confidence;
        let played = Series {
            name: "measured",
            points: bins.drawn().map(|(.., [said, seen])| (said, seen)).collect(),
        };
        let ideal = Series { name: "ideal", points: vec![(0.0, 0.0), (100.0, 100.0)] };
        let chart = chart(["predicted, %", "played, %"], vec![played, ideal])?;
        let rows = bins.means().map(|(_, plies, [said, seen])| {
            [format!("{said:.1}%"), plies.to_string(), format!("{seen:.1}%")]
        });
        let plies: f64 = bins.means().map(|it| it.1).sum();
        let gap =
            bins.means().map(|(_, count, [said, seen])| count * (said - seen).abs()).sum::<f64>()
                / plies;
        let remark = format!(
            "How often the model's favourite move is played, against its probability. The mean gap is {gap:.1} points."
        );
        let table = Table { heads: ["predicted", "plies", "played"], rows: rows.collect() };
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
        let table = Some(Table { heads: ["", "bits per ply", "games"], rows: rows.into() });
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
        let speed_name =
            |slice: u32| SPEEDS.get(slice as usize).map_or("unknown", |it| it.1).to_owned();
        let clocks = format!(
            "The mover's time left, from each value up to the next. {} of the games have clocks.",
            report.games_with_clocks
        );
        let late_moves = format!("Later moves count as move {LAST_MOVE}.");
        let sections = vec![
            self.by_move.section("By move number", late_moves, "move")?,
            self.by_rating.section(
                "By rating",
                "The mover's, to the nearest 200.".into(),
                "rating",
            )?,
            self.by_clock.section("By clock", clocks, "seconds left")?,
            self.calibration()?,
            Section {
                title: "By time control",
                remark: "By the base time and 40 increments, as Lichess names them.".into(),
                chart: None,
                table: Some(self.by_speed.table("speed", speed_name)),
            },
            self.plausible_games(overall.bits_per_ply),
        ];
        let (title, surprises) = ("How much information is in a move", &self.surprises[..]);
        Ok(Page { title, method: Some(method), headlines, sections, surprises }.render()?)
    }
}
