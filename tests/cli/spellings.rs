//! Games as other sites, programs and countries write them.

use serde_json::{Value, json};

use super::Folder;

const NAMES: &str = "[White \"Ann\"]\n[Black \"Ben\"]\n";
const AFTER_NC6: &str = "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3";

/// Their names hold their checksums.
fn shards(folder: &Folder, text: impl AsRef<[u8]>) -> Vec<String> {
    folder.write("in", text);
    folder.text("prepare in --validation 0 --out data --overwrite");
    folder.list("data")
}

#[test]
fn another_spelling_is_the_same_game() {
    let folder = Folder::new();
    let odds = "[FEN \"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/R1BQKBNR w KQkq - 0 1\"] 1. e4";
    let promotes = "1. e4 d5 2. exd5 c6 3. dxc6 Nf6 4. cxb7 e6 5. bxa8=Q Be7";
    for (usual, other) in [
        ("1. e4 e5 2. Nf3 Nc6 3. d4 exd4", "1. e4 e5 2. Pf3 Pc6 3. d4 exd4"),
        ("1. e4 e5 2. Nf3 Nc6 3. Bb5", "1. e4 e5 2. Sf3 Sc6 3. Lb5N"),
        ("1. e4 e5 2. Nf3 Nc6", "1. е4 е5 2. Кf3 Кс6"),
        ("1. e4 e5 2. f3 c6", "1. Pe4 Pe5 2. Pf3 Pc6"),
        ("1. Nf3 e5 2. e4 Ke7 3. Bb5 Qe8", "1. Cf3 e5 2. e4 Re7 3. Fb5 De8"),
        ("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5", "1. e4 e5 2. nf3 nc6 3. bc4 bc5"),
        ("1. e4 e5 2. Nf3 Nc6", "1. e4 e5 2. Nf3 $14. Nc6 3. --"),
        (promotes, &promotes.replace("=Q", "(Q)")),
        (odds, &format!("[Variant \"Odds Chess\"] {odds}")),
        ("[Date \"2014.12.25\"] 1. e4", "[Date \"25-Dec-2014\"] 1. e4"),
        ("[Date \"2014.12.25\"] 1. e4", "[Date \"25122014\"] 1. e4"),
        ("[TimeControl \"1/259200\"] 1. e4", "[TimeControl \"3 days per move\"] 1. e4"),
    ] {
        let [usual, read] = [usual, other].map(|it| shards(&folder, format!("{NAMES}{it} 1-0\n")));
        assert_eq!(read, usual, "{other}");
    }
    folder.write("in", "1. e4 e5 2. Sf3 Sc6 3. Lb6 *");
    folder.refuses("entropy in", "is illegal at white's move 3");
}

#[test]
fn json_is_read_in_any_layout_and_its_fen_may_be_the_last_position() {
    let (folder, pgn) = (Folder::new(), format!("{NAMES}\n1. e4 e5 2. Nf3 Nc6 1-0\n"));
    let game = json!({ "pgn": pgn, "fen": AFTER_NC6, "initial_setup": "", "rules": "chess" });
    let (expected, month) = (shards(&folder, &pgn), json!({ "games": [game] }));
    for text in [
        format!("{game}"),
        format!("{game:#}"),
        format!("{month}"),
        format!("{month:#}"),
        format!("[{game}]"),
    ] {
        assert_eq!(shards(&folder, &text), expected, "{text}");
    }
    let wrapped = format!(r#"{{"count":1,"games":[{game}],"meta":{{"next":{{"moves":"d4"}}}}}}"#);
    assert_eq!(shards(&folder, wrapped), expected);
    folder.write("in", r#"[{"moves":"e4","white_elo":NaN},{"moves":"d"4"},{"moves":"c4"}]"#);
    folder.refuses("entropy in", "in:2: cannot read: the JSON is cut off");
    assert_eq!(folder.json("entropy in --games 1")["games"], 1);
}

#[test]
fn a_table_may_be_as_a_spreadsheet_or_python_saves_it() {
    let folder = Folder::new();
    let expected = shards(&folder, "[Date \"2024.03.20\"][WhiteElo \"1703\"] 1. e4 *");
    for table in [
        "```csv\ndate,white_elo,moves\n45371,1.703E+03,e4\n```\n",
        "// mine\n{\"date\": \"2024-03-20\", \"white_elo\": 1703, \"black_elo\": NaN, \"moves\": \"e4\",}",
    ] {
        assert_eq!(shards(&folder, table), expected, "{table}");
    }
}

#[test]
fn lichesss_own_engine_is_a_bot() {
    let folder = Folder::new();
    folder.write("a.pgn", "[Black \"lichess AI level 3\"] 1. e4 *\n[Black \"Ben\"] 1. d4 *");
    folder.write(
        "b.json",
        json!({ "players": { "white": { "aiLevel": 3 } }, "moves": "c4" }).to_string(),
    );
    assert_eq!(folder.json("prepare a.pgn b.json --out data")["skipped"], json!({ "bot": 2 }));
    let mut build = folder.command("book build a.pgn b.json --keep all --out b.book");
    assert!(String::from_utf8_lossy(&build.output().unwrap().stderr).contains("(bot)"));
}

#[test]
fn text_in_another_encoding_is_never_rewritten_garbled() {
    let folder = Folder::new();
    folder.write("in", b"[White \"\xC0\xED\xED\xE0\"] 1. e4 {\xF5\xEE\xE4} *");
    folder.refuses("annotate in", "--encoding");
    let written = folder.text("annotate in --encoding windows-1251");
    assert!(written.contains("\"Анна\"") && written.contains("{ход}"), "{written}");
}

#[test]
fn a_repertoire_is_for_the_side_that_its_study_faces_and_may_have_null_moves() {
    let folder = Folder::new();
    folder.write("in", "[White \"Ann\"] 1. d4 d5 *\n[Black \"Ann\"] 1. e4 c6 2. d4 e6 *\n");
    for (study, expected) in [
        (
            "[Orientation \"black\"] 1. e4 c6 2. d4 (2. Z0 d5 (2... a6)) d5 *",
            json!([[2, ["d7d5"]]]),
        ),
        (
            "1. e4 -- (1... c5 2. d4) (1... e5 2. Sf3) *",
            json!([[1, ["e2e4"]], [2, ["c7c5", "e7e5"]]]),
        ),
    ] {
        folder.write("study", study);
        let review = folder.json("review in --player Ann --repertoire study");
        let departures = review["repertoire"].as_array().unwrap().iter();
        let seen: Value = departures.map(|it| json!([it["game"], it["expected"]])).collect();
        assert_eq!(seen, expected);
    }
}
