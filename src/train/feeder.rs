//! Hands out lessons, and prepares the next one while a GPU is busy with the last.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Group;
use super::lesson::{Lesson, Packer};
use super::stream::{Drawn, Stream};

pub struct Feeder<'a> {
    stream: &'a Stream<'a>,
    packer: Packer,
    /// With the data position after it.
    upcoming: Option<(Lesson, u64)>,
    /// The time in which the learner had nothing to do.
    pub waited: Duration,
}

impl<'a> Feeder<'a> {
    pub fn new(stream: &'a Stream<'a>, packer: Packer) -> Self {
        Self { stream, packer, upcoming: None, waited: Duration::ZERO }
    }

    fn pack(&self, Drawn { own, plies, position }: Drawn) -> Result<(Lesson, u64)> {
        let lesson =
            self.packer.pack(&own, |draw| draw.plies, |draw| self.stream.examples(draw))?;
        Ok((Lesson { plies, ..lesson }, position))
    }

    /// Gives `learn` the lesson at `position`, and moves that on. With `next_progress`, the lesson
    /// after it is made meanwhile.
    pub fn feed(
        &mut self,
        group: &Group,
        position: &mut u64,
        (progress, next_progress): (f64, Option<f64>),
        learn: impl FnOnce(&Lesson) -> Result<()>,
    ) -> Result<usize> {
        let (began, lesson) = (Instant::now(), self.upcoming.take());
        let draw = |position, progress| self.stream.draw_step(group, position, progress);
        let (lesson, after) = lesson.map_or_else(|| self.pack(draw(*position, progress)?), Ok)?;
        let next = next_progress.map(|progress| draw(after, progress)).transpose()?;
        let mut upcoming = None;
        let busy = rayon::in_place_scope(|scope| {
            if let Some(next) = next {
                scope.spawn(|_| upcoming = Some(self.pack(next)));
            }
            let began = Instant::now();
            learn(&lesson).map(|()| began.elapsed())
        })?;
        (self.upcoming, *position) = (upcoming.transpose()?, after);
        self.waited += began.elapsed() - busy;
        Ok(lesson.plies)
    }
}
