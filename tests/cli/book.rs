//! `plywood book`, and the engine's use of a book.

use std::collections::HashSet;

use super::engine::Engine;
use super::{EXAMPLE, Folder, number};

/// As in `e4 2, d4 1`.
fn shown(folder: &Folder, flags: &str) -> String {
    let figures = folder.json(&format!("book show {flags}"));
    let moves = figures["moves"].as_array().unwrap().iter();
    let words: Vec<_> =
        moves.map(|it| format!("{} {}", it["san"].as_str().unwrap(), it["games"])).collect();
    words.join(", ")
}

#[test]
fn merged_books_equal_one_build_and_pruned_ones_are_warned_of() {
    let folder = Folder::new();
    let middle = EXAMPLE.match_indices("[Event ").nth(100).unwrap().0;
    folder.write("a.pgn", &EXAMPLE[..middle]);
    folder.write("b.pgn", &EXAMPLE[middle..]);
    folder.text("book build games.pgn --out whole --threads 3");
    folder.text("book build a.pgn --out a --threads 1");
    folder.text("book build b.pgn --out b");
    let merge = |flags: &str| {
        folder.command(&format!("book merge {flags} --out sum --overwrite")).output().unwrap()
    };
    assert!(merge("b a").stderr.is_empty());
    assert!(folder.read("sum") == folder.read("whole"));
    folder.text("book build a.pgn --out pruned --min-count 2");
    assert!(String::from_utf8(merge("b pruned").stderr).unwrap().contains("pruned was pruned"));
    folder.refuses("book merge a b --out a --overwrite", "replace an input");
    folder.refuses("book export a --out b", "--overwrite");
    folder.refuses("book show --book games.pgn", "games.pgn: not a plywood book");
    folder.write("cut", &folder.read("a")[..300_000]);
    folder.refuses("book merge b cut --out new", "cut: the book is cut off");
    assert!(!folder.path("new").exists());
}

#[test]
fn filters_choose_games_and_sides() {
    let folder = Folder::new();
    let game = |white: &str, black: &str, rating: u16, time: u16, moves: &str| {
        let names = format!("[White \"{white}\"]\n[Black \"{black}\"]\n[TimeControl \"{time}\"]");
        format!("{names}\n[WhiteElo \"{rating}\"]\n[BlackElo \"2100\"]\n\n{moves} 1-0\n\n")
    };
    let games = [
        game("Ann", "Bo", 2100, 600, "1. e4 e5"),
        game("Ann", "Cy", 1400, 600, "1. e4 c5"),
        game("Di", "ann", 2100, 60, "1. d4 d5"),
    ];
    folder.write("few.pgn", games.concat());
    for (flags, moves, expected) in [
        ("--plies 1", "", "e4 2, d4 1"),
        ("--plies 1", "d4", ""),
        ("--min-count 2", "", "e4 2"),
        ("--keep tiers --strong-rating 2200", "", "e4 1"),
        ("--rated-from 2000 --time-from 180", "", "e4 1"),
        ("--games-per-player 2", "", "e4 2"),
        ("--player ANN", "", "e4 2"),
        ("--player ANN", "d4", "d5 1"),
        ("--player ANN --color black", "", ""),
    ] {
        folder.text(&format!("book build few.pgn --out book --overwrite {flags}"));
        assert_eq!(shown(&folder, &format!("--book book --moves={moves}")), expected, "{flags}");
    }
    let reply = &folder.json("book show --book book --moves d4")["moves"][0];
    assert_eq!(["wins", "losses"].map(|key| number(&reply[key])), [0.0, 1.0]);
    folder.refuses("book build few.pgn --out none --player Ed", "the commonest names are");
}

#[test]
fn the_engine_obeys_its_book_options() {
    let folder = Folder::new();
    folder.write("odd.pgn", "1. h4 a5 2. Rh3 *");
    folder.text("book build odd.pgn --out odd_book");
    folder.write("overlay.pgn", "1. a4!\n1. e4 d5 2. Qh5 g6 3. Qe5 f6 4. exd5 fxe5?");
    let mut engine = Engine::start(&folder);
    let mut after = |option: &str, moves: &str| {
        let (name, value) = option.split_once('=').unwrap();
        engine.best(&format!(
            "setoption name {name} value {value}\nposition startpos moves {moves}\ngo depth 5"
        ))
    };
    after("OwnBook=true", "");
    let mut firsts = |seeds: [u8; 12]| seeds.map(|seed| after(&format!("Seed={seed}"), ""));
    let seeds = std::array::from_fn(|seed| seed as u8 + 1);
    let played = firsts(seeds);
    assert!(played == firsts(seeds) && HashSet::from(played).len() > 1);
    assert_eq!(after("BookFile=odd book", "h2h4 a7a5"), "h1h3");
    assert_ne!(after("BookDepth=2", "h2h4 a7a5"), "h1h3");
    assert_eq!(after("BookDepth=20", "e2e4 d7d5 d1h5 g7g6 h5e5 f7f6 e4d5"), "f6e5");
    assert_ne!(after("BookOverlay=overlay.pgn", "e2e4 d7d5 d1h5 g7g6 h5e5 f7f6 e4d5"), "f6e5");
    assert_eq!(after("BookVerify=true", ""), "a2a4");
    assert_ne!(after("OwnBook=false", ""), "a2a4");
}
