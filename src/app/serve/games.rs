//! Routes for playing.

use anyhow::Result;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::call::{Answer, Body, Ids, Nothing, Shared, blocking};
use super::positions::{Board, game_of};
use crate::home::{Action, Listed, Played};
use crate::{CasualClock, CasualGame, Outcome, Player, Side};

#[derive(Serialize)]
pub struct Summary {
    began: u64,
    against: Option<String>,
    opponent: String,
    elo: Option<u16>,
    color: Side,
    plies: usize,
    ending: Option<Outcome>,
}

fn summary(Played { game, against, .. }: Played) -> Summary {
    let (color, plies) = (game.side(), game.plies());
    let CasualGame { began, opponent, elo, ending, .. } = game;
    Summary { began, against, opponent, elo, color, plies, ending }
}

#[derive(Serialize)]
struct Seconds {
    white: f64,
    black: f64,
    running: bool,
}

#[derive(Serialize)]
pub struct Shown {
    id: String,
    revision: u64,
    clock: Option<CasualClock>,
    seconds: Option<Seconds>,
    fen: String,
    opening: Vec<String>,
    position: Board,
    offers_draw: bool,
    adapts_from: Option<u16>,
    pgn: String,
    #[serde(flatten)]
    summary: Summary,
}

fn shown(id: &str, kept: Played) -> Result<Shown> {
    let (seconds, running) = (kept.game.seconds_left(kept.spent)?, kept.game.is_clock_running());
    let game = &kept.game;
    Ok(Shown {
        id: id.into(),
        revision: kept.revision,
        clock: game.clock(),
        seconds: seconds.map(|[white, black]| Seconds { white, black, running }),
        fen: game.start().0.into(),
        opening: game.start().1.into(),
        position: Board::of(game.game()?)?,
        offers_draw: game.offers_draw,
        adapts_from: kept.adapts_from,
        pgn: game.with_tags()?.to_pgn(),
        summary: summary(kept),
    })
}

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Summary>>> {
    blocking(move |_| Ok(app.home.played_games()?.into_iter().map(|it| it.map(summary)).collect()))
        .await
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Color {
    White,
    Black,
    #[default]
    Random,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    elo: Option<u16>,
    against: Option<String>,
    color: Option<Color>,
    clock: Option<CasualClock>,
    fen: Option<String>,
    #[serde(default)]
    moves: Vec<String>,
    #[serde(default)]
    adapts: bool,
}

pub async fn create(State(app): Shared, Body(wanted): Body<Wanted>) -> Answer<Shown> {
    let Wanted { elo, against, color, clock, fen, moves, adapts } = wanted;
    let side = match color.unwrap_or_default() {
        Color::White => Side::White,
        Color::Random if rand::random() => Side::White,
        _ => Side::Black,
    };
    blocking(move |_| {
        let mut game = CasualGame::new(&game_of(fen.as_deref(), &moves)?, side, clock)?;
        game.elo = Some(elo.unwrap_or(Player::USUAL_RATING));
        let (id, played) = app.home.start_game(game, against, adapts)?;
        shown(&id, played)
    })
    .await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<Shown> {
    blocking(move |_| shown(&id, app.home.played_game(&id)?)).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete_played_game(&id).map(Nothing::from)).await
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Move,
    Reply,
    Takeback,
    Resign,
    Draw,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Act {
    revision: Option<u64>,
    #[serde(default, rename = "move")]
    word: String,
    #[serde(default)]
    at_once: bool,
}

pub async fn act(
    State(app): Shared,
    Ids((id, verb)): Ids<(String, Verb)>,
    Body(act): Body<Act>,
) -> Answer<Shown> {
    blocking(move |monitor| {
        let action = match verb {
            Verb::Reply => return shown(&id, app.home.reply(&id, !act.at_once, monitor)?),
            Verb::Move => Action::Move(act.word),
            Verb::Takeback => Action::Takeback,
            Verb::Resign => Action::Resign,
            Verb::Draw => Action::Draw,
        };
        shown(&id, app.home.act(&id, &action, act.revision)?)
    })
    .await
}
