//! Routes for playing.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::App;
use super::call::{Answer, Body, Ids, Nothing, Shared, blocking, conflict};
use super::home::{Kind, Listed, new_id};
use super::opponents::{self, Opponent};
use super::positions::{Board, game_of};
use crate::base::locked;
use crate::{Book, CasualClock, CasualGame, Monitor, Outcome, Player, Side};

/// Each has a search's table.
const MOST_PLAYERS: usize = 4;

#[derive(Serialize, Deserialize)]
struct KeptGame {
    #[serde(flatten)]
    game: CasualGame,
    /// The id of a fitted opponent.
    against: Option<String>,
    /// The rating that an opponent who adapts started from.
    adapts_from: Option<u16>,
    /// It counts the changes, so that one made for an older state is refused.
    revision: u64,
    /// The revision that the user's last action made.
    acted: u64,
    /// Since when the user's clock has been running. The opponent's runs only while it is asked to reply.
    turn_began: Option<SystemTime>,
}

impl KeptGame {
    /// If its fitted opponent has been deleted, it goes on at their rating.
    fn read(app: &App, id: &str) -> Result<Self> {
        let mut kept: Self = app.home.read(Kind::Game, id)?;
        let is_gone =
            |id: &mut String| matches!(app.home.find::<Opponent>(Kind::Opponent, id), Ok(None));
        if kept.against.take_if(is_gone).is_some() {
            let (lowest, highest) = Player::RATINGS.into_inner();
            let elo = kept.game.elo.unwrap_or(Player::USUAL_RATING);
            kept.game.elo = Some(elo.clamp(lowest, highest));
        }
        Ok(kept)
    }

    fn new(game: CasualGame, against: Option<String>) -> Self {
        Self { game, against, adapts_from: None, revision: 0, acted: 0, turn_began: None }
    }

    fn spent(&self) -> Duration {
        self.turn_began.and_then(|it| it.elapsed().ok()).unwrap_or_default()
    }

    /// Ends the game if the user's time is up, and says whether it did.
    fn flag(&mut self) -> Result<bool> {
        Ok(self.turn_began.is_some() && self.game.flag(self.spent())?)
    }
}

/// The players of the latest games, by the game's id and that of the fitted model.
#[derive(Default)]
pub struct Players(Mutex<VecDeque<(Seat, Player)>>);

type Seat = (String, Option<String>);

impl Players {
    fn with<T>(
        &self,
        app: &App,
        id: &str,
        kept: &KeptGame,
        work: impl FnOnce(&mut Player) -> T,
    ) -> Result<T> {
        let person = kept
            .against
            .as_deref()
            .map(|id| app.home.read::<Opponent>(Kind::Opponent, id))
            .transpose()?;
        let seat = (id.to_owned(), person.map(|it| it.model));
        let known = {
            let mut all = locked(&self.0);
            all.iter().position(|it| it.0 == seat).and_then(|index| all.remove(index))
        };
        let mut player = known.map_or_else(|| new_player(app, id, kept), |it| Ok(it.1))?;
        let (done, mut all) = (work(&mut player), locked(&self.0));
        all.push_front((seat, player));
        all.truncate(MOST_PLAYERS);
        Ok(done)
    }
}

fn new_player(app: &App, id: &str, kept: &KeptGame) -> Result<Player> {
    let fitted = kept.against.as_deref().map(|id| opponents::model(app, id)).transpose()?;
    let mut player = Player::with_model(fitted.as_ref().unwrap_or(&app.model))?;
    player.set_limited(true);
    let elo = kept.adapts_from.or(kept.game.elo).filter(|_| fitted.is_none());
    elo.map(|elo| player.set_rating(elo)).transpose()?;
    player.set_adaptive(kept.adapts_from.is_some());
    player.set_memory_folder(kept.adapts_from.map(|_| app.home.folder(Kind::Rivalry)).as_deref());
    player.set_may_flag(true);
    player.set_book(Some(&Book::built_in()?));
    // Its technique is drawn from the seed, and should outlast the server.
    player.set_seed(u64::from_str_radix(id, 16)?);
    Ok(player)
}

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

