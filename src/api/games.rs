//! Games in files, folders, downloads or text.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::{Date, Error, ErrorKind, Faults, Game, Keep, Monitor, Tally, Tiers};
use crate::base::OrKind;
use crate::data::pgn::all_tags;
use crate::data::{Batches, Bookmark, Filter, GameReader, Source, Written};

/// Where games come from, and which of them to use. Nothing is read until a job or an iterator asks.
///
/// A game that cannot be read is skipped and counted in a [`Tally`]. Every option takes a value, or
/// `None` for its default.
///
/// ```
/// use plywood::{Games, Monitor};
///
/// let games = Games::open("datasets/example.pgn")?.min_rating(1800).limit(10);
/// for game in games.iter(&Monitor::new()) {
///     assert!(game?.tag("WhiteElo").unwrap().parse::<u16>().unwrap() >= 1800);
/// }
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone)]
pub struct Games {
    /// As they were named.
    pub(super) paths: Vec<PathBuf>,
    reader: GameReader,
    keep: Option<Keep>,
    tiers: Option<Tiers>,
    humans_only: Option<bool>,
}

impl Games {
    fn new(paths: Vec<PathBuf>, reader: GameReader) -> Self {
        Self { paths, reader, keep: None, tiers: None, humans_only: None }
    }

    /// A file of PGN, CSV, NDJSON or Parquet (plain, zst, gz, bz2 or zip), a folder of them, a pattern, a URL, `lichess:YYYY-MM`,
    /// `lichess:@NAME`,
    /// `-` for standard input, or a prepared folder for its held-out games.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_all([path])
    }

    /// Several of those, one after another.
    pub fn open_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let sources = Source::find(&paths).or_kind(ErrorKind::InvalidInput)?;
        Ok(Self::new(paths, GameReader::new(sources)))
    }

    /// Any number of games, as text.
    pub fn from_pgn(pgn: impl Into<String>) -> Self {
        let source = Source::Memory { name: "the PGN text", bytes: pgn.into().into_bytes().into() };
        Self::new(vec![], GameReader::new(vec![source]))
    }

    /// The 300 sampled games that are built in.
    pub fn example() -> Self {
        Self::new(vec![], GameReader::example())
    }

    /// By default all, but [`Preparing`](crate::Preparing) keeps the tiers unless there is a player.
    #[must_use]
    pub fn keep(self, keep: impl Into<Option<Keep>>) -> Self {
        Self { keep: keep.into(), ..self }
    }

    /// The thresholds of the tiers. By default the usual ones, or those of the model that scores.
    #[must_use]
    pub fn tiers(self, tiers: impl Into<Option<Tiers>>) -> Self {
        Self { tiers: tiers.into(), ..self }
    }

    /// Whether to drop bots' games and those ended for cheating. By default they are dropped with
    /// [`Keep::Tiers`], and by [`Preparing`](crate::Preparing) unless there is a player.
    #[must_use]
    pub fn humans_only(self, only: impl Into<Option<bool>>) -> Self {
        Self { humans_only: only.into(), ..self }
    }

    /// Only this player's games, by their name in any case. Scores and ratings are then of their moves.
    #[must_use]
    pub fn player<'a>(mut self, name: impl Into<Option<&'a str>>) -> Self {
        self.reader.filter.player = name.into().map(Into::into);
        self
    }

    /// Only games in which both players have at least this rating.
    #[must_use]
    pub fn min_rating(mut self, rating: impl Into<Option<u16>>) -> Self {
        self.reader.filter.min_rating = rating.into();
        self
    }

    /// Only games in which both players have at most this rating.
    #[must_use]
    pub fn max_rating(mut self, rating: impl Into<Option<u16>>) -> Self {
        self.reader.filter.max_rating = rating.into();
        self
    }

    /// Only games from the start of this year, month or day on.
    #[must_use]
    pub fn since(mut self, date: impl Into<Option<Date>>) -> Self {
        self.reader.filter.dates[0] = date.into();
        self
    }

    /// Only games up to the end of this year, month or day.
    #[must_use]
    pub fn until(mut self, date: impl Into<Option<Date>>) -> Self {
        self.reader.filter.dates[1] = date.into();
        self
    }

    /// Added to every rating before all else, to bring another site's to Lichess's scale.
    #[must_use]
    pub fn rating_offset(mut self, offset: impl Into<Option<i16>>) -> Self {
        self.reader.rating_offset = offset.into();
        self
    }

    /// Names the column of a table that holds a field: `moves`, or a tag such as `WhiteElo`.
    pub fn column(mut self, field: &str, column: &str) -> Result<Self, Error> {
        self.reader.columns.name(field, column).or_kind(ErrorKind::InvalidInput).map(|()| self)
    }

    /// Only games with at least this base time plus 40 increments.
    #[must_use]
    pub fn min_seconds(mut self, seconds: impl Into<Option<u32>>) -> Self {
        self.reader.filter.min_seconds = seconds.into();
        self
    }

    /// Only games of at most this length. By default any, or 200 with [`Keep::Tiers`].
    #[must_use]
    pub fn max_plies(mut self, plies: impl Into<Option<usize>>) -> Self {
        self.reader.filter.max_plies = plies.into();
        self
    }

    /// Stop after this many games have been kept.
    #[must_use]
    pub fn limit(mut self, games: impl Into<Option<u64>>) -> Self {
        self.reader.limit = games.into();
        self
    }

    /// Use the games before the cut of a cut-off archive, which is otherwise an error.
    #[must_use]
    pub fn allow_truncated(mut self, allow: bool) -> Self {
        self.reader.allow_truncated = allow;
        self
    }

    /// Reconnect when a download is silent for this long. 30 seconds by default.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        for source in &mut self.reader.sources {
            if let Source::Remote(remote) = source {
                remote.patience = timeout;
            }
        }
        self
    }

    /// The games in their order, streamed and parsed on all cores. An error is the last item.
    pub fn iter(&self, monitor: &Monitor) -> GameIter {
        GameIter { written: WrittenGames::new(&self.reader(monitor)) }
    }

    /// Their missed mates, hung queens and endless games, on all cores.
    pub fn faults(&self, monitor: &Monitor) -> Result<(Faults, Tally), Error> {
        let mut total = Faults::default();
        let tally = self.reader(monitor).read(|batch| {
            let each: Vec<_> = batch.par_iter().map(Faults::of).collect();
            each.iter().for_each(|game| total.add(game));
            Ok(())
        });
        let tally = tally.or_kind(ErrorKind::InvalidData)?;
        if total.games == 0 { Err(tally.nothing_left("")) } else { Ok((total, tally)) }
    }

    pub(crate) fn reader(&self, monitor: &Monitor) -> GameReader {
        let keep = self.keep.unwrap_or(Keep::All);
        let filter = Filter {
            keep,
            tiers: self.tiers.unwrap_or_default(),
            humans_only: self.humans_only.unwrap_or(keep == Keep::Tiers),
            ..self.reader.filter.clone()
        };
        GameReader { filter, monitor: monitor.clone(), ..self.reader.clone() }
    }

    pub(super) fn for_model(&self, tiers: Tiers) -> Self {
        self.clone().tiers(self.tiers.or(Some(tiers)))
    }

    /// Of accounts, only so many games unless there is a limit; and their owner is the player.
    pub(super) fn for_review(&self, latest: u64) -> Self {
        let mut games = self.clone();
        let is_alone = games.reader.sources.len() == 1;
        for source in &mut games.reader.sources {
            if let Source::Remote(remote) = source {
                remote.games = Some(latest);
                let player = &mut games.reader.filter.player;
                *player = player.take().or(remote.account.clone().filter(|_| is_alone));
            }
        }
        games
    }

    pub(super) fn for_training(&self) -> Self {
        let is_everyones = self.reader.filter.player.is_none();
        let keep = self.keep.or(is_everyones.then_some(Keep::Tiers));
        self.clone().keep(keep).humans_only(self.humans_only.or(is_everyones.then_some(true)))
    }
}

