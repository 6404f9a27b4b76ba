//! Whose games are reviewed, and at what rating.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Color;

use super::{Likelihoods, Numbered, Selection, Span};
use crate::chess::{Side, folded};
use crate::data::Tally;
use crate::model::{Condition, Transformer, known_rating};

/// The games from which a rating is estimated, where none has one.
const RATED_GAMES: usize = 20;

/// Where a review takes the player's rating from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RatingSource {
    /// The games' own.
    Tags,
    /// An estimate, since no game has one.
    Moves,
    /// One for every game.
    Given,
}

pub struct Subject {
    pub name: String,
    /// Each with the side that they had.
    pub games: Vec<(Color, Numbered)>,
    /// For a game that has none.
    pub rating: u16,
    pub rating_from: RatingSource,
    pub span: Span,
    pub tally: Tally,
    /// At the start of each game.
    pub skipped_plies: usize,
}

impl Subject {
    pub fn new(selection: Selection, given: Option<u16>, model: &Transformer) -> Result<Self> {
        let Selection { games, filter, tally } = selection;
        let own = |game: Numbered| Some((filter.side(&game.record.info)?, game));
        let games: Vec<_> = games.into_iter().filter_map(own).collect();
        let players = || games.iter().map(|(side, game)| &game.record.info.players[*side]);
        let tags: Vec<_> = players().filter_map(|it| it.rating).sorted().collect();
        let (rating, rating_from) = match (given, tags.get(tags.len() / 2)) {
            (Some(given), _) => (given, RatingSource::Given),
            (None, Some(&median)) => (median, RatingSource::Tags),
            (None, None) => {
                let weigh = |(side, game): &(Color, Numbered)| {
                    Likelihoods::of_game(model, &game.record)
                        .map(|it| it.into_iter().nth(usize::from(side.is_black())))
                };
                let each: Vec<_> =
                    games.par_iter().take(RATED_GAMES).map(weigh).collect::<Result<_>>()?;
                let mut likelihoods = Likelihoods::default();
                each.iter().flatten().for_each(|game| likelihoods.add(game));
                (likelihoods.estimate().rating, RatingSource::Moves)
            }
        };
        let name = match filter.players.first() {
            Some(name) => players()
                .map(|it| &it.name)
                .find(|it| folded(it) == folded(name))
                .unwrap_or(name)
                .clone(),
            None => if filter.color == Some(Side::White) { "White" } else { "Black" }.into(),
        };
        let span = Span::of(games.iter().map(|it| &it.1), &tally);
        Ok(Self { name, games, rating, rating_from, span, tally, skipped_plies: 0 })
    }

    /// Their rating in one of the games, and what the model is told, if both players had `more` than they did.
    pub fn condition(&self, game: usize, more: u16) -> (u16, Condition) {
        let (side, Numbered { record, .. }) = &self.games[game];
        let mut condition = Condition::of_game(record);
        let tags = if self.rating_from == RatingSource::Given {
            Default::default()
        } else {
            condition.ratings
        };
        let own = tags[*side].unwrap_or(self.rating);
        condition.ratings =
            tags.map(|it| Some(known_rating(known_rating(it.unwrap_or(own)) + more)));
        (condition.ratings[*side].unwrap_or(own), condition)
    }
}
