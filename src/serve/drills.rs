//! Routes for drilling a review's mistakes. One that is missed comes again sooner.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::App;
use super::call::{Call, invalid, missing};
use super::home::{Kept, id_of, now};
use super::reviews::KeptReview;
use crate::Game;

/// Seconds until the next try, by the number of good answers in a row.
const PAUSES: [u64; 6] = [60, DAY, 3 * DAY, 9 * DAY, 27 * DAY, 81 * DAY];
const DAY: u64 = 24 * 3600;

/// It belongs to the position, so it holds in every review that has that.
#[derive(Default, Serialize, Deserialize)]
struct Practice {
    tries: u32,
    streak: usize,
    /// Seconds since 1970.
    due: u64,
}

impl Kept for Practice {
    const FOLDER: &str = "drills";
    const NAME: &str = "drill";
}

#[derive(Deserialize)]
struct Drill {
    fen: String,
    accepted: Vec<String>,
}

impl Drill {
    fn id(&self) -> String {
        let position: Vec<_> = self.fen.split(' ').take(3).collect();
        id_of(&position.join(" "))
    }
}

fn drills(app: &App, call: &Call) -> Result<Vec<Drill>> {
    let mut kept: KeptReview = app.home.read(&call.ids[0])?;
    let mistakes = kept.review.get_mut("mistakes").map(Value::take).unwrap_or_default();
    serde_json::from_value(mistakes).context("the review's mistakes")
}

fn described(index: usize, practice: &Practice) -> Value {
    let Practice { tries, streak, due } = practice;
    json!({ "index": index, "tries": tries, "streak": streak, "due_in": due.saturating_sub(now()) })
}

/// Those that are due again, then the new ones, then the others by their time.
pub fn list(app: &Arc<App>, call: &Call) -> Result<Value> {
    let practice = |drill: &Drill| Ok(app.home.find::<Practice>(&drill.id())?.unwrap_or_default());
    let mut all: Vec<_> = drills(app, call)?
        .iter()
        .map(practice)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .enumerate()
        .collect();
    let now = now();
    all.sort_by_key(|(_, it)| if it.tries == 0 { (now, 1) } else { (it.due, 0) });
    Ok(all.iter().map(|(index, it)| described(*index, it)).collect())
}

pub fn answer(app: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Answer {
        /// `None` for giving up.
        #[serde(rename = "move")]
        word: Option<String>,
    }
    let (Answer { word }, all) = (call.json()?, drills(app, call)?);
    let index = call.ids[1].parse().ok().filter(|&index| index < all.len());
    let index: usize = index.ok_or_else(|| missing("there is no such drill"))?;
    let (drill, mut is_good) = (&all[index], false);
    if let Some(word) = word {
        let mut game = Game::from_fen(&drill.fen)?;
        game.play(&word)?;
        let [played] = &game.moves()[..] else { return Err(invalid("give one move")) };
        is_good = drill.accepted.contains(&played.uci);
    }
    let _lock = app.home.lock()?;
    let before: Practice = app.home.find(&drill.id())?.unwrap_or_default();
    let streak = if is_good { before.streak + 1 } else { 0 };
    let practice = Practice {
        tries: before.tries + 1,
        streak,
        due: now() + PAUSES[streak.min(PAUSES.len() - 1)],
    };
    app.home.write(&drill.id(), &practice)?;
    let mut answer = described(index, &practice);
    answer["good"] = is_good.into();
    Ok(answer)
}
