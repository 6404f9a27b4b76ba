use proptest::prelude::*;
use shakmaty::{Chess, Position};

use super::board::{Board, Step};
use super::nnue::{HEADS, INPUTS, SmallNnue, WIDTH, evaluate, update};
use super::*;
use crate::base::random::stream;
use crate::chess::notation::{parse_fen, san};
use crate::chess::{Line, after};
use crate::model::inputs::{Inputs, Lookups};
use crate::model::{Condition, Tables};
use crate::testing::seeded;

/// From a formula, so that a new built-in network leaves the pinned answers alone.
fn arbitrary_nnue() -> SmallNnue {
    let weights =
        |count: usize| Vec::from_iter((0..count).map(|it| (it * it % 1009) as f32 / 4096.0 - 0.11));
    SmallNnue::rounded(&weights(INPUTS * WIDTH), &weights(2 * HEADS * WIDTH))
}

/// The rows and the moves' facts of some parts of a line.
fn described(
    line: &Line,
    cuts: &[usize],
    nnue: &SmallNnue,
    mut memo: Option<&mut Memo>,
) -> [Vec<u16>; 2] {
    let (mut inputs, lookups) = (
        Inputs::new(3.try_into().unwrap(), true),
        Lookups { nnue: Some(nnue), ..Lookups::default() },
    );
    for ends in cuts.windows(2) {
        inputs.push(line, ends[0]..ends[1], &Condition::default(), lookups, memo.as_deref_mut());
    }
    [inputs.rows, inputs.sighted.unwrap().facts].map(|ids| {
        assert!(ids.values.iter().all(|&id| usize::from(id) < ids.table.ids));
        ids.values
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_board_and_its_sums_follow_the_rules(seed: u64) {
        let (line, nnue) = (Line::random(150, &mut stream(seed, 0)), arbitrary_nnue());
        for position in (0..=line.moves().len()).map(|ply| line.position_at(ply)) {
            let (board, mut steps) = (Board::of(position), vec![]);
            board.targets(0).for_each(|(to, victim)| steps.extend(board.takers(to, victim)));
            board.for_each_quiet(|_, _| shakmaty::Bitboard::FULL, |step| steps.push(step));
            steps.retain(|&step| board.after(step).is_some());
            let known: Vec<_> = position.legal_moves().iter().filter_map(|&it| Some((it, Step::of(it)?))).collect();
            prop_assert_eq!(steps.len(), known.len());
            let (before, mut sums) = (nnue.sums(&board), nnue.sums(&board));
            for (played, step) in known {
                let next = Board::of(&after(position, played));
                prop_assert!(steps.contains(&step) && board.after(step) == Some(next));
                prop_assert_eq!(update(&nnue, &before, step, &next, &mut sums), evaluate(&nnue, &nnue.sums(&next), &next));
            }
        }
    }

    #[test]
    fn neither_cuts_nor_a_memo_change_a_row(seed: u64, cuts in [0usize..60, 0..60]) {
        let (line, nnue) = (Line::random(60, &mut stream(seed, 0)), arbitrary_nnue());
        let end = line.moves().len() + 1;
        let [first, second] = cuts.map(|cut| [0, cut % end, end]);
        let (whole, mut memo) = (described(&line, &[0, end], &nnue, None), Memo::default());
        prop_assert!(described(&line, &first, &nnue, Some(&mut memo)) == whole);
        let mut stored = Memo::new(memo.bytes().into());
        prop_assert!(described(&line, &second, &arbitrary_nnue(), Some(&mut stored)) == whole);
        prop_assert!(stored.bytes() == memo.bytes());
    }
}

#[test]
fn the_search_sees_what_captures_alone_do_not() {
    let mut tables = Tables::default();
    tables.add_nnue().unwrap();
    let prospect = |fen: &str, wanted: &str| {
        let position: Chess = parse_fen(fen).unwrap();
        let legal = vocab::legal_moves(&position);
        let index = legal.iter().position(|&it| san(&position, it) == wanted).unwrap();
        Outlook::of(tables.lookups(&[]).nnue.unwrap(), &position, &legal).moves[index]
    };
    let pawn_fork = prospect("6k1/5ppp/2r1n3/8/2PP4/8/5PPP/2RN2K1 w - - 0 1", "d5");
    assert!(pawn_fork.loss == 0 && pawn_fork.swing > 9, "{pawn_fork:?}");
    let back_rank = prospect("r2r2k1/5ppp/8/8/8/8/3Q1PPP/3R2K1 w - - 0 1", "Qxd8+");
    assert_eq!(back_rank.loss, 0);
    let hung = prospect("r2r2k1/5ppp/8/8/8/8/3Q1PPP/3R2K1 w - - 0 1", "Qd7");
    assert!(hung.loss > 16, "{hung:?}");
}

/// Stored models depend on these. A released value never changes: add an inputs version instead.
#[test]
fn the_inputs_of_version_3_are_pinned() {
    let (nnue, mut ids) = (arbitrary_nnue(), vec![]);
    for seed in 0..8 {
        let line = Line::random(120, &mut stream(seed, 0));
        ids.extend(described(&line, &[0, line.moves().len() + 1], &nnue, None).concat());
    }
    let bytes = Vec::from_iter(ids.into_iter().flat_map(u16::to_le_bytes));
    let hashes =
        [bytes, postcard::to_allocvec(&nnue).unwrap()].map(|it| xxhash_rust::xxh3::xxh3_64(&it));
    assert_eq!(hashes, [5891456854527172481, 12778070450624105579]);
}
