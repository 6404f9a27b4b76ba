use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use super::{Folder, number};

pub const TINY: &str = include_str!("../../configs/tiny.toml");
pub const SIGHT: &str = "
[model.sight]
glance = { width = 16, layers = 1, heads = 0, mlp_width = 16 }
shortlist = 4
study = { width = 16, layers = 1, heads = 1, mlp_width = 16 }
";

pub fn prepared() -> Folder {
    let folder = Folder::new();
    folder.text("prepare games.pgn --out data --validation 0.03");
    folder
}

/// Starts a run and waits for its first checkpoint.
fn started(folder: &Folder, arguments: &str) -> Child {
    let mut child =
        folder.command(arguments).stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    while folder.list("run/checkpoints").is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

pub fn logged(folder: &Folder, run: &str, key: &str) -> Vec<f64> {
    let text = String::from_utf8(folder.read(&format!("{run}/metrics.jsonl"))).unwrap();
    text.lines().map(|line| number(&serde_json::from_str::<Value>(line).unwrap()[key])).collect()
}

/// Both runs drew the same games and had nearly the same losses.
#[track_caller]
pub fn assert_alike(folder: &Folder, runs: [&str; 2], tolerance: f64) {
    assert_eq!(logged(folder, runs[0], "plies"), logged(folder, runs[1], "plies"));
    for key in ["loss", "gradient_norm"] {
        let [one, other] = runs.map(|run| logged(folder, run, key));
        let is_near = |(one, other): (&f64, &f64)| (one / other - 1.0).abs() < tolerance;
        assert!(!one.is_empty() && one.iter().zip(&other).all(is_near), "{key}: {one:?} {other:?}");
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_bits() {
    for (sight, precision) in [("", "f32"), (SIGHT, "f32"), (SIGHT, "bf16")] {
        let folder = prepared();
        folder.write("c.toml", TINY.replace("[data]", "[data]\nwithout_history = 0.2") + sight);
        let command = format!("train c.toml --data data --threads 2 --precision {precision}");
        let train = |rest: &str| format!("{command} --steps 20 --out {rest}");
        folder.text(&train("whole"));
        let mut child = started(&folder, &train("run"));
        child.kill().unwrap();
        child.wait().unwrap();
        folder.text(&train("run --resume"));
        assert_eq!(folder.json(&train("paused --stop-at 7"))["finished"], false);
        folder.text(&format!("{command} --out paused --resume"));
        for run in ["run", "paused"] {
            assert!(
                folder.read(&format!("{run}/model.safetensors"))
                    == folder.read("whole/model.safetensors")
            );
            assert_eq!(logged(&folder, run, "step"), [0.0, 10.0, 20.0]);
            assert_eq!(folder.list(&format!("{run}/checkpoints")).len(), 2);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_signal_saves_first_and_a_busy_folder_is_refused() {
    for signal in ["-INT", "-TERM"] {
        let folder = prepared();
        folder.write("c.toml", TINY.replace("checkpoint_steps = 10", "checkpoint_steps = 3"));
        let mut child = started(&folder, "train c.toml --data data --out run --minutes 5");
        folder.refuses("train c.toml --data data --out run --resume", "another plywood run");
        std::process::Command::new("kill")
            .args([signal, &child.id().to_string()])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        // The minutes already spent count, so a shorter total leaves nothing to do.
        let saved = folder.list("run/checkpoints");
        assert_eq!(
            folder.json("train c.toml --data data --out run --resume --minutes 0.00001")["finished"],
            true
        );
        assert_eq!(folder.list("run/checkpoints"), saved);
    }
}

#[test]
fn a_run_is_never_replaced_or_changed_by_accident() {
    let folder = prepared();
    folder.text("prepare games.pgn --out other --validation 0.5");
    folder.write("changed.toml", TINY.replace("plies_per_step = 1024", "plies_per_step = 512"));
    folder.text("train tiny --data data --out run --steps 2");
    let model = folder.read("run/model.safetensors");
    folder.refuses("train tiny --data data --out run", "--overwrite");
    folder.refuses("train tiny --data other --out run --resume", "other data");
    folder.refuses(
        "train changed.toml --data data --out run --resume",
        "data.plies_per_step was 1024",
    );
    folder.refuses("train tiny --data data --out run --from run --overwrite", "must differ");
    folder.refuses("train moves-only --data data --out next --from run", "[model] differs");
    folder.refuses("train tiny --data data --out next --device tpu", "the devices are");
    folder.write("nothing.toml", TINY.replace("[data]", "[data]\ntier_games = [0, 0, 0]"));
    folder.refuses("train nothing.toml --data data --out run --overwrite", "leave no game");
    folder.refuses("fit games.pgn --player plywood --out run --overwrite", "a training run");
    let checkpoint = format!("run/checkpoints/{}", folder.list("run/checkpoints")[0]);
    let mut bytes = folder.read(&checkpoint);
    *bytes.last_mut().unwrap() ^= 1;
    folder.write(&checkpoint, bytes);
    folder.refuses("train tiny --data data --out run --resume", "damaged");
    assert!(folder.read("run/model.safetensors") == model);

    folder.write(
        "still.toml",
        format!("{TINY}\n[optimizer]\nlearning_rate = 0\nembedding_rate = 0\nmuon_rate = 0"),
    );
    folder.text("train still.toml --data data --out next --from run --steps 1");
    assert!(folder.read("next/model.safetensors") == model);
    folder.text("train tiny --data data --out stopped --stop-at 1");
    folder.refuses("predict --model stopped", "a stopped run");
}

#[test]
fn a_diverging_run_stops_and_keeps_a_good_checkpoint() {
    let folder = prepared();
    let config = TINY.replace("checkpoint_steps = 10", "checkpoint_steps = 1");
    folder.write(
        "wild.toml",
        format!("{config}\n[optimizer]\nlearning_rate = 1e9\nweight_decay = 1"),
    );
    folder.refuses("train wild.toml --data data --out run", "not finite");
    assert!(!folder.path("run/model.safetensors").exists());
    assert_eq!(
        folder.json("train wild.toml --data data --out run --resume --steps 1")["finished"],
        true
    );
}

#[test]
fn sources_and_rating_bands_are_weighted() {
    let folder = Folder::new();
    for (name, rating, moves) in
        [("short", 1000, "e4 *"), ("long", 2000, "d4 d5 c4 e6 Nc3 Nf6 Bg5 *")]
    {
        let game = format!("[WhiteElo \"{rating}\"]\n[BlackElo \"{rating}\"]\n\n{moves}\n\n");
        folder.write("some.pgn", game.repeat(50));
        folder.text(&format!("prepare some.pgn --out {name} --keep all --validation 0"));
    }
    // A step of one ply takes one game, so the plies tell how many games were long.
    let long_share = |keys: &str, flags: &str| {
        folder.write(
            "c.toml",
            TINY.replace("plies_per_step = 1024", &format!("plies_per_step = 1\n{keys}"))
                .replace("_steps = 10\n", "_steps = 1000\n"),
        );
        let train =
            format!("train c.toml --data short long --out run --overwrite --steps 200{flags}");
        (number(&folder.json(&train)["plies"]) / 200.0 - 1.0) / 6.0
    };
    assert_eq!(long_share("", ""), 0.5);
    assert!((long_share("weights = [0, 1]", " --weights 8,2") - 0.2).abs() < 0.07);
    assert!((long_share("rating_bands = [[0, 0.25], [1500, 1]]", "") - 0.8).abs() < 0.07);
    folder.refuses("train tiny --data short long --out other --weights 1", "2, and not 1");
    folder.refuses("train --weights 0,0 tiny --data short long --out other", "every weight is 0");
}

#[test]
fn the_built_in_model_has_a_name_wherever_a_model_is_taken() {
    let folder = Folder::new();
    folder.text("prepare games.pgn --out data --validation 0.05");
    let tuned = folder.json("train finetune --data data --out run --steps 1 --from built-in");
    assert!(super::number(&tuned["validation_bits"]) < 3.0, "{tuned}");
    assert_eq!(folder.text("predict --model built-in"), folder.text("predict"));
    folder.write("few.pgn", "1. e4 e5 *");
    folder.text("compress few.pgn packed --model built-in");
    assert_eq!(folder.text("decompress packed -"), "1. e4 e5 *");
    let mut engine = super::engine::Engine::with(&folder, &["--model", "built-in", "--elo", "900"]);
    assert_eq!(
        engine.ask("setoption name ModelPath value built-in\nisready", "readyok"),
        "readyok\n"
    );
}
