//! Reviews, whose mistakes become cards.

use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::cards::{add_drills, drill_id};
use super::practice::Practice;
use super::records::{Kind, Listed, missing, new_id};
use super::{Among, Home};
use crate::base::Monitor;
use crate::chess::{Game, Side};
use crate::data::Games;
use crate::play::CasualGame;
use crate::review::{Annotating, Drill, MOST_GAMES, Reviewed, Reviewing};

/// By default, as the release that made it wrote it.
#[derive(Serialize, Deserialize)]
pub struct StoredReview<T = Box<RawValue>> {
    made: u64,
    /// As `plywood review --json` gives it.
    pub review: T,
    /// Of the only game, as `plywood annotate --json` gives it.
    annotation: Option<Box<RawValue>>,
}

#[derive(Serialize, Deserialize)]
struct Outline<M> {
    player: String,
    games: usize,
    mistakes: M,
}

#[derive(Serialize)]
pub struct ReviewRow {
    made: u64,
    #[serde(flatten)]
    outline: Outline<usize>,
}

/// How one of a review's mistakes has been practised. That belongs to the position, in whichever review.
#[derive(Serialize)]
pub struct DrillState {
    pub index: usize,
    pub tries: u32,
    pub streak: u32,
    pub due_in: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub good: Option<bool>,
}

impl Home {
    fn keep_review(&self, review: &Reviewed, monitor: &Monitor) -> Result<String> {
        let (annotating, id) = (Annotating::new(&self.model).nodes(2 * Reviewing::NODES), new_id());
        let annotation =
            review.only_game.as_ref().map(|game| annotating.game(game, monitor)).transpose()?;
        let stored = StoredReview {
            made: self.now(),
            review: serde_json::from_str::<serde_json::Value>(&serde_json::to_string(review)?)?,
            annotation: annotation.as_ref().map(serde_json::value::to_raw_value).transpose()?,
        };
        self.database.write(|db| {
            Kind::Review.write(db, &id, &stored).and_then(|()| add_drills(db, &id, &stored))
        })?;
        Ok(id)
    }

    /// Each of these gives the review's id.
    pub fn review_games(&self, games: &Games, monitor: &Monitor) -> Result<String> {
        self.keep_review(&Reviewing::new(&self.model).run(games, monitor)?, monitor)
    }

    pub fn review_own_games(
        &self,
        among: &Among,
        last: Option<u64>,
        monitor: &Monitor,
    ) -> Result<String> {
        let last = last.unwrap_or(Reviewing::LATEST_GAMES).min(MOST_GAMES as u64);
        self.review_games(&self.own_games(among, last, None)?.games().last(last), monitor)
    }

    fn review_game(
        &self,
        game: &Game,
        side: Side,
        given_plies: usize,
        monitor: &Monitor,
    ) -> Result<String> {
        self.keep_review(
            &Reviewing::new(&self.model).skip_plies(given_plies).game(game, side, monitor)?,
            monitor,
        )
    }

    pub fn review_played(&self, game: &CasualGame, monitor: &Monitor) -> Result<String> {
        self.review_game(&game.with_tags()?, game.side(), game.start().1.len(), monitor)
    }

    pub fn review_collected(&self, it: &super::CollectedGame, monitor: &Monitor) -> Result<String> {
        self.review_game(&it.main_line()?, it.color, it.given_plies, monitor)
    }

    pub fn reviews(&self) -> Result<Vec<Listed<ReviewRow>>> {
        let row = |StoredReview { made, review, .. }: StoredReview<Outline<Vec<IgnoredAny>>>| {
            let Outline { player, games, mistakes } = review;
            ReviewRow { made, outline: Outline { player, games, mistakes: mistakes.len() } }
        };
        Ok(self
            .database
            .read(|db| Kind::Review.list(db))?
            .into_iter()
            .map(|it| it.map(row))
            .collect())
    }

    pub fn review(&self, id: &str) -> Result<StoredReview> {
        self.database.read(|db| Kind::Review.read(db, id))
    }

    /// Its cards go with it, but not how they have been practised.
    pub fn delete_review(&self, id: &str) -> Result<()> {
        self.database.write(|db| {
            db.execute("DELETE FROM cards WHERE review = ?", [id])?;
            Kind::Review.delete(db, id)
        })
    }

    fn mistakes(&self, review: &str) -> Result<Vec<Drill>> {
        Ok(self
            .database
            .read(|db| Kind::Review.read::<StoredReview<Outline<_>>>(db, review))?
            .review
            .mistakes)
    }

    fn drill_state(
        &self,
        index: usize,
        Practice { tries, streak, due, .. }: Practice,
    ) -> DrillState {
        DrillState { index, tries, streak, due_in: due.saturating_sub(self.now()), good: None }
    }

    /// In the order to ask them.
    pub fn drills(&self, review: &str) -> Result<Vec<DrillState>> {
        let (mistakes, now) = (self.mistakes(review)?, self.now());
        let read = |db: &_| {
            mistakes.iter().map(|it| Practice::read(db, &drill_id(it))).collect::<Result<Vec<_>>>()
        };
        let mut all = Vec::from_iter(self.database.read(read)?.into_iter().enumerate());
        all.sort_by_key(|it| it.1.turn(now));
        Ok(all.into_iter().map(|(index, it)| self.drill_state(index, it)).collect())
    }

    /// No move is giving up.
    pub fn answer_drill(
        &self,
        review: &str,
        index: usize,
        answer: Option<&str>,
    ) -> Result<DrillState> {
        let mistakes = self.mistakes(review)?;
        let drill = mistakes.get(index).ok_or_else(|| missing("drill"))?;
        let is_good = answer.map_or(Ok(false), |it| drill.accepts(it))?;
        let [_, after] = self.practise(&drill_id(drill), is_good, None)?;
        Ok(DrillState { good: Some(is_good), ..self.drill_state(index, after) })
    }
}
