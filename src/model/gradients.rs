//! The gradients of one batch from any ops, to compare with those of others.

use anyhow::Result;
use candle_core::{Device, Tensor};

use super::kernels::cuda::Queue;
use super::ops::Gradient;
use super::{Architecture, Batch, CardWeights, Compute, Parameters};

/// The loss in nats, and each parameter's gradient on the CPU. See [`super::Network::learn`].
pub fn loss_and_gradients(
    model: &Architecture,
    parameters: &Parameters,
    compute: &Compute,
    batch: &Batch,
    unmasked_share: f32,
) -> Result<(f32, Vec<Tensor>)> {
    match compute {
        Compute::Candle(backend, device) => {
            let parameters = parameters.clone().into_trainable(device)?;
            let sums = parameters.0.iter().map(|it| Gradient::zeros_like(&it.value));
            let sums = sums.collect::<Result<Vec<_>, _>>()?;
            let network = parameters.networks(model, [&sums[..]])?.remove(0);
            let nats = network.learn(*backend, batch, unmasked_share)?.to_scalar()?;
            let gradients = sums.iter().map(|it| it.sum().to_device(&Device::Cpu));
            Ok((nats, gradients.collect::<Result<_, _>>()?))
        }
        Compute::Cuda(precision, card) => {
            let (weights, queue) =
                (CardWeights::new(card, *precision, parameters)?, Queue::new(card));
            let sums = weights.new_gradients();
            queue.clear(&sums);
            queue.submit()?;
            weights.learn((&weights.network(model, Some(&sums))?, &sums), batch, unmasked_share)?;
            let (nats, row) = (queue.read(&weights.loss_in(&sums))?[0], queue.read(&sums)?);
            Ok((nats, weights.places.iter().map(|it| it.unpack(&row)).collect::<Result<_>>()?))
        }
    }
}
