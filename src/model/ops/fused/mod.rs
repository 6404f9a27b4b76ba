//! The layers from `kernels`, on one core.

mod attention;
mod dense;
mod embed;
mod loss;
mod shortlist;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use candle_core::{Device, Result, Tensor};
pub(super) use dense::product;

use super::bridge::modify;
use super::tape::{Slot, Sum, Tape};
use super::{Pass, Precision, Spans, Weight};
use crate::model::kernels::{Buffer, math};

/// So few positions that what their moves take stays in a core's cache until the backward pass.
const PART_ROWS: usize = 32;

pub struct Fused<'a> {
    precision: Precision,
    tape: Tape<'a, Buffer>,
    nats: Cell<f64>,
    scatters: Rc<RefCell<Vec<embed::Scatter<'a>>>>,
}

#[derive(Clone)]
pub struct Value {
    values: Rc<Buffer>,
    slot: Slot,
}

#[derive(Clone)]
pub struct Ids<'a> {
    values: Rc<Cow<'a, [u16]>>,
    per_row: usize,
}

impl Sum for Buffer {
    fn plus(mut self, other: Self) -> Result<Self> {
        math::add(&mut self, &other);
        Ok(self)
    }
}

impl Weight {
    fn add_gradient(&self, mut add: impl FnMut(&mut [f32])) -> Result<()> {
        modify(&*self.gradient()?, |sum| {
            add(sum);
            Ok(())
        })
    }
}

impl<'a> Fused<'a> {
    pub fn new(precision: Precision, learns: bool) -> Self {
        Self { precision, tape: Tape::new(learns), nats: Cell::new(0.0), scatters: Rc::default() }
    }

    fn result(
        &self,
        values: Buffer,
        backward: impl FnOnce(Buffer, &Tape<'a, Buffer>) -> Result<()> + 'a,
    ) -> Result<Value> {
        Ok(Value { values: values.into(), slot: self.tape.record(backward) })
    }
}

impl<'a> Pass<'a> for Fused<'a> {
    type Value = Value;
    type Ids = Ids<'a>;
    type Groups = Rc<Spans>;
    /// The rows on the list.
    type Places = Rc<[u32]>;
    type Loss = Tensor;

    fn ids(&self, ids: &'a [u16], per_row: usize) -> Result<Ids<'a>> {
        Ok(Ids { values: Rc::new(ids.into()), per_row })
    }

    fn groups(&self, spans: Spans) -> Rc<Spans> {
        spans.into()
    }

    fn column(&self, values: &[f32]) -> Result<Value> {
        self.result(Buffer::copy_of(values), |_, _| Ok(()))
    }

    fn read(&self, value: &Value) -> Result<Vec<f32>> {
        Ok(value.values.to_vec())
    }

    fn in_parts(
        &self,
        whole: &Value,
        rows: usize,
        mut losses: impl FnMut(&Value, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let width = whole.values.len() / rows;
        let gradient = Rc::new(RefCell::new(Buffer::zeros(whole.values.len())));
        for first in (0..rows).step_by(PART_ROWS) {
            let (end, gradient) = (rows.min(first + PART_ROWS), gradient.clone());
            let values = Buffer::copy_of(&whole.values[first * width..end * width]);
            let part = self.result(values, move |own, _| {
                gradient.borrow_mut()[first * width..end * width].copy_from_slice(&own);
                Ok(())
            })?;
            losses(&part, first..end)?;
            self.tape.rewind_to(part.slot)?;
        }
        self.tape.give(whole.slot, gradient.replace(Buffer::stale(0)))
    }

    fn finish(self) -> Result<Tensor> {
        self.tape.rewind()?;
        embed::scatter(self.scatters.take())?;
        Tensor::new(self.nats.get() as f32, &Device::Cpu)
    }
}
