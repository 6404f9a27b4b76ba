//! Whose games are reviewed, and at what rating.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use shakmaty::Color;

use super::Evidence;
use crate::base::{ErrorKind, require};
use crate::chess::{GameRecord, RATINGS, folded};
use crate::model::{Condition, LoadedModel};

/// The games from which a rating is estimated, where none has one.
const RATED_GAMES: usize = 20;

/// A game, and where it is to be found.
pub struct Numbered {
    /// From 1, among all the games of the input.
    pub number: usize,
    pub link: Option<String>,
    pub record: GameRecord,
}

pub struct Subject {
    pub name: String,
    /// Each with the side that they had.
    pub games: Vec<(Color, Numbered)>,
    /// For a game that has none.
    pub rating: u16,
    /// `tags`, `moves` or `given`. A given one holds for every game.
    pub rating_from: &'static str,
    /// At the start of each game.
    pub skipped_plies: usize,
}

/// One who is in most of the games, and in half as many again as anyone else.
fn obvious_player(games: &[Numbered]) -> Result<String> {
    let names = games.iter().flat_map(|it| it.record.info.players.iter().map(|it| &it.name));
    let by_name = names.filter(|name| !name.is_empty()).into_group_map_by(|name| folded(name));
    let counts = by_name.values().map(|same| (same.len(), same[0]));
    let ranked: Vec<_> = counts.sorted_by(|a, b| (b.0, a.1).cmp(&(a.0, b.1))).take(5).collect();
    require!(
        !ranked.is_empty(),
        InvalidInput,
        "no game names its players; choose a side with --color"
    );
    let ((most, name), second) = (ranked[0], ranked.get(1).map_or(0, |it| it.0));
    if 2 * most > games.len() && 2 * most >= 3 * second {
        return Ok(name.clone());
    }
    let names = ranked.iter().map(|(count, name)| format!("{name:.60?} ({count})")).join(", ");
    let message =
        format!("say whose games these are with --player; the commonest names are {names}");
    Err(ErrorKind::InvalidInput.because(message).into())
}

impl Subject {
    /// It has no games if none of these is the player's with that colour.
    pub fn new(
        games: Vec<Numbered>,
        name: Option<&str>,
        color: Option<Color>,
        given: Option<u16>,
        model: &LoadedModel,
    ) -> Result<Self> {
        // Where the names do not tell, the colour does.
        let name = match name.map_or_else(|| obvious_player(&games), |name| Ok(name.to_owned())) {
            Err(error) if color.is_none() => return Err(error),
            found => found.ok().map(|name| folded(&name)),
        };
        let own = |game: Numbered| {
            let is_theirs = |&side: &Color| {
                color.is_none_or(|color| color == side)
                    && name
                        .as_ref()
                        .is_none_or(|name| *name == folded(&game.record.info.players[side].name))
            };
            Some((Color::ALL.into_iter().find(is_theirs)?, game))
        };
        let games: Vec<_> = games.into_iter().filter_map(own).collect();
        let players = || games.iter().map(|(side, game)| &game.record.info.players[*side]);
        let tags: Vec<_> = players().filter_map(|it| it.rating).sorted().collect();
        let (rating, rating_from) = match (given, tags.get(tags.len() / 2)) {
            (Some(given), _) => (given, "given"),
            (None, Some(&median)) => (median, "tags"),
            (None, None) => {
                let weigh = |(side, game): &(Color, Numbered)| {
                    Evidence::of_game(model, &game.record)
                        .map(|it| it.into_iter().nth(usize::from(side.is_black())))
                };
                let each: Vec<_> =
                    games.par_iter().take(RATED_GAMES).map(weigh).collect::<Result<_>>()?;
                let mut evidence = Evidence::default();
                each.iter().flatten().for_each(|game| evidence.add(game));
                (evidence.estimate().rating, "moves")
            }
        };
        let name = match name {
            Some(name) => players().next().map_or(name, |it| it.name.clone()),
            None => if color == Some(Color::White) { "White" } else { "Black" }.into(),
        };
        Ok(Self { name, games, rating, rating_from, skipped_plies: 0 })
    }

    /// Their rating in one of the games, and what the model is told, if both players had `more` than they did.
    pub fn condition(&self, game: usize, more: u16) -> (u16, Condition) {
        let (side, Numbered { record, .. }) = &self.games[game];
        let mut condition = Condition::of_game(record);
        let tags = if self.rating_from == "given" { Default::default() } else { condition.ratings };
        let own = tags[*side].unwrap_or(self.rating);
        condition.ratings = tags.map(|it| Some((it.unwrap_or(own) + more).min(*RATINGS.end())));
        (condition.ratings[*side].unwrap_or(own), condition)
    }
}
