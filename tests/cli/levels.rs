//! Playing at a rating, and calibrating it.

use std::collections::HashSet;

use super::engine::{ENGINE, Engine};
use super::{Folder, number};

fn first_moves(engine: &mut Engine) -> Vec<String> {
    (1..=30)
        .map(|seed| engine.best(&format!("setoption name Seed value {seed}\ngo movetime 60000")))
        .collect()
}

#[test]
fn the_flags_set_the_options_and_their_defaults() {
    let folder = Folder::new();
    let (mut flagged, mut set) = (Engine::with(&folder, &["--elo", "900"]), Engine::start(&folder));
    let said = flagged.ask("uci", "uciok");
    assert!(
        said.contains("UCI_LimitStrength type check default true")
            && said.contains("UCI_Elo type spin default 900 min 600 max 2600")
    );
    set.ask(
        "setoption name UCI_Elo value 900\nsetoption name UCI_LimitStrength value true\nisready",
        "readyok",
    );
    let moves = first_moves(&mut flagged);
    assert!(moves == first_moves(&mut set) && moves.iter().collect::<HashSet<_>>().len() > 2);
    for (option, cause) in [
        ("ModelPath value missing", "missing: not a model folder"),
        ("UCI_Elo value 599", "from 600 to 2600"),
        ("UCI_Opponent value GM", "a title, a rating"),
        ("ModelTemperature value hot", "one temperature"),
    ] {
        assert!(
            set.ask(format!("setoption name {option}\nisready"), "readyok").contains(cause),
            "{option}"
        );
    }
    for rating in ["none", "0", "-5", "nan"] {
        set.ask(
            format!("setoption name UCI_Opponent value none {rating} human A B\nisready"),
            "readyok",
        );
        assert_eq!(first_moves(&mut set), moves, "{rating}");
    }
    set.ask(
        "setoption name Style value Model\nsetoption name ModelTemperature value 0\nisready",
        "readyok",
    );
    let favourite = folder.json("predict --elo 900")["moves"][0]["uci"].clone();
    assert!(first_moves(&mut set).iter().all(|played| favourite == **played));
}

#[test]
fn a_calibration_in_a_models_folder_is_used_and_reported_on() {
    let folder = Folder::new();
    folder.write("model/config.json", include_bytes!("../../models/codec/config.json"));
    folder.write("model/model.safetensors", include_bytes!("../../models/codec/model.safetensors"));
    let json = |arguments: &str| {
        let flags = "games.pgn --model model --positions 40 --judge-nodes 500 --verdicts verdicts.json --json";
        let output =
            folder.command(&format!("{arguments} {flags}")).args(["--judge", ENGINE]).output();
        serde_json::from_str::<serde_json::Value>(&super::succeeded(output.unwrap())).unwrap()
    };
    let fitted = json("calibrate --out model/calibration.json --nodes 100,400");
    assert_eq!(number(&fitted["levels"][5]["nodes"]), 200.0);
    let report = json("levels");
    assert_eq!(report["bands"][0]["people"], fitted["trials"][0]["people"]);
    assert!(report["bands"][0]["misses"].is_null());
    let phases = report["bands"][0]["by_phase"].as_object().unwrap().values();
    let loss = |it: &serde_json::Value| number(&it["positions"]) * number(&it["human"]["loss"]);
    assert!(phases.len() > 1);
    assert!((phases.map(loss).sum::<f64>() - loss(&report["bands"][0])).abs() < 1e-6);
    folder.write(
        "model/calibration.json",
        r#"{"format_version":1,"levels":[{"rating":800,"nodes":3000,"lambda":0.5}]}"#,
    );
    let careful = &json("levels")["bands"][0];
    assert!(number(&careful["human"]["loss"]) < number(&careful["model"]["loss"]));
    folder.write("model/calibration.json", r#"{"format_version":2}"#);
    folder.refuses(
        "levels games.pgn --model model",
        "calibration.json: not a calibration: format version 2",
    );
    folder.refuses(
        "levels games.pgn --judge no-such-engine",
        "the judge: no-such-engine: cannot start",
    );
}

#[test]
fn the_benchmark_of_endings_counts_wins_and_draws() {
    let folder = Folder::new();
    let (rook, mated) = ("8/8/8/4k3/8/8/8/KR6", "k7/8/1K6/8/8/8/8/7R b");
    let goals = format!("{rook} w - - c0 win;\n{mated} - - c0 draw;\n{rook} b - - c0 win;");
    folder.write("some.epd", goals + "\n8/8/8/8/8/8/1Q6/k3K3 b - - c0 draw;");
    let figures = folder.json("bench endings --positions some.epd --levels 2000 --games 2");
    let reached = figures["endings"].as_array().unwrap().iter().map(|it| number(&it["reached"][0]));
    assert_eq!(reached.collect::<Vec<_>>(), [2.0, 0.0, 0.0, 2.0]);
    folder.refuses("bench endings --levels 100", "the rating 100 is not from 600 to 2600");
    folder.write("some.epd", format!("{rook} w - -"));
    folder.refuses("bench endings --positions some.epd", "some.epd:1: an ending needs c0");
}

#[test]
fn the_engine_says_its_matched_level_once_and_when_a_person_would_resign() {
    let folder = Folder::new();
    let mut engine = Engine::start(&folder);
    let set_up = "setoption name MatchOpponent value true\nsetoption name UCI_Opponent value none 1934 human A\n\
                  position fen 6k1/5pp1/4q2p/8/8/2Q4P/5PP1/6K1 b - - 0 45 moves e6c6 c3c6\nisready";
    engine.ask(set_up, "readyok");
    let go = |seed| {
        engine.ask(
            format!("setoption name Seed value {seed}\ngo wtime 200000 btime 200000"),
            "bestmove",
        )
    };
    let said: String = (1..=40).map(go).collect();
    assert_eq!(said.matches("info string MatchOpponent: playing at 1934").count(), 1);
    assert!((5..40).contains(&said.matches("info string a person would resign here").count()));
}
