//! Routes for reviews, of an upload or of a game that was played here.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::{Call, invalid};
use super::home::{Kept, new_id, now};
use super::sitting::Sitting;
use super::{App, jobs};
use crate::{Annotating, Games, Monitor, Reviewing, Side};

#[derive(Serialize, Deserialize)]
pub struct KeptReview {
    made: u64,
    /// As `plywood review --json` gives it.
    pub review: Value,
    /// Of the only game, as `plywood annotate --json` gives it.
    annotation: Option<Value>,
}

impl Kept for KeptReview {
    const FOLDER: &str = "reviews";
    const NAME: &str = "review";
}

pub fn list(app: &Arc<App>, _: &Call) -> Result<Value> {
    Ok(app.home.summaries(|KeptReview { made, review, .. }| {
        let mistakes = review["mistakes"].as_array().map(Vec::len);
        json!({ "made": made, "player": review["player"], "games": review["games"], "mistakes": mistakes })
    }))
}

pub fn create(app: &Arc<App>, call: &Call) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Wanted {
        upload: Option<String>,
        game: Option<String>,
        player: Option<String>,
        color: Option<String>,
        games: Option<u64>,
    }
    let Wanted { upload, game, player, color, games: limit } = call.json()?;
    let (upload, job) =
        (upload.map(|id| app.uploads.get(&id)).transpose()?, Reviewing::new(&app.model));
    let (games, job) = match (&upload, game) {
        (Some(upload), None) => {
            let side = color.map(|color| match &*color {
                "white" => Ok(Side::White),
                "black" => Ok(Side::Black),
                _ => Err(invalid("the color is white or black")),
            });
            (upload.games()?.player(player.as_deref()).limit(limit), job.side(side.transpose()?))
        }
        (None, Some(id)) => {
            let sitting: Sitting = app.home.read(&id)?;
            (
                Games::from_pgn(sitting.pgn()?).player("You"),
                job.side(sitting.side()).skip_plies(sitting.opening.len()),
            )
        }
        _ => return Err(invalid("give an upload or a game")),
    };
    jobs::start(
        app,
        ("review", player.unwrap_or_default()),
        upload,
        move |app: &App, monitor: &Monitor| {
            let (reviewed, id) = (job.run(&games, monitor)?, new_id());
            let only =
                games.iter(monitor).next().filter(|_| reviewed.review.games == 1).transpose()?;
            let annotating = Annotating::new(&app.model).nodes(2 * Reviewing::NODES);
            let annotation =
                only.map(|game| annotating.game(&game, monitor)).transpose()?.map(|it| json!(it));
            app.home
                .write(&id, &KeptReview { made: now(), review: json!(reviewed), annotation })?;
            Ok(id)
        },
    )
}

pub fn show(app: &Arc<App>, call: &Call) -> Result<Value> {
    Ok(json!(app.home.read::<KeptReview>(&call.ids[0])?))
}

pub fn delete(app: &Arc<App>, call: &Call) -> Result<Value> {
    app.home.delete::<KeptReview>(&call.ids[0]).map(|()| json!({}))
}
