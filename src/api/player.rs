use std::path::Path;

use super::{Error, Game, check_rating};
use crate::chess::notation;
use crate::player::{self, LEVELS};
use crate::search::{Limits, Request};

/// Plays like a person of one rating, as `plywood-uci --elo` does.
pub struct Player(player::Chooser);

impl Player {
    /// From 800 to 2400 on the Lichess rapid scale, with the model in a folder or the built-in one.
    pub fn new(rating: u16, model: Option<&Path>) -> Result<Self, Error> {
        let elo = Some(check_rating(rating, LEVELS)?);
        let mut player = player::Chooser::new(model).map_err(Error)?;
        (player.preferences.limits_strength, player.preferences.elo) = (true, elo);
        Ok(Self(player))
    }

    /// From now on, the same game so far always gets the same move.
    pub fn set_seed(&mut self, seed: u64) {
        self.0.set_seed(Some(seed));
    }

    /// A move in SAN, or `None` if no move is legal.
    pub fn choose(&mut self, game: &Game) -> Result<Option<String>, Error> {
        // The limit is for the search that stands in if the model fails; a level ignores it.
        let limits = Limits { depth: Some(1), ..Limits::default() };
        let choice = self.0.choose(&Request::new(&game.0, limits));
        if let Some(fault) = choice.fault {
            return Err(Error(fault));
        }
        let played = choice.result.variations.first().map(|variation| variation.moves[0]);
        Ok(played.map(|played| notation::san(game.0.position(), played)))
    }
}
