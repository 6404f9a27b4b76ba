//! The games that a job holds in memory: by default a player's latest.

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use crate::base::{ErrorKind, Monitor, require};
use crate::chess::{Date, GameRecord};
use crate::data::pgn::{all_tags, date_text, link};
use crate::data::{
    Filter, Games, Latest, Reason, Repeats, Source, Tally, Written, WrittenGames, commonest_names,
};

pub const MOST_GAMES: usize = 20_000;

/// A game, and where it is to be found.
pub struct Numbered {
    /// From 1, among all the games of the input.
    pub number: usize,
    pub link: Option<String>,
    pub record: GameRecord,
}

/// Which of the games a job has taken.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Span {
    /// The date of the earliest that has one, as in `2024.05.17`.
    pub since: Option<String>,
    /// That of the latest.
    pub until: Option<String>,
    /// Games that were left out only because others are later.
    pub earlier_games: u64,
}

impl Span {
    pub(super) fn of<'a>(games: impl Iterator<Item = &'a Numbered>, tally: &Tally) -> Self {
        let dates = games.map(|it| it.record.info.date).filter(|&it| it != Date::default());
        let (since, until) =
            dates.minmax().into_option().map(|(a, b)| (date_text(a), date_text(b))).unzip();
        Self {
            since,
            until,
            earlier_games: tally.skipped.get(&Reason::NotLatest).copied().unwrap_or(0),
        }
    }

    /// As in `the latest 200 of 950 games, from 2024.01.03 to 2024.05.17`.
    pub fn describe(&self, games: usize) -> String {
        let count = match (games, self.earlier_games) {
            (1, 0) => "1 game".into(),
            (_, 0) => format!("{games} games"),
            (_, earlier) => format!("the latest {games} of {} games", games as u64 + earlier),
        };
        match self.since.as_ref().zip(self.until.as_ref()) {
            Some((since, until)) if since == until => format!("{count} of {since}"),
            Some((since, until)) => format!("{count}, from {since} to {until}"),
            None => count,
        }
    }
}

pub struct Selection {
    pub games: Vec<Numbered>,
    /// An account's owner is its player.
    pub filter: Filter,
    pub tally: Tally,
}

fn ranked_names<'a>(games: impl Iterator<Item = &'a GameRecord>) -> Vec<(String, usize)> {
    commonest_names(games.flat_map(|it| it.info.players.iter().map(|it| &it.name)))
}

/// One who is in most of the games, and in half as many again as anyone else.
fn obvious_player(games: &[&GameRecord]) -> Option<String> {
    let mut ranked = ranked_names(games.iter().copied()).into_iter();
    let ((name, most), second) = (ranked.next()?, ranked.next().map_or(0, |it| it.1));
    (2 * most > games.len() && 2 * most >= 3 * second).then_some(name)
}

/// The error for games that have no obvious player.
pub fn unknown_player<'a>(games: impl Iterator<Item = &'a GameRecord>) -> anyhow::Error {
    let counted = |(name, count)| format!("{name:.60?} ({count})");
    let names = ranked_names(games).into_iter().take(5).map(counted).join(", ");
    let message = if names.is_empty() {
        "no game names its players; choose a side with --color".into()
    } else {
        format!("say whose games these are with --player; the commonest names are {names}")
    };
    ErrorKind::InvalidInput.because(message).into()
}

/// With so many of the latest, unless the filter has a count, a date or a part of its own.
fn chosen(games: &Games, latest: u64) -> Games {
    let mut games = games.by_side().with_repeats(Repeats::Skipped);
    let is_for_owner = games.sources.len() == 1 && games.filter.players.is_empty();
    for source in &mut games.sources {
        if let Source::Remote(remote) = source {
            remote.usual_games = latest;
            games.filter.players.extend(remote.account.clone().filter(|_| is_for_owner));
        }
    }
    let Filter { games: first, last, since, until, part, .. } = &mut games.filter;
    if first.is_none() && since.or(*until).is_none() && part.is_none() {
        last.get_or_insert(latest);
    }
    games
}

fn kept(games: &Games, monitor: &Monitor) -> Result<(Vec<Written>, Tally)> {
    let (mut written, mut all) = (WrittenGames::new(games, monitor), vec![]);
    while let Some(next) = written.next(1)?.pop() {
        all.extend(Some(next).filter(|it| it.game.is_some()));
        require!(
            all.len() <= MOST_GAMES,
            InvalidInput,
            "this takes at most {MOST_GAMES} games; choose some with --player, --since or --last"
        );
    }
    ensure!(!all.is_empty(), written.tally().nothing_left(""));
    Ok((all, written.tally().clone()))
}

impl Selection {
    fn of(all: Vec<Written>, filter: Filter, tally: Tally) -> Self {
        let numbered = |Written { number, text, game, .. }| {
            let link = link(&all_tags(&text)).map(Into::into);
            Some(Numbered { number: number as usize, link, record: game? })
        };
        Self { games: all.into_iter().filter_map(numbered).collect(), filter, tally }
    }

    /// By default so many of the latest.
    pub fn read(games: &Games, latest: u64, monitor: &Monitor) -> Result<Self> {
        let games = chosen(games, latest);
        let (all, tally) = kept(&games, monitor)?;
        Ok(Self::of(all, games.filter, tally))
    }

    /// The same for one player: if none is named, the obvious one, or else whoever has the filter's colour.
    pub fn of_one_player(games: &Games, latest: u64, monitor: &Monitor) -> Result<Self> {
        let mut games = chosen(games, latest);
        let mut filter = games.filter.clone();
        // The count is of their games, so it waits until they are known.
        let is_local = games.sources.iter().all(|it| !matches!(it, Source::Remote(_)));
        if filter.players.is_empty() && filter.part.is_none() && is_local {
            games.filter.last = filter.last.map(|it| it.max(MOST_GAMES as u64));
        }
        let (mut all, mut tally) = kept(&games, monitor)?;
        if filter.players.is_empty() {
            let records = all.iter().flat_map(|it| &it.game).collect_vec();
            filter.players.extend(obvious_player(&records));
            if filter.players.is_empty() && filter.color.is_none() {
                return Err(unknown_player(records.into_iter()));
            }
            let faults = |it: &Written| it.game.as_ref().and_then(|game| filter.check(game).err());
            all.retain(|it| faults(it).map(|reason| tally.leave_out(reason, 1)).is_none());
            if let Some(count) = filter.last {
                let (theirs, mut latest) = (all.len(), Latest::new(count as usize));
                all.into_iter().for_each(|it| latest.push(it));
                all = latest.finish();
                tally.leave_out(Reason::NotLatest, (theirs - all.len()) as u64);
            }
            let name = filter.players.concat();
            require!(!all.is_empty(), NoGames, "{name:?} has no game with that colour");
        }
        Ok(Self::of(all, filter, tally))
    }
}
