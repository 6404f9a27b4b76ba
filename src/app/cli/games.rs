//! The flags that name games and choose among them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::options::{column, documented, one_of};
use crate::{Date, Games, Keep, Part, Side, Speed, Tiers};

const CHOOSING: &str = "Choosing games";
const READING: &str = "Reading games";
const TIERS: &str = "Choosing games by tier";

#[derive(clap::Args)]
pub struct GamesFlags {
    /// PGN, CSV, JSON or Parquet files (plain, .zst, .gz, .bz2, .zip), folders of them, URLs, lichess:YYYY-MM, lichess:@NAME for their latest 2,000, or - for standard input
    #[arg(required = true, value_name = "GAMES")]
    pub paths: Vec<PathBuf>,
    /// This player's games, and where it matters their moves; repeat it for their other accounts
    #[arg(long, value_name = "NAME", help_heading = CHOOSING)]
    pub player: Vec<String>,
    /// The games that the player had with this colour; without a player, this side's moves
    #[arg(long, value_parser = one_of::<Side>(), help_heading = CHOOSING)]
    pub color: Option<Side>,
    /// Games of these speeds, by the base time plus 40 increments
    #[arg(long, value_name = "SPEED,...", value_delimiter = ',', value_parser = documented::<Speed>(), help_heading = CHOOSING)]
    speed: Vec<Speed>,
    /// Games in which both players have at least this rating
    #[arg(long, value_name = "N", help_heading = CHOOSING)]
    rated_from: Option<u16>,
    /// Games in which neither player is rated higher
    #[arg(long, value_name = "N", help_heading = CHOOSING)]
    max_rating: Option<u16>,
    /// Games with at least this base time plus 40 increments
    #[arg(long, value_name = "SECONDS", help_heading = CHOOSING)]
    pub time_from: Option<u32>,
    /// Games from this year, month or day on, as in 2020 or 2020-06-15
    #[arg(long, value_name = "DATE", help_heading = CHOOSING)]
    since: Option<Date>,
    /// Games up to the end of this year, month or day
    #[arg(long, value_name = "DATE", help_heading = CHOOSING)]
    until: Option<Date>,
    /// The first so many of those
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = CHOOSING)]
    games: Option<u64>,
    /// The latest so many of those, by date
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), conflicts_with = "games", help_heading = CHOOSING)]
    last: Option<u64>,
    /// The Kth of N parts of those, by a hash, for a job that is split between machines
    #[arg(long, value_name = "K/N", help_heading = CHOOSING)]
    part: Option<Part>,
    /// The column of a table that holds a field, as in moves=AN; may be repeated
    #[arg(long, value_name = "FIELD=NAME", value_parser = column, help_heading = READING)]
    column: Vec<(String, String)>,
    /// That of text without a byte order mark, as in windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = READING)]
    encoding: Option<String>,
    /// Add this to every rating, to bring another site's to Lichess's scale
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i16).range(-4000..=4000), help_heading = READING)]
    rating_offset: Option<i16>,
    /// Use the games before the cut of a cut-off archive
    #[arg(long, help_heading = READING)]
    allow_truncated: bool,
    /// Reconnect when a download is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..), help_heading = READING)]
    timeout: u32,
}

impl GamesFlags {
    pub fn open(&self) -> Result<Games> {
        self.choose(Games::open_all(&self.paths)?)
    }

    pub fn choose(&self, games: Games) -> Result<Games> {
        let games = (self.player.iter().fold(games, |games, name| games.player(&**name)))
            .color(self.color)
            .speed(self.speed.iter().copied())
            .rated_from(self.rated_from)
            .max_rating(self.max_rating)
            .time_from(self.time_from.filter(|&seconds| seconds > 0))
            .since(self.since)
            .until(self.until)
            .games(self.games)
            .last(self.last)
            .part(self.part)
            .rating_offset(self.rating_offset)
            .allow_truncated(self.allow_truncated)
            .timeout(Duration::from_secs(self.timeout.into()))
            .encoding(self.encoding.as_deref())
            .context("--encoding")?;
        self.column
            .iter()
            .try_fold(games, |games, (field, name)| games.column(field, name))
            .context("--column")
    }
}

#[derive(clap::Args)]
pub struct TierFlags {
    /// Which games to keep
    #[arg(long, default_value = "all", value_parser = documented::<Keep>(), help_heading = TIERS)]
    keep: Keep,
    /// Keep the games of bots, and those ended for cheating, as --player does
    #[arg(long, help_heading = CHOOSING)]
    bots: bool,
    /// Keep games in which both players have this rating; tier B then starts there [default for tier B: 1510]
    #[arg(long, value_name = "N", help_heading = TIERS)]
    min_rating: Option<u16>,
    /// With both players at this rating, a slow game is tier A and a fast one tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::default().strong_rating, help_heading = TIERS)]
    strong_rating: u16,
    /// A game is slow from this base time plus 40 increments; with --keep all, faster ones are dropped [default for the tiers: 300]
    #[arg(long, value_name = "SECONDS", help_heading = TIERS)]
    min_time: Option<u32>,
    /// Keep games of at most this length [default: 200 with --keep tiers, or else any]
    #[arg(long, value_name = "N", help_heading = TIERS)]
    max_plies: Option<usize>,
}

impl TierFlags {
    pub fn choose(&self, games: Games, others: &GamesFlags) -> Result<Games> {
        let keep = self.keep;
        let mut tiers = Tiers::default();
        tiers.min_rating = self.min_rating.unwrap_or(tiers.min_rating);
        tiers.min_seconds = self.min_time.unwrap_or(tiers.min_seconds);
        tiers.strong_rating = self.strong_rating;
        // The tiers drop weaker games by themselves, and count them under a reason of their own.
        let floor =
            self.min_rating.filter(|&least| keep == Keep::All || least > self.strong_rating);
        let seconds = others.time_from.max(self.min_time.filter(|_| keep == Keep::All));
        Ok((others.choose(games)?.keep(keep).tiers(tiers).max_plies(self.max_plies))
            .humans_only(self.bots.then_some(false))
            .rated_from(others.rated_from.max(floor.filter(|&least| least > 0)))
            .time_from(seconds.filter(|&least| least > 0)))
    }
}
