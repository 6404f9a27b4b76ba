//! Routes that answer about one position.

use std::time::Duration;

use anyhow::{Result, ensure};
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Answer, Body, Shared, blocking, in_turn, invalid};
use crate::{
    Condition, Exploration, Exploring, Game, Move, MoveTree, OpeningName, Player, Side, Tier,
    TimeControl,
};

const MOST_PLIES: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Asked {
    fen: Option<String>,
    #[serde(default)]
    moves: Vec<String>,
    elo: Option<u16>,
    against: Option<String>,
    time_control: Option<TimeControl>,
    tier: Option<Tier>,
    /// White's seconds, and Black's.
    clocks: Option<[f32; 2]>,
}

pub fn game_of(fen: Option<&str>, moves: &[String]) -> Result<Game> {
    let mut game = fen.map(Game::from_fen).transpose()?.unwrap_or_default();
    moves.iter().take(MOST_PLIES + 1).try_for_each(|word| game.play(word))?;
    ensure!(
        game.moves().len() <= MOST_PLIES,
        invalid(format!("a game has at most {MOST_PLIES} plies"))
    );
    Ok(game)
}

/// With the position after it, so that a page without the rules can show it at once.
#[derive(Serialize)]
struct LegalMove {
    #[serde(flatten)]
    played: Move,
    fen: String,
    check: Option<String>,
}

/// All that a board needs.
#[derive(Serialize)]
pub struct Board {
    fen: String,
    turn: Side,
    check: Option<String>,
    moves: Vec<Move>,
    legal: Vec<LegalMove>,
    ending: Option<&'static str>,
    opening: Option<OpeningName>,
}

impl Board {
    pub fn of(game: &Game) -> Result<Self> {
        let (mut next, mut legal) = (game.clone(), vec![]);
        for played in game.legal_moves() {
            next.play_uci(&played.uci)?;
            legal.push(LegalMove { played, fen: next.fen(), check: next.check() });
            next.undo();
        }
        let (fen, turn, check) = (game.fen(), game.turn(), game.check());
        Ok(Self {
            fen,
            turn,
            check,
            moves: game.moves(),
            legal,
            ending: game.ending(),
            opening: game.opening(),
        })
    }
}

impl Asked {
    fn game(&self) -> Result<Game> {
        let mut game = game_of(self.fen.as_deref(), &self.moves)?;
        match self.clocks.map(|clocks| clocks.map(Duration::try_from_secs_f32)) {
            Some([Ok(white), Ok(black)]) => game.set_clocks(white, black),
            Some(_) => return Err(invalid("clocks are White's seconds and Black's, from 0 on")),
            None => {}
        }
        Ok(game)
    }

    fn condition(&self, rating: Option<u16>) -> Condition {
        let timed = Condition::new().time_control(self.time_control);
        self.tier.map_or(timed.rating(rating), |tier| timed.tier(tier).rating(self.elo))
    }

    fn rated(&self) -> Condition {
        self.condition(self.elo.or(Some(Player::USUAL_RATING)))
    }
}

pub async fn position(Body(asked): Body<Asked>) -> Answer<Board> {
    blocking(move |_| Board::of(&asked.game()?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pasted {
    text: String,
    name: Option<String>,
}

#[derive(Serialize)]
pub struct Imported {
    #[serde(flatten)]
    tree: MoveTree,
    pgn: String,
}

pub fn tree_of(text: &str) -> Result<MoveTree> {
    let (tree, most) = (MoveTree::from_text(text)?, 10 * MOST_PLIES);
    ensure!(tree.moves.len() <= most, invalid(format!("it has over {most} moves")));
    Ok(tree)
}

pub async fn import(Body(Pasted { text, name }): Body<Pasted>) -> Answer<Imported> {
    in_turn(move |_| {
        let tree = tree_of(&text)?;
        Ok(Imported { pgn: tree.to_pgn(name.as_deref().unwrap_or("?")), tree })
    })
    .await
}

/// Through a `Value`, each probability has the digits that give it exactly as a double.
pub async fn predict(State(app): Shared, Body(asked): Body<Asked>) -> Answer<Value> {
    in_turn(move |_| {
        Ok(serde_json::to_value(match &asked.against {
            Some(id) => {
                app.home.model_of(id)?.predict_with(&asked.game()?, asked.condition(None))?
            }
            None => app.home.model.predict_with(&asked.game()?, asked.rated())?,
        })?)
    })
    .await
}

pub async fn explore(State(app): Shared, Body(asked): Body<Asked>) -> Answer<Exploration> {
    in_turn(move |monitor| {
        let opponent = asked.against.as_deref().map(|id| app.home.model_of(id)).transpose()?;
        let exploring =
            Exploring::new(&app.home.model).condition(asked.rated()).opponent(opponent.as_ref());
        Ok(exploring.run(&asked.game()?, monitor)?)
    })
    .await
}
