use std::collections::HashSet;
use std::sync::LazyLock;

use proptest::prelude::*;
use shakmaty::{Chess, EnPassantMode, Move, Position};
use strum::VariantArray;

use super::eval::{Evaluator, Nnue, NnueWeights};
use super::score::{MATE, MAX_PLY};
use super::table::{Entry, TranspositionTable};
use super::*;
use crate::chess::Line;
use crate::chess::notation::{parse_fen, uci};
use crate::data::pgn::parse_moves;
use crate::testing::{random_line, seeded};

/// Every weight of it counts, whatever the built-in one has.
static EVALUATION: LazyLock<Nnue> = LazyLock::new(|| Nnue::new(&NnueWeights::random(1)));

fn searcher() -> Searcher {
    Searcher::built_in(2).unwrap()
}

fn line(fen: &str, moves: &str) -> Line {
    let start = parse_fen(fen).unwrap();
    let moves = parse_moves(&start, moves).unwrap();
    Line::new(start, &moves)
}

fn depth(depth: u32) -> StopRules {
    StopRules { depth: Some(depth), ..StopRules::default() }
}

fn nodes(nodes: u64) -> StopRules {
    StopRules { nodes: Some(nodes), ..StopRules::default() }
}

fn best(line: &Line, limits: StopRules) -> Pv {
    searcher().search(&Request::new(line, limits)).variations.remove(0)
}

/// By trying everything.
fn mates_within(position: &Chess, moves: i32) -> bool {
    let after = |position: &Chess, played| position.clone().play(played).unwrap();
    position.legal_moves().into_iter().any(|played| {
        let next = after(position, played);
        let loses = |&reply: &Move| mates_within(&after(&next, reply), moves - 1);
        next.is_checkmate()
            || (moves > 1 && !next.is_stalemate() && next.legal_moves().iter().all(loses))
    })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_is_kept_up_move_by_move_equals_what_is_made_afresh(seed: u64, gap in 1..5usize) {
        let (line, mut evaluator) = (random_line(seed, 2 * MAX_PLY), Evaluator::default());
        let mut node = Node::new(&Chess::default());
        for (index, &played) in line.moves().iter().enumerate() {
            let ply = index % MAX_PLY;
            if ply == 0 {
                evaluator.begin();
            }
            evaluator.descend(ply, Some(played.into()), node.turn);
            node.play(played.into());
            let position = line.position_at(index + 1);
            prop_assert_eq!(node, Node::new(position));
            prop_assert_eq!(node.board.is_dead(), position.is_insufficient_material());
            if index % gap == 0 {
                prop_assert_eq!(evaluator.score(&EVALUATION, ply + 1, &node), EVALUATION.of_position(position));
            }
        }
    }

    #[test]
    fn stored_and_generated_moves_are_exactly_the_legal_ones(seed: u64, plies in 0..200usize) {
        let line = random_line(seed, plies);
        let (node, legal) = (Node::new(line.position()), line.position().legal_moves());
        let unpacked = (0..=u16::MAX).filter_map(|bits| node.legal(Packed(bits)));
        prop_assert_eq!(unpacked.collect::<HashSet<_>>(), legal.into_iter().map(Step::from).collect());
        for position in (0..plies).map(|ply| line.position_at(ply)) {
            let generated: HashSet<_> = Node::new(position).legal_moves().into_iter().collect();
            prop_assert_eq!(generated, position.legal_moves().into_iter().map(Step::from).collect());
        }
    }

    #[test]
    fn the_evaluation_is_the_same_for_either_colour(seed: u64, plies in 0..300usize) {
        let position = random_line(seed, plies).position().clone();
        let mirrored = position.to_setup(EnPassantMode::Legal).into_mirrored();
        let mirrored = mirrored.position(shakmaty::CastlingMode::Standard).unwrap();
        prop_assert_eq!(EVALUATION.of_position(&position), EVALUATION.of_position(&mirrored));
    }

    #[test]
    fn variations_are_legal_distinct_and_in_order(seed: u64, plies in 0..300usize, threads in 1..3usize) {
        let (line, mut searcher) = (random_line(seed, plies), searcher());
        searcher.set_threads(threads);
        let found = searcher.search(&Request { variations: 3, ..Request::new(&line, depth(5)) }).variations;
        let firsts: HashSet<_> = found.iter().map(|variation| variation.moves[0]).collect();
        prop_assert_eq!(firsts.len(), line.position().legal_moves().len().min(3));
        prop_assert!(found.is_sorted_by(|a, b| a.score >= b.score));
        for variation in found {
            let end = variation.moves.iter().try_fold(line.position().clone(), |at, &played| at.play(played).ok());
            prop_assert!(end.is_some());
        }
    }

    #[test]
    fn a_mate_is_found_at_the_distance_that_trying_everything_gives(seed: u64) {
        let line = random_line(seed, 120);
        for position in (100..120).map(|ply| line.position_at(ply)) {
            let found = best(&Line::new(position.clone(), &[]), StopRules { mate: Some(2), ..depth(4) });
            let shortest = (1..=2).find(|&moves| mates_within(position, moves));
            prop_assert_eq!(found.score.mate_in().filter(|moves| (1..=2).contains(moves)), shortest);
        }
    }
}

