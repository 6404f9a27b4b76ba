//! A network's parameters on a CUDA card, as one row, so that one launch or copy covers them all.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use candle_core::{Device, Tensor};
use itertools::Itertools;

use super::kernels::cuda::{Card, Matrix, Queue};
use super::ops::bridge::read;
use super::ops::{Cuda, OnCard, Precision, Weight};
use super::parameters::assembled;
use super::{Architecture, Batch, Network, Parameter, Parameters};

/// In values, between the starts of parameters.
const ALIGNMENT: usize = 128;

/// Where a parameter is in the row. What lies between its own rows, and after the last, is zero.
pub struct Place {
    /// With its first values.
    pub parameter: Parameter,
    pub start: usize,
    pub shape: (usize, usize),
}

impl Place {
    fn stride(&self) -> usize {
        Matrix::aligned_stride(self.shape.1)
    }

    fn values(&self) -> Range<usize> {
        self.start..self.start + self.shape.0 * self.stride()
    }

    /// Where the next one starts.
    pub fn end(&self) -> usize {
        self.values().end.next_multiple_of(ALIGNMENT)
    }

    fn within(&self, row: &Matrix) -> Matrix {
        Matrix { columns: self.shape.1, ..row.part(self.values(), self.shape.0) }
    }

    /// From a copy of a row.
    pub fn unpack(&self, row: &[f32]) -> Result<Tensor> {
        let rows = row[self.values()].chunks_exact(self.stride());
        let values = rows.map(|values| &values[..self.shape.1]).collect_vec().concat();
        Ok(Tensor::from_vec(values, self.parameter.value.shape(), &Device::Cpu)?)
    }

    pub fn pack(&self, tensor: &Tensor, row: &mut [f32]) -> Result<()> {
        let (values, columns) = (read(tensor)?, self.shape.1);
        for (to, from) in
            row[self.values()].chunks_exact_mut(self.stride()).zip_eq(values.chunks_exact(columns))
        {
            to[..columns].copy_from_slice(from);
        }
        Ok(())
    }
}

pub struct CardWeights {
    pub card: Arc<Card>,
    pub precision: Precision,
    /// In the parameters' order. In the row they lie by kind, and within a kind by shape.
    pub places: Vec<Place>,
    pub values: Matrix,
    /// The same in bf16, if products are. Whatever changes the values writes it too.
    pub lowered: Option<Matrix>,
}

impl CardWeights {
    pub fn new(card: &Arc<Card>, precision: Precision, parameters: &Parameters) -> Result<Self> {
        let place = |parameter: &Parameter| {
            let shape = parameter.value.dims2().unwrap_or((1, parameter.value.elem_count()));
            Place { parameter: parameter.clone(), start: 0, shape }
        };
        let (mut places, mut length) = (parameters.0.iter().map(place).collect_vec(), 0);
        for place in places.iter_mut().sorted_by_key(|it| (it.parameter.kind, it.shape)) {
            place.start = length;
            length = place.end();
        }
        anyhow::ensure!(
            length < 1 << 31,
            "a model on a card may have 2.1 billion parameters at most"
        );
        let mut row = vec![0.0; length];
        places.iter().try_for_each(|place| place.pack(&place.parameter.value, &mut row))?;
        let (queue, values) = (Queue::new(card), Matrix::new(1, length, Precision::F32));
        let lowered = (precision == Precision::Bf16).then(|| values.like(precision));
        queue.write(&values, &row)?;
        lowered.iter().for_each(|lowered| queue.combine(&values, None, lowered));
        queue.submit()?;
        Ok(Self { card: card.clone(), precision, places, values, lowered })
    }

    /// Room for a gradient of each value, and then the loss in nats.
    pub fn new_gradients(&self) -> Matrix {
        Matrix::new(1, self.values.columns + 1, Precision::F32)
    }

    pub fn loss_in(&self, gradients: &Matrix) -> Matrix {
        gradients.part(self.values.columns..gradients.columns, 1)
    }

    /// It sees the values as they change, and adds to the gradients.
    pub fn network(&self, model: &Architecture, gradients: Option<&Matrix>) -> Result<Network> {
        let weight = |place: &Place| {
            let mut weight = Weight::new(place.parameter.value.clone());
            weight.on_card = Some(OnCard {
                value: place.within(&self.values),
                lowered: place.within(self.lowered.as_ref().unwrap_or(&self.values)),
                gradient: gradients.map(|row| place.within(row)),
            });
            weight
        };
        assembled(model, self.places.iter().map(weight).collect())
    }

    /// As [`Network::learn`], for a network over these gradients. It does not wait for the card.
    pub fn learn(
        &self,
        (network, gradients): (&Network, &Matrix),
        batch: &Batch,
        unmasked_share: f32,
    ) -> Result<()> {
        let queue = Queue::new(&self.card);
        let ops = Cuda::new(self.precision, queue.clone(), Some(self.loss_in(gradients)));
        network.loss(ops, batch, unmasked_share)?;
        Ok(queue.submit()?)
    }
}
