//! Both kinds of model against their references: finite differences, plain ops, and no cache.

use candle_core::{Device, Tensor};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use shakmaty::Position;

use super::config::{Sight, Stack};
use super::network::Logits;
use super::ops::bridge::modify;
use super::ops::{Backend, Precision};
use super::trunk::{Cache, Past};
use super::*;
use crate::chess::{GameResult, Line, Tier, Tiers};
use crate::data::pgn::parse_moves;
use crate::testing::{example, random_line};

const PLAIN: Backend = Backend::Plain(Precision::F32);

/// Small, with a context shorter than the test games and a head width that is no multiple of 16.
fn architectures() -> [Architecture; 2] {
    let moves_only =
        Architecture { width: 48, layers: 2, heads: 2, mlp_width: 32, context: 20, sight: None };
    let stack = |width, heads| Stack { width, layers: 1, heads, mlp_width: 16 };
    let sight = Some(Sight { glance: stack(16, 0), shortlist: 5, study: stack(32, 2) });
    [moves_only.clone(), Architecture { sight, ..moves_only }]
}

fn noise(like: &Tensor, reach: f32, random: &mut impl Rng) -> Tensor {
    let values = (0..like.elem_count()).map(|_| reach * random.random_range(-1.0..1.0f32));
    Tensor::from_iter(values, &Device::Cpu).unwrap().reshape(like.shape()).unwrap()
}

/// With no weight left at zero, which would hide the layers behind it.
fn stirred(architecture: &Architecture) -> Parameters {
    let (mut parameters, mut random) =
        (Parameters::random(architecture, 3).unwrap(), ChaCha8Rng::seed_from_u64(4));
    for parameter in &mut parameters.0 {
        parameter.value = (&parameter.value + noise(&parameter.value, 0.15, &mut random)).unwrap();
    }
    parameters
}

fn model(architecture: &Architecture) -> Model {
    let config = ModelConfig::new(architecture.clone(), Tiers::REFERENCE, 0.25);
    Model::new(config, &stirred(architecture).to_tensors().unwrap()).unwrap()
}

fn flat(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

fn batch(architecture: &Architecture, plies: usize) -> Batch {
    let mut batch = Batch::new(architecture);
    batch.push(&example(1, plies, Some(GameResult::BlackWins)));
    batch.push(&example(2, 1, None));
    let mated =
        Line::new(Default::default(), &parse_moves(&Default::default(), "f3 e5 g4 Qh4").unwrap());
    batch.push(&Example { line: mated, ..example(3, 4, Some(GameResult::BlackWins)) });
    batch
}

fn loss_and_gradients(
    architecture: &Architecture,
    backend: Backend,
    plies: usize,
) -> (f32, Vec<Vec<f32>>) {
    let parameters = stirred(architecture).into_trainable(&Device::Cpu).unwrap();
    let sums: Vec<Tensor> = parameters.0.iter().map(|p| p.value.zeros_like().unwrap()).collect();
    let network = parameters.network(architecture, &sums).unwrap();
    let loss = network.loss(backend, &batch(architecture, plies), 0.3).unwrap();
    let store = loss.backward().unwrap();
    let gradients =
        parameters.0.iter().zip(&sums).map(|(p, sum)| flat(store.get(&p.value).unwrap_or(sum)));
    (loss.to_scalar().unwrap(), gradients.collect())
}

fn length(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().map(|value| value * value).sum::<f32>().sqrt()
}

#[test]
fn the_ops_of_a_gpu_give_the_loss_and_gradients_of_the_fused_ones() {
    for (architecture, plies) in architectures().into_iter().cartesian_product([70, 12]) {
        let (fused_loss, fused) = loss_and_gradients(&architecture, Backend::Fused, plies);
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Bf16, 0.1)] {
            let (loss, plain) = loss_and_gradients(&architecture, Backend::Plain(precision), plies);
            assert!((loss / fused_loss - 1.0).abs() < tolerance / 30.0, "{loss} {fused_loss}");
            let mut worst = 0.0;
            for ((plain, fused), parameter) in
                plain.iter().zip(&fused).zip(&stirred(&architecture).0)
            {
                let error =
                    length(plain.iter().zip(fused).map(|(a, b)| a - b)) / length(fused.clone());
                assert!(error < tolerance, "{precision:?} {}: {error}", parameter.name);
                worst = error.max(worst);
            }
            // Half precision really was used.
            assert_eq!(worst > 1e-3, precision == Precision::Bf16);
        }
    }
}

