//! Archives and hidden messages.

use std::io::Write;
use std::process::{Output, Stdio};

use super::engine::ENGINE;
use super::{Folder, number, succeeded};

/// These stand for what users have stored. They must never be made again.
const PINNED_GAMES: &[u8] = include_bytes!("../pinned/games.pgn");
const PINNED_ARCHIVE: &[u8] = include_bytes!("../pinned/games.plyz");
const PINNED_SEGMENTS: &[u8] = include_bytes!("../pinned/segments.plyz");
const PINNED_MESSAGES: [(&str, &str); 3] = [
    (include_str!("../pinned/full.pgn"), "meet at the old mill"),
    (include_str!("../pinned/short.pgn"), "help"),
    (include_str!("../pinned/margin.pgn"), "ok"),
];

fn piped(folder: &Folder, arguments: &str, input: &[u8]) -> Output {
    let mut command = folder.command(arguments);
    let mut process = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    process.stdin.take().unwrap().write_all(input).unwrap();
    process.wait_with_output().unwrap()
}

#[test]
fn what_was_stored_opens_with_any_instructions_and_threads() {
    let folder = Folder::new();
    folder.write("pinned", PINNED_ARCHIVE);
    folder.write("key", "pinned key");
    for (simd, threads) in [("portable", 1), ("avx2", 2), ("", 5)] {
        let run = |arguments: &str| {
            folder
                .command(&format!("{arguments} --threads {threads}"))
                .env("PLYWOOD_SIMD", simd)
                .output()
                .unwrap()
        };
        assert!(run("decompress pinned -").stdout == PINNED_GAMES, "{simd}");
        for (games, message) in PINNED_MESSAGES {
            folder.write("hidden.pgn", games);
            assert_eq!(succeeded(run("reveal hidden.pgn --key-file key")), message);
        }
    }
}

#[test]
fn a_stored_archive_of_several_segments_opens() {
    let folder = Folder::new();
    folder.write("pinned", PINNED_SEGMENTS);
    folder.text("decompress pinned back");
    // Over 8 MiB a segment, and over 128 games a run.
    let filler = format!("[Event \"{}\"]\n\n1. d4 d5 1-0\n\n", "x".repeat(5 << 20));
    let part = [PINNED_GAMES, &b"1. e4 e5 *\n\n".repeat(130), filler.as_bytes()].concat();
    assert!(folder.read("back") == part.repeat(4));
}

#[test]
fn moves_cost_their_entropy_and_another_model_is_needed_again() {
    let folder = Folder::new();
    folder.write("model/config.json", include_bytes!("../../models/default/config.json"));
    folder
        .write("model/model.safetensors", include_bytes!("../../models/default/model.safetensors"));
    let (packed, entropy) =
        (folder.json("compress games.pgn packed --model model"), folder.json("entropy games.pgn"));
    let excess = number(&packed["bits_per_ply"]) - number(&entropy["bits_per_ply"]);
    assert!(packed["plies"] == entropy["plies"] && (0.0..0.01).contains(&excess), "{packed}");
    assert_eq!(number(&packed["output_bytes"]), folder.read("packed").len() as f64);
    folder.refuses("decompress packed back", "give its folder with --model");
    folder.refuses("decompress games.pgn back", "games.pgn: not an archive");
    folder.refuses("compress games.pgn packed", "--overwrite");
    folder.refuses("compress games.pgn games.pgn --overwrite", "replace an input");
    assert_eq!(folder.list(""), ["games.pgn", "model", "packed"]);
    folder.text("decompress packed back --model model");
    assert!(folder.read("back") == folder.read("games.pgn"));
}

#[test]
fn a_message_goes_through_pipes_an_engine_or_a_person() {
    let folder = Folder::new();
    folder.write("key", "secret\n");
    folder.write("other", "Secret\n");
    let reveal =
        |key: &str, games: &[u8]| piped(&folder, &format!("reveal --key-file {key}"), games);
    let message = b"\0any bytes\xFF\n";
    let [games, again] = [0, 1].map(|_| piped(&folder, "hide --key-file key", message).stdout);
    assert!(games != again && reveal("key", &games).stdout == message);
    let refused = reveal("other", &games);
    assert!(!refused.status.success() && refused.stdout.is_empty());

    let mut against_engine =
        folder.command("hide --key-file key --message hi --short --side black --movetime 1");
    let games = succeeded(against_engine.args(["--engine", ENGINE]).output().unwrap());
    assert_eq!(reveal("key", games.as_bytes()).stdout, b"hi");

    // The person repeats the engine's moves, after a slip.
    folder.write("hidden.pgn", &games);
    let annotated = folder.json("annotate hidden.pgn --nodes 0");
    let mut typed = "Ke5\n".to_owned();
    for game in annotated["games"].as_array().unwrap() {
        typed.extend(
            game["moves"]
                .as_array()
                .unwrap()
                .iter()
                .step_by(2)
                .map(|it| format!("{}\r\n", it["san"].as_str().unwrap())),
        );
    }
    let against_person = "hide --key-file key --message hi --short --side black";
    assert_eq!(succeeded(piped(&folder, against_person, typed.as_bytes())), games);
    let cut_short = piped(&folder, against_person, b"e4\n");
    assert!(
        !cut_short.status.success()
            && String::from_utf8_lossy(&cut_short.stdout).contains("1. e4 ")
    );
    folder.refuses("hide --key-file key --side white", "--message");
}
