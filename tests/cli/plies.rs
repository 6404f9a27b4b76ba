//! The table of plies. Its Parquet is tried in `tests/client`, with other readers.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Folder, number};

const GAME: &str = r#"[Site "https://lichess.org/abcd1234"][UTCDate "2024.03.01"][White "=Ann"]
[WhiteElo "1200"][BlackElo "1200"][TimeControl "180+2"]
1. Bc4 1-0
"#;

fn rows(folder: &Folder, command: &str) -> Vec<Value> {
    folder.text(&format!("{command} rows.ndjson --overwrite"));
    let text = String::from_utf8(folder.read("rows.ndjson")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_row_has_the_game_the_prediction_the_time_and_the_search() {
    let folder = Folder::new();
    let moves = "e4 {[%clk 0:03:00]} e5 {[%clk 0:03:00]} Bc4 {[%clk 0:02:55]} Nc6 {[%clk 0:03:01]} \
                 Qh5 {[%clk 0:00:50]} Nf6 {[%clk 0:03:00]} Qxf7# {[%clk 0:00:51]}";
    folder.write("one.pgn", GAME.replace("Bc4", moves));
    let (plain, searched) =
        (rows(&folder, "entropy one.pgn --csv"), rows(&folder, "annotate one.pgn --table"));
    for (plain, searched) in plain.iter().zip_eq(&searched) {
        assert!(plain.as_object().unwrap().iter().all(|(name, cell)| searched[name] == *cell));
    }
    let cells = |ply: usize, names: &str| {
        Value::from_iter(names.split(' ').map(|it| searched[ply - 1][it].clone()))
    };
    assert_eq!(
        cells(3, "game_id date player eco opening seconds_spent"),
        json!(["abcd1234", "2024-03-01", "=Ann", "C23", "Bishop's Opening", 7.0])
    );
    assert_eq!(cells(1, "seconds_spent time_bits verdict"), json!([null, null, null]));
    assert_eq!(cells(6, "verdict eval player"), json!(["Blunder", 100.0, null]));
    assert_eq!(cells(7, "best chances_lost"), json!(["Qxf7#", 0.0]));
    let [blunder, slow] = [&searched[5], &searched[4]];
    assert!(number(&blunder["expected_chances_lost"]) < number(&blunder["chances_lost"]) / 3.0);
    assert!(number(&blunder["blunder_chance"]) > number(&searched[0]["blunder_chance"]) + 0.03);
    assert!(number(&slow["time_bits"]) > 6.0 && number(&slow["expected_seconds"]) < 10.0);
    let alone = folder.json("predict --elo 1200 --time-control 180+2");
    let probabilities =
        alone["moves"].as_array().unwrap().iter().map(|it| number(&it["probability"]));
    assert!(
        (number(&plain[0]["entropy"]) + probabilities.map(|it| it * it.log2()).sum::<f64>()).abs()
            < 1e-5
    );
    assert_eq!([&plain[0]["win"], &plain[0]["fen"]], [&alone["outcome"]["1-0"], &alone["fen"]]);
    folder.text("entropy one.pgn --csv rows.tsv");
    assert!(String::from_utf8(folder.read("rows.tsv")).unwrap().contains("\twhite\t'=Ann\t1200\t"));
}

#[test]
fn the_parts_together_are_the_whole() {
    let folder = Folder::new();
    for choice in ["--games 12", "--last 12"] {
        let table = |flag: &str| rows(&folder, &format!("entropy games.pgn {choice}{flag} --csv"));
        let parts = [1, 2, 3].map(|part| table(&format!(" --part {part}/3")));
        let joined =
            parts.concat().into_iter().sorted_by_key(|row| row["game"].as_u64()).collect_vec();
        assert!(parts.iter().all(|part| !part.is_empty()) && joined == table(""));
        assert_eq!(joined.iter().map(|row| row["game_id"].as_str()).unique().count(), 12);
    }
    folder.refuses("entropy games.pgn --part 0/3", "K from 1 to N");
}
