//! A recorded game.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Chess, Color, Move, Position};
use xxhash_rust::xxh3::Xxh3;

use super::{Date, TimeControl, notation, vocab};

/// Above the longest game that the 75-move rule allows.
pub const MAX_PLIES: usize = 20_000;

/// A number outside this range is a placeholder, not a rating.
pub const RATINGS: RangeInclusive<u16> = 1..=4000;

/// How a game has ended. As text, it is what PGN writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString)]
#[serde(into = "&'static str", try_from = "String")]
pub enum GameResult {
    /// `1-0`
    #[strum(serialize = "1-0")]
    WhiteWins,
    /// `1/2-1/2`
    #[strum(serialize = "1/2-1/2")]
    Draw,
    /// `0-1`
    #[strum(serialize = "0-1")]
    BlackWins,
}

impl TryFrom<String> for GameResult {
    type Error = strum::ParseError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl GameResult {
    pub(crate) const ALL: [Self; 3] = [Self::WhiteWins, Self::Draw, Self::BlackWins];

    pub(crate) fn as_str(self) -> &'static str {
        self.into()
    }

    pub(crate) fn won_by(color: Color) -> Self {
        color.fold_wb(Self::WhiteWins, Self::BlackWins)
    }

    /// 0 for that side's win, 1 for a draw, 2 for its loss.
    pub(crate) fn index_for(self, side: Color) -> usize {
        side.fold_wb(self as usize, 2 - self as usize)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Termination {
    #[default]
    Unknown,
    Normal,
    Time,
    Abandoned,
    Cheating,
}

impl Termination {
    pub const ALL: [Self; 5] =
        [Self::Unknown, Self::Normal, Self::Time, Self::Abandoned, Self::Cheating];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Participant {
    /// Empty when not known.
    pub name: String,
    pub rating: Option<u16>,
    pub is_bot: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameInfo {
    pub players: ByColor<Participant>,
    pub time_control: Option<TimeControl>,
    pub date: Date,
    /// The second of the day at which the game began, or zero. Shards do not keep it.
    pub start_time: u32,
    pub termination: Termination,
    /// `None` for an unfinished game.
    pub result: Option<GameResult>,
}

impl GameInfo {
    pub fn ratings(&self) -> ByColor<Option<u16>> {
        self.players.as_ref().map(|player| player.rating)
    }

    /// For putting games in the order in which they were played.
    pub fn when(&self) -> (Date, u32) {
        (self.date, self.start_time)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameRecord {
    pub info: GameInfo,
    /// `None` for the standard start.
    pub setup: Option<Box<Chess>>,
    pub moves: Vec<Move>,
    /// The mover's seconds left after each move. Empty when the game has no clocks.
    pub clocks: Vec<Option<f32>>,
}

impl GameRecord {
    pub fn start(&self) -> Chess {
        self.setup.as_deref().cloned().unwrap_or_default()
    }

    /// The same for the same players, day, start and moves, on every machine and in every format.
    pub fn fingerprint(&self) -> u64 {
        let (ByColor { white, black }, Date { year, month, day }) =
            (&self.info.players, self.info.date);
        let start = self.setup.as_deref().map(notation::fen).unwrap_or_default();
        let mut hash = Xxh3::new();
        let second = self.info.start_time;
        hash.update(
            format!("{}\n{}\n{year}-{month}-{day} {second}\n{start}", white.name, black.name)
                .as_bytes(),
        );
        self.moves.iter().for_each(|&played| hash.update(&vocab::move_token(played).to_le_bytes()));
        hash.digest()
    }

    pub fn mover(&self, ply: usize) -> Color {
        self.setup.as_ref().map_or(Color::White, |setup| setup.turn()) ^ (ply % 2 == 1)
    }

    /// Whether each side began with half its time, as one does who goes berserk on Lichess.
    pub fn berserk(&self) -> ByColor<bool> {
        let half = self.info.time_control.map(|time| time.base / 2.0).filter(|&half| half >= 5.0);
        ByColor::new_with(|side| {
            let first = self.clocks.get(usize::from(self.mover(0) != side)).copied().flatten();
            half.zip(first).is_some_and(|(half, first)| (first - half).abs() <= 0.5)
        })
    }

    /// The seconds that the mover had when the move at `ply` was theirs to make.
    pub fn clock_before(&self, ply: usize) -> Option<f32> {
        *self.clocks.get(ply.checked_sub(2)?)?
    }

    /// The seconds that the move at `ply` took, unless the clocks show that time was given.
    pub fn thinking_time(&self, ply: usize) -> Option<f32> {
        let increment = self.info.time_control?.increment;
        let increment = if self.berserk()[self.mover(ply)] { 0.0 } else { increment };
        let spent = self.clock_before(ply)? + increment - (*self.clocks.get(ply)?)?;
        // Clocks are rounded.
        (spent >= -1.0).then_some(spent.max(0.0))
    }
}
