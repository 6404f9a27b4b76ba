//! Which games to keep.

use serde::{Deserialize, Serialize};

use super::Reason;
use crate::chess::{Date, GameRecord, Termination, Tiers};

pub const REFERENCE_MAX_PLIES: usize = 200;

/// Which games to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Keep {
    /// Games of tier A or B, from the standard start, within the ply limit.
    Tiers,
    /// Games of any rating, speed and length.
    All,
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub keep: Keep,
    pub tiers: Tiers,
    /// [`REFERENCE_MAX_PLIES`] for `Keep::Tiers` unless it is given.
    pub max_plies: Option<usize>,
    pub player: Option<String>,
    /// Drop bots' games and games ended for cheating.
    pub humans_only: bool,
    /// Of both players, whatever `keep` is.
    pub min_rating: Option<u16>,
    pub max_rating: Option<u16>,
    pub min_seconds: Option<u32>,
    /// The first and the last day. A game counts only if all that its date may stand for is within.
    pub dates: [Option<Date>; 2],
    /// Keep a set-up position without moves, as an opening is.
    pub takes_bare_setups: bool,
}

impl Filter {
    /// Keeps all that have a move.
    pub const EVERY_GAME: Self = Self {
        keep: Keep::All,
        tiers: Tiers::REFERENCE,
        max_plies: None,
        player: None,
        humans_only: false,
        min_rating: None,
        max_rating: None,
        min_seconds: None,
        dates: [None; 2],
        takes_bare_setups: false,
    };

    pub fn check(&self, game: &GameRecord) -> Result<(), Reason> {
        let info = &game.info;
        let require = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        if let Some(name) = &self.player {
            require(info.side_of(name).is_some(), Reason::OtherPlayer)?;
        }
        require(
            !game.moves.is_empty() || (self.takes_bare_setups && game.setup.is_some()),
            Reason::NoMoves,
        )?;
        if self.humans_only {
            require(!info.players.iter().any(|player| player.is_bot), Reason::Bot)?;
            require(info.termination != Termination::Cheating, Reason::Cheating)?;
        }
        if self.min_rating.is_some() {
            require(info.ratings().iter().all(|&it| it >= self.min_rating), Reason::LowRating)?;
        }
        if let Some(most) = self.max_rating {
            require(info.ratings().iter().all(Option::is_some), Reason::NoRating)?;
            require(info.ratings().iter().all(|&it| it <= Some(most)), Reason::HighRating)?;
        }
        if let [since, until] = self.dates
            && since.or(until).is_some()
        {
            require(info.date.year > 0, Reason::NoDate)?;
            let [first, last] = info.date.span();
            require(since.is_none_or(|since| since.span()[0] <= first), Reason::TooEarly)?;
            require(until.is_none_or(|until| last <= until.span()[1]), Reason::TooLate)?;
        }
        if let Some(least) = self.min_seconds {
            let is_slow = info.time_control.is_some_and(|time| time.seconds() >= least as f32);
            require(is_slow, Reason::TooFast)?;
        }
        if self.keep == Keep::Tiers {
            require(game.setup.is_none(), Reason::SetUpPosition)?;
            require(info.ratings().iter().all(Option::is_some), Reason::NoRating)?;
            require(self.tiers.of(info).is_some(), Reason::BelowTiers)?;
        }
        let usual = (self.keep == Keep::Tiers).then_some(REFERENCE_MAX_PLIES);
        require(
            self.max_plies.or(usual).is_none_or(|most| game.moves.len() <= most),
            Reason::TooLong,
        )
    }

    /// An interrupted `prepare` goes on only under the same text, so the spelling is the first
    /// release's, and what is newer stands after it only where it is used.
    pub fn fingerprint(&self) -> String {
        let Self { keep, tiers, max_plies, player, humans_only, min_rating, min_seconds, .. } =
            self;
        let Tiers { min_rating: fair, strong_rating: strong, min_seconds: slow } = tiers;
        let plies = max_plies.unwrap_or(REFERENCE_MAX_PLIES);
        let mut text = format!(
            "Filter {{ keep: {keep:?}, tiers: Tiers {{ min_rating: {fair}, strong_rating: {strong}, \
             min_seconds: {slow} }}, max_plies: {plies}, player: {player:?}, humans_only: {humans_only}, \
             min_rating: {min_rating:?}, min_seconds: {min_seconds:?} }}"
        );
        text.extend((*keep == Keep::All && max_plies.is_some()).then_some(" short"));
        text.extend(self.max_rating.map(|most| format!(" up to {most}")));
        text.extend((self.dates != [None; 2]).then(|| format!(" {:?}", self.dates)));
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fingerprint_of_the_first_release_is_pinned() {
        assert_eq!(
            Filter { player: Some("a".into()), ..Filter::EVERY_GAME }.fingerprint(),
            "Filter { keep: All, tiers: Tiers { min_rating: 1510, strong_rating: 2000, min_seconds: 300 }, \
             max_plies: 200, player: Some(\"a\"), humans_only: false, min_rating: None, min_seconds: None }"
        );
    }
}
