//! Weaker play without a model, by the traditional methods.

use rand::Rng;
use shakmaty::{Move, Position, Role};

use super::conduct::Conduct;
use super::{Skill, hanging};
use crate::chess::{Line, Phase};
use crate::predict::interpolated;
use crate::search::{Handicap, Oversight, RawScore, ShortSearch};

/// The evaluation levels off in a game as lost as this, so the search hardly minds a hung piece.
const LOST: RawScore = RawScore(-500);
/// The skill at which a player still minds.
const STUBBORN: f64 = 1000.0;

/// The traditional ways of weakening a search, for [`Style::Classic`](crate::Style). Zero leaves one to
/// the level, or unused at full strength.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Methods {
    /// Each root move gets up to this many centipawns, at random.
    pub bonus: u32,
    /// The evaluation errs by up to this many.
    pub noise: u32,
    /// A cap, kept by waiting.
    pub nodes_per_second: u32,
    /// Percent taken off the reductions.
    pub plodding: u32,
    /// Percent of the moves inside the tree that are not seen.
    pub oversight: u32,
}

/// For each rating: nodes, bonus, noise, plodding and oversight. Set by hand, so that the mean loss
/// is roughly people's. Oversight rises at 1600 because so many moves are spared from there on.
const LEVELS: [(u16, [f64; 5]); 7] = [
    (600, [40.0, 180.0, 145.0, 100.0, 9.0]),
    (800, [60.0, 150.0, 120.0, 100.0, 8.0]),
    (1200, [150.0, 120.0, 95.0, 100.0, 7.0]),
    (1600, [450.0, 110.0, 90.0, 100.0, 14.0]),
    (2000, [1400.0, 68.0, 58.0, 75.0, 12.0]),
    (2400, [4500.0, 45.0, 40.0, 50.0, 10.0]),
    (2600, [8000.0, 36.0, 32.0, 40.0, 9.0]),
];

/// How deep a level knows the built-in book.
pub fn book_plies(rating: u16) -> usize {
    usize::from(rating.saturating_sub(600) / 100)
}

/// A knight goes straight back, though nothing attacks it.
fn shuffles(line: &Line, played: Move) -> bool {
    let position = line.position();
    let [.., own, _] = *line.moves() else { return false };
    let board = position.board();
    Phase::of(position) == Phase::Opening
        && played.role() == Role::Knight
        && (played.from(), Some(played.to())) == (Some(own.to()), own.from())
        && !(own.is_capture() || played.is_capture() || position.is_check())
        && board.attacks_to(own.to(), !position.turn(), board.occupied()).is_empty()
}

/// Without the moves that look like no person's, unless that leaves none.
fn seemly(line: &Line, moves: Vec<Move>, keeps_pieces: bool) -> Vec<Move> {
    let hangs = if keeps_pieces { hanging(line.position(), &moves) } else { vec![] };
    let is_odd = |index: usize| hangs.get(index) == Some(&true) || shuffles(line, moves[index]);
    let kept: Vec<_> = (0..moves.len()).filter(|&it| !is_odd(it)).map(|it| moves[it]).collect();
    if kept.is_empty() { moves } else { kept }
}

impl Methods {
    /// The rating decides which moves are never overlooked.
    pub(crate) fn handicap(self, rating: u16, seed: u64) -> Handicap {
        let oversight = Oversight {
            percent: self.oversight,
            clear_plies: usize::from(rating.saturating_sub(1200) / 400),
            sees_evasions: rating >= 1000,
            sees_recaptures: rating >= 1100,
            sees_queening: rating >= 1200,
            sees_pawn_captures: rating >= 1300,
            sees_short_captures: rating >= 1500,
        };
        let Self { noise, nodes_per_second, plodding, .. } = self;
        Handicap { noise, nodes_per_second, plodding, oversight, seed }
    }

    pub(crate) fn bonuses(self, moves: &[Move], random: &mut impl Rng) -> Vec<(Move, i32)> {
        moves.iter().map(|&played| (played, random.random_range(0..=self.bonus as i32))).collect()
    }

    /// A level has nodes for each move and not for each second, so that the clock changes nothing.
    pub(crate) fn choose(
        self,
        search: &mut ShortSearch,
        rating: u16,
        seed: u64,
        random: &mut impl Rng,
    ) -> Move {
        let column = |index: usize, scale: fn(f64) -> f64| {
            interpolated(LEVELS.map(|(at, row)| (at, scale(row[index]))), rating)
        };
        let or_level = |own: u32, index| if own > 0 { own } else { column(index, |it| it) as u32 };
        let methods = Self {
            bonus: or_level(self.bonus, 1),
            noise: or_level(self.noise, 2),
            plodding: or_level(self.plodding, 3),
            oversight: or_level(self.oversight, 4),
            ..self
        };
        let skill = Skill::drawn(rating, seed);
        let conduct = Conduct::survey(search, skill, 0);
        if random.random_bool(conduct.urgency) {
            return conduct.best;
        }
        let moves = conduct.fitting(&search.request.moves());
        let moves = seemly(search.request.line, moves, conduct.lead <= LOST && skill.0 >= STUBBORN);
        let nodes = libm::exp(column(0, libm::log)) as u64;
        search.handicapped(
            &moves,
            nodes,
            methods.handicap(rating, seed),
            &methods.bonuses(&moves, random),
        )
    }
}
