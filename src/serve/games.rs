//! Routes for playing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, conflict, invalid, missing};
use super::home::{new_id, now};
use super::opponents::{self, Opponent};
use super::positions::{color, described, game_of};
use super::sitting::{Clock, Sitting};
use super::{App, locked};
use crate::{Book, Game, Limits, Player, Side};

const LONGEST_CLOCK: u32 = 24 * 3600;

/// When the user's turn began in each game, and after how many turns. It is not kept, so that a clock
/// stands still while no server runs.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, (usize, Instant)>>);

impl Turns {
    /// The opponent's time runs only while it is asked to reply.
    fn spent(&self, id: &str, sitting: &Sitting, game: &Game) -> Duration {
        let (mut all, fresh) = (locked(&self.0), (sitting.turns.len(), Instant::now()));
        if game.turn() != sitting.side() || !sitting.is_clock_running() {
            all.remove(id);
            return Duration::ZERO;
        }
        let turn = all.entry(id.into()).or_insert(fresh);
        if turn.0 != fresh.0 {
            *turn = fresh;
        }
        turn.1.elapsed()
    }
}

fn state(app: &App, id: &str, sitting: &Sitting) -> Result<Value> {
    let game = sitting.game()?;
    let spent = app.turns.spent(id, sitting, &game).as_secs_f64();
    let has_fallen = sitting.ending.as_ref().is_some_and(|it| it.reason.starts_with("time"));
    let seconds = sitting.seconds_left(sitting.turns.len()).map(|[own, other]| {
        let own = if has_fallen { 0.0 } else { (own - spent).max(0.0) };
        let [white, black] = if game.turn() == Side::White { [own, other] } else { [other, own] };
        json!({ "white": white, "black": black, "running": sitting.is_clock_running() })
    });
    Ok(json!({
        "id": id, "revision": sitting.revision, "opponent": sitting.opponent, "against": sitting.against,
        "elo": sitting.elo, "color": color(sitting.side()), "clock": sitting.clock, "seconds": seconds,
        "fen": sitting.fen, "opening": sitting.opening, "position": described(&game)?,
        "ending": sitting.ending, "offers_draw": sitting.offers_draw, "pgn": sitting.pgn()?,
    }))
}

/// `change` says whether it has changed anything. A flag that has fallen comes before it.
fn changed(
    app: &App,
    id: &str,
    change: impl FnOnce(&mut Sitting, Game, Duration) -> Result<bool>,
) -> Result<Value> {
    let _lock = app.home.lock()?;
    let mut sitting: Sitting = app.home.read(id)?;
    let game = sitting.game()?;
    let spent = app.turns.spent(id, &sitting, &game);
    if (!spent.is_zero() && sitting.flag(&game, spent)) || change(&mut sitting, game, spent)? {
        sitting.revision += 1;
        app.home.write(id, &sitting)?;
    }
    state(app, id, &sitting)
}

pub fn list(app: &Arc<App>, _: &Call) -> Result<Value> {
    Ok(app.home.summaries(|it: Sitting| {
        json!({
            "began": it.began, "opponent": it.opponent, "elo": it.elo, "color": color(it.side()),
            "plies": it.opening.len() + it.turns.len(), "ending": it.ending,
        })
    }))
}

fn player(app: &App, sitting: &Sitting) -> Result<Player> {
    let fitted = sitting.against.as_deref().map(|id| opponents::model(app, id)).transpose()?;
    let mut player = Player::with_model(fitted.as_ref().unwrap_or(&app.model))?;
    player.set_limited(true);
    sitting.elo.filter(|_| fitted.is_none()).map(|elo| player.set_rating(elo)).transpose()?;
    player.set_book(Some(&Book::built_in()?));
    Ok(player)
}

