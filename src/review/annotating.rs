//! Notes on each move of games.

use derive_setters::Setters;
use rayon::prelude::*;

use super::Annotation;
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress};
use crate::chess::{Game, GameRecord};
use crate::data::pgn::terminated;
use crate::data::{Games, Tally, Written, WrittenGames};
use crate::predict::Model;

/// One game of the input, written back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Annotated {
    /// Its own text, with the notes in place of any from an earlier run, and any text that stood around it.
    pub pgn: String,
    /// `None` for a game that was skipped, whose text is still the user's.
    pub annotation: Option<Annotation>,
}

/// Gives each move its probability and the search's verdict, and each side an estimated rating.
///
/// ```
/// use plywood::{Annotating, Game, Model, Monitor};
///
/// let game = Game::from_moves("e4 e5 Bc4 Nc6 Qh5 Nf6")?;
/// let notes = Annotating::new(&Model::built_in()?).game(&game, &Monitor::new())?.moves;
/// assert_eq!(notes[5].verdict.as_ref().unwrap().name, "Blunder");
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Annotating {
    #[setters(skip)]
    model: Model,
    /// The search's nodes for each move, and several times as many for a suspect. Zero leaves its verdicts out.
    nodes: u32,
}

impl Annotating {
    /// With 20,000 nodes for each move.
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), nodes: 20_000 }
    }

    /// One game, on all cores.
    pub fn game(&self, game: &Game, monitor: &Monitor) -> Result<Annotation, Error> {
        self.annotate(&game.record(), monitor)
    }

    fn annotate(&self, game: &GameRecord, monitor: &Monitor) -> Result<Annotation, Error> {
        Annotation::new(&self.model, game, self.nodes, monitor).or_kind(ErrorKind::Other)
    }

    /// Every game in its order, on all cores, as they are asked for.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Annotations {
        Annotations {
            job: self.clone(),
            monitor: monitor.clone(),
            written: WrittenGames::new(&games.verbatim(), monitor),
            ready: Default::default(),
            done: 0,
            has_ended: false,
        }
    }
}

/// The iterator of [`Annotating::run`]. An error is the last item, as it is if no game could be used.
pub struct Annotations {
    job: Annotating,
    monitor: Monitor,
    written: WrittenGames,
    ready: std::vec::IntoIter<Annotated>,
    done: u64,
    has_ended: bool,
}

impl Annotations {
    /// What has been read and skipped. It runs ahead of the iterator, and is whole at its end.
    pub fn tally(&self) -> &Tally {
        self.written.tally()
    }

    fn refill(&mut self) -> Result<(), Error> {
        let batch = self.written.next(4 * rayon::current_num_threads())?;
        if batch.is_empty() && self.done == 0 {
            return Err(self.tally().nothing_left(""));
        }
        let (job, monitor) = (&self.job, &self.monitor);
        monitor.report(Progress::Total(self.written.kept()));
        let annotate = |Written { text, around: [before, after], game, .. }| {
            let annotation = game.map(|game| job.annotate(&game, monitor)).transpose()?;
            let pgn = annotation.as_ref().map_or_else(|| terminated(&text), |it| it.pgn(&text));
            let pgn = format!("{before}{}{}\n\n", pgn.trim_end(), after.trim_end());
            Ok(Annotated { pgn, annotation })
        };
        let ready: Vec<_> = batch.into_par_iter().map(annotate).collect::<Result<_, Error>>()?;
        self.done += ready.iter().filter(|it| it.annotation.is_some()).count() as u64;
        self.monitor.report(Progress::Done(self.done));
        self.ready = ready.into_iter();
        Ok(())
    }
}

impl Iterator for Annotations {
    type Item = Result<Annotated, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.len() == 0
            && !self.has_ended
            && let Err(error) = self.refill()
        {
            self.has_ended = true;
            return Some(Err(error));
        }
        self.ready.next().map(Ok)
    }
}
