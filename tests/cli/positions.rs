//! Tables of positions.

use serde_json::Value;

use super::{Folder, number};

const FEN: &str = "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3";

fn rows(folder: &Folder, table: &str, flags: &str) -> Vec<Value> {
    folder.write("table", table);
    let text = folder.text(format!("predict --positions table --json {flags}").trim_end());
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_predicted(folder: &Folder, row: &Value, flags: &str) {
    let alone = folder.json(&format!("predict {flags}"));
    for legal in alone["moves"].as_array().unwrap() {
        assert_eq!(
            row["probabilities"][legal["uci"].as_str().unwrap()],
            legal["probability"],
            "{row}"
        );
    }
    assert_eq!(row["top_move"], alone["moves"][0]["uci"]);
}

#[test]
fn every_format_gives_what_one_position_does() {
    let (folder, fen) = (Folder::new(), format!("--fen {}", FEN.replace(' ', "_")));
    for table in [
        format!("id,FEN\n7,{FEN}\n"),
        format!("\u{FEFF}My positions\r\n\r\nid;fen;elo\r\n7;\"{FEN}\";\r\n"),
        format!("fen\n{FEN}"),
        format!("#,fen\n1,{FEN}"),
        format!("note,fen\n\"one\nsharp, but fine\",{FEN}"),
        format!("{{\"fen\": \"{FEN}\", \"elo\": NaN}}\n"),
        format!("{{\"fen\": \"{FEN}\", \"elo\": null}}\n"),
        format!("# a suite\n{FEN} bm Bb5; id \"a, b\";\n"),
    ] {
        let rows = rows(&folder, &table, "--elo 1400");
        assert_eq!(rows.len(), 1, "{table}");
        assert_predicted(&folder, &rows[0], &format!("{fen} --elo 1400"));
    }
    let table =
        "moves,elo,opponent_elo,time_control\ne4,1200.0,1900,60+0\n\"['e4', 'c5']\",2200,,\n";
    let rows = rows(&folder, table, "");
    assert_predicted(
        &folder,
        &rows[0],
        "--moves e4 --white-elo 1900 --black-elo 1200 --time-control 60+0",
    );
    assert_predicted(&folder, &rows[1], "--moves e4_c5 --elo 2200");
    assert_eq!(
        rows[0]["win"],
        folder.json("predict --moves e4 --white-elo 1900 --black-elo 1200 --time-control 60+0")["outcome"]
            ["0-1"]
    );
}

#[test]
fn nothing_in_a_row_is_passed_over_in_silence() {
    let (folder, fen) = (Folder::new(), FEN.replace(' ', "_"));
    let table = format!("fen\n{FEN} moves f1b5\n{FEN} 3. Bb5\n");
    for row in rows(&folder, &table, "") {
        assert_predicted(&folder, &row, &format!("--fen {fen} --moves Bb5"));
    }
    let table = r#"{"pgn": "[WhiteElo \"2400\"] [BlackElo \"2300\"] [TimeControl \"180+0\"] 1. e4", "move": 1}"#;
    let flags = "--moves e4 --white-elo 2400 --black-elo 2300 --time-control 180+0";
    assert_predicted(&folder, &rows(&folder, table, "--column move=none")[0], flags);
    assert_eq!(rows(&folder, "moves\ne4\n\"\"\nd4\n", "").len(), 3);
    assert!(rows(&folder, "{\"moves\": \"e4\"}\n{\"id\": 77\n", "")[1].to_string().contains("77"));
    for table in [format!("before;elo\n{FEN};1500\n"), format!("{FEN},1500\n{FEN},2400\n")] {
        folder.write("in.csv", table);
        folder.refuses("predict --positions in.csv", "--column fen=NAME");
    }
    let strays = rows(&folder, &format!("note,fen\n\"a,{FEN}\nb,{FEN}\n"), "");
    assert_eq!(
        [&strays[0]["note"], &strays[0]["error"]],
        ["\"a", "a quotation mark is not closed"]
    );
    assert_predicted(&folder, &strays[1], &format!("--fen {fen}"));
    let huge = "{\"moves\":\"e4\",\"id\":123456789012345678901234567890,\"x\":[1.10]";
    folder.write("in.json", format!("[{huge}}}]"));
    assert!(folder.text("predict --positions in.json").starts_with(huge));
}

#[test]
fn a_row_may_have_clocks_or_a_tier_and_gets_its_thinking_time() {
    let (folder, flags) =
        (Folder::new(), "--moves e4 --elo 1500 --time-control 180+0 --clocks 170,4");
    let pgn = "1. e4 {[%clk 0:02:50]}";
    for columns in [
        "white_clock,black_clock\ne4,170,0:00:04".into(),
        "clock,opponent_clock\ne4,4,170".into(),
        format!("clock\n{pgn},4"),
    ] {
        let table =
            format!("moves,{columns}").replace(pgn, &format!("\"[Event \"\"x\"\"] {pgn}\""));
        let row = &rows(&folder, &table, "--elo 1500 --time-control 180+0")[0];
        assert_predicted(&folder, row, flags);
        assert!(number(&row["expected_seconds"]) < 2.0);
    }
    assert_predicted(&folder, &rows(&folder, "moves,tier\ne4,A", "")[0], "--moves e4 --tier a");
}

#[test]
fn a_column_is_known_by_what_it_holds() {
    let (folder, board) = (Folder::new(), FEN.split(' ').next().unwrap());
    let blacks = format!("--fen {board}_b_KQkq_-");
    assert_predicted(
        &folder,
        &rows(&folder, &format!("fen,turn,castling\n{board},Black,KQkq"), "")[0],
        &blacks,
    );
    folder.write("bare.csv", format!("fen,turn\n{board},3"));
    assert!(folder.notes("predict --positions bare.csv").contains("taken for White's move"));
    let numbered = &rows(&folder, &format!("board,fen,move\n1,{FEN},3"), "")[0];
    assert!(numbered["top_move"].is_string() && numbered.get("move_probability").is_none());
    let opening =
        format!("pgn\tuci\tepd\n1. e4 e5 2. Nf3 Nc6\te2e4 e7e5 g1f3 b8c6\t{board} w KQkq -");
    assert_predicted(&folder, &rows(&folder, &opening, "")[0], "--moves e4_e5_Nf3_Nc6");
}

#[test]
fn a_puzzle_is_asked_after_its_first_move_and_its_rating_is_no_players() {
    let folder = Folder::new();
    let table = format!("PuzzleId,FEN,Moves,Rating,Themes\n0000a,{FEN},f3g5 d8g5 d2d4,900,short\n");
    let (row, asked) =
        (&rows(&folder, &table, "")[0], format!("--fen {} --moves Ng5", FEN.replace(' ', "_")));
    assert_predicted(&folder, row, &asked);
    assert!(
        row["move_probability"] == row["probabilities"]["d8g5"]
            && number(&row["move_probability"]) > 0.3
    );
    for trimmed in
        [format!("FEN,Moves,Rating\n{FEN},f3g5 d8g5,900"), format!("0000a,{FEN},f3g5 d8g5,900,75")]
    {
        assert_predicted(&folder, &rows(&folder, &trimmed, "")[0], &asked);
    }
    folder.write("in.csv", format!("PuzzleId,FEN,Rating\n0000a,{FEN},900"));
    folder.refuses("predict --positions in.csv", "puzzles need their Moves");
    assert_predicted(
        &folder,
        &rows(&folder, &table, "--column elo=Rating")[0],
        &format!("{asked} --elo 900"),
    );
}

#[test]
fn own_columns_stay_and_a_bad_row_says_why() {
    let folder = Folder::new();
    folder.write("in.csv", "note,moves,win,elo\n=1+1,e4,-3,\n\"a,\"\"b\",e5,,\nc,d4,,high\n");
    let notes = folder.notes("predict --positions in.csv --out out.csv --top 1");
    assert!(
        notes.contains("in.csv:3: ") && notes.contains("in.csv:4: \"high\" is not a rating"),
        "{notes}"
    );
    let written = String::from_utf8(folder.read("out.csv")).unwrap();
    let lines: Vec<_> = written.lines().collect();
    assert_eq!(
        lines[0],
        "note,moves,win,elo,top_move,top_san,top_probability,win_2,draw,loss,probabilities,error,white_elo_used,black_elo_used,expected_seconds"
    );
    assert!(lines[1].starts_with("'=1+1,e4,-3,,e7e5,e5,0.") && lines[1].matches(':').count() == 1);
    assert!(lines[2].starts_with("\"a,\"\"b\",e5,,,,,,,,,,") && lines.len() == 4);
    folder.refuses("predict --positions in.csv --out out.csv", "--overwrite");
    folder.refuses("predict --positions in.csv --out in.csv --overwrite", "would replace an input");
    folder.refuses("predict --positions in.csv --out out.xlsx", "name it .csv");
    folder.refuses("predict --positions in.csv --column fen=board", "no column \"board\"");
    folder.write("in.csv", "a,b\n1,2\n");
    folder.refuses("predict --positions in.csv", "no column of positions");
    folder.write("in.csv", "fen\nnone\n");
    folder.refuses("predict --positions in.csv --out none.csv", "no row has a position");
    assert!(!folder.path("none.csv").exists());
}
