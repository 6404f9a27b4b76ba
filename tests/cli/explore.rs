//! `explore`

use serde_json::Value;

use super::{Folder, number};

fn of<'a>(found: &'a Value, san: &str) -> &'a Value {
    found["moves"].as_array().unwrap().iter().find(|it| it["san"] == san).unwrap()
}

#[test]
fn the_table_joins_the_model_and_the_book() {
    let folder = Folder::new();
    let found = folder.json("explore --moves e4 --elo 1200 --nodes 300");
    let predicted = folder.json("predict --moves e4 --elo 1200");
    assert_eq!(of(&found, "c5")["probability"], of(&predicted, "c5")["probability"]);
    assert_eq!(of(&found, "c5")["by_rating"][2], of(&predicted, "c5")["probability"]);
    let book = folder.json("book show --moves e4");
    assert_eq!(of(&found, "c5")["book"]["games"], of(&book, "c5")["games"]);
    let practical = found["moves"].as_array().unwrap().iter().map(|it| -number(&it["practical"]));
    assert!(practical.len() == 20 && practical.is_sorted());
}

#[test]
fn a_trap_is_marked_from_both_sides_and_works_less_on_the_strong() {
    let folder = Folder::new();
    let [weak, strong] = [700, 2400].map(|elo| {
        let found = folder
            .json(&format!("explore --moves e4_e5_Bc4_Nc6 --white-elo 1500 --black-elo {elo}"));
        number(&of(&found, "Qh5")["practical"]) - number(&of(&found, "Qh5")["objective"])
    });
    assert!(weak > strong + 0.03, "{weak} {strong}");
    let line = "e4_e5_Nf3_Nc6_Bc4";
    let before = folder.json(&format!("explore --moves {line}_Nd4_Nxe5 --elo 900"));
    assert_eq!(of(&before, "Qg5")["sets_trap"], true);
    let after = folder.json(&format!("explore --moves {line}_Nd4_Nxe5_Qg5 --elo 900"));
    assert_eq!(of(&after, "Nxf7")["is_trap"], true);
    assert!(number(&after["sharpness"]["white"]) > 0.4);
}

#[test]
fn moves_that_end_the_game_score_exactly() {
    let folder = Folder::new();
    let found = folder.json("explore --fen 7k/8/6K1/8/8/8/8/5Q2_w --nodes 300");
    assert_eq!(
        [&found["moves"][0]["san"], &of(&found, "Qf7")["best_reply"]],
        [&"Qf8#".into(), &Value::Null]
    );
    assert_eq!([&of(&found, "Qf8#")["mate"], &of(&found, "Qf7")["score"]], [1, 0]);
    assert_eq!([&of(&found, "Qf8#")["practical"], &of(&found, "Qf7")["practical"]], [1.0, 0.5]);
    assert_eq!(folder.text("explore --moves f3_e5_g4_Qh4"), "the game is over: checkmate\n");
}

#[test]
fn a_move_that_loses_by_force_never_comes_first() {
    let folder = Folder::new();
    for (moves, trap) in [
        ("e4_e5_Nf3_Nc6_Bc4_Bc5", "Bxf7+"),
        ("e4_e5_Bc4_Nc6_Qh5_g6_Qf3_Nd4", "Qxf7#"),
        ("d4_e5_dxe5_Nc6_Nf3_Qe7_Bf4_Qb4+_Bd2_Qxb2", "Bc3"),
    ] {
        let found = folder.json(&format!("explore --moves {moves} --elo 700"));
        let all = found["moves"].as_array().unwrap();
        let best = all.iter().map(|it| number(&it["objective"])).fold(0.0, f64::max);
        assert!(
            all[0]["is_sound"] == true && number(&all[0]["objective"]) > best - 0.08,
            "{moves}"
        );
        assert_eq!(of(&found, trap)["is_sound"], trap.ends_with('#'), "{moves}");
    }
}
