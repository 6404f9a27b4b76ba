use std::collections::HashMap;
use std::fs;

use anyhow::Result;
use proptest::prelude::*;
use shakmaty::san::San;
use shakmaty::{Chess, Move, Position};

use super::entry::Entry;
use super::*;
use crate::base::Monitor;
use crate::chess::{Line, Side, after};
use crate::data::Games;
use crate::testing::{book_of, line_of, random_line, seeded};

fn position(moves: &str) -> Chess {
    line_of(moves).position().clone()
}

fn overlay(pgn: &str) -> Result<Overlay> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, pgn).unwrap();
    Overlay::open(file.path())
}

/// As in `e4 70, d4 30`.
fn chances(book: &Book, moves: &str, policy: Policy) -> String {
    let offers = book.offers(&position(moves), false);
    let playable = offers.iter().zip(policy.chances(&offers)).filter(|(_, chance)| *chance > 0.0);
    let mut words: Vec<_> = playable
        .map(|(it, chance)| {
            format!("{} {:.0}", San::from_move(&position(moves), it.played), 100.0 * chance)
        })
        .collect();
    words.sort();
    words.join(", ")
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_childs_hash_is_that_of_the_position_after_the_move(seed: u64) {
        let line = random_line(seed, 150);
        for position in (0..150).map(|ply| line.position_at(ply)) {
            for played in position.legal_moves() {
                let quick = key::child_hash(position, key::hash(position), played);
                prop_assert_eq!(quick, key::hash(&after(position, played)));
            }
        }
    }

    #[test]
    fn any_change_to_a_book_is_noticed(place: prop::sample::Index, in_header: bool, flip in 1..=255u8) {
        let whole = include_bytes!("../../../models/book/default.book");
        let index = place.index(if in_header { 32 } else { whole.len() });
        let mut bytes = whole.to_vec();
        bytes[index] ^= flip;
        prop_assert!(BookFile::parse(Box::new(bytes)).is_err());
        prop_assert!(BookFile::parse(Box::new(whole[..index].to_vec())).is_err());
    }

    #[test]
    fn no_overlay_causes_a_panic(pgn in "((1\\. e4|d4|e5|Nf3|[(){}!?*é]|\\$[0-9]|\\{[0-9]{1,3}%\\}|\\[A \"\"\\])[ \n]){0,20}") {
        if let Ok(overlay) = overlay(&pgn) {
            let offers = Book::of(BookFile::open(None).unwrap(), overlay).offers(&Chess::default(), true);
            prop_assert!((Policy::Frequency.chances(&offers).iter().sum::<f64>() - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn a_book_holds_what_plain_counting_gives_whatever_the_memory() {
    let folder = tempfile::tempdir().unwrap();
    let (example, tag) = (include_str!("../../../datasets/example.pgn"), "[White \"");
    let games = Games::from_pgn(
        (0..6).map(|copy| example.replace(tag, &format!("{tag}{copy}"))).collect::<String>(),
    );
    let [small, large] = [1, 512].map(|memory| {
        let path = folder.path().join(memory.to_string());
        BookBuilding::new(&path).plies(200).memory(memory).run(&games, &Monitor::new()).unwrap();
        fs::read(path).unwrap()
    });
    assert!(small == large);
    let mut expected = HashMap::<_, (Chess, HashMap<Move, [u32; 3]>)>::new();
    let (games, _) = games.collect(&Monitor::new()).unwrap();
    assert!(games.iter().map(|game| game.moves.len().min(200)).sum::<usize>() > (1 << 20) / 9);
    for game in games {
        let (line, mut seen) =
            (Line::new(game.start(), &game.moves), std::collections::HashSet::new());
        for (ply, &played) in game.moves.iter().enumerate().take(200) {
            let at = line.position_at(ply);
            if seen.insert((key::hash(at), played)) {
                let (_, moves) =
                    expected.entry(key::hash(at)).or_insert((at.clone(), HashMap::new()));
                moves.entry(played).or_default()[game.info.result.unwrap().index_for(at.turn())] +=
                    1;
            }
        }
    }
    let book = BookFile::parse(Box::new(small)).unwrap();
    for (position, moves) in expected.into_values() {
        let found = book.probe(&position).into_iter();
        let found =
            found.map(|it| (it.played, [it.counts.wins, it.counts.draws, it.counts.losses]));
        assert_eq!(found.collect::<HashMap<_, _>>(), moves);
    }
}

#[test]
fn billions_of_games_are_counted_and_scaled_for_polyglot() {
    let (folder, start) = (tempfile::tempdir().unwrap(), Chess::default());
    let [own, twice, exported] = ["own", "twice", "bin"].map(|name| folder.path().join(name));
    let mut entries =
        [("e4", 1_000_000_000), ("d4", 500_000_000), ("a3", 1)].map(|(san, games)| Entry {
            key: key::key(key::hash(&start), key::hash(&position(san))),
            counts: BookCounts { games, wins: games, draws: 0, losses: 0 },
            is_link: false,
        });
    entries.sort_by_key(|entry| entry.key);
    clustered::write(entries.into_iter().map(Ok), 1, &own).unwrap();
    BookBuilding::new(&twice).merge(&[own.clone(), own], &Monitor::new()).unwrap();
    Book::open(&twice).unwrap().export(&exported, false).unwrap();
    for (path, weights) in
        [(twice, [2_000_000_000, 1_000_000_000, 2]), (exported, [65535, 32768, 1])]
    {
        let book = Book::of(BookFile::open(Some(&path)).unwrap(), Overlay::default());
        let offers = book.offers(&start, false);
        assert_eq!(offers.iter().map(|offer| offer.weight).collect::<Vec<_>>(), weights);
    }
}

#[test]
fn policies_and_overlays_set_the_chances() {
    let games = [
        ("e4 1-0", 12),
        ("e4 0-1", 12),
        ("d4 1-0", 6),
        ("d4 1/2-1/2", 9),
        ("c4 1/2-1/2", 10),
        ("f3 1-0", 1),
    ];
    let pgn = games.map(|(game, count)| format!("1. {game}\n").repeat(count)).concat();
    let mut book = book_of(&pgn, None);
    for (policy, expected) in [
        (Policy::Frequency, "c4 20, d4 30, e4 48, f3 2"),
        (Policy::Uniform, "c4 25, d4 25, e4 25, f3 25"),
        (Policy::Score, "d4 100"),
        (Policy::Win, "e4 100"),
        (Policy::Draw, "c4 100"),
    ] {
        assert_eq!(chances(&book, "", policy), expected);
    }
    for (pgn, moves, expected) in [
        ("1. b3!", "", "b3 100"),
        ("1. e4? (1. f3 $2) *", "", "c4 40, d4 60"),
        ("1. e4!? {[%eval 0.2] solid}\n1. d4?!", "", "c4 20, d4 30, e4 48, f3 2"),
        ("1. c4 {70%} ({play 30 %} 1. g3)", "", "c4 70, g3 30"),
        ("1. e4 {48%}", "", "c4 20, d4 30, e4 48, f3 2"),
        ("1. c4 {main line} {[%clk 1:00] 70%} (1. d4 !)", "", "c4 70, d4 30"),
        ("1. Nf3 d5 2. d4 (2. g3 c5! (2... e5?)) 2... e6!", "d4 d5 Nf3", "e6 100"),
        ("1. Nf3 d5 2. d4 (2. g3 c5! (2... e5?)) 2... e6!", "Nf3 d5 g3", "c5 100"),
        ("1. f3 e5 2. g4 Qh4#!", "f3 e5", ""),
    ] {
        book.overlay = overlay(pgn).unwrap().into();
        assert_eq!(chances(&book, moves, Policy::Frequency), expected, "{pgn}");
    }
    for (pgn, cause) in [
        ("1. e4 e5\n2. Ke3!", ":2: \"Ke3!\" is illegal"),
        ("1. e4 {70%}\n\n1. d4 {40%}", ":3: d4: the shares"),
        ("1. e4!\n1. e4?", ":2: e4: its marks contradict"),
        ("1. e4 (1. d4", ":1: a ( is never closed"),
        ("1. e4 {scores 54%}", ":1: e4: a share must stand alone"),
        ("1. e9!", ":1: this is neither"),
    ] {
        let error = format!("{:#}", overlay(pgn).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn one_sides_book_offers_only_its_moves_and_can_still_be_walked() {
    let book = book_of("1. e4 c5 2. Nf3 d6 0-1", Some(Side::Black));
    let file = tempfile::NamedTempFile::new().unwrap();
    let exported = book.export(file.path(), true).unwrap();
    assert_eq!((exported.entries, exported.unreachable), (2, 0));
    assert_eq!(walk::import(&BookFile::open(Some(file.path())).unwrap()).1, 0);
    let offered = ["", "e4", "e4 c5"].map(|moves| chances(&book, moves, Policy::Frequency));
    assert_eq!(offered, ["", "c5 100", ""]);
}

#[test]
fn polyglot_castling_may_be_the_kings_own_move() {
    for (fen, from, to, written) in [
        ("r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1", 4, 6, "O-O"),
        ("r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1", 60, 58, "O-O-O"),
        ("k7/8/8/8/8/8/7K/4R3 w - - 0 1", 4, 6, "Rg1"),
    ] {
        let at = crate::chess::notation::parse_fen(fen).unwrap();
        let record = u128::from(polyglot::hash(&at)) << 64 | (from << 6 | to) << 48 | 1 << 32;
        let moves = BookFile::parse(Box::new(record.to_be_bytes().to_vec())).unwrap().probe(&at);
        assert_eq!(San::from_move(&at, moves[0].played).to_string(), written);
    }
}
