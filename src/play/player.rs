//! Choosing moves as a person would.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Choice, Chooser, Concession, Considered, Methods, Preferences, Style};
use crate::base::{Error, ErrorKind, Monitor, OrKind, require};
use crate::chess::{Game, Move, RATINGS, folded};
use crate::predict::sample::Temperatures;
use crate::predict::{LEVELS, Model};
use crate::search::book::Book;
use crate::search::{Analysis, Limits, Search};

/// For [`Player::choose`] at full strength.
const NODES: u64 = 100_000;

/// A player's move, and how it came to it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Decision {
    /// `None` if no move is legal.
    pub played: Option<Move>,
    /// Whether the book has that move.
    pub is_from_book: bool,
    /// Likeliest to be chosen first. Empty unless the move was drawn from the model's.
    pub considered: Vec<Considered>,
    /// A real search's score of the move played, and the line that it expects.
    pub analysis: Analysis,
    /// The rating at which it played. `None` for full strength.
    pub level: Option<u16>,
    /// How long a person might take over this move, within what the clock can spare. Zero at full
    /// strength. It is waited for only with [`Player::set_human_pace`].
    pub delay: Duration,
    /// Set as often as a person would end the game here. The move is played all the same.
    pub concession: Option<Concession>,
    /// Why the search had to stand in for the model.
    pub fault: Option<Error>,
}

/// Plays like a person of some rating, or at full strength, as `plywood-uci` does.
///
/// ```
/// use std::time::Duration;
///
/// use plywood::{Book, Game, Limits, Model, Monitor, Player};
///
/// let mut player = Player::with_model(&Model::built_in()?)?;
/// player.set_rating(1500)?;
/// player.set_opponent(Some(1700));
/// player.set_book(Some(&Book::built_in()?));
/// let clock = Limits::new().clock(Duration::from_secs(180), Duration::from_secs(2));
/// let decision = player.decide(&Game::from_moves("e4 e5")?, &clock, &Monitor::new());
/// assert!(decision.played.is_some());
/// assert_eq!(decision.considered[0].san, "Nf3");
/// # Ok::<(), plywood::Error>(())
/// ```
pub struct Player {
    pub(crate) chooser: Chooser,
    search: Search,
}

impl Player {
    /// The ratings at which it can play, on Lichess's rapid scale.
    pub const RATINGS: RangeInclusive<u16> = LEVELS;

    /// Where none is given.
    pub const USUAL_RATING: u16 = Preferences::ELO;

    /// At one of [`RATINGS`](Self::RATINGS), with the model in a folder or the built-in one.
    pub fn new(rating: u16, model: Option<&Path>) -> Result<Self, Error> {
        let mut player = Self::with_model(&model.map_or_else(Model::built_in, Model::open)?)?;
        player.set_rating(rating).map(|()| player)
    }

    /// At full strength, or at a fitted model's own rating, and without a book.
    pub fn with_model(model: &Model) -> Result<Self, Error> {
        let chooser = Chooser::new(model);
        Ok(Self { chooser: chooser.or_kind(ErrorKind::Other)?, search: Search::new()? })
    }

    /// All other settings stay.
    pub fn set_model(&mut self, model: &Model) -> Result<(), Error> {
        self.chooser.set_model(model).or_kind(ErrorKind::Other)
    }

    /// Limits it to one of [`RATINGS`](Self::RATINGS).
    pub fn set_rating(&mut self, rating: u16) -> Result<(), Error> {
        let (low, high) = (LEVELS.start(), LEVELS.end());
        require!(
            LEVELS.contains(&rating),
            InvalidInput,
            "the rating {rating} is not from {low} to {high}"
        );
        self.chooser.preferences.elo = Some(rating);
        self.set_limited(true);
        Ok(())
    }

    /// Switches the limit on or off. Until a rating is set, it is a fitted model's own, or 1500.
    pub fn set_limited(&mut self, is_limited: bool) {
        self.chooser.preferences.limits_strength = is_limited;
    }

    /// The rating at which it plays now. `None` for full strength.
    pub fn rating(&self) -> Option<u16> {
        self.chooser.rating()
    }

    /// The opponent's rating. One without is taken for an equal.
    pub fn set_opponent(&mut self, rating: Option<u16>) {
        let rating = rating.filter(|rating| rating >= RATINGS.start());
        self.chooser.preferences.opponent = rating.map(|rating| rating.min(*RATINGS.end()));
    }

    /// Play at the opponent's rating, where it is known.
    pub fn set_matches_opponent(&mut self, matches: bool) {
        self.chooser.preferences.matches_opponent = matches;
    }

