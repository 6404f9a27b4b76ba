//! The whole program, run as a user runs it.

mod book;
mod choosing;
mod codec;
mod compare;
mod cuda;
mod defaults;
mod download;
mod engine;
mod explore;
mod fit;
mod inference;
mod layers;
mod levels;
mod library;
mod limits;
mod matches;
mod notes;
mod odd_games;
mod opponents;
mod outputs;
mod plain;
mod plies;
mod portability;
mod positions;
mod prepare;
mod puzzles;
mod ranks;
mod review;
mod runs;
mod scout;
mod spellings;
mod stored;
mod stored_facts;
mod tables;
mod think;
mod train;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

const EXAMPLE: &str = include_str!("../../datasets/example.pgn");

/// A scratch folder with `games.pgn` in it, in which commands are run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("games.pgn", EXAMPLE);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// Arguments are split at spaces; `_` stands for a space within one.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plywood"));
        command
            .current_dir(self.0.path())
            .args(arguments.split(' ').map(|word| word.replace('_', " ")));
        command
    }

    fn text(&self, arguments: &str) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// Standard error, of a command that succeeds.
    fn notes(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments}: {notes}");
        notes
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{arguments}: {:?} {message}",
            output.status
        );
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// JSON of ours, as one edits it on purpose.
fn unchecked(json: &[u8]) -> String {
    let lines = str::from_utf8(json).unwrap().split_inclusive('\n');
    lines.filter(|line| !line.starts_with("  \"checksum\"")).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_demo_runs_the_main_job_and_learns() {
    let folder = Folder::new();
    assert!(folder.text("demo --out a_b").contains("[Event \"Sampled by plywood\"]"));
    assert_eq!(
        folder.list("a b/model"),
        [
            "checkpoints",
            "config.json",
            "curves.html",
            "events.out.tfevents.plywood",
            "metrics.jsonl",
            "model.safetensors",
            "run.json",
            "tokenizer.json"
        ]
    );
    folder.refuses("demo --out a_b", "exists already");
    let figures = folder.json("entropy a_b/data --model a_b/model");
    assert!(
        number(&figures["bits_per_ply"]) < number(&figures["uniform_bits_per_ply"]) - 0.3,
        "{figures}"
    );
}

#[test]
fn benchmarks_report_their_figures() {
    let folder = Folder::new();
    assert!(number(&folder.json("bench train tiny --steps 1")["plies_per_second"]) > 0.0);
    assert!(number(&folder.json("bench batches tiny")["plies_per_second"]) > 0.0);
    for bench in ["bench predict", "bench predict --library"] {
        assert!(number(&folder.json(bench)["milliseconds_per_ply"]) > 0.0);
    }
}