#[test]
fn perft_agrees_where_castling_en_passant_and_promotion_meet_checks() {
    fn perft(node: Node, depth: u32) -> u64 {
        let below = |step: Step| {
            assert_eq!(node.legal(step.packed()), Some(step));
            let mut next = node;
            next.play(step);
            perft(next, depth - 1)
        };
        if depth == 0 { 1 } else { node.legal_moves().into_iter().map(below).sum() }
    }
    for fen in [
        "r3k2r/1P4p1/2n5/5P1b/1p5B/2N5/P1P3p1/R3K2R w KQkq - 0 1",
        "8/2p1p3/8/K2P3r/R2p3k/8/2P1P3/8 w - - 0 1",
    ] {
        let position = parse_fen(fen).unwrap();
        assert_eq!(perft(Node::new(&position), 4), shakmaty::perft(&position, 4), "{fen}");
    }
}

#[test]
fn parameters_at_the_ends_of_their_ranges_still_search() {
    let line = random_line(5, 30);
    for pattern in [0u64, u64::MAX, 0x5555_5555_5555_5555, 0x3333_3333_3333_3333] {
        let mut searcher = searcher();
        let values = searcher.parameters.values().into_iter().zip(Parameters::TUNABLES);
        for (index, (value, tunable)) in values.enumerate() {
            assert!(tunable.range.contains(value), "{}", tunable.name);
            let is_high = pattern >> (index % 64) & 1 == 1;
            *value = *if is_high { tunable.range.end() } else { tunable.range.start() };
        }
        let found = searcher.search(&Request::new(&line, nodes(30_000))).variations.remove(0);
        assert!(found.depth >= 4 && line.position().is_legal(found.moves[0]));
    }
}

#[test]
fn the_table_counts_a_mate_from_where_it_is_read() {
    let table = TranspositionTable::new(1).unwrap();
    let (best, bound) = (Packed(77), Bound::Lower);
    let entry =
        Entry { best, score: MATE - 9, evaluation: -5, depth: 3, bound, was_principal: true };
    table.put(12345, 4, entry);
    assert_eq!(table.get(12345, 2), Some(Entry { score: MATE - 7, ..entry }));
    assert_eq!(table.get(12346, 2), None);
}

#[test]
fn draws_are_taken_by_the_side_that_is_behind() {
    let repeating = line("6k1/8/8/8/8/qq6/8/6NK b - - 0 1", "Kh8 Nh3 Kg8 Ng1 Kh8 Nh3 Kg8");
    let fifty = line("7k/8/8/8/8/qq6/8/6NK w - - 99 90", "");
    let bare = line("7k/8/8/8/8/5n2/6q1/7K w - - 0 1", "");
    for line in [repeating, fifty, bare] {
        let Pv { moves, score, .. } = best(&line, depth(6));
        assert_eq!((score, moves.len()), (RawScore(0), 1));
    }
    let mate_on_the_hundredth = line("k7/8/1K6/8/8/8/8/7R w - - 99 90", "");
    assert_eq!(best(&mate_on_the_hundredth, depth(4)).score.mate_in(), Some(1));
}

