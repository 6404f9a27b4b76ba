//! The games that a job holds in memory: by default a player's latest.

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use crate::base::{Monitor, require};
use crate::chess::{Date, GameRecord};
use crate::data::pgn::{all_tags, date_text, link};
use crate::data::{Filter, Games, Reason, Repeats, Source, Tally, Written, WrittenGames};

const MOST_GAMES: usize = 20_000;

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
    /// Those of the latest that turned out not to be the player's.
    #[serde(skip)]
    pub(super) others: usize,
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
            others: 0,
        }
    }

    /// As in `the latest 200 of 950 games, from 2024.01.03 to 2024.05.17`.
    pub fn describe(&self, games: usize) -> String {
        let count = match (games, self.earlier_games) {
            (1, 0) => "1 game".into(),
            (_, 0) => format!("{games} games"),
            _ if self.others > 0 => format!("{games} of the latest {} games", games + self.others),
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

impl Selection {
    /// So many of the latest, unless the filter has a count, a date or a part of its own.
    pub fn read(games: &Games, latest: u64, monitor: &Monitor) -> Result<Self> {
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
        let (mut written, mut all) = (WrittenGames::new(&games, monitor), vec![]);
        while let Some(Written { number, text, game, .. }) = written.next(1)?.pop() {
            all.extend(game.map(|record| Numbered {
                number: number as usize,
                link: link(&all_tags(&text)).map(Into::into),
                record,
            }));
            require!(
                all.len() <= MOST_GAMES,
                InvalidInput,
                "this takes at most {MOST_GAMES} games; choose some with --player, --since or --last"
            );
        }
        ensure!(!all.is_empty(), written.tally().nothing_left(""));
        Ok(Self { games: all, filter: games.filter, tally: written.tally().clone() })
    }
}
