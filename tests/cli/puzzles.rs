//! `puzzles`

use std::fs::File;

use serde_json::json;

use super::{Folder, number, succeeded};

/// Bo allows a mate, which Ann misses. In the second game he allows a fork.
const GAMES: &str = r#"[Site "https://lichess.org/abcdefgh"][White "Ann"][Black "Bo"]
1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. d3 Nxh5 0-1

[White "Ann"][Black "Bo"][FEN "r5k1/5pp1/7p/3N4/8/6PP/5P1K/8 b - - 0 30"]
30... Rc8 31. Ne7+ Kf8 32. Nxc8 1-0
"#;
const MATE: &str = "r1bqkbnr/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR b KQkq - 3 3,g8f6 h5f7";
const SACRIFICE: &str = "6k1/5p2/2q5/6N1/8/8/8/6KR b - - 0 40,c6d6 h1h8 g8h8 g5f7 h8g7 f7d6";

fn with_games() -> Folder {
    let folder = Folder::new();
    folder.write("ann.pgn", GAMES);
    folder
}

#[test]
fn puzzles_come_as_lichess_writes_them() {
    let folder = with_games();
    let table = folder.text("puzzles ann.pgn --player Ann");
    let rows: Vec<Vec<_>> = table.lines().map(|it| it.split(',').collect()).collect();
    assert_eq!(
        rows[0].join(","),
        "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags"
    );
    assert_eq!((rows.len(), rows[1][1..3].join(",")), (3, MATE.into()));
    assert_eq!(
        rows[1][7..],
        ["mate mateIn1 oneMove opening", "https://lichess.org/abcdefgh#6", "Bishops_Opening"]
    );
    assert!(
        rows[2][2].starts_with("a8c8 d5e7 g8")
            && rows[2][2].ends_with(" e7c8")
            && rows[2][7].contains("fork"),
        "{table}"
    );

    let both = folder.json("puzzles ann.pgn");
    let found: Vec<_> = both["puzzles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["motifs"][0], it["was_found"]]))
        .collect();
    assert_eq!(found, [json!(["mateIn1", false]), json!(["fork", true])]);
    assert_eq!(folder.json("puzzles ann.pgn --threads 1"), both);
    assert_eq!(
        folder.json("puzzles ann.pgn --motif pin,fork")["puzzles"],
        json!([both["puzzles"][1]])
    );
    assert_eq!(folder.json("puzzles ann.pgn --difficulty 2000-3000")["puzzles"], json!([]));

    folder.write("ours.csv", &table);
    let rated = folder.text("puzzles ours.csv");
    assert!(
        rated.lines().nth(1).unwrap().ends_with(&format!(",{},mateIn1", rows[1][3])),
        "{rated}"
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_loses_no_game() {
    use std::io::Write;

    let folder = with_games();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(GAMES.as_bytes()).unwrap();
    drop(writer);
    let piped = folder.command("puzzles /dev/stdin --nodes 5000").stdin(reader).output();
    assert_eq!(succeeded(piped.unwrap()), folder.text("puzzles ann.pgn --nodes 5000"));
}

#[test]
fn only_our_own_files_are_replaced() {
    let folder = with_games();
    for name in ["out.csv", "out.pgn"] {
        let command = format!("puzzles ann.pgn --nodes 5000 --motif mateIn1 --out {name}");
        folder.text(&command);
        folder.refuses(&command, "--overwrite");
        folder.text(&format!("{command} --overwrite"));
    }
    assert!(
        String::from_utf8(folder.read("out.pgn")).unwrap().contains("{White to move.}\n4. Qxf7#\n")
    );
    folder.write("theirs.csv", format!("PuzzleId,FEN,Moves\n00abc,{MATE}\n"));
    folder.refuses("puzzles ann.pgn --out theirs.csv --overwrite", "never replaced");
    folder.refuses("puzzles theirs.csv --out theirs.csv --overwrite", "an input");
    folder.refuses("puzzles ann.pgn --out out.txt", ".csv or .pgn");
    folder.refuses("puzzles ann.pgn --motif frok", "hangingPiece, fork");
    folder.refuses("puzzles ann.pgn --difficulty 1700-1400", "1400-1700");
}

#[test]
fn a_table_gets_its_difficulty_from_the_moves_alone() {
    let folder = Folder::new();
    folder.write("bare.csv", format!("fen,moves\n{MATE}\n{SACRIFICE}\n"));
    folder.write("told.csv", format!("PuzzleId,FEN,Moves,Rating,Themes\na,{MATE},2900,pin\nb,{SACRIFICE} e1e2,1,\nc,{SACRIFICE},400,mate\n"));
    let added = |text: String| -> Vec<serde_json::Value> {
        let rows = text.lines().map(|it| serde_json::from_str::<serde_json::Value>(it).unwrap());
        rows.map(|it| json!([it["difficulty"], it["motifs"]])).collect()
    };
    let (bare, told) = (
        added(folder.text("puzzles bare.csv --json")),
        added(folder.text("puzzles told.csv --json")),
    );
    assert_eq!(told, [bare[0].clone(), json!([null, null]), bare[1].clone()]);
    assert_eq!([&bare[0][1], &bare[1][1]], ["mateIn1", "fork deflection attraction sacrifice"]);
    assert!(
        number(&bare[0][0]) < 1000.0 && number(&bare[1][0]) > number(&bare[0][0]) + 300.0,
        "{bare:?}"
    );
    assert!(folder.notes("puzzles told.csv").contains("told.csv:3: "));
    assert_eq!(added(folder.text("puzzles told.csv --json --motif fork")), bare[1..]);
    let piped = folder
        .command("puzzles - --json")
        .stdin(File::open(folder.path("bare.csv")).unwrap())
        .output();
    assert_eq!(added(succeeded(piped.unwrap())), bare);
    folder.write("named.csv", format!("start,line\n{MATE}\n{SACRIFICE}\n"));
    let named = "puzzles named.csv --json --column fen=start --column moves=line";
    assert_eq!(added(folder.text(named)), bare);
    folder.write("san.csv", format!("fen,moves\n{}\n", MATE.replace("g8f6 h5f7", "Nf6 Qxf7#")));
    assert_eq!(added(folder.text("puzzles san.csv --json")), bare[..1]);

    folder.write("ann.pgn", GAMES);
    folder.write("odd.csv", format!("fen,moves\n{}\n", SACRIFICE.replace(" f7d6", "")));
    folder.refuses("puzzles odd.csv --out no.csv", "starts with the opponent's move");
    folder.refuses("puzzles bare.csv --motif pin --out no.csv", "no puzzle has such");
    assert!(!folder.path("no.csv").exists());
    folder.refuses("puzzles ann.pgn bare.csv", "bare.csv holds puzzles and ann.pgn does not");
    folder.refuses("puzzles told.csv --player Ann", "holds puzzles");
}

#[test]
fn the_difficulty_can_be_fitted_again() {
    let folder = Folder::new();
    folder.write("rated.csv", format!("FEN,Moves,Rating\n{MATE},1300\n{SACRIFICE},1700\n"));
    assert!(
        number(&folder.json("tune difficulty rated.csv --out new.safetensors")["error"]) < 100.0
    );
    folder.write("bad.csv", format!("FEN,Moves,Rating\n{MATE},hard\n"));
    folder.refuses("tune difficulty bad.csv --out new.safetensors --overwrite", "bad.csv: line 2");
}