/// Every game with its text, the skipped ones too, until the first error.
pub(super) struct WrittenGames {
    batches: Batches,
    waiting: std::vec::IntoIter<Written>,
    has_failed: bool,
}

impl WrittenGames {
    pub fn new(reader: &GameReader) -> Self {
        let batches = reader.batches(Bookmark::default(), true);
        Self { batches, waiting: Default::default(), has_failed: false }
    }

    /// Up to `most`, and none only at the end.
    pub fn next(&mut self, most: usize) -> Result<Vec<Written>, Error> {
        while self.waiting.len() == 0 && !self.has_failed {
            let batch = self.batches.next_written().inspect_err(|_| self.has_failed = true);
            let Some(batch) = batch.or_kind(ErrorKind::InvalidData)? else { break };
            self.waiting = batch.into_iter();
        }
        Ok(self.waiting.by_ref().take(most).collect())
    }

    pub fn tally(&self) -> &Tally {
        &self.batches.at.tally
    }

    /// So far, with those that are still waiting.
    pub fn kept(&self) -> u64 {
        self.batches.at.kept
    }
}

/// The iterator of [`Games::iter`].
pub struct GameIter {
    written: WrittenGames,
}

impl GameIter {
    /// What has been read and skipped. It runs ahead of the iterator, and is whole at its end.
    pub fn tally(&self) -> &Tally {
        self.written.tally()
    }
}

impl Iterator for GameIter {
    type Item = Result<Game, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.written.next(1).map(|mut one| one.pop()).transpose()? {
                Ok(Written { game: None, .. }) => {}
                Ok(Written { text, game: Some(game), .. }) => {
                    return Some(Ok(Game::of(game, all_tags(&text))));
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
