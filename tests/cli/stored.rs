//! What is stored is whole or refused, and no result is lost without a word.

use std::io::Write;
use std::process::{Child, Stdio};

use super::train::{TINY, prepared};
use super::{Folder, succeeded, unchecked};

#[test]
fn a_damaged_model_is_refused_and_one_saved_anew_opens() {
    let folder = prepared();
    folder.text("train tiny --data data --out run --steps 2");
    let (weights, config) = (folder.read("run/model.safetensors"), folder.read("run/config.json"));
    let answer = folder.text("predict --model run");
    for at in [weights.len() / 3, weights.len() - 4] {
        let mut damaged = weights.clone();
        damaged[at - at % 4] ^= 1;
        folder.write("run/model.safetensors", damaged);
        folder.refuses("predict --model run", "model.safetensors: damaged");
    }
    folder.write("run/model.safetensors", &weights);
    let mut edited: serde_json::Value = serde_json::from_str(&unchecked(&config)).unwrap();
    edited["model"]["context"] = 3.into();
    folder.write("run/config.json", edited.to_string());
    folder.refuses("predict --model run", "without the metadata");

    let tensors = safetensors::SafeTensors::deserialize(&weights).unwrap();
    folder.write("run/model.safetensors", safetensors::serialize(tensors.iter(), None).unwrap());
    folder.write("run/config.json", config);
    assert_eq!(folder.text("predict --model run"), answer);
}

#[test]
fn a_model_stays_until_the_one_that_replaces_it_is_whole() {
    let folder = prepared();
    folder.text("train tiny --data data --out run --steps 2");
    folder.write("run/calibration.json", include_bytes!("../../models/default/calibration.json"));
    let answer = folder.text("predict --model run");
    folder
        .write("wild.toml", format!("{TINY}\n[optimizer]\nlearning_rate = 1e9\nweight_decay = 1"));
    folder.refuses("train wild.toml --data data --out run --overwrite", "not finite");
    let notes = folder.notes("train tiny --data data --out run --overwrite --steps 4 --stop-at 1");
    assert!(notes.contains("the old model stays"), "{notes}");
    assert_eq!(folder.text("predict --model run"), answer);
    assert!(folder.path("run/calibration.json").exists());
    folder.text("train tiny --data data --out run --resume");
    assert_ne!(folder.text("predict --model run"), answer);
    assert!(!folder.path("run/calibration.json").exists());
}

#[test]
fn resuming_a_finished_run_of_an_earlier_release_keeps_its_archives_open() {
    let folder = prepared();
    folder.text("train tiny --data data --out run --steps 2");
    let config = unchecked(&folder.read("run/config.json"));
    assert!(config.contains("\"format_version\": 3"));
    folder
        .write("run/config.json", config.replace("\"format_version\": 3", "\"format_version\": 1"));
    folder.write("one.pgn", "1. e4 *");
    folder.text("compress one.pgn packed --model run");
    folder.text("train tiny --data data --out run --resume");
    assert_eq!(folder.text("decompress packed - --model run"), "1. e4 *");
}

#[test]
fn a_config_too_large_for_the_memory_is_refused_with_the_figure() {
    let folder = prepared();
    let model = "[model]\nwidth = 4096\nlayers = 64\nheads = 32\nmlp_width = 16384\ncontext = 64";
    folder.write(
        "huge.toml",
        format!("{model}\n[data]\nplies_per_step = 10000000\nplies_per_batch = 1000000"),
    );
    folder.refuses("train huge.toml --data data --out run --steps 1", "GB for activations");
    assert!(!folder.path("run").exists());
}

fn hidden_files(folder: &Folder) -> usize {
    std::fs::read_dir(folder.path("")).unwrap().count() - folder.list("").len()
}

/// A `compress` that has begun its output, and waits for more input.
fn waiting(folder: &Folder) -> Child {
    let mut command = folder.command("compress - packed");
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap();
    child.stdin.as_mut().unwrap().write_all(b"1. c4 *").unwrap();
    while hidden_files(folder) < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child
}

#[test]
fn of_two_runs_to_one_file_the_second_is_refused() {
    let folder = Folder::new();
    let first = waiting(&folder);
    for second in [
        "compress games.pgn packed",
        "entropy games.pgn --csv packed",
        "book export --out ./packed",
    ] {
        folder.refuses(second, "another plywood run is writing");
    }
    folder.text("book export --out other");
    succeeded(first.wait_with_output().unwrap());
    assert_eq!(folder.text("decompress packed -"), "1. c4 *");
    assert_eq!(hidden_files(&folder), 0);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_nothing_and_a_killed_one_is_swept() {
    let folder = Folder::new();
    for signal in ["-TERM", "-KILL"] {
        let mut child = waiting(&folder);
        let mut kill = std::process::Command::new("sh");
        assert!(
            kill.arg("-c").arg(format!("kill {signal} {}", child.id())).status().unwrap().success()
        );
        assert!(!child.wait().unwrap().success());
        assert_eq!(hidden_files(&folder) > 0, signal == "-KILL");
        assert_eq!(folder.list(""), ["games.pgn"]);
    }
    for entry in std::fs::read_dir(folder.path("")).unwrap() {
        let file = std::fs::File::options().write(true).open(entry.unwrap().path()).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    folder.text("book export --out other");
    assert_eq!(hidden_files(&folder), 0);
}

#[test]
fn a_key_in_utf_16_is_refused_when_empty_and_is_another_key() {
    let folder = Folder::new();
    for empty in [&b"\xFF\xFE"[..], b"\xFE\xFF", b"\xFF\xFE\r\0\n\0"] {
        folder.write("empty", empty);
        folder.refuses("hide --key-file empty --message hi", "the key is empty");
    }
    folder.write("narrow", "ok");
    folder.write("wide", b"\xFF\xFEo\0k\0");
    folder.write("hidden.pgn", folder.text("hide --key-file narrow --message hi --short"));
    folder.refuses("reveal hidden.pgn --key-file wide", "no message");
    // Such a key may have hidden something already, so it is still tried.
    folder.refuses("reveal hidden.pgn --key-file empty", "no message");
}
