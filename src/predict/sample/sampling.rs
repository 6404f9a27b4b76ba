//! Drawing games from a model.

use anyhow::Result;
use derive_setters::Setters;
use rand::Rng;
use rayon::prelude::*;

use super::{Temperatures, draw_move};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, random, require};
use crate::chess::{Game, GameInfo, GameRecord, GameResult, Line, MAX_PLIES, Participant};
use crate::model::Condition;
use crate::predict::{Cursor, Model};

const GAMES_AT_ONCE: usize = 64;

/// Draws whole games from a model, on all cores.
///
/// ```
/// use plywood::{Condition, Game, Model, Monitor, Sampling};
///
/// let sampling = Sampling::new(&Model::built_in()?)
///     .opening(&Game::from_moves("e4 c5")?)
///     .condition(Condition::new().rating(1800))
///     .seed(1);
/// for game in sampling.run(2, &Monitor::new())? {
///     assert!(game?.to_pgn().contains("1. e4 c5"));
/// }
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Sampling {
    #[setters(skip)]
    model: Model,
    #[setters(skip)]
    opening: Game,
    /// What the model is told of the players.
    condition: Condition,
    /// How far it strays from the likeliest moves. By default 1 for a rating or a fitted model, and else `t78`.
    #[setters(strip_option)]
    temperatures: Option<Temperatures>,
    /// Leave a game unfinished at this length: 600 by default, and at most 20,000.
    max_plies: usize,
    /// One seed gives the same games on any machine. By default it is random, and stands in the `Seed` tag.
    #[setters(into)]
    seed: Option<u64>,
}

impl Sampling {
    /// From the usual start, with every default.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            opening: Game::default(),
            condition: Condition::new(),
            temperatures: None,
            max_plies: 600,
            seed: None,
        }
    }

    /// Every game goes on from this one.
    #[must_use]
    pub fn opening(self, game: &Game) -> Self {
        Self { opening: game.clone(), ..self }
    }

    /// The games are drawn as they are asked for. An error is the last item.
    pub fn run(
        &self,
        games: usize,
        monitor: &Monitor,
    ) -> Result<impl Iterator<Item = Result<Game, Error>> + Send + use<>, Error> {
        require!(self.max_plies <= MAX_PLIES, InvalidInput, "a game has at most {MAX_PLIES} plies");
        let condition = self.condition.checked()?.completed(&self.model.transformer.config);
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let (job, monitor, mut has_failed) =
            (self.clone().condition(condition), monitor.clone(), false);
        let chunks = (0..games).step_by(GAMES_AT_ONCE).flat_map(move |first| {
            let end = games.min(first.saturating_add(GAMES_AT_ONCE));
            let draw = |index| monitor.check().and_then(|()| job.draw(seed, index));
            let drawn: Vec<_> = (first..end).into_par_iter().map(draw).collect();
            monitor.report(Progress::Done(end as u64));
            drawn
        });
        Ok(chunks.take_while(move |game| !std::mem::replace(&mut has_failed, game.is_err())))
    }

    /// The result, and what gave it.
    fn play_out(
        &self,
        line: &mut Line,
        random: &mut impl Rng,
    ) -> Result<(Option<GameResult>, &'static str)> {
        let mut cursor = Cursor::new(&self.model, self.condition);
        let is_of_people = self.condition.ratings.iter().any(Option::is_some)
            || self.model.fitted_player().is_some();
        let temperatures = self.temperatures.clone().unwrap_or(Temperatures::usual(is_of_people));
        loop {
            if let Some(ending) = line.ending() {
                return Ok((Some(ending.result()), ending.into()));
            }
            if line.moves().len() >= self.max_plies {
                return Ok((None, "ply limit"));
            }
            let prediction = cursor.after(line)?;
            // Always at temperature 1: a cold model would never resign. No game ends before it starts.
            let result = random::index_at(prediction.results.map(f64::from), random.random());
            if let Some(index) = result.filter(|_| !line.moves().is_empty()) {
                return Ok((Some(GameResult::ALL[index]), "result token"));
            }
            line.play(draw_move(&temperatures, &prediction, line, random));
        }
    }

    fn draw(&self, seed: u64, index: usize) -> Result<Game, Error> {
        let (mut line, mut random) =
            (self.opening.line.clone(), random::stream(seed, index as u64));
        let (result, cause) = self.play_out(&mut line, &mut random).or_kind(ErrorKind::Other)?;
        let player = |rating| Participant { name: "plywood".into(), rating, is_bot: false };
        let info = GameInfo {
            players: self.condition.ratings_used().map(player),
            time_control: self.condition.time_control,
            result,
            ..GameInfo::default()
        };
        let tags = [
            ("Event", "Sampled by plywood".into()),
            ("Round", (index + 1).to_string()),
            ("Termination", if result.is_some() { "Normal" } else { "Unterminated" }.into()),
            ("EndedBy", cause.into()),
            ("Seed", seed.to_string()),
        ];
        let record = GameRecord {
            info,
            moves: line.moves().to_vec(),
            clocks: vec![],
            ..self.opening.record()
        };
        Ok(Game::of(record, tags.map(|(name, value)| (name.into(), value)).into()))
    }
}
