//! The plain ops, which Metal runs, on the CPU.

use super::train::{SIGHT, TINY, assert_alike, prepared};
use super::{Folder, number};

fn small_steps(sight: &str) -> String {
    let recipe =
        TINY.replace("plies_per_step = 1024", "plies_per_step = 150\nwithout_history = 0.2");
    recipe.replace("log_steps = 10", "log_steps = 1") + sight
}

#[test]
fn a_run_moves_between_the_cpu_and_the_ops_of_a_gpu() {
    for sight in ["", SIGHT] {
        let folder = prepared();
        folder.write("c.toml", small_steps(sight));
        let train =
            |rest: &str| folder.json(&format!("train c.toml --data data --steps 10 {rest}"));
        train("--out fused");
        train("--out moved --plain --stop-at 3");
        train("--out moved --resume --stop-at 5");
        let outcome = train("--out moved --resume --plain --precision bf16");
        assert_alike(&folder, ["fused", "moved"], 0.05);
        assert!((0.0..1.0).contains(&number(&outcome["data_wait"])));
        let exact = number(&folder.json("entropy data --model moved")["bits_per_ply"]);
        let rounded = number(&outcome["validation_bits"]);
        assert!(rounded != exact && (rounded - exact).abs() < 0.005, "{rounded} {exact}");
    }
}

#[test]
fn the_check_of_a_card_compares_gradients_and_trains() {
    let folder = Folder::new();
    folder.write("c.toml", small_steps(SIGHT));
    let figures = folder.json("bench gpu c.toml --device cpu --minutes 0.005");
    let [single, half] = [0, 1].map(|at| number(&figures["gradients"][at]["gradient_error"]));
    assert!(single < 1e-3 && half > single && number(&figures["plies_per_second"]) > 0.0);
    assert!((1.0..8.0).contains(&number(&figures["validation_bits"])));
}

#[test]
fn a_table_predicted_in_batches_keeps_its_rows_and_their_errors() {
    let folder = Folder::new();
    let rows = ["e4 e5,1200", "e4 e4,1500", "d4,9999", "d4 d5 c4,2200", "e4 e5,2000"];
    folder.write("t.csv", format!("moves,elo\n{}", (rows.join("\n") + "\n").repeat(60)));
    let [exact, batched] = ["", " --plain"].map(|flag| {
        let table = folder.text(&format!("predict --positions t.csv --think --json{flag}"));
        table
            .lines()
            .map(|it| serde_json::from_str(it).unwrap())
            .collect::<Vec<serde_json::Value>>()
    });
    assert_eq!((exact.len(), batched.len()), (300, 300));
    for (exact, batched) in exact.iter().zip(&batched) {
        assert_eq!(
            (&exact["error"], &exact["top_move"]),
            (&batched["error"], &batched["top_move"])
        );
        let [exact, batched] =
            [exact, batched].map(|it| it["top_probability"].as_f64().unwrap_or(0.0));
        assert!((exact - batched).abs() < 1e-4);
    }
}