#[test]
fn every_gradient_matches_finite_differences() {
    for mut architecture in architectures() {
        // The order of the shortlist is a step function, so the nudges below must be small.
        architecture.context = 3;
        let (_, gradients) = loss_and_gradients(&architecture, Backend::Fused, 6);
        let parameters = stirred(&architecture);
        let network = parameters.network(&architecture, &[]).unwrap();
        let batch = batch(&architecture, 6);
        for (parameter, gradient) in parameters.0.iter().zip(gradients) {
            let (original, size) = (flat(&parameter.value), length(gradient.iter().copied()));
            assert!(size > 1e-3, "{} gets no gradient", parameter.name);
            let loss_at = |distance: f32| {
                modify(&parameter.value, |values| {
                    for ((value, start), slope) in values.iter_mut().zip(&original).zip(&gradient) {
                        *value = start + distance * slope / size;
                    }
                    Ok(())
                })
                .unwrap();
                network.loss(Backend::Fused, &batch, 0.3).unwrap().to_scalar::<f32>().unwrap()
            };
            let nudge = 1e-3 / size;
            let slope = (loss_at(nudge) - loss_at(-nudge)) / (2.0 * nudge);
            loss_at(0.0);
            assert!(
                (slope / size - 1.0).abs() < 0.02,
                "{}: {slope} against {size}",
                parameter.name
            );
        }
    }
}

/// Every logit of some rows of a line, by kind of logit.
fn logits(
    model: &Model,
    backend: Backend,
    line: &Line,
    rows: std::ops::Range<usize>,
    cache: Option<&mut Cache>,
) -> Vec<Vec<f32>> {
    let mut inputs = model.network.empty_inputs();
    inputs.push(line, rows, &example(0, 0, None).condition);
    let past = cache.map_or(Past::Sequences(&inputs.sequences), Past::Cached);
    match model.network.forward(backend, &inputs, past).unwrap() {
        Logits::Tokens(logits) => vec![flat(&logits)],
        Logits::Sighted(logits) => {
            [logits.moves, logits.endings, logits.outcomes].iter().map(flat).collect()
        }
    }
}

