//! Routes that answer about one position.

use anyhow::{Result, ensure};
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::call::{Answer, Body, Shared, blocking, in_turn, invalid};
use super::opponents;
use crate::{Condition, Exploration, Exploring, Game, Move, MoveTree, Player, Prediction, Side};

const MOST_PLIES: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Asked {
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
        Ok(Self { fen, turn, check, moves: game.moves(), legal, ending: game.ending() })
    }
}

impl Asked {
    fn game(&self) -> Result<Game> {
        game_of(self.fen.as_deref(), &self.moves)
    }

    fn condition(&self) -> Condition {
        Condition::new().rating(self.elo.unwrap_or(Player::USUAL_RATING))
    }
}

pub async fn position(Body(asked): Body<Asked>) -> Answer<Board> {
    blocking(move |_| Board::of(&asked.game()?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pasted {
    text: String,
}

pub async fn import(Body(pasted): Body<Pasted>) -> Answer<MoveTree> {
    in_turn(move |_| {
        let (tree, most) = (MoveTree::from_text(&pasted.text)?, 10 * MOST_PLIES);
        ensure!(tree.moves.len() <= most, invalid(format!("it has over {most} moves")));
        Ok(tree)
    })
    .await
}

pub async fn predict(State(app): Shared, Body(asked): Body<Asked>) -> Answer<Prediction> {
    in_turn(move |_| {
        Ok(match &asked.against {
            Some(id) => {
                opponents::model(&app, id)?.predict_with(&asked.game()?, Condition::new())?
            }
            None => app.model.predict_with(&asked.game()?, asked.condition())?,
        })
    })
    .await
}

pub async fn explore(State(app): Shared, Body(asked): Body<Asked>) -> Answer<Exploration> {
    in_turn(move |monitor| {
        let opponent = asked.against.as_deref().map(|id| opponents::model(&app, id)).transpose()?;
        let exploring =
            Exploring::new(&app.model).condition(asked.condition()).opponent(opponent.as_ref());
        Ok(exploring.run(&asked.game()?, monitor)?)
    })
    .await
}