fn summary(KeptGame { game, against, .. }: KeptGame) -> Summary {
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

fn shown(id: &str, kept: KeptGame) -> Result<Shown> {
    let (seconds, running) = (kept.game.seconds_left(kept.spent())?, kept.game.is_clock_running());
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

/// `change` says whether it has changed anything. A flag that has fallen comes before it.
fn changed(
    app: &App,
    id: &str,
    change: impl FnOnce(&mut KeptGame) -> Result<bool>,
) -> Result<Shown> {
    let lock = app.home.lock()?;
    let mut kept = KeptGame::read(app, id)?;
    let is_changed = kept.flag()? || change(&mut kept)?;
    let is_running = kept.game.is_clock_running() && kept.game.game()?.turn() == kept.game.side();
    if is_changed || is_running != kept.turn_began.is_some() {
        kept.revision += u64::from(is_changed);
        kept.turn_began = is_running.then(SystemTime::now);
        app.home.write(Kind::Game, id, &kept)?;
    }
    drop(lock);
    if is_changed && kept.game.ending.is_some() && kept.adapts_from.is_some() {
        let finished = kept.game.with_tags()?;
        app.players.with(app, id, &kept, |player| player.end_game(Some(&finished)))??;
    }
    shown(id, kept)
}

pub async fn list(State(app): Shared) -> Answer<Vec<Listed<Summary>>> {
    let row = |mut kept: KeptGame| {
        // A game that cannot be replayed says so when it is opened.
        kept.flag().ok();
        summary(kept)
    };
    blocking(move |_| Ok(app.home.list(Kind::Game, row))).await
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
    let elo = elo.unwrap_or(Player::USUAL_RATING);
    let side = match color.unwrap_or_default() {
        Color::White => Side::White,
        Color::Random if rand::random() => Side::White,
        _ => Side::Black,
    };
    blocking(move |_| {
        let mut game = CasualGame::new(&game_of(fen.as_deref(), &moves)?, side, clock)?;
        match against
            .as_deref()
            .map(|id| app.home.read::<Opponent>(Kind::Opponent, id))
            .transpose()?
        {
            Some(person) => (game.opponent, game.elo) = (person.name, person.rating),
            None => game.elo = Some(elo),
        }
        let adapts_from = (adapts && against.is_none()).then_some(elo);
        let (id, mut kept) = (new_id(), KeptGame { adapts_from, ..KeptGame::new(game, against) });
        let level = app.players.with(&app, &id, &kept, |player| player.rating())?;
        kept.game.elo = adapts_from.and(level).or(kept.game.elo);
        app.home.write(Kind::Game, &id, &kept)?;
        shown(&id, kept)
    })
    .await
}

pub async fn show(State(app): Shared, Ids(id): Ids<String>) -> Answer<Shown> {
    blocking(move |_| changed(&app, &id, |_| Ok(false))).await
}

pub async fn delete(State(app): Shared, Ids(id): Ids<String>) -> Answer<Nothing> {
    blocking(move |_| app.home.delete(Kind::Game, &id)).await
}

/// The lock is not held while the opponent thinks, and its move counts only if the game is as it was.
fn reply(app: &App, id: &str, keeps_pace: bool, monitor: &Monitor) -> Result<Shown> {
    let before = KeptGame::read(app, id)?;
    let (game, began) = (before.game.game()?, Instant::now());
    if before.game.ending.is_some() || game.turn() == before.game.side() {
        return changed(app, id, |_| Ok(false));
    }
    let decision = app.players.with(app, id, &before, |player| {
        player.set_human_pace(keeps_pace);
        player.decide(game, &before.game.limits(), monitor)
    })?;
    changed(app, id, |kept| {
        let is_wanted = kept.revision == before.revision && !monitor.is_cancelled();
        if is_wanted && !kept.game.flag(began.elapsed())? {
            kept.game.answer(&decision, began.elapsed())?;
        }
        Ok(is_wanted)
    })
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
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
    Ids((id, action)): Ids<(String, Action)>,
    Body(act): Body<Act>,
) -> Answer<Shown> {
    if action == Action::Reply {
        return blocking(move |monitor| reply(&app, &id, !act.at_once, monitor)).await;
    }
    let change = move |app: &App, kept: &mut KeptGame| {
        // The opponent may move while a button is being pressed, which matters only to a move.
        let oldest = if action == Action::Move { kept.revision } else { kept.acted };
        ensure!(
            act.revision.is_none_or(|it| it >= oldest),
            conflict("the game has moved on, perhaps in another tab")
        );
        kept.acted = kept.revision + 1;
        match action {
            Action::Move => kept.game.play(&act.word, kept.spent())?,
            Action::Takeback => {
                let before = KeptGame::new(kept.game.clone(), kept.against.clone());
                kept.game.take_back()?;
                if before.game.ending.is_some() {
                    app.home.write(Kind::Game, &new_id(), &before)?;
                }
            }
            Action::Resign => kept.game.resign()?,
            _ => kept.game.propose_draw()?,
        }
        Ok(action != Action::Draw || kept.game.ending.is_some())
    };
    blocking(move |_| changed(&app, &id, |kept| change(&app, kept))).await
}
