use shakmaty::Position;

use crate::chess::{Line, Tier};
use crate::model::Condition;
use crate::model::inputs::{Inputs, Memo};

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

fn hash(inputs: &Inputs) -> u64 {
    let mut values: Vec<f32> = inputs.rows.values.iter().map(|&id| id.into()).collect();
    if let Some(seen) = &inputs.sighted {
        values
            .extend(seen.facts.values.iter().chain(&seen.squares.values).map(|&id| f32::from(id)));
        values.extend(&seen.conditions);
    }
    xxhash_rust::xxh3::xxh3_64(&values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>())
}

/// Stored facts depend on the memo's bytes.
#[test]
fn a_memo_is_pinned_and_serves_a_game_in_any_pieces() {
    let line = hashed_line("r3k2r/1P3ppp/2n5/3pP3/8/2N2B2/p4PPP/R3K2R w KQkq d6 0 31", 5, false);
    let (rows, mut memo) = (line.moves().len() + 1, Memo::default());
    let describe = |at_once: usize, mut memo: Option<&mut Memo>| {
        let mut inputs = Inputs::new(1.try_into().unwrap(), true);
        for first in (0..rows).step_by(at_once) {
            inputs.push(
                &line,
                first..rows.min(first + at_once),
                &Condition::default(),
                Default::default(),
                memo.as_deref_mut(),
            );
        }
        hash(&inputs)
    };
    let expected = describe(rows, None);
    assert_eq!(describe(7, Some(&mut memo)), expected);
    assert_eq!(xxhash_rust::xxh3::xxh3_64(memo.bytes()), 9138226137133534098);
    assert_eq!(describe(rows, Some(&mut Memo::new(memo.bytes().into()))), expected);
    assert_ne!(describe(rows, Some(&mut Memo::new(vec![0; memo.bytes().len()]))), expected);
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
        let mut inputs = Inputs::new(1.try_into().unwrap(), sighted);
        for seed in 0..24u16 {
            let index = usize::from(seed);
            let line = hashed_line(starts[index % 3], seed.into(), seed % 2 == 1);
            let ratings = shakmaty::ByColor {
                white: (seed % 5 > 0).then_some(500 + 110 * seed),
                black: (seed % 4 > 0).then_some(2700 - 70 * seed),
            };
            let mut condition =
                Condition::literal(ratings, times[index % 7].parse().ok(), seed % 6 == 1);
            condition.tier = [None, Some(Tier::A), Some(Tier::B)][index / 3 % 3];
            inputs.push(&line, 0..line.moves().len() + 1, &condition, Default::default(), None);
        }
        hash(&inputs)
    });
    assert_eq!(hashes, [16425703934494319432, 11362233207137536539]);
}
