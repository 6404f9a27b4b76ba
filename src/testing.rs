//! Generators shared by the property tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use shakmaty::ByColor;

use crate::base::Monitor;
use crate::chess::{Date, GameInfo, GameRecord, GameResult, Line, Participant, Side, TimeControl};
use crate::data::Games;
use crate::data::pgn::parse_moves;
use crate::model::inputs::Sighting;
use crate::model::{Condition, Example};
use crate::search::book::{Book, BookBuilding};

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn random_line(seed: u64, plies: usize) -> Line {
    Line::random(plies, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// The same moves as [`random_line`], with clocks that fall unevenly.
pub fn timed_line(seed: u64, plies: usize) -> Line {
    let clocks = (0..plies).map(|ply| Some((400 - 2 * ply - ply * ply % 5) as f32)).collect();
    let moves = random_line(seed, plies).moves().into();
    Line::of_game(&GameRecord { moves, clocks, ..GameRecord::default() })
}

pub fn sightings(line: &Line, rating: u16) -> Vec<Sighting> {
    let plies = line.moves().iter().enumerate();
    plies
        .map(|(ply, &played)| Sighting::new(line.position_at(ply), played, Some(rating), false))
        .collect()
}

pub fn line_of(moves: &str) -> Line {
    Line::new(Default::default(), &parse_moves(&Default::default(), moves).unwrap())
}

pub fn book_of(pgn: &str, color: Option<Side>) -> Book {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("book");
    BookBuilding::new(&path).run(&Games::from_pgn(pgn).color(color), &Monitor::new()).unwrap();
    Book::open(&path).unwrap()
}

/// A legal game, from the standard start or from a set-up position.
pub fn any_game() -> impl Strategy<Value = GameRecord> {
    let player = || {
        ("([a-zé\"\\\\]{1,6})?", proptest::option::of(1u16..4000))
            .prop_map(|(name, rating)| Participant { name, rating, is_bot: false })
    };
    (any::<u64>(), 1usize..160, 0usize..3, player(), player(), 0usize..4).prop_map(
        |(seed, plies, skipped, white, black, result)| {
            let line = random_line(seed, skipped + plies);
            let info = GameInfo {
                players: ByColor { white, black },
                time_control: (result > 0).then_some(TimeControl { base: 180.0, increment: 0.5 }),
                date: Date { year: 2020, month: result as u8, day: 0 },
                result: GameResult::ALL.get(result).copied(),
                ..GameInfo::default()
            };
            let setup = (skipped > 0).then(|| Box::new(line.position_at(skipped).clone()));
            GameRecord { info, setup, moves: line.moves()[skipped..].to_vec(), clocks: vec![] }
        },
    )
}

pub fn example(seed: u64, plies: usize, result: Option<GameResult>) -> Example {
    let scored = (0..plies).map(|ply| ply % 7 != 3).collect();
    let ratings = ByColor { white: Some(1700), black: Some(1900) };
    let condition = Condition::literal(ratings, Some(TimeControl::RAPID), false);
    let seconds = (0..plies).map(|ply| (ply % 3 != 1).then_some(ply as f32)).collect();
    Example { line: timed_line(seed, plies), condition, scored, seconds, result, outcome: result }
}