#[test]
fn cached_inference_has_the_bits_of_uncached_and_is_near_plain_ops() {
    let line = random_line(5, 110);
    for model in architectures().iter().map(model) {
        let whole = logits(&model, Backend::Fused, &line, 0..111, None);
        let (mut cache, mut stepwise) = (Cache::default(), vec![vec![]; whole.len()]);
        for ply in 0..111 {
            let row = logits(&model, Backend::Fused, &line, ply..ply + 1, Some(&mut cache));
            stepwise.iter_mut().zip(row).for_each(|(all, row)| all.extend(row));
        }
        assert!(stepwise == whole);
        let plain = logits(&model, PLAIN, &line, 0..111, None);
        assert!(plain.concat().iter().zip(whole.concat()).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}

#[test]
fn cutting_a_game_short_changes_no_earlier_logit() {
    let line = random_line(6, 90);
    for model in architectures().iter().map(model) {
        for backend in [Backend::Fused, PLAIN] {
            let whole = logits(&model, backend, &line, 0..91, None);
            for cut in [0, 1, 2, 17, 50, 89] {
                let short = Line::new(line.position_at(0).clone(), &line.moves()[..cut]);
                let tolerance = if backend == Backend::Fused { 0.0 } else { 1e-4 };
                for (short, whole) in
                    logits(&model, backend, &short, 0..cut + 1, None).iter().zip(&whole)
                {
                    assert!(
                        short.iter().zip(whole).all(|(a, b)| (a - b).abs() <= tolerance),
                        "{cut}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_predictor_follows_takebacks_new_positions_and_long_games() {
    let long = random_line(7, 300);
    let start = || long.position_at(0).clone();
    let mut branch = Line::new(start(), &long.moves()[..40]);
    branch.play(
        *branch.position().legal_moves().iter().find(|&&other| other != long.moves()[40]).unwrap(),
    );
    let mut later = start().to_setup(shakmaty::EnPassantMode::Legal);
    later.fullmoves = 30.try_into().unwrap();
    let later =
        Line::new(later.position(shakmaty::CastlingMode::Standard).unwrap(), &long.moves()[..5]);
    let lines = [
        &long,
        &branch,
        &Line::new(start(), &[]),
        &later,
        &Line::new(long.position_at(9).clone(), &[]),
        &long,
    ];
    for model in architectures().iter().map(model) {
        let mut reused = Predictor::new(&model, None);
        for line in lines {
            let prediction = reused.predict(line).unwrap();
            assert_eq!(prediction, Predictor::new(&model, None).predict(line).unwrap());
            assert!((prediction.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn a_model_on_plain_ops_predicts_as_the_exact_one() {
    let line = random_line(9, 30);
    for architecture in architectures() {
        let [exact, plain] = [Backend::Fused, PLAIN].map(|backend| {
            let model =
                model(&architecture).moved_to(&Compute { backend, ..Compute::CPU }).unwrap();
            let mut predictor = Predictor::new(&model, None);
            predictor.predict(&random_line(9, 10)).unwrap();
            predictor.predict(&line).unwrap().probabilities.clone()
        });
        assert_eq!(exact.len(), plain.len());
        assert!(exact.iter().zip(plain).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn the_mixture_gives_a_game_the_weighted_sum_of_the_tiers() {
    let (model, line) = (model(&architectures()[0]), random_line(8, 12));
    let probability = |condition| {
        let mut predictor = Predictor::new(&model, condition);
        let plies = predictor.predict_all(&line).unwrap().iter().zip(line.moves());
        plies
            .map(|(prediction, &played)| f64::from(prediction.probability_of(played)))
            .product::<f64>()
    };
    let [a, b] = [Tier::A, Tier::B].map(|tier| probability(Some(Condition::of_tier(Some(tier)))));
    assert!((a / b - 1.0).abs() > 0.1);
    assert!((probability(None) / (0.25 * a + 0.75 * b) - 1.0).abs() < 1e-4);
}

/// Moves chosen by a hash, so that no crate's random numbers or order of moves decide them. With
/// `shuffles`, it often takes a move back, which brings about repetitions.
fn hashed_line(fen: &str, seed: u64, shuffles: bool) -> Line {
    let mut line = Line::new(crate::chess::notation::parse_fen(fen).unwrap(), &[]);
    for ply in 0..220u64 {
        let mut legal = line.position().legal_moves();
        legal.sort_by_key(|&legal| crate::chess::notation::uci(legal));
        let roll = xxhash_rust::xxh3::xxh3_64_with_seed(&ply.to_le_bytes(), seed);
        let own_last = line.moves().iter().nth_back(1).filter(|_| shuffles && roll >> 62 > 0);
        let back = own_last.and_then(|last| {
            legal.iter().find(|it| it.from() == Some(last.to()) && Some(it.to()) == last.from())
        });
        match back.or(legal.get((roll % legal.len().max(1) as u64) as usize)) {
            Some(&played) => line.play(played),
            None => break,
        }
    }
    line
}

/// Stored models depend on these. A released value never changes: add an inputs version instead.
#[test]
fn the_inputs_of_version_1_are_pinned() {
    let starts = [
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        "r3k2r/1P3ppp/2n5/3pP3/8/2N2B2/p4PPP/R3K2R w KQkq d6 0 31",
        "8/5pk1/6p1/8/1P6/6P1/r4PK1/1R6 b - - 60 95",
    ];
    let times = ["?", "15+0", "60+1", "180+2", "600", "1800+30", "-"];
    let hashes = [false, true].map(|sighted| {
        let mut inputs = inputs::Inputs::new(sighted);
        for seed in 0..24u16 {
            let index = usize::from(seed);
            let line = hashed_line(starts[index % 3], seed.into(), seed % 2 == 1);
            let condition = Condition {
                tier: [None, Some(Tier::A), Some(Tier::B)][index / 3 % 3],
                ratings: shakmaty::ByColor {
                    white: (seed % 5 > 0).then_some(500 + 110 * seed),
                    black: (seed % 4 > 0).then_some(2700 - 70 * seed),
                },
                time_control: times[index % 7].parse().ok(),
                early: seed % 6 == 1,
            };
            inputs.push(&line, 0..line.moves().len() + 1, &condition);
        }
        let mut tensors = vec![inputs.ids(&Device::Cpu)];
        if let Some(seen) = &inputs.sighted {
            tensors.extend([
                seen.facts(&Device::Cpu),
                seen.squares(&Device::Cpu),
                seen.conditions(&Device::Cpu),
            ]);
        }
        let values = tensors
            .into_iter()
            .flat_map(|tensor| flat(&tensor.unwrap().to_dtype(candle_core::DType::F32).unwrap()));
        xxhash_rust::xxh3::xxh3_64(&values.flat_map(f32::to_le_bytes).collect::<Vec<u8>>())
    });
    assert_eq!(hashes, [16425703934494319432, 11362233207137536539]);
}
