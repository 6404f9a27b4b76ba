//! Routes that answer about one position.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, invalid};
use super::{App, opponents};
use crate::{Condition, Exploring, Game, MoveTree, Side};

const MOST_PLIES: usize = 2000;
const USUAL_RATING: u16 = 1500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    fen: Option<String>,
    #[serde(default)]
    moves: Vec<String>,
    elo: Option<u16>,
    against: Option<String>,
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

pub fn color(side: Side) -> &'static str {
    if side == Side::White { "white" } else { "black" }
}

/// All that a board needs. With each legal move comes the position after it, so that a page without
/// the rules can show a move at once.
pub fn described(game: &Game) -> Result<Value> {
    let (mut next, mut legal) = (game.clone(), vec![]);
    for played in game.legal_moves() {
        next.play_uci(&played.uci)?;
        legal.push(json!({ "uci": played.uci, "san": played.san, "fen": next.fen(), "check": next.check() }));
        next.undo();
    }
    Ok(json!({
        "fen": game.fen(), "turn": color(game.turn()), "check": game.check(), "moves": game.moves(),
        "legal": legal, "ending": game.ending(),
    }))
}

impl Asked {
    fn game(&self) -> Result<Game> {
        game_of(self.fen.as_deref(), &self.moves)
    }

    fn condition(&self) -> Condition {
        Condition::new().rating(self.elo.unwrap_or(USUAL_RATING))
    }
}

pub fn position(_: &Arc<App>, call: &Call) -> Result<Value> {
    described(&call.json::<Asked>()?.game()?)
}

pub fn import(_: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    struct Pasted {
        text: String,
    }
    let tree = MoveTree::from_text(&call.json::<Pasted>()?.text)?;
    ensure!(
        tree.moves.len() <= 10 * MOST_PLIES,
        invalid(format!("it has over {} moves", 10 * MOST_PLIES))
    );
    Ok(json!(tree))
}

pub fn predict(app: &Arc<App>, call: &Call) -> Result<Value> {
    let asked: Asked = call.json()?;
    let prediction = match &asked.against {
        Some(id) => opponents::model(app, id)?.predict_with(&asked.game()?, Condition::new()),
        None => app.model.predict_with(&asked.game()?, asked.condition()),
    };
    serde_json::to_value(prediction?).context("the prediction")
}

pub fn explore(app: &Arc<App>, call: &Call) -> Result<Value> {
    let asked: Asked = call.json()?;
    let opponent = asked.against.as_deref().map(|id| opponents::model(app, id)).transpose()?;
    let exploring =
        Exploring::new(&app.model).condition(asked.condition()).opponent(opponent.as_ref());
    Ok(json!(exploring.run(&asked.game()?, &call.monitor)?))
}