    /// Play so many points above the opponent, where it matches or adapts to them.
    pub fn set_rating_offset(&mut self, points: i16) {
        self.chooser.preferences.rating_offset = points;
    }

    /// After each game, move the level toward an even score against this opponent, by the result and by
    /// how their moves are rated. It starts at the rating that it would have without this.
    pub fn set_adaptive(&mut self, adapts: bool) {
        self.chooser.preferences.adapts = adapts;
    }

    /// Who the opponent of the next game is. All without a name are taken for one.
    pub fn set_opponent_name(&mut self, name: &str) {
        self.chooser.preferences.opponent_name = folded(name);
    }

    /// Where it keeps what it learns of opponents. Without a folder, that lasts as long as the player.
    pub fn set_memory_folder(&mut self, folder: Option<&Path>) {
        self.chooser.opponents.folder = folder.map(Into::into);
    }

    /// Learns from the game that it was in: how strong the opponent is, and not to repeat an opening that
    /// it has lost. Without the finished game, or if that has no result, it goes by its last score.
    pub fn end_game(&mut self, finished: Option<&Game>) -> Result<(), Error> {
        let told = finished.map(|game| (&game.line, game.record().info.result));
        self.chooser.end_game(told).or_kind(ErrorKind::InvalidData)
    }

    /// [`Style::Human`] by default.
    pub fn set_style(&mut self, style: Style) {
        self.chooser.preferences.style = style;
    }

    /// For [`Style::Classic`].
    pub fn methods(&mut self) -> &mut Methods {
        &mut self.chooser.preferences.methods
    }

    /// For [`Style::Model`]. Until then they are those of [`Sampling`](crate::Sampling).
    pub fn set_temperatures(&mut self, temperatures: Temperatures) {
        self.chooser.preferences.temperatures = Some(temperatures);
    }

    /// Undoes [`set_temperatures`](Self::set_temperatures).
    pub fn clear_temperatures(&mut self) {
        self.chooser.preferences.temperatures = None;
    }

    /// At a limited strength, take as long over a move as a person might.
    pub fn set_human_pace(&mut self, waits: bool) {
        self.chooser.preferences.keeps_pace = waits;
    }

    /// Let that pace keep no time in reserve, so that it loses on time as people do.
    pub fn set_may_flag(&mut self, may_flag: bool) {
        self.chooser.preferences.may_flag = may_flag;
    }

    /// The book to play from, if any.
    pub fn set_book(&mut self, book: Option<&Book>) {
        self.chooser.book = book.cloned();
    }

    /// From now on, the same game so far always gets the same move, but for openings that it has lost. With clocks, that needs the same
    /// ones at each move since [`new_game`](Self::new_game).
    pub fn set_seed(&mut self, seed: u64) {
        self.chooser.set_seed(Some(seed));
    }

    /// From now on, its choices differ every time, as they do at first.
    pub fn clear_seed(&mut self) {
        self.chooser.set_seed(None);
    }

    /// The search that it uses at full strength.
    pub fn search(&mut self) -> &mut Search {
        &mut self.search
    }

    /// Forgets what it has searched, and [ends](Self::end_game) any game that it is in.
    pub fn new_game(&mut self) {
        // A file that cannot be read is reported at the next move.
        let _ = self.end_game(None);
        self.search.clear();
        self.chooser.new_game();
    }

    /// A move in SAN, or `None` if no move is legal. At full strength it searches 100,000 nodes.
    pub fn choose(&mut self, game: &Game) -> Result<Option<String>, Error> {
        let Decision { played, fault, .. } =
            self.decide(game, &Limits::new().nodes(NODES), &Monitor::new());
        fault.map_or(Ok(played.map(|played| played.san)), Err)
    }

    /// At a limited strength, only the limits on time count. With a clock, it plays as people do with
    /// that much time; [`Game::set_clocks`] tells it the opponent's too. If it is cancelled, it moves
    /// at once.
    pub fn decide(&mut self, game: &Game, limits: &Limits, monitor: &Monitor) -> Decision {
        let (
            analysis,
            Choice { is_from_book, mut considered, concession, fault, thinking_time, .. },
        ) = self.search.run(game, limits, monitor, |searcher, request| {
            let (began, mut choice) = (Instant::now(), self.chooser.choose(searcher, request));
            if self.chooser.preferences.keeps_pace {
                request.monitor.wait_until(began + choice.thinking_time);
            }
            (std::mem::take(&mut choice.result), choice)
        });
        considered.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        Decision {
            played: analysis.variations[0].moves.first().cloned(),
            is_from_book,
            considered,
            analysis,
            level: self.rating(),
            delay: thinking_time,
            concession,
            fault: fault.map(|fault| ErrorKind::Other.unless_known(fault)),
        }
    }
}
