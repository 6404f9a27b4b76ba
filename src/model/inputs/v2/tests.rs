use proptest::prelude::*;
use shakmaty::ByColor;

use super::*;
use crate::chess::Line;
use crate::model::Condition;
use crate::model::inputs::{Inputs, Lookups};
use crate::testing::{line_of, seeded, sightings, timed_line};

/// All that the network reads of the line, as bytes.
fn described(line: &Line, counts: Counts) -> Vec<u8> {
    let ratings = ByColor { white: Some(1450), black: Some(2050) };
    let condition = Condition::literal(ratings, "300+2".parse().ok(), false);
    let mut inputs = Inputs::new(2.try_into().unwrap(), true);
    inputs.push(line, 0..line.moves().len() + 1, &condition, Lookups { counts, nnue: None }, None);
    let SightedInputs { facts, squares, conditions, .. } = inputs.sighted.unwrap();
    for ids in [&inputs.rows, &facts] {
        assert!(ids.values.iter().all(|&id| usize::from(id) < ids.table.ids));
    }
    let ids = [inputs.rows, facts, squares].into_iter().flat_map(|ids| ids.values);
    ids.flat_map(u16::to_le_bytes)
        .chain(conditions.iter().flat_map(|it| it.to_le_bytes()))
        .collect()
}

/// They share moves, transpose, and repeat a position.
const OPENINGS: [&str; 6] = [
    "e4 e5 Nf3 Nc6 Bb5",
    "e4 e5 Nf3 Nf6",
    "Nf3 Nc6 e4 e5 Bb5 a6",
    "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 e4",
    "e4 c5",
    "d4 d5",
];

fn seen(&(opening, rating, is_early): &(usize, u16, bool)) -> Vec<Sighting> {
    let line = line_of(OPENINGS[opening]);
    let plies = line.moves().iter().enumerate();
    plies
        .map(|(ply, &it)| Sighting::new(line.position_at(ply), it, Some(rating), is_early))
        .collect()
}

fn counted(games: &[(usize, u16, bool)]) -> MoveCounts {
    MoveCounts::new(games.iter().flat_map(seen).collect(), 0)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_game_that_is_left_out_reads_as_if_it_had_never_been_counted(
        games in proptest::collection::vec((0..OPENINGS.len(), 800u16..2600, any::<bool>()), 1..30),
    ) {
        let (line, all, others) = (line_of(OPENINGS[games[0].0]), counted(&games), counted(&games[1..]));
        // By way of the stored form.
        let all = postcard::from_bytes(&postcard::to_allocvec(&all).unwrap()).unwrap();
        let left_out = described(&line, Counts { table: Some(&all), left_out: &seen(&games[0]) });
        let uncounted = described(&line, Counts { table: Some(&others), left_out: &[] });
        prop_assert!(left_out == uncounted);
    }
}

#[test]
fn counts_clocks_and_an_unknown_number_each_show() {
    let line = timed_line(1, 6);
    let table = MoveCounts::new(sightings(&line, 1500).repeat(2), 0);
    let (mut untimed, mut unnumbered) = (line.clone(), line.clone());
    untimed.keep_clocks(0..0);
    unnumbered.set_number_unknown(true);
    let plain = described(&line, Counts::default());
    assert!(plain != described(&line, Counts { table: Some(&table), left_out: &[] }));
    assert!([untimed, unnumbered].iter().all(|other| plain != described(other, Counts::default())));
}

/// Stored models depend on these. A released value never changes: add an inputs version instead.
#[test]
fn the_inputs_of_version_2_and_the_stored_counts_are_pinned() {
    let games: Vec<_> =
        (0..900).map(|n| (n * n % 11 % 6, 900 + 2 * n as u16, n % 4 == 0)).collect();
    let (table, mut bytes) = (counted(&games), vec![]);
    for (index, moves) in OPENINGS.iter().enumerate() {
        let (whole, mut line) = (line_of(moves), line_of(""));
        line.set_number_unknown(index == 4);
        for (ply, &played) in whole.moves().iter().enumerate() {
            let clock =
                |turn: usize| (turn != index).then_some(2000.0 / (1 + turn * turn * index) as f32);
            line.set_clocks([ply, ply + 1].map(clock));
            line.play(played);
        }
        bytes.extend(described(&line, Counts { table: Some(&table), left_out: &[] }));
    }
    let hashes =
        [bytes, postcard::to_allocvec(&table).unwrap()].map(|it| xxhash_rust::xxh3::xxh3_64(&it));
    assert_eq!(hashes, [17671831362146228862, 13814342995708360209]);
}
