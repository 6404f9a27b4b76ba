//! A network's parameters as a named list.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Architecture;
use super::ops::{Gradient, Weight};

/// Decides which optimizer and which rate a parameter gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ParameterKind {
    Embedding,
    /// A map from raw inputs or to logits.
    Edge,
    Gain,
    /// A map between hidden states. It is last, so that on a card Adam's parameters lie together.
    Hidden,
}

impl ParameterKind {
    pub const ALL: [Self; 4] = [Self::Embedding, Self::Edge, Self::Gain, Self::Hidden];
}

/// What a layer asks for when it is built.
struct Request<'a> {
    name: String,
    shape: &'a [usize],
    kind: ParameterKind,
    /// The standard deviation of the first values. Gains start at one.
    spread: f32,
}

type Supply<'a> = dyn FnMut(Request) -> Result<Weight> + 'a;

/// The shape of a network, which asks for its parameters as it is built.
pub trait Blueprint {
    type Network;

    fn build(&self, builder: Builder) -> Result<Self::Network>;
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub value: Tensor,
}

/// candle puts one in its message whenever `RUST_BACKTRACE` is set.
fn without_backtrace(error: candle_core::Error) -> candle_core::Error {
    match error {
        candle_core::Error::WithBacktrace { inner, .. } => *inner,
        error => error,
    }
}

/// In the order in which the network asks for them.
#[derive(Clone)]
pub struct Parameters(pub Vec<Parameter>);

impl Parameters {
    fn collect(
        model: &impl Blueprint,
        mut value: impl FnMut(&Request) -> Result<Tensor>,
    ) -> Result<Self> {
        let mut list = vec![];
        model.build(Builder::new(&mut |request| {
            let value = value(&request)?;
            list.push(Parameter { name: request.name, kind: request.kind, value: value.clone() });
            Ok(Weight::new(value))
        }))?;
        Ok(Self(list))
    }

    /// The kind and the number of values of each, without making them.
    pub fn sizes(model: &Architecture) -> Result<Vec<(ParameterKind, usize)>> {
        let mut sizes = vec![];
        Self::collect(model, |request| {
            sizes.push((request.kind, request.shape.iter().product()));
            Ok(Tensor::new(0f32, &Device::Cpu)?)
        })?;
        Ok(sizes)
    }

    pub fn random(model: &impl Blueprint, seed: u64) -> Result<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self::collect(model, |request| {
            let centre = f32::from(request.kind == ParameterKind::Gain);
            let reach = request.spread * 3f32.sqrt();
            let values = (0..request.shape.iter().product())
                .map(|_: usize| centre + reach * random.random_range(-1.0..1.0));
            Ok(Tensor::from_iter(values, &Device::Cpu)?.reshape(request.shape)?)
        })
    }

    /// For a model that this one [grows into](Architecture::grows_into). What is new starts out
    /// adding nothing: embeddings and each block's output are zero.
    pub fn grown(&self, model: &Architecture, seed: u64) -> Result<Self> {
        let mut grown = Self::random(model, seed)?;
        for Parameter { name, kind, value } in &mut grown.0 {
            let Some(old) = self.0.iter().find(|old| old.name == *name) else { continue };
            if *kind == ParameterKind::Embedding {
                *value = value.zeros_like()?;
            }
            // The places on the shortlist come after the facts, however many those are.
            let places =
                model.sight.iter().filter(|_| name == "study.facts").map(|it| it.shortlist);
            let (places, rows) = (places.sum::<usize>(), old.value.dim(0)?);
            let end = value.dim(0)?;
            for (from, to) in [(0..rows - places, 0), (rows - places..rows, end - places)] {
                let mut place: Vec<_> = old.value.dims().iter().map(|&length| 0..length).collect();
                place[0] = to..to + from.len();
                if !from.is_empty() {
                    *value = value
                        .slice_assign(&place, &old.value.narrow(0, from.start, from.len())?)?;
                }
            }
        }
        Ok(grown)
    }

    pub fn from_tensors(model: &impl Blueprint, tensors: &HashMap<String, Tensor>) -> Result<Self> {
        let stored = VarBuilder::from_tensors(tensors.clone(), DType::F32, &Device::Cpu);
        Self::collect(model, |Request { name, shape, .. }| {
            let tensor = stored.get(*shape, name).map_err(without_backtrace)?;
            let is_finite = super::ops::bridge::read::<f32>(&tensor)?
                .iter()
                .fold(true, |all, x| all & x.is_finite());
            ensure!(is_finite, "tensor {name} holds values that are not finite");
            Ok(tensor)
        })
    }

    /// The values on the CPU. Those of trainable parameters are shared, not copied.
    pub fn to_tensors(&self) -> Result<HashMap<String, Tensor>> {
        let on_cpu = |p: &Parameter| Ok((p.name.clone(), p.value.to_device(&Device::Cpu)?));
        self.0.iter().map(on_cpu).collect()
    }

    /// With values of their own, which an optimizer may change in place.
    pub fn into_trainable(mut self, device: &Device) -> Result<Self> {
        for parameter in &mut self.0 {
            parameter.value = parameter.value.force_contiguous()?.to_device(device)?;
        }
        Ok(self)
    }

    /// A network over these values as they are now.
    pub fn network<B: Blueprint>(&self, model: &B) -> Result<B::Network> {
        Ok(self.networks(model, [&[][..]])?.remove(0))
    }

    /// One for each list of gradients, to which it adds.
    pub fn networks<'a, B: Blueprint>(
        &self,
        model: &B,
        gradients: impl IntoIterator<Item = &'a [Gradient]>,
    ) -> Result<Vec<B::Network>> {
        let shared: Vec<_> = self.0.iter().map(|it| Weight::new(it.value.clone())).collect();
        let network = |gradients: &[Gradient]| {
            let mut weights = shared.clone();
            weights
                .iter_mut()
                .zip(gradients)
                .for_each(|(weight, sum)| weight.gradient = Some(sum.clone()));
            assembled(model, weights)
        };
        gradients.into_iter().map(network).collect()
    }
}

/// From weights in the order in which the network asks for them.
pub(super) fn assembled<B: Blueprint>(model: &B, weights: Vec<Weight>) -> Result<B::Network> {
    let mut weights = weights.into_iter();
    model.build(Builder::new(&mut |_| weights.next().context("the parameters are another model's")))
}

/// Asks for the parameters of one layer.
pub struct Builder<'a, 'b> {
    supply: &'a mut Supply<'b>,
    prefix: String,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(supply: &'a mut Supply<'b>) -> Self {
        Self { supply, prefix: String::new() }
    }

    pub fn within(&mut self, name: &str) -> Builder<'_, 'b> {
        Builder { supply: self.supply, prefix: format!("{}{name}.", self.prefix) }
    }

    pub fn weight(
        &mut self,
        name: &str,
        shape: &[usize],
        kind: ParameterKind,
        spread: f32,
    ) -> Result<Weight> {
        (self.supply)(Request { name: format!("{}{name}", self.prefix), shape, kind, spread })
    }

    pub fn gain(&mut self, name: &str, width: usize) -> Result<Weight> {
        self.weight(name, &[width], ParameterKind::Gain, 0.0)
    }

    /// With a `scale` of one, the map starts out keeping the size of its input.
    pub fn hidden(
        &mut self,
        name: &str,
        inputs: usize,
        outputs: usize,
        scale: f32,
    ) -> Result<Weight> {
        self.weight(name, &[inputs, outputs], ParameterKind::Hidden, scale / (inputs as f32).sqrt())
    }
}