pub fn create(app: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        elo: Option<u16>,
        against: Option<String>,
        color: Option<String>,
        clock: Option<Clock>,
        fen: Option<String>,
        #[serde(default)]
        moves: Vec<String>,
    }
    let Wanted { elo, against, color, clock, fen, moves } = call.json()?;
    let mut game = game_of(fen.as_deref(), &moves)?;
    if let Some(rule) = game.ending() {
        return Err(invalid(format!("that game is over by {rule}; choose another start")));
    }
    let is_sound =
        |it: Clock| (1..=LONGEST_CLOCK).contains(&it.base) && it.increment <= LONGEST_CLOCK;
    ensure!(clock.is_none_or(is_sound), invalid("a clock starts with a second to a day"));
    let is_white = match color.as_deref() {
        Some("white") => true,
        Some("black") => false,
        None | Some("random") => rand::random(),
        Some(_) => return Err(invalid("the color is white, black or random")),
    };
    let person = against.as_deref().map(|id| app.home.read::<Opponent>(id)).transpose()?;
    let (opponent, elo) =
        person.map_or(("plywood".into(), elo.or(Some(1500))), |it| (it.name, it.rating));
    let opening = game.moves().into_iter().map(|it| it.uci).collect();
    while game.undo().is_some() {}
    let sitting = Sitting {
        began: now(),
        opponent,
        against,
        elo,
        is_white,
        clock,
        fen: game.fen(),
        opening,
        turns: vec![],
        ending: None,
        acted: 0,
        offers_draw: false,
        revision: 0,
    };
    player(app, &sitting)?;
    let id = new_id();
    app.home.write(&id, &sitting)?;
    state(app, &id, &sitting)
}

pub fn show(app: &Arc<App>, call: &Call) -> Result<Value> {
    changed(app, &call.ids[0], |_, _, _| Ok(false))
}

pub fn delete(app: &Arc<App>, call: &Call) -> Result<Value> {
    app.home.delete::<Sitting>(&call.ids[0]).map(|()| json!({}))
}

/// The lock is not held while the opponent thinks, and its move counts only if the game is as it was.
fn reply(app: &App, call: &Call, keeps_pace: bool) -> Result<Value> {
    let before: Sitting = app.home.read(&call.ids[0])?;
    let (game, began) = (before.game()?, Instant::now());
    if before.ending.is_some() || game.turn() == before.side() {
        return changed(app, &call.ids[0], |_, _, _| Ok(false));
    }
    let mut player = player(app, &before)?;
    player.set_human_pace(keeps_pace);
    // Its technique is drawn from the seed, and should last the game.
    player.set_seed(u64::from_str_radix(&call.ids[0], 16)?);
    let left = before.seconds_left(before.turns.len()).map(|it| Duration::from_secs_f64(it[0]));
    let increment = Duration::from_secs(before.clock.map_or(0, |it| it.increment).into());
    let decision = player.decide(&game, &Limits::new().clock(left, increment), &call.monitor);
    changed(app, &call.ids[0], |sitting, game, _| {
        let is_wanted = sitting.revision == before.revision && !call.monitor.is_cancelled();
        if is_wanted && !sitting.flag(&game, began.elapsed()) {
            sitting.answer(game, &decision, began.elapsed())?;
        }
        Ok(is_wanted)
    })
}

pub fn act(app: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Act {
        revision: Option<u64>,
        #[serde(default, rename = "move")]
        word: String,
        #[serde(default)]
        at_once: bool,
    }
    let (Act { revision, word, at_once }, action) = (call.json()?, &*call.ids[1]);
    if action == "reply" {
        return reply(app, call, !at_once);
    }
    changed(app, &call.ids[0], |sitting, game, spent| {
        // The opponent may move while a button is being pressed, which matters only to a move.
        let oldest = if action == "move" { sitting.revision } else { sitting.acted };
        let is_current = revision.is_none_or(|it| it >= oldest);
        sitting.acted = sitting.revision + 1;
        ensure!(is_current, conflict("the game has moved on, perhaps in another tab"));
        if action != "takeback" {
            sitting.check_open()?;
        }
        match action {
            "move" if game.turn() != sitting.side() => return Err(conflict("it is not your move")),
            "move" => sitting.play(game, &word, spent)?,
            "takeback" => sitting.take_back(&game)?,
            "resign" => sitting.resign(),
            "draw" => sitting.propose_draw(&game)?,
            _ => return Err(missing("there is no such route")),
        }
        Ok(action != "draw" || sitting.ending.is_some())
    })
}
