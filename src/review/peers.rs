//! A player's losses, beside what the model expects of their rating in the same positions.

use serde::Serialize;
use shakmaty::Position;

use super::MistakeKind;
use super::annotator::JudgedMove;
use crate::chess::{Line, Phase};
use crate::play::{MISTAKE, Surveyed};
use crate::predict::measure::Mean;

/// Behind a figure.
const FEWEST_GAMES: usize = 10;
/// The share by which the expectation itself may be off, which no number of games makes up for.
const MODELS_ERROR: f64 = 0.08;
/// From so many seconds left.
const CLOCKS: [(f32, &str); 3] =
    [(120.0, "over 2 minutes"), (30.0, "30 s to 2 minutes"), (0.0, "under 30 s")];

/// How a player's moves are split into rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PeerGroup {
    /// Not at all.
    All,
    /// By the part of the game.
    Phase,
    /// By their side.
    Color,
    /// By the time that they had left.
    Clock,
    /// By [`MistakeKind`].
    Kind,
}

/// A player beside people of their rating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum PeerVerdict {
    /// They lose more.
    Weakness,
    /// They lose less.
    Strength,
    /// No difference shows.
    Usual,
    /// Nothing can be said.
    #[serde(rename = "too few games")]
    #[strum(to_string = "too few games")]
    TooFewGames,
}

/// The winning chances lost in each move, in percent, over some of a player's moves.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PeerRow {
    /// What those moves have in common.
    pub by: PeerGroup,
    /// As in `endgame` or `hung piece`.
    pub name: &'static str,
    /// With such a move.
    pub games: usize,
    /// The player's.
    pub moves: u64,
    /// What they lost. `None` for too few games, like the next two.
    pub loss: Option<f64>,
    /// What people of their rating would have.
    pub expected: Option<f64>,
    /// The 95% interval of the difference.
    pub interval: Option<[f64; 2]>,
    /// What the interval says.
    pub verdict: PeerVerdict,
}

/// The loss of one move, with its expectation and the variance of that.
pub struct Observation {
    row: (PeerGroup, &'static str),
    values: [f64; 3],
}

/// The move played and the others are scored by one and the same quick search, or the two would not compare.
pub fn observations(line: &Line, JudgedMove { ply, survey, .. }: &JudgedMove) -> Vec<Observation> {
    let (position, played) = (line.position_at(*ply), survey.of(line.moves()[*ply]));
    let observe = |row, loss: &dyn Fn(&Surveyed) -> f64| {
        let mean = survey.expected(loss);
        let variance = survey.expected(|it| (loss(it) - mean).powi(2));
        Observation { row, values: [loss(played), mean, variance] }
    };
    let clock = line.clock(*ply).and_then(|left| CLOCKS.iter().find(|it| left >= it.0));
    let rows = [
        (PeerGroup::All, "all moves"),
        (PeerGroup::Phase, Phase::of(position).into()),
        (PeerGroup::Color, position.turn().fold_wb("white", "black")),
    ];
    let rows = rows.into_iter().chain(clock.map(|it| (PeerGroup::Clock, it.1)));
    let kinds: Vec<_> = (survey.moves.iter().filter(|it| it.loss >= MISTAKE))
        .map(|it| (it.variation.moves[0], MistakeKind::of(position, survey.best(), &it.variation)))
        .collect();
    let by_kind = MistakeKind::ALL.map(|kind| {
        let is_such = |it: &Surveyed| kinds.contains(&(it.variation.moves[0], kind));
        observe((PeerGroup::Kind, kind.as_str()), &|it| if is_such(it) { it.loss } else { 0.0 })
    });
    rows.map(|row| observe(row, &|it| it.loss)).chain(by_kind).collect()
}

#[derive(Default)]
struct Sums {
    excess: Mean,
    expected: f64,
    variance: f64,
}

pub struct Peers(Vec<((PeerGroup, &'static str), Sums)>);

impl Default for Peers {
    fn default() -> Self {
        let rows = [(PeerGroup::All, "all moves")]
            .into_iter()
            .chain(Phase::ALL.map(|it| (PeerGroup::Phase, it.into())))
            .chain([(PeerGroup::Color, "white"), (PeerGroup::Color, "black")])
            .chain(CLOCKS.map(|it| (PeerGroup::Clock, it.1)))
            .chain(MistakeKind::ALL.map(|it| (PeerGroup::Kind, it.as_str())));
        Self(rows.map(|row| (row, Sums::default())).collect())
    }
}

impl Peers {
    pub fn add(&mut self, game: usize, observations: &[Observation]) {
        for &Observation { row, values: [loss, expected, variance] } in observations {
            for (_, sums) in self.0.iter_mut().filter(|it| it.0 == row) {
                sums.excess.add(game, loss - expected);
                sums.expected += expected;
                sums.variance += variance;
            }
        }
    }

    /// Those with any move.
    pub fn rows(&self) -> Vec<PeerRow> {
        let row = |&((by, name), Sums { excess, expected, variance }): &(_, Sums)| {
            let moves = excess.count as f64;
            // A rare mistake that happens never to be made has no spread of its own.
            let margin = excess.margin().map(|seen| seen.max(1.96 * variance.sqrt() / moves));
            let margin = margin.map(|it| it.hypot(MODELS_ERROR * expected / moves));
            let margin = margin.filter(|_| excess.games >= FEWEST_GAMES);
            let interval = margin.map(|it| [excess.value() - it, excess.value() + it]);
            let verdict = match interval {
                None => PeerVerdict::TooFewGames,
                Some([low, _]) if low > 0.0 => PeerVerdict::Weakness,
                Some([_, high]) if high < 0.0 => PeerVerdict::Strength,
                Some(_) => PeerVerdict::Usual,
            };
            let expected = margin.map(|_| expected / moves);
            let loss = expected.map(|it| (it + excess.value()).max(0.0));
            let (games, moves) = (excess.games, excess.count);
            PeerRow { by, name, games, moves, loss, expected, interval, verdict }
        };
        self.0.iter().filter(|it| it.1.excess.count > 0).map(row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Peers lose 30 points one time in ten.
    fn verdict(games: usize, every: usize) -> String {
        let mut peers = Peers::default();
        for game in 1..=games {
            let loss = if game % every == 0 { 30.0 } else { 0.0 };
            peers.add(
                game,
                &[Observation { row: (PeerGroup::All, "all moves"), values: [loss, 3.0, 81.0] }],
            );
        }
        peers.rows()[0].verdict.to_string()
    }

    #[test]
    fn a_verdict_needs_the_games_for_it() {
        assert_eq!([verdict(9, 1), verdict(10, 1)], ["too few games", "weakness"]);
        assert_eq!([verdict(20, 5), verdict(200, 5)], ["usual", "weakness"]);
        assert_eq!([verdict(20, 999), verdict(200, 999)], ["usual", "strength"]);
    }
}
