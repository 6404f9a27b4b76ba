//! What the model expects of a person of some rating.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::izip;
use shakmaty::Position;

use crate::chess::TimeControl;
use crate::model::{Condition, Distribution, FittedPlayer, Predictor, Transformer};
use crate::predict::Model;
use crate::search::Request;

/// Real games with a wider gap mostly have a rating that is wrong, and the model has learned that.
const WIDEST_GAP: i32 = 300;
/// Several times what the model takes.
const TIME_FOR_A_PLY: Duration = Duration::from_millis(1);
const PLIES_IN_A_HURRY: usize = 2;
/// Several times what the correction takes.
const TIME_TO_THINK: Duration = Duration::from_millis(20);
/// The ratio of a move's probabilities at two ratings is noise if they are below this.
const FLOOR: f32 = 1e-4;
/// The power of that ratio. At 1, two players of 1800 were still 100 Elo too strong as 1100s.
const SHIFT: f32 = 1.25;

type Cached = Predictor<Arc<Transformer>>;

pub struct Prior {
    pub model: Model,
    predictor: Cached,
    /// For a fitted model away from its player's rating: the built-in one at the level, and at that rating.
    people: Option<[Cached; 2]>,
    shifted: Option<Distribution>,
    /// Of the latest prediction.
    condition: Condition,
    /// Without one, the model's default holds.
    pub time_control: Option<TimeControl>,
}

fn cached(model: &Model) -> Cached {
    Predictor::new(model.transformer.clone(), Some(Condition::new()))
}

/// With no time to read the whole game, it reads the end.
fn read<'a>(
    predictor: &'a mut Cached,
    request: &Request,
    condition: Condition,
) -> Result<&'a Distribution> {
    let line = request.line;
    predictor.set_condition(condition);
    let unread = (line.moves().len() + 1 - predictor.rows_known(line)) as u32;
    match request.limits.deadline().is_some_and(|time| time < TIME_FOR_A_PLY * unread) {
        true => predictor.predict(&line.tail(PLIES_IN_A_HURRY)),
        false => predictor.predict(line),
    }
}

impl Prior {
    pub fn new(model: &Model) -> Self {
        let (predictor, (people, shifted, time_control)) = (cached(model), Default::default());
        let condition = predictor.condition();
        Self {
            model: model.thinking_if_able(),
            predictor,
            people,
            shifted,
            condition,
            time_control,
        }
    }

    pub fn fitted(&self) -> Option<&FittedPlayer> {
        self.model.fitted_player()
    }

    /// An opponent of unknown rating is taken for an equal.
    pub fn predict(
        &mut self,
        request: &Request,
        rating: Option<u16>,
        opponent: Option<u16>,
    ) -> Result<&Distribution> {
        let gap = rating.zip(opponent).map_or(0, |(own, other)| i32::from(other) - i32::from(own));
        let (mover, time_control) = (request.line.position().turn(), self.time_control);
        let told = |rating: Option<u16>| {
            let other = rating
                .map(|it| it.saturating_add_signed(gap.clamp(-WIDEST_GAP, WIDEST_GAP) as i16));
            let (white, black) = mover.fold_wb((rating, other), (other, rating));
            Condition::new().white_rating(white).black_rating(black).time_control(time_control)
        };
        let own = self
            .fitted()
            .and_then(|it| it.rating)
            .filter(|&own| rating.is_some_and(|it| it != own));
        if own.is_none() {
            self.predictor.set_condition(told(rating));
            self.condition = self.predictor.condition();
            return read(&mut self.predictor, request, told(rating));
        }
        // A fit sees one rating, and half forgets what the others mean. So the person stays at their
        // own, and each move gains or loses as it does among people between the two ratings.
        let [at_level, at_own] = match &mut self.people {
            Some(people) => people,
            none => none.insert([&Model::built_in()?; 2].map(cached)),
        };
        let shifted = self.shifted.insert(read(&mut self.predictor, request, told(own))?.clone());
        let (to, from) =
            (read(at_level, request, told(rating))?, read(at_own, request, told(own))?);
        for (it, to, from) in
            izip!(&mut shifted.probabilities, &to.probabilities, &from.probabilities)
        {
            *it *= libm::powf((to + FLOOR) / (from + FLOOR), SHIFT);
        }
        let sum: f32 = shifted.probabilities.iter().sum();
        shifted.probabilities.iter_mut().for_each(|it| *it = (*it / sum).max(Distribution::LEAST));
        self.condition = self.predictor.condition();
        self.condition.ratings = told(rating).ratings;
        Ok(shifted)
    }

    /// The latest prediction as `--think` gives it, if the model can think and there is time.
    pub fn corrected<'a>(
        &self,
        request: &Request,
        prediction: &'a Distribution,
    ) -> Result<Cow<'a, Distribution>> {
        if request.limits.deadline().is_some_and(|time| time < TIME_TO_THINK) {
            return Ok(Cow::Borrowed(prediction));
        }
        let at = (request.line, request.line.moves().len());
        self.model.corrected(at, &self.condition, prediction)
    }
}
