//! Games in CSV and NDJSON. Parquet is tried in `tests/client`, with files from another writer.

use super::Folder;

const PGN: &str = r#"[White "Ann, A."]
[Black "Ben"]
[Result "0-1"]
[UTCDate "2021.03.04"]
[WhiteElo "1612"]
[BlackElo "1750"]
[TimeControl "180+2"]
[Termination "Normal"]

1. g4 {[%clk 0:03:00]} e6 {[%clk 0:03:00]} 2. f3 {[%clk 0:02:51]} Qh4# {[%clk 0:03:01]} 0-1
"#;

/// A shard's name holds its checksum.
fn shards(folder: &Folder, input: &str) -> Vec<String> {
    folder.text(&format!("prepare {input} --validation 0 --out data --overwrite"));
    folder.list("data")
}

#[test]
fn a_table_gives_what_the_same_games_give_in_pgn() {
    let folder = Folder::new();
    folder.write("one.pgn", PGN);
    let (expected, moves) = (shards(&folder, "one.pgn"), PGN.lines().last().unwrap());
    let csv = format!(
        "WHITE,black,Result,UTCDate,white_elo,Black Elo,TimeControl,Termination,Other,MoveText\r\n\
         \"Ann, A.\",Ben,0-1,2021-03-04,1612.0,\"1,750\",180+2,Normal,\"a\nb\",{moves}\r\n"
    );
    folder.write("one.csv", format!("\u{FEFF}{csv}"));
    folder.write("named", zstd::encode_all(csv.replace("MoveText", "Züge").as_bytes(), 1).unwrap());
    let player = |name, rating| serde_json::json!({ "user": { "name": name }, "rating": rating });
    let row = serde_json::json!({
        "variant": "standard", "createdAt": 1_614_850_000_000u64, "status": "mate", "winner": "black",
        "players": { "white": player("Ann, A.", 1612), "black": player("Ben", 1750) },
        "moves": "g4 e6 f3 Qh4#", "clocks": [18003, 18003, 17099, 18075],
        "clock": { "initial": 180, "increment": 2, "totalTime": 260 },
    });
    folder.write("one.ndjson", format!("{row}\n"));
    let cells = row.as_object().unwrap();
    let as_json = |cell: &serde_json::Value| match cell.as_str() {
        Some(text) => text.to_owned(),
        None => format!("\"{}\"", cell.to_string().replace('"', "\"\"")),
    };
    let lines = [cells.keys().cloned().collect::<Vec<_>>(), cells.values().map(as_json).collect()];
    folder.write("pandas.csv", lines.map(|line| line.join(",")).join("\n"));
    for input in ["pandas.csv", "one.csv", "named --column moves=züge", "one.ndjson"] {
        assert_eq!(shards(&folder, input), expected, "{input}");
    }
    assert_eq!(folder.text("annotate one.csv").matches("Qh4#").count(), 1);
    folder.refuses("entropy named", "--column moves=NAME. The columns are \"WHITE\", \"black\"");
    folder.refuses("entropy one.csv --column moves=san", "no column \"san\"");
}

#[test]
fn a_bad_row_costs_its_own_game_and_another_kind_of_file_is_refused() {
    let folder = Folder::new();
    folder.write("rows.csv", "white,moves\nAnn,e4 e5\nBen, B.,d4\nCy,e5\nDi,\nEd,c4\n");
    folder.write("rows.ndjson", "{\"moves\":\"e4\"}\n{\"moves\":\"d4\n{\"moves\":\"c4\"}\n");
    folder.write("quote.csv", "moves,note\ne4,Ann\nc4,\"Cy\nb3,Di\n");
    folder.write("joined", "{\"moves\":\"e4\"}\n{\"moves\":\"d{\"moves\":\"c4\"}\n");
    for (file, place, skipped) in [
        ("quote.csv", "quote.csv:3", r#"{"bad_row":1}"#),
        ("joined", "joined:2", r#"{"bad_row":1}"#),
        ("rows.csv", "rows.csv:3", r#"{"bad_row":1,"illegal_move":1,"no_moves":1}"#),
        ("rows.ndjson", "rows.ndjson:2", r#"{"bad_row":1}"#),
    ] {
        let prepare = format!("prepare {file} --out data --overwrite");
        let figures = folder.json(&prepare);
        assert_eq!(
            (figures["kept"].as_u64(), figures["skipped"].to_string()),
            (Some(2), skipped.into())
        );
        assert!(folder.notes(&prepare).contains(&format!("{place}: skipped (bad_row)")));
    }
    folder.write("two.csv", "moves,note\ne4,\"good\nd4,fine\nc4,on a 20\"\n");
    assert_eq!(folder.json("entropy two.csv")["games"], 2);
    folder.write("titled", "# Games\n{\"moves\":\"e4\"}\n");
    assert_eq!(folder.json("entropy titled")["games"], 1);
    folder.write("picture", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR 1. e4");
    folder.refuses("entropy picture", "picture: this is a binary file of another kind");
}
