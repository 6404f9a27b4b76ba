//! Reverse-mode differentiation: what a pass did, to be undone last step first.
//!
//! candle's own keeps every intermediate result, and takes over twice the kernels.

use std::cell::RefCell;

use candle_core::Result;

pub trait Sum: Sized {
    fn plus(self, other: Self) -> Result<Self>;
}

/// Where the gradient of a step's result is summed.
#[derive(Clone, Copy)]
pub struct Slot(usize);

type Backward<'a, G> = Box<dyn FnOnce(G, &Tape<'a, G>) -> Result<()> + 'a>;

struct Step<'a, G> {
    gradient: Option<G>,
    backward: Backward<'a, G>,
}

pub struct Tape<'a, G> {
    is_recording: bool,
    steps: RefCell<Vec<Step<'a, G>>>,
}

impl<'a, G: Sum> Tape<'a, G> {
    pub fn new(is_recording: bool) -> Self {
        Self { is_recording, steps: RefCell::default() }
    }

    /// `backward` gets the gradient of the step's result, and [gives](Self::give) those of its inputs.
    pub fn record(&self, backward: impl FnOnce(G, &Self) -> Result<()> + 'a) -> Slot {
        let mut steps = self.steps.borrow_mut();
        let slot = Slot(steps.len());
        if self.is_recording {
            steps.push(Step { gradient: None, backward: Box::new(backward) });
        }
        slot
    }

    pub fn give(&self, slot: Slot, gradient: G) -> Result<()> {
        if let Some(Step { gradient: sum, .. }) = self.steps.borrow_mut().get_mut(slot.0) {
            *sum = Some(match sum.take() {
                Some(earlier) => earlier.plus(gradient)?,
                None => gradient,
            });
        }
        Ok(())
    }

    /// For a gradient that is mostly zero.
    pub fn change(&self, slot: Slot, zeros: impl FnOnce() -> G, add: impl FnOnce(&mut G)) {
        add(self.steps.borrow_mut()[slot.0].gradient.get_or_insert_with(zeros));
    }

    /// Undoes the steps from `first` on.
    pub fn rewind_to(&self, first: Slot) -> Result<()> {
        while self.steps.borrow().len() > first.0 {
            let last = self.steps.borrow_mut().pop();
            if let Some(Step { gradient: Some(gradient), backward }) = last {
                backward(gradient, self)?;
            }
        }
        Ok(())
    }

    pub fn rewind(&self) -> Result<()> {
        self.rewind_to(Slot(0))
    }
}
