//! Settings, records and checkpoints of runs, and fine-tuning.

use serde_json::{Value, json};

use super::train::{logged, prepared};
use super::{Folder, number};

fn record(folder: &Folder, run: &str) -> Value {
    serde_json::from_slice(&folder.read(&format!("{run}/run.json"))).unwrap()
}

#[test]
fn a_run_records_what_made_it_and_resumes_from_that_alone() {
    let folder = prepared();
    let start =
        "train tiny --data data --seed 5 --set schedule.steps=12 --set optimizer.kind=adamw";
    folder.text(&format!("{start} --out whole"));
    for (run, resume) in [("bare", "train"), ("named", "train tiny --data data")] {
        folder.text(&format!("{start} --out {run} --stop-at 5"));
        assert_eq!(folder.json(&format!("{resume} --out {run} --resume"))["steps"], 12);
        assert!(
            folder.read(&format!("{run}/model.safetensors"))
                == folder.read("whole/model.safetensors")
        );
    }
    let made = record(&folder, "bare");
    assert_eq!(made["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(
        (&made["command"][6], &made["resumes"][0]["command"][4]),
        (&json!("5"), &json!("--resume"))
    );
    assert_eq!(
        (&made["config"]["data"]["seed"], &made["config"]["optimizer"]["kind"]),
        (&json!(5), &json!("adamw"))
    );
    folder.text("prepare games.pgn --out other --games 50");
    folder.text("train tiny --data data other --out two --steps 1");
    let both = record(&folder, "two")["data"].clone();
    assert!(both[0] == made["data"][0] && both[1]["checksum"] != both[0]["checksum"]);
    folder.refuses("train --out bare --resume --seed 6", "data.seed was 5 and is now 6");
    folder.refuses("train --out nowhere --resume", "nowhere has no run.json");
    folder.refuses("train tiny --data data --out x --set schedule.step=1", "unknown field `step`");
    folder.refuses("train tiny --data data --out x --set schedule.decay=2", "schedule.decay is 2");
}

#[test]
fn a_checkpoint_is_a_model() {
    let folder = prepared();
    let trained = folder.json("train tiny --data data --out run --steps 10");
    let checkpoint = "run/checkpoints/step-0000000010.safetensors";
    let bits =
        |model: &str| folder.json(&format!("entropy data --condition mixture --model {model}"));
    assert_eq!(bits(checkpoint), bits("run"));
    let next = folder
        .json(&format!("train finetune --data data --out next --steps 1 --from {checkpoint}"));
    assert_eq!(next["first_validation_bits"], trained["validation_bits"]);
    folder.refuses(
        &format!("train tiny --data data --out run --overwrite --from {checkpoint}"),
        "must differ",
    );
    folder.refuses("predict --model games.pgn", "games.pgn: not a model folder, nor a checkpoint");
}

#[test]
fn fine_tuning_takes_one_pass_and_says_when_it_has_done_harm() {
    let folder = Folder::new();
    let plies =
        number(&folder.json("prepare games.pgn --out data --games 60 --validation 0.1")["plies"]);
    let gentle = folder.json("train finetune --data data --out gentle");
    assert!((0.4 * plies..plies).contains(&number(&gentle["plies"])), "{gentle}");
    let scored = number(&folder.json("entropy data")["bits_per_ply"]);
    assert!((number(&gentle["first_validation_bits"]) - scored).abs() < 1e-12);
    assert_eq!(logged(&folder, "gentle", "step")[0], 0.0);
    let mut rough = folder.command("train finetune --data data --out rough --steps 2 --set");
    let notes = rough.arg("optimizer.muon_rate=0.5").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&notes).contains("ends worse than it began"));
    assert!(!folder.notes("train tiny --data data --out fresh --steps 10").contains("worse"));
}
