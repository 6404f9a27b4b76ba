//! Drawing games from a model.

use rayon::prelude::*;

use super::{Condition, Error, ErrorKind, Game, Model, Monitor, Progress, Temperatures};
use crate::base::{OrKind, random, require};
use crate::chess::{GameInfo, GameRecord, MAX_PLIES, Participant};
use crate::model::Predictor;
use crate::sample::{Sampled, Sampler};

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
#[derive(Clone, Debug)]
pub struct Sampling {
    model: Model,
    opening: Game,
    condition: Condition,
    temperatures: Temperatures,
    max_plies: usize,
    seed: Option<u64>,
}

impl Sampling {
    /// From the usual start, with every default.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            opening: Game::default(),
            condition: Condition::new(),
            temperatures: Temperatures::default(),
            max_plies: 600,
            seed: None,
        }
    }

    /// Every game goes on from this one.
    #[must_use]
    pub fn opening(self, game: &Game) -> Self {
        Self { opening: game.clone(), ..self }
    }

    /// What the model is told of the players.
    #[must_use]
    pub fn condition(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    /// How far it strays from the likeliest moves.
    #[must_use]
    pub fn temperatures(self, temperatures: Temperatures) -> Self {
        Self { temperatures, ..self }
    }

    /// Leave a game unfinished at this length: 600 by default, and at most 20,000.
    #[must_use]
    pub fn max_plies(self, plies: usize) -> Self {
        Self { max_plies: plies, ..self }
    }

    /// One seed gives the same games on any machine. By default it is random, and stands in the `Seed` tag.
    #[must_use]
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// The games are drawn as they are asked for. An error is the last item.
    pub fn run(
        &self,
        games: usize,
        monitor: &Monitor,
    ) -> Result<impl Iterator<Item = Result<Game, Error>> + Send + use<>, Error> {
        require!(self.max_plies <= MAX_PLIES, InvalidInput, "a game has at most {MAX_PLIES} plies");
        let condition = self.condition.checked()?.completed(&self.model.loaded.config);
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

    fn draw(&self, seed: u64, index: usize) -> Result<Game, Error> {
        let sampler =
            Sampler { temperatures: self.temperatures.clone(), max_plies: self.max_plies };
        let mut predictor = Predictor::new(&*self.model.loaded, Some(self.condition));
        let (opening, mut random) = (self.opening.line.clone(), random::stream(seed, index as u64));
        let Sampled { line, stop } = sampler
            .play_out(&mut predictor, self.model.correction(), opening, &mut random)
            .or_kind(ErrorKind::Other)?;
        let player = |rating| Participant { name: "plywood".into(), rating, is_bot: false };
        let info = GameInfo {
            players: self.condition.ratings.map(player),
            time_control: self.condition.time_control,
            result: stop.result(),
            ..GameInfo::default()
        };
        let tags = [
            ("Event", "Sampled by plywood".into()),
            ("Round", (index + 1).to_string()),
            ("Termination", if stop.result().is_some() { "Normal" } else { "Unterminated" }.into()),
            ("EndedBy", stop.as_str().into()),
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