#[test]
fn a_capture_that_one_window_passes_over_is_still_seen_in_another() {
    let (line, mut searcher) = (line("6k1/5ppp/8/3q4/8/2N5/5PPP/6K1 w - - 0 1", ""), searcher());
    let [high, low] = [5000, 0].map(|alpha| searcher.quiesce_in(&line, alpha));
    assert!(high <= 5000 && low > 0, "{high} {low}");
}

#[test]
fn a_search_that_is_cut_short_still_sees_the_obvious() {
    let stalemate = line("7k/5r2/8/8/8/1Q6/8/K7 w - - 0 1", "");
    assert_ne!(uci(best(&stalemate, depth(1)).moves[0]), "b3f7");
    let bait = line("rn1qkbnr/ppp2p1p/3p2p1/4N3/2B1P1b1/2N5/PPPP1PPP/R1BQK2R b KQkq - 0 5", "");
    assert_ne!(uci(best(&bait, StopRules { mate: Some(5), ..nodes(50_000) }).moves[0]), "g4d1");
}

#[test]
fn a_lone_king_is_mated_inside_fifty_moves() {
    for pieces in ["Q2K4", "R2K4", "2BBK3", "BN1K4"] {
        let (mut line, mut searcher) =
            (line(&format!("8/8/8/5k2/8/8/8/{pieces} w - - 0 1"), ""), searcher());
        let limits = nodes(if pieces.contains('N') { 150_000 } else { 10_000 });
        while line.ending().is_none() && line.moves().len() < 100 {
            line.play(searcher.search(&Request::new(&line, limits)).variations[0].moves[0]);
        }
        assert!(line.position().is_checkmate(), "{pieces}");
    }
}

#[test]
fn a_search_repeats_after_forgetting_and_keeps_to_its_limits() {
    let (line, mut searcher) = (random_line(3, 20), searcher());
    let [first, second] = [(); 2].map(|()| {
        searcher.forget();
        let result = searcher.search(&Request::new(&line, nodes(20_000)));
        assert_eq!(result.nodes, 20_000);
        (result.variations[0].moves.clone(), result.variations[0].score)
    });
    assert_eq!(first, second);
    let among = &line.position().legal_moves()[..1];
    let result = searcher.search(&Request { among, ..Request::new(&line, depth(3)) });
    assert_eq!((result.variations[0].moves[0], result.variations[0].depth), (among[0], 3));
}

#[test]
fn every_technique_can_be_switched_off() {
    let line = line("r1bq1rk1/pp2bppp/2n1pn2/2pp4/2PP4/1PN1PN2/P3BPPP/R1BQ1RK1 w - - 0 9", "");
    let count =
        |settings| searcher().search(&Request { settings, ..Request::new(&line, depth(15)) }).nodes;
    let usual = count(Settings::default());
    for &technique in Technique::VARIANTS {
        assert_ne!(count(Settings::default().without(technique)), usual, "{technique:?}");
    }
}

#[test]
fn the_most_crowded_positions_are_searched() {
    let many_moves = line("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1", "");
    assert_eq!(best(&many_moves, depth(3)).score.mate_in(), Some(1));
    let many_captures = line("rnb1kbnr/qqqq1qqq/4q3/q7/Q7/4Q3/QQQQ1QQQ/RNB1KBNR w - - 0 1", "");
    assert!(searcher().search(&Request::new(&many_captures, nodes(1))).nodes < 5000);
    let underpromotion = line("8/5P1k/5K2/8/8/8/8/8 w - - 0 1", "");
    assert_eq!(uci(best(&underpromotion, depth(8)).moves[0]), "f7f8r");
}

#[test]
fn a_panic_on_the_main_thread_ends_the_helpers_too() {
    let (line, mut searcher) = (crate::testing::line_of("e4"), Searcher::built_in(1).unwrap());
    searcher.set_threads(3);
    let report = |_: &SearchResult| panic!("in the report");
    let endless = Request { report: Some(&report), ..Request::new(&line, StopRules::default()) };
    let search = std::panic::AssertUnwindSafe(|| searcher.search(&endless));
    assert!(std::panic::catch_unwind(search).is_err());
}
