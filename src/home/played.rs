//! Games against the model, with their clocks and their opponents.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::collection::ME;
use super::import::Entry;
use super::records::{Kind, Listed, new_id};
use super::{Home, Person};
use crate::base::{Monitor, locked, require};
use crate::play::{CasualGame, Player};
use crate::search::book::Book;

/// Each has a search's table.
const MOST_PLAYERS: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Played {
    #[serde(flatten)]
    pub game: CasualGame,
    /// The id of a person.
    pub against: Option<String>,
    /// The rating that an opponent who adapts started from.
    pub adapts_from: Option<u16>,
    /// It counts the changes, so that one made for an older state is refused.
    pub revision: u64,
    /// The revision that the user's last action made.
    acted: u64,
    /// Since when the user's clock has been running. The opponent's runs only while it is asked to reply.
    turn_began: Option<SystemTime>,
    /// Of that clock, when the game was read.
    #[serde(skip)]
    pub spent: Duration,
}

pub enum Action {
    Move(String),
    Takeback,
    Resign,
    Draw,
}

impl Played {
    fn new(game: CasualGame, against: Option<String>) -> Self {
        let (adapts_from, turn_began, spent) = Default::default();
        Self { game, against, adapts_from, revision: 0, acted: 0, turn_began, spent }
    }

    /// If its person has been deleted, it goes on at their rating.
    fn read(db: &Connection, id: &str, now: SystemTime) -> Result<Self> {
        let mut it: Self = Kind::Game.read(db, id)?;
        if it
            .against
            .take_if(|id| matches!(Kind::Opponent.find::<Person>(db, id), Ok(None)))
            .is_some()
        {
            let (lowest, highest) = Player::RATINGS.into_inner();
            it.game.elo = Some(it.game.elo.unwrap_or(Player::USUAL_RATING).clamp(lowest, highest));
        }
        it.spent =
            it.turn_began.and_then(|began| now.duration_since(began).ok()).unwrap_or_default();
        Ok(it)
    }

    fn write(&self, db: &Connection, id: &str) -> Result<()> {
        Kind::Game.write(db, id, self)?;
        collect(db, id, &self.game)
    }
}

/// A game is in the collection while it is over, if both sides have moved in it.
pub fn collect(db: &Connection, id: &str, game: &CasualGame) -> Result<()> {
    db.execute("DELETE FROM games WHERE played = ?", [id])?;
    let given_plies = game.start().1.len();
    if game.ending.is_some() && game.plies() >= given_plies + 2 {
        let (mut whole, began) = (game.with_tags()?, game.began);
        let time = format!("{:02}:{:02}:{:02}", began / 3600 % 24, began / 60 % 60, began % 60);
        whole.set_tags(&[("UTCTime", &time)])?;
        let entry = Entry::new(&whole.record(), &whole.to_pgn(), game.side().color());
        Entry { played: Some(id.into()), given_plies, ..entry }.add(db, ME)?;
    }
    Ok(())
}

/// The players of the latest games, by the game's id and that of the fitted model.
#[derive(Default)]
pub struct Players(Mutex<VecDeque<(Seat, Player)>>);

type Seat = (String, Option<String>);

impl Home {
    fn with_player<T>(
        &self,
        id: &str,
        played: &Played,
        work: impl FnOnce(&mut Player) -> T,
    ) -> Result<T> {
        let person = played.against.as_deref().map(|id| self.person(id)).transpose()?;
        let seat = (id.to_owned(), person.map(|it| it.model));
        let known = {
            let mut all = locked(&self.players.0);
            all.iter().position(|it| it.0 == seat).and_then(|index| all.remove(index))
        };
        let mut player = known.map_or_else(|| self.new_player(id, played), |it| Ok(it.1))?;
        let (done, mut all) = (work(&mut player), locked(&self.players.0));
        all.push_front((seat, player));
        all.truncate(MOST_PLAYERS);
        Ok(done)
    }

    fn new_player(
        &self,
        id: &str,
        Played { game, against, adapts_from, .. }: &Played,
    ) -> Result<Player> {
        let fitted = against.as_deref().map(|id| self.model_of(id)).transpose()?;
        let mut player = Player::with_model(fitted.as_ref().unwrap_or(&self.model))?;
        player.set_limited(true);
        let elo = adapts_from.or(game.elo).filter(|_| fitted.is_none());
        elo.map(|elo| player.set_rating(elo)).transpose()?;
        player.set_adaptive(adapts_from.is_some());
        player.set_memory_folder(adapts_from.map(|_| self.folder.join("rivals")).as_deref());
        player.set_may_flag(true);
        player.set_book(Some(&Book::built_in()?));
        // Its technique is drawn from the seed, and should outlast the server.
        player.set_seed(u64::from_str_radix(id, 16)?);
        Ok(player)
    }

