//! Hands out global batches, and prepares the next one while a GPU is busy with the last.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::ProcessGroup;
use super::collator::{Collator, GlobalBatch};
use super::stream::{Drawn, GameStream};

pub struct DataLoader<'a> {
    stream: &'a GameStream<'a>,
    collator: Collator,
    /// With the data position after it.
    upcoming: Option<(GlobalBatch, u64)>,
    /// The time in which the trainer had nothing to do.
    pub waited: Duration,
}

impl<'a> DataLoader<'a> {
    pub fn new(stream: &'a GameStream<'a>, collator: Collator) -> Self {
        Self { stream, collator, upcoming: None, waited: Duration::ZERO }
    }

    fn collate(&self, Drawn { own, plies, position }: Drawn) -> Result<(GlobalBatch, u64)> {
        let global = self.collator.collate(
            &own,
            |draw| draw.plies,
            |draw, batch| self.stream.add(draw, batch),
        )?;
        Ok((GlobalBatch { plies, ..global }, position))
    }

    /// Gives `learn` the global batch at `position`, and moves that on. With `next_progress`, the
    /// one after it is made meanwhile.
    pub fn next_batch(
        &mut self,
        group: &ProcessGroup,
        position: &mut u64,
        (progress, next_progress): (f64, Option<f64>),
        learn: impl FnOnce(&GlobalBatch) -> Result<()>,
    ) -> Result<usize> {
        let (began, global) = (Instant::now(), self.upcoming.take());
        let draw = |position, progress| self.stream.draw_step(group, position, progress);
        let (global, after) =
            global.map_or_else(|| self.collate(draw(*position, progress)?), Ok)?;
        let next = next_progress.map(|progress| draw(after, progress)).transpose()?;
        let mut upcoming = None;
        let busy = rayon::in_place_scope(|scope| {
            if let Some(next) = next {
                scope.spawn(|_| upcoming = Some(self.collate(next)));
            }
            let began = Instant::now();
            learn(&global).map(|()| began.elapsed())
        })?;
        (self.upcoming, *position) = (upcoming.transpose()?, after);
        self.waited += began.elapsed() - busy;
        Ok(global.plies)
    }
}
