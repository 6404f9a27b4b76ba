//! Ranking a position's moves against people.

use derive_setters::Setters;
use shakmaty::Position;

use super::Exploration;
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::Game;
use crate::model::Condition;
use crate::play::Preferences;
use crate::predict::Model;
use crate::search::book::Book;

/// Gives each legal move its probability, its score, its book counts and its practical score.
///
/// ```
/// use plywood::{Condition, Exploring, Game, Model, Monitor};
///
/// let exploring = Exploring::new(&Model::built_in()?).condition(Condition::new().rating(800));
/// let moves = exploring.run(&Game::from_moves("e4 e5 Bc4 Nc6")?, &Monitor::new())?.moves;
/// let queen = moves.iter().find(|it| it.san == "Qh5").unwrap();
/// assert!(queen.practical > queen.objective + 0.03);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Setters)]
#[setters(generate = false)]
pub struct Exploring {
    pub(super) model: Model,
    pub(super) opponent: Option<Model>,
    book: Option<Book>,
    /// Who is playing. A side without a rating has the other's.
    #[setters(generate)]
    pub(super) condition: Condition,
    /// For the replies to each move. The leading moves get several times as many.
    #[setters(generate)]
    pub(super) nodes: u32,
}

impl Exploring {
    /// For the replies to each move.
    pub const NODES: u32 = 2000;

    /// Between players of 1500, or of a fitted model's rating, with the built-in book.
    pub fn new(model: &Model) -> Self {
        let (model, condition) = (model.clone(), Condition::new());
        Self { model, opponent: None, book: None, condition, nodes: Self::NODES }
    }

    /// The model that chooses the replies, if it is another. A fitted one does so at its own rating.
    #[must_use]
    pub fn opponent(self, model: Option<&Model>) -> Self {
        Self { opponent: model.cloned(), ..self }
    }

    /// Another book than the built-in one.
    #[must_use]
    pub fn book(self, book: Option<&Book>) -> Self {
        Self { book: book.cloned(), ..self }
    }

    /// The game's present position, on all cores.
    pub fn run(&self, game: &Game, monitor: &Monitor) -> Result<Exploration, Error> {
        let (mut condition, position) = (self.condition.checked()?, game.line.position());
        let fitted = |model: &Model| model.fitted_player().and_then(|it| it.rating);
        let (own, other) = (position.turn(), !position.turn());
        let ratings = &mut condition.ratings;
        ratings[other] = self.opponent.as_ref().and_then(fitted).or(ratings[other]);
        ratings[own] = ratings[own].or(fitted(&self.model));
        let usual = condition.tier.is_none().then_some(Preferences::ELO);
        let either = ratings.white.or(ratings.black).or(usual);
        *ratings = ratings.map(|it| it.or(either));
        let book = self.book.clone().map_or_else(Book::built_in, Ok)?;
        let job = self.clone().condition(condition);
        job.explore(&game.line, &book.offers(position, false), monitor).or_kind(ErrorKind::Other)
    }
}