    /// `change` says whether it has changed anything. A flag that has fallen comes before it.
    fn changed(
        &self,
        id: &str,
        change: impl FnOnce(&mut Played) -> Result<bool>,
    ) -> Result<Played> {
        let (it, is_changed) = self.database.write(|db| {
            let now = (self.clock)();
            let mut it = Played::read(db, id, now)?;
            let has_flag_fallen = it.turn_began.is_some() && it.game.flag(it.spent)?;
            let before = (it.game.ending.is_some())
                .then(|| Played::new(it.game.clone(), it.against.clone()));
            let is_changed = has_flag_fallen || change(&mut it)?;
            let is_running = it.game.is_clock_running() && it.game.game()?.turn() == it.game.side();
            if is_changed || is_running != it.turn_began.is_some() {
                it.revision += u64::from(is_changed);
                (it.turn_began, it.spent) = (is_running.then_some(now), Duration::ZERO);
                it.write(db, id)?;
            }
            // A finished game outlasts a take-back.
            before
                .filter(|_| it.game.ending.is_none())
                .map_or(Ok(()), |it| it.write(db, &new_id()))?;
            Ok((it, is_changed))
        })?;
        if is_changed && it.game.ending.is_some() && it.adapts_from.is_some() {
            let finished = it.game.with_tags()?;
            self.with_player(id, &it, |player| player.end_game(Some(&finished)))??;
        }
        Ok(it)
    }

    /// Against a person, or else at the game's rating, which may adapt.
    pub fn start_game(
        &self,
        mut game: CasualGame,
        against: Option<String>,
        adapts: bool,
    ) -> Result<(String, Played)> {
        if let Some(person) = against.as_deref().map(|id| self.person(id)).transpose()? {
            (game.opponent, game.elo) = (person.name, person.rating);
        }
        let adapts_from = game.elo.filter(|_| adapts && against.is_none());
        let (id, mut it) = (new_id(), Played { adapts_from, ..Played::new(game, against) });
        let level = self.with_player(&id, &it, |player| player.rating())?;
        it.game.elo = adapts_from.and(level).or(it.game.elo);
        self.database.write(|db| it.write(db, &id)).map(|()| (id, it))
    }

    pub fn played_game(&self, id: &str) -> Result<Played> {
        self.changed(id, |_| Ok(false))
    }

    /// It ends those whose flag has fallen.
    pub fn played_games(&self) -> Result<Vec<Listed<Played>>> {
        let mut all = self.database.read(|db| Kind::Game.list::<Played>(db))?;
        for Listed { id, content, .. } in &mut all {
            // A game that cannot be replayed says so when it is opened.
            if content.as_ref().is_some_and(|it| it.turn_began.is_some()) {
                *content = self.played_game(id).ok().or(content.take());
            }
        }
        Ok(all)
    }

    pub fn delete_played_game(&self, id: &str) -> Result<()> {
        self.database.write(|db| {
            db.execute("DELETE FROM games WHERE played = ?", [id])?;
            Kind::Game.delete(db, id)
        })
    }

    /// Nothing is locked while the opponent thinks, and its move counts only if the game is as it was.
    pub fn reply(&self, id: &str, keeps_pace: bool, monitor: &Monitor) -> Result<Played> {
        let before = self.played_game(id)?;
        let (game, began) = (before.game.game()?, Instant::now());
        if before.game.ending.is_some() || game.turn() == before.game.side() {
            return Ok(before);
        }
        let decision = self.with_player(id, &before, |player| {
            player.set_human_pace(keeps_pace);
            player.decide(game, &before.game.limits(), monitor)
        })?;
        let spent = began.elapsed();
        self.changed(id, |it| {
            let is_wanted = it.revision == before.revision && !monitor.is_cancelled();
            if is_wanted && !it.game.flag(spent)? {
                it.game.answer(&decision, spent)?;
            }
            Ok(is_wanted)
        })
    }

    /// It is refused if it was meant for an older revision.
    pub fn act(&self, id: &str, action: &Action, revision: Option<u64>) -> Result<Played> {
        self.changed(id, |it| {
            // The opponent may move while a button is being pressed, which matters only to a move.
            let oldest = if matches!(action, Action::Move(_)) { it.revision } else { it.acted };
            let is_current = revision.is_none_or(|it| it >= oldest);
            require!(is_current, InvalidState, "the game has moved on, perhaps in another tab");
            it.acted = it.revision + 1;
            match action {
                Action::Move(word) => it.game.play(word, it.spent)?,
                Action::Takeback => it.game.take_back()?,
                Action::Resign => it.game.resign()?,
                Action::Draw => it.game.propose_draw()?,
            }
            Ok(!matches!(action, Action::Draw) || it.game.ending.is_some())
        })
    }
}
