//! Games in files, folders, downloads or text.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use derive_setters::Setters;
use itertools::Itertools;

use super::pgn::Decoding;
use super::{Batches, Columns, Filter, GameIter, Repeats, Source, Tally, WrittenGames};
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::{GameRecord, Speed, folded};

/// Where games come from, and which of them to use. Nothing is read until a job or an iterator asks.
///
/// A game that cannot be read is skipped and counted in a [`Tally`]. Every option takes a value, or
/// `None` for its default.
///
/// ```
/// use plywood::{Games, Monitor};
///
/// let games = Games::open("datasets/example.pgn")?.rated_from(1800).games(10);
/// for game in games.iter(&Monitor::new()) {
///     assert!(game?.tag("WhiteElo").unwrap().parse::<u16>().unwrap() >= 1800);
/// }
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Setters)]
#[setters(generate = false)]
pub struct Games {
    /// As they were named.
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) sources: Vec<Source>,
    pub(crate) filter: Filter,
    pub(crate) columns: Columns,
    pub(crate) decoding: Decoding,
    /// Added to every rating before all else, to bring another site's to Lichess's scale.
    #[setters(generate, into)]
    pub(crate) rating_offset: Option<i16>,
    /// Use the games before the cut of a cut-off archive, which is otherwise an error.
    #[setters(generate)]
    pub(crate) allow_truncated: bool,
    /// Refuse input that unpacks to more bytes than this. By default there is no limit.
    #[setters(generate, into)]
    pub(crate) max_unpacked: Option<u64>,
    pub(crate) repeats: Repeats,
}

impl Games {
    fn new(paths: Vec<PathBuf>, sources: Vec<Source>) -> Self {
        let (filter, columns, decoding) = Default::default();
        Self {
            paths,
            sources,
            filter,
            columns,
            decoding,
            rating_offset: None,
            allow_truncated: false,
            max_unpacked: None,
            repeats: Repeats::Ignored,
        }
    }

    /// A file of PGN, CSV, JSON or Parquet (plain, zst, gz, bz2 or zip), a folder of them, a pattern, a URL,
    /// `lichess:YYYY-MM`, `lichess:@NAME`, `-` for standard input, or a prepared folder for its held-out games.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_all([path])
    }

    /// Several of those, one after another.
    pub fn open_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let paths: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let sources = Source::find(&paths).or_kind(ErrorKind::InvalidInput)?;
        Ok(Self::new(paths, sources))
    }

    /// What a file would hold. Messages call it by that name.
    pub fn from_bytes(name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::new(vec![], vec![Source::Memory { name: name.into(), bytes: Arc::new(bytes) }])
    }

    /// Any number of games, as text.
    pub fn from_pgn(pgn: impl Into<String>) -> Self {
        Self::from_bytes("the PGN text", pgn.into())
    }

    /// The 300 sampled games that are built in.
    pub fn example() -> Self {
        Self::from_bytes("datasets/example.pgn", &include_bytes!("../../datasets/example.pgn")[..])
    }

    /// Only this player's games, by their name in any case. Scores and ratings are then of their moves.
    /// Each further call adds another account of theirs.
    #[must_use]
    pub fn player<'a>(mut self, name: impl Into<Option<&'a str>>) -> Self {
        self.filter.players.extend(name.into().map(Into::into));
        self
    }

    /// Only games of one of these speeds. By default any, or none known.
    #[must_use]
    pub fn speed(mut self, speeds: impl IntoIterator<Item = Speed>) -> Self {
        self.filter.speeds = speeds.into_iter().collect();
        self
    }

    /// Names the column of a table that holds a field: `moves`, or a tag such as `WhiteElo`.
    pub fn column(mut self, field: &str, column: &str) -> Result<Self, Error> {
        self.columns.name(field, column).or_kind(ErrorKind::InvalidInput).map(|()| self)
    }

    /// That of text without a byte order mark, such as `windows-1252`. UTF-8 by default.
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Result<Self, Error> {
        let decoding = Decoding::named(label.into()).or_kind(ErrorKind::InvalidInput)?;
        Ok(Self { decoding, ..self })
    }

    /// Reconnect when a download is silent for this long. 30 seconds by default.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        for source in &mut self.sources {
            if let Source::Remote(remote) = source {
                remote.patience = timeout;
            }
        }
        self
    }

    /// The games in their order, streamed and parsed on all cores. An error is the last item.
    pub fn iter(&self, monitor: &Monitor) -> GameIter {
        GameIter { written: WrittenGames::new(&self.verbatim(), monitor) }
    }

    /// Each name in the games with the number of its games, commonest first.
    pub fn players(&self, monitor: &Monitor) -> Result<(Vec<(String, usize)>, Tally), Error> {
        let mut names = vec![];
        let tally = self.read(monitor, |batch| {
            names.extend(batch.into_iter().flat_map(|game| game.info.players).map(|it| it.name));
            Ok(())
        });
        Ok((commonest_names(&names), tally.or_kind(ErrorKind::InvalidData)?))
    }

    /// The files that are read, with those inside folders.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().filter_map(Source::path).collect()
    }

    /// Hands the kept games to `take`, in order, a batch at a time.
    pub(crate) fn read(
        &self,
        monitor: &Monitor,
        mut take: impl FnMut(Vec<GameRecord>) -> Result<()>,
    ) -> Result<Tally> {
        let mut batches = Batches::new(self, monitor, Default::default(), false);
        while let Some(batch) = batches.next_games()? {
            take(batch)?;
        }
        Ok(batches.at.tally)
    }

    pub(crate) fn collect(&self, monitor: &Monitor) -> Result<(Vec<GameRecord>, Tally)> {
        let mut games = vec![];
        let tally = self.read(monitor, |batch| {
            games.extend(batch);
            Ok(())
        })?;
        Ok((games, tally))
    }

    /// What decides which games it gives, for an interrupted `prepare` to compare.
    pub(crate) fn fingerprint(&self) -> Result<Vec<u8>> {
        let names: Vec<_> = self.sources.iter().map(Source::name).collect();
        let encoding = self.decoding.encoding.map(|it| it.name());
        Ok(serde_json::to_vec(&(names, &self.filter, &self.columns, encoding, self.rating_offset))?)
    }

    /// For a job that can count one side's moves alone.
    pub(crate) fn by_side(&self) -> Self {
        Self { filter: Filter { is_by_side: true, ..self.filter.clone() }, ..self.clone() }
    }

    /// For a job that writes their text back, and so must not lose a letter.
    pub(crate) fn verbatim(&self) -> Self {
        Self { decoding: Decoding { is_strict: true, ..self.decoding }, ..self.clone() }
    }

    /// For a job that learns how people play: without bots and cheats, unless there is a player.
    pub(crate) fn of_people(&self) -> Self {
        let Filter { humans_only, players, .. } = &self.filter;
        self.clone().humans_only(humans_only.unwrap_or(players.is_empty()))
    }

    /// For a job that would count a game twice.
    pub(crate) fn with_repeats(&self, repeats: Repeats) -> Self {
        Self { repeats, ..self.clone() }
    }
}

/// Each as it is first spelled, with how often it comes in any case.
pub fn commonest_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<(String, usize)> {
    let known = names.into_iter().filter(|name| !name.is_empty());
    let groups = known.into_group_map_by(|name| folded(name)).into_values();
    let counts = groups.map(|same| (same[0].clone(), same.len()));
    counts.sorted_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0))).collect()
}
