//! Both kinds of model against their references: finite differences, plain ops, and no cache.

use candle_core::{Device, Tensor};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakmaty::Position;

use super::config::{Sight, Stack};
use super::inputs::{Lookups, MoveCounts};
use super::network::Logits;
use super::ops::bridge::modify;
use super::ops::{Backend, Gradient, Precision};
use super::trunk::KvCache;
use super::*;
use crate::chess::{GameResult, Line, Tier, Tiers};
use crate::data::pgn::parse_moves;
use crate::predict::Model;
use crate::testing::{example, random_line, sightings, timed_line};

const PLAIN: Backend = Backend::Plain(Precision::F32);
const FUSED: Backend = Backend::Fused(Precision::F32);

/// Small, with a context shorter than the test games and a head width that is no multiple of 16.
fn architectures() -> [Architecture; 2] {
    let moves_only = Architecture {
        inputs_version: Default::default(),
        width: 48,
        layers: 2,
        heads: 2,
        mlp_width: 32,
        context: 20,
        sight: None,
    };
    let stack = |width, heads| Stack { width, layers: 1, heads, mlp_width: 16 };
    let sight = Some(Sight {
        scorer: stack(16, 0),
        shortlist: 5,
        reranker: stack(32, 2),
        thinking_time: true,
    });
    [
        moves_only.clone(),
        Architecture { sight, inputs_version: 2.try_into().unwrap(), ..moves_only },
    ]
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

fn model(architecture: &Architecture) -> Transformer {
    let config = ModelConfig::new(architecture.clone(), Tiers::REFERENCE, 0.25);
    Transformer::new(config, &stirred(architecture).to_tensors().unwrap(), tables()).unwrap()
}

/// With the counts of the tests' own lines.
fn tables() -> Tables {
    let mut tables = Tables::default();
    let lines = (0..10).flat_map(|seed| [3, 8, 8].map(|plies| random_line(seed, plies)));
    tables
        .set_counts((
            MoveCounts::new(lines.flat_map(|line| sightings(&line, 1700)).collect(), 0),
            super::counted::CountedGames::new(&[]),
        ))
        .unwrap();
    tables.add_nnue().unwrap();
    tables
}

fn flat(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

fn batch(architecture: &Architecture, plies: usize) -> Batch {
    let mut batch = Batch::new(architecture);
    batch.push(&example(1, plies, Some(GameResult::BlackWins)), Lookups::default(), None);
    batch.push(&example(2, 1, None), Lookups::default(), None);
    let mated =
        Line::new(Default::default(), &parse_moves(&Default::default(), "f3 e5 g4 Qh4").unwrap());
    batch.push(
        &Example { line: mated, ..example(3, 4, Some(GameResult::BlackWins)) },
        Lookups::default(),
        None,
    );
    batch
}

fn loss_and_gradients(
    architecture: &Architecture,
    backend: Backend,
    plies: usize,
) -> (f32, Vec<Vec<f32>>) {
    let (compute, batch) = (Compute::Candle(backend, Device::Cpu), batch(architecture, plies));
    let found =
        super::loss_and_gradients(architecture, &stirred(architecture), &compute, &batch, 0.3);
    found.map(|(loss, gradients)| (loss, gradients.iter().map(flat).collect())).unwrap()
}

fn learner(architecture: &Architecture, parameters: &Parameters) -> (Network, Vec<Gradient>) {
    let sums: Vec<_> =
        parameters.0.iter().map(|p| Gradient::zeros_like(&p.value).unwrap()).collect();
    (parameters.networks(architecture, [&sums[..]]).unwrap().remove(0), sums)
}

fn length(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().map(|value| value * value).sum::<f32>().sqrt()
}

#[test]
fn the_ops_of_a_gpu_and_bf16_give_the_loss_and_gradients_of_the_exact_ones() {
    for (architecture, plies) in architectures().into_iter().cartesian_product([70, 12]) {
        let (fused_loss, fused) = loss_and_gradients(&architecture, FUSED, plies);
        let has_unit = crate::model::kernels::bf16::unit().is_some();
        for (backend, rounds) in [
            (PLAIN, false),
            (Backend::Plain(Precision::Bf16), true),
            (Backend::Fused(Precision::Bf16), has_unit),
        ] {
            let tolerance = if rounds { 0.1 } else { 1e-4 };
            let (loss, plain) = loss_and_gradients(&architecture, backend, plies);
            assert!((loss / fused_loss - 1.0).abs() < tolerance / 30.0, "{loss} {fused_loss}");
            let mut worst = 0.0;
            for ((plain, fused), parameter) in
                plain.iter().zip(&fused).zip(&stirred(&architecture).0)
            {
                let error =
                    length(plain.iter().zip(fused).map(|(a, b)| a - b)) / length(fused.clone());
                assert!(error < tolerance, "{backend:?} {}: {error}", parameter.name);
                worst = error.max(worst);
            }
            // Half precision really was used.
            assert_eq!(worst > 1e-3, rounds);
        }
    }
}

#[test]
fn every_gradient_matches_finite_differences() {
    for mut architecture in architectures() {
        // The order of the shortlist is a step function, so the nudges below must be small.
        architecture.context = 3;
        let (_, gradients) = loss_and_gradients(&architecture, FUSED, 6);
        let parameters = stirred(&architecture);
        let (network, _) = learner(&architecture, &parameters);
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
                network.learn(FUSED, &batch, 0.3).unwrap().to_scalar::<f32>().unwrap()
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
    model: &Transformer,
    backend: Backend,
    line: &Line,
    rows: std::ops::Range<usize>,
    cache: Option<&mut KvCache>,
) -> Vec<Vec<f32>> {
    let mut inputs = model.config.model.empty_inputs();
    inputs.push(line, rows, &example(0, 0, None).condition, model.tables.lookups(&[]), None);
    match model.network.forward(&Compute::Candle(backend, Device::Cpu), &inputs, cache).unwrap() {
        Logits::Tokens(logits) => vec![logits],
        Logits::Sighted(logits) => {
            vec![logits.moves, logits.endings, logits.outcomes, logits.times.unwrap()]
        }
    }
}

#[test]
fn cached_inference_has_the_bits_of_uncached_and_is_near_plain_ops() {
    let line = timed_line(5, 110);
    for model in architectures().iter().map(model) {
        let whole = logits(&model, FUSED, &line, 0..111, None);
        let (mut cache, mut stepwise) = (KvCache::default(), vec![vec![]; whole.len()]);
        for ply in 0..111 {
            let row = logits(&model, FUSED, &line, ply..ply + 1, Some(&mut cache));
            stepwise.iter_mut().zip(row).for_each(|(all, row)| all.extend(row));
        }
        assert!(stepwise == whole);
        let plain = logits(&model, PLAIN, &line, 0..111, None);
        assert!(plain.concat().iter().zip(whole.concat()).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}

#[test]
fn cutting_a_game_short_changes_no_earlier_logit() {
    let line = timed_line(6, 90);
    for model in architectures().iter().map(model) {
        for backend in [FUSED, PLAIN] {
            let whole = logits(&model, backend, &line, 0..91, None);
            for cut in [0, 1, 2, 17, 50, 89] {
                // Built anew, so that it cannot hold a clock from after the cut.
                let mut short = Line::new(line.position_at(0).clone(), &[]);
                for ply in 0..=cut {
                    short.set_clocks([ply, ply + 1].map(|turn| line.clock(turn)));
                    line.moves()[ply..cut].iter().take(1).for_each(|&played| short.play(played));
                }
                let tolerance = if backend == FUSED { 0.0 } else { 1e-4 };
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
    let (timed, mut unnumbered) = (timed_line(7, 50), later.clone());
    let mut hurried = timed.clone();
    hurried.set_clocks([timed.clock(50), Some(1.0)]);
    unnumbered.set_number_unknown(true);
    let lines = [
        &long,
        &timed,
        &hurried,
        &timed.part(0..20),
        &branch,
        &Line::new(start(), &[]),
        &later,
        &unnumbered,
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
        let [exact, plain] = [FUSED, PLAIN].map(|backend| {
            let model =
                model(&architecture).moved_to(&Compute::Candle(backend, Device::Cpu)).unwrap();
            let mut predictor = Predictor::new(&model, None);
            predictor.predict(&random_line(9, 10)).unwrap();
            predictor.predict(&line).unwrap().probabilities.clone()
        });
        assert_eq!(exact.len(), plain.len());
        assert!(exact.iter().zip(plain).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn lines_in_one_batch_get_what_they_get_alone() {
    let told = [None, Some(Condition::unknown().tier(Tier::B))];
    let lines: Vec<_> = [30, 0, 7, 45]
        .into_iter()
        .zip(told.into_iter().cycle())
        .map(|(plies, told)| (random_line(plies as u64, plies), told))
        .collect();
    for exact in architectures().iter().map(model) {
        let together =
            exact.moved_to(&Compute::plain(Precision::F32)).unwrap().predict_lines(&lines).unwrap();
        for ((line, told), together) in lines.iter().zip_eq(together) {
            for (alone, together) in
                Predictor::new(&exact, *told).predict_all(line).unwrap().iter().zip_eq(together)
            {
                assert!(
                    alone
                        .probabilities
                        .iter()
                        .zip_eq(together.probabilities)
                        .all(|(a, b)| (a - b).abs() < 1e-4)
                );
            }
        }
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
    let [a, b] = [Tier::A, Tier::B].map(|tier| probability(Some(Condition::unknown().tier(tier))));
    assert!((a / b - 1.0).abs() > 0.1);
    assert!((probability(None) / (0.25 * a + 0.75 * b) - 1.0).abs() < 1e-4);
}

#[test]
fn the_config_picks_the_version_of_the_inputs() {
    let [_, first] = architectures();
    let other = Architecture { inputs_version: u32::MAX.try_into().unwrap(), ..first.clone() };
    assert!(loss_and_gradients(&other, FUSED, 6).0 > 0.0);
    let (folder, line) = (tempfile::tempdir().unwrap(), random_line(1, 9));
    let predict = |model: &Transformer| Predictor::new(model, None).predict(&line).unwrap().clone();
    Model::of(model(&other)).save(folder.path()).unwrap();
    let stored = predict(&Model::open(folder.path()).unwrap().transformer);
    assert!(stored == predict(&model(&other)) && stored != predict(&model(&first)));

    let newer = br#"{"format_version": 1, "inputs_version": 4, "model": {"new_key": 1}}"#;
    let error = ModelConfig::parse(newer).unwrap_err().to_string();
    assert!(error.contains("inputs version 4") && error.contains("a newer plywood"), "{error}");
}

fn probabilities(model: &Transformer, line: &Line) -> Vec<f32> {
    let mut predictor = Predictor::new(model, Some(example(0, 0, None).condition));
    predictor.predict_all(line).unwrap().iter().flat_map(|it| it.probabilities.clone()).collect()
}

fn largest_gap(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip_eq(other).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn a_grown_model_starts_with_the_predictions_of_the_small_one() {
    let [_, mut large] = architectures();
    let sight = large.sight.clone().map(|sight| Sight { thinking_time: false, ..sight });
    let small = Architecture { inputs_version: Default::default(), sight, ..large.clone() };
    (large.layers, large.mlp_width) = (3, 48);
    large.sight.as_mut().unwrap().reranker.layers = 2;
    assert!(small.grows_into(&large) && !large.grows_into(&small));
    assert!(!small.grows_into(&Architecture { width: 64, ..large.clone() }));
    let (small, line) = (model(&small), timed_line(3, 30));
    let tensors = small.parameters.grown(&large, 1).unwrap().to_tensors().unwrap();
    let config = ModelConfig::new(large, Tiers::REFERENCE, 0.25);
    let large = Transformer::new(config, &tensors, tables()).unwrap();
    assert!(largest_gap(&probabilities(&small, &line), &probabilities(&large, &line)) < 1e-6);
}

#[test]
fn each_storage_keeps_the_tables_and_nearly_the_predictions() {
    let (mut model, line) = (model(&architectures()[1]), timed_line(3, 30));
    let without_habits = probabilities(&model, &line);
    let habit = Habit::new(line.position_at(0), line.moves()[0]);
    model.tables = model.tables.with_habits(Some(Habits::new(vec![habit; 3], 1.0))).unwrap();
    let expected = probabilities(&model, &line);
    assert!(largest_gap(&expected, &without_habits) > 0.5);
    let mut last_size = u64::MAX;
    for (storage, tolerance) in [(Storage::F32, 0.0), (Storage::F16, 0.005), (Storage::U8, 0.05)] {
        let folder = tempfile::tempdir().unwrap();
        Model::of(model.moved_to(&Compute::CPU).unwrap()).write(folder.path(), storage).unwrap();
        let stored = Model::open(folder.path()).unwrap().transformer;
        assert!(largest_gap(&expected, &probabilities(&stored, &line)) <= tolerance, "{storage:?}");
        let size = folder.path().join("model.safetensors").metadata().unwrap().len();
        assert!(size < std::mem::replace(&mut last_size, size));
    }
}

#[test]
fn a_damaged_table_or_a_missing_scale_is_named() {
    let bytes = Tensor::new(&[[1u8, 2], [3, 4]], &Device::Cpu).unwrap();
    let error = super::storage::widen(&mut [("up".into(), bytes.clone())].into()).unwrap_err();
    assert_eq!(error.to_string(), "tensor up needs a scale for each row");
    let error = Tables::from_tensors(&[("counts".into(), bytes)].into()).err().unwrap();
    assert_eq!(error.to_string(), "tensor counts is damaged");
}
