//! Which games to keep, and whose moves in them.

use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use super::{Games, Part, Reason};
use crate::base::{Error, require};
use crate::chess::{Date, GameInfo, GameRecord, Side, Speed, Termination, Tiers, folded};

pub const REFERENCE_MAX_PLIES: usize = 200;
/// They are held in memory until all games are read.
const MOST_LATEST: u64 = 1_000_000;

/// Which games to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Keep {
    /// Games of tier A or B, from the standard start, within the ply limit.
    Tiers,
    /// Games of any rating, speed and length.
    All,
}

/// The default keeps every game that has a move. Its setters are those of [`Games`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Setters)]
#[setters(into, generate_delegates(ty = "Games", field = "filter"))]
pub struct Filter {
    /// One person's accounts.
    #[setters(skip)]
    pub players: Vec<String>,
    /// With a [`player`](Games::player), only their games with this colour. Without one, only this side's
    /// moves count, which is an error for a job that takes games whole.
    pub color: Option<Side>,
    #[setters(skip)]
    pub speeds: Vec<Speed>,
    /// Only games in which both players have at least this rating.
    pub rated_from: Option<u16>,
    /// Only games in which both players have at most this rating.
    pub max_rating: Option<u16>,
    /// Only games of at least so many seconds: the base time and 40 increments.
    pub time_from: Option<u32>,
    /// Only games from the start of this year, month or day on.
    pub since: Option<Date>,
    /// Only games up to the end of this year, month or day.
    pub until: Option<Date>,
    /// Only the first so many of the games that are kept.
    #[serde(skip)]
    pub games: Option<u64>,
    /// Only the latest so many by date, whichever way the input is sorted. At most a million.
    pub last: Option<u64>,
    /// Only this part of the games that the rest keep.
    pub part: Option<Part>,
    /// By default all.
    pub keep: Option<Keep>,
    /// The thresholds of the tiers. By default the usual ones, or those of the model that scores.
    pub tiers: Option<Tiers>,
    /// Whether to drop bots' games and those ended for cheating. By default they are dropped with
    /// [`Keep::Tiers`], and by [`Preparing`](crate::Preparing) and [`BookBuilding`](crate::BookBuilding) unless there is a player.
    pub humans_only: Option<bool>,
    /// Only games of at most this length. By default any, or 200 with [`Keep::Tiers`].
    pub max_plies: Option<usize>,
    /// Keep a set-up position without moves, as an opening is.
    #[setters(skip)]
    pub takes_bare_setups: bool,
    /// The job asks for each game's [`side`](Self::side).
    #[setters(skip)]
    pub is_by_side: bool,
}

impl Filter {
    pub fn validate(&self) -> Result<(), Error> {
        require!(
            self.is_by_side || self.color.is_none() || !self.players.is_empty(),
            InvalidInput,
            "whole games are used here, so --color needs a --player"
        );
        require!(
            self.games.and(self.last).is_none(),
            InvalidInput,
            "give --games or --last, not both"
        );
        require!(self.last <= Some(MOST_LATEST), InvalidInput, "--last is at most {MOST_LATEST}");
        Ok(())
    }

    pub fn is_player(&self, info: &GameInfo, side: Color) -> bool {
        let name = folded(&info.players[side].name);
        self.players.iter().any(|wanted| folded(wanted) == name)
    }

    /// Whose moves count in a game that is kept. `None` for both sides'.
    pub fn side(&self, info: &GameInfo) -> Option<Color> {
        let players = || Color::ALL.into_iter().find(|&side| self.is_player(info, side));
        self.color.map(Side::color).or_else(|| (!self.players.is_empty()).then(players)?)
    }

    pub fn check(&self, game: &GameRecord) -> Result<(), Reason> {
        let (info, is_by_tier) = (&game.info, self.keep == Some(Keep::Tiers));
        let require = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        if !self.players.is_empty() {
            require(
                Color::ALL.iter().any(|&side| self.is_player(info, side)),
                Reason::OtherPlayer,
            )?;
            require(
                self.color.is_none_or(|it| self.is_player(info, it.color())),
                Reason::OtherColour,
            )?;
        }
        require(
            !game.moves.is_empty() || (self.takes_bare_setups && game.setup.is_some()),
            Reason::NoMoves,
        )?;
        if self.humans_only.unwrap_or(is_by_tier) {
            require(!info.players.iter().any(|player| player.is_bot), Reason::Bot)?;
            require(info.termination != Termination::Cheating, Reason::Cheating)?;
        }
        require(info.ratings().iter().all(|&it| it >= self.rated_from), Reason::LowRating)?;
        if let Some(most) = self.max_rating {
            require(info.ratings().iter().all(Option::is_some), Reason::NoRating)?;
            require(info.ratings().iter().all(|&it| it <= Some(most)), Reason::HighRating)?;
        }
        // A game counts only if all that its date may stand for is within.
        if self.since.or(self.until).is_some() {
            require(info.date.year > 0, Reason::NoDate)?;
            let [first, last] = info.date.span();
            require(self.since.is_none_or(|since| since.span()[0] <= first), Reason::TooEarly)?;
            require(self.until.is_none_or(|until| last <= until.span()[1]), Reason::TooLate)?;
        }
        if let Some(least) = self.time_from {
            let is_slow = info.time_control.is_some_and(|time| time.seconds() >= least as f32);
            require(is_slow, Reason::TooFast)?;
        }
        let has_speed = info.time_control.is_some_and(|time| self.speeds.contains(&time.speed()));
        require(has_speed || self.speeds.is_empty(), Reason::OtherSpeed)?;
        if is_by_tier {
            require(game.setup.is_none(), Reason::SetUpPosition)?;
            require(info.ratings().iter().all(Option::is_some), Reason::NoRating)?;
            require(self.tiers.unwrap_or_default().of(info).is_some(), Reason::BelowTiers)?;
        }
        let most = self.max_plies.or(is_by_tier.then_some(REFERENCE_MAX_PLIES));
        require(most.is_none_or(|most| game.moves.len() <= most), Reason::TooLong)
    }
}
