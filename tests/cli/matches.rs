//! Matches, also against engines that misbehave.

use super::engine::ENGINE;
use super::{Folder, number, succeeded};

/// With the real engine as the first, and as the second unless a script is named.
fn play(folder: &Folder, second: Option<&str>, flags: &str) -> std::process::Output {
    let mut command = folder.command("match");
    command.args([ENGINE, second.unwrap_or(ENGINE)]).args(flags.split(' ')).output().unwrap()
}

fn figures(folder: &Folder, second: Option<&str>, flags: &str) -> serde_json::Value {
    serde_json::from_str(&succeeded(play(folder, second, &format!("{flags} --json")))).unwrap()
}

#[test]
fn equal_engines_split_each_pair_and_the_games_can_be_read_back() {
    let folder = Folder::new();
    let result = figures(&folder, None, "--games 6 --nodes 300 --concurrency 2 --pgn out.pgn");
    assert_eq!((number(&result["pairs"][2]), number(&result["elo"])), (3.0, 0.0), "{result}");
    assert_eq!(number(&folder.json("entropy out.pgn")["games"]), 6.0);
    let pgn = String::from_utf8(folder.read("out.pgn")).unwrap();
    let whites: Vec<_> = pgn.lines().filter(|line| line.starts_with("[White ")).collect();
    assert!(whites[0].contains("(first)") && whites[1].contains("(second)"), "{whites:?}");
}

#[test]
fn options_reach_one_engine_and_the_sequential_test_stops_the_match() {
    let folder = Folder::new();
    // Its search is spread over every move, and so is shallow.
    let result =
        figures(&folder, None, "--nodes 3000 --second-option multipv=99 --sprt 0,100 --resign 500");
    assert_eq!(result["sprt"]["accepted"], "H1", "{result}");
}

#[test]
fn positions_serve_as_openings_and_wrong_requests_are_refused() {
    let folder = Folder::new();
    folder.write("won.epd", "k7/8/2K5/8/8/8/8/7R w - -\nk6R/8/1K6/8/8/8/8/8 b - -\n");
    let result = figures(&folder, None, "--games 3 --depth 6 --openings won.epd");
    assert_eq!(["wins", "draws", "losses"].map(|key| number(&result[key])), [2.0, 0.0, 1.0]);
    let refused = play(&folder, None, "--games 1 --depth 1 --first-option EvalFile=typo").stderr;
    assert!(String::from_utf8(refused).unwrap().contains("typo: cannot read"));
    for (second, flags, cause) in [
        (Some("./missing"), "--games 2", "./missing: cannot start it"),
        (None, "--option Colour=red", "it has no option Colour"),
        (None, "--pgn games.pgn --overwrite", "never replaced"),
        (None, "--pgn won.epd --openings won.epd --overwrite", "replace an input"),
        (None, "--tc 40/60", "as in 5+0.05"),
    ] {
        let output = play(&folder, second, flags);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(cause), "{message}");
    }
}

#[cfg(unix)]
#[test]
fn an_engine_that_fails_loses_that_game_and_the_match_goes_on() {
    let folder = Folder::new();
    for (on_go, pace, kind) in [
        ("exit 1", "--depth 1", "crash"),
        ("echo bestmove a1h8", "--depth 1", "illegal_move"),
        (":", "--depth 1 --timeout 2", "hang"),
        (":", "--tc 1+0 --margin 1000", "time"),
    ] {
        let answers = format!("uci) echo uciok;; isready) echo readyok;; go) {on_go};;");
        folder.write(
            "bad.sh",
            format!("while read word rest; do case $word in {answers} esac; done"),
        );
        let result = figures(&folder, Some("sh bad.sh"), &format!("--games 2 {pace}"));
        assert_eq!([&result["wins"], &result["forfeits"][1][kind]], [2, 2], "{result}");
    }
}

#[test]
fn an_opening_may_be_a_position_alone_with_its_counters() {
    let (folder, board) = (Folder::new(), "3rk3/8/8/8/8/8/8/2R1K3 b - -");
    folder.write("tags.pgn", format!("[FEN \"{board} 41 77\"]\n\n*\n\n[FEN \"{board} 41 77\"]\n"));
    folder.write("counted.epd", format!("{board} fmvn 77; hmvc 41;\n"));
    for openings in ["tags.pgn", "counted.epd"] {
        let flags = format!("--games 2 --depth 1 --openings {openings} --pgn out.pgn --overwrite");
        assert_eq!(figures(&folder, None, &flags)["games"], 2);
        let pgn = String::from_utf8(folder.read("out.pgn")).unwrap();
        assert_eq!(pgn.matches(&format!("[FEN \"{board} 41 77\"]")).count(), 2, "{pgn}");
    }
}
