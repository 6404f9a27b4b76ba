//! The one group of flags that chooses games.

use serde_json::json;

use super::Folder;

/// Ann has two accounts. Newest first, as Lichess exports them.
fn folder() -> Folder {
    let games = [
        ("Ann", "Bo", "2024.03.02", "60+0", "e4 e5 Nf3"),
        ("Cy", "ann2", "2024.03.01", "180+0", "d4 d5 c4 e6"),
        ("ANN2", "Di", "2024.02.01", "300+5", "c4 c5 g3 g6 Bg2"),
        ("Bo", "Cy", "2023.12.31", "1800+0", "Nf3 Nf6"),
        ("Di", "Ann", "2023.01.01", "1/259200", "e4 c5 Nf3 d6 d4 cxd4"),
        ("Ann", "Cy", "2022.01.01", "-", "b3"),
    ];
    let pgn = games.map(|(white, black, date, time, moves)| {
        format!("[White \"{white}\"]\n[Black \"{black}\"]\n[Date \"{date}\"]\n[TimeControl \"{time}\"]\n\n{moves} *\n\n")
    });
    let folder = Folder::new();
    folder.write("ann.pgn", pgn.concat());
    folder
}

#[test]
fn each_flag_chooses_its_games_and_moves() {
    let folder = folder();
    for (flags, games, plies) in [
        ("--player ann", 3, 2 + 3 + 1),
        ("--player ann --player Ann2", 5, 2 + 2 + 3 + 3 + 1),
        ("--player ann --player ann2 --color black", 2, 2 + 3),
        ("--color black", 5, 1 + 2 + 2 + 1 + 3),
        ("--speed bullet,rapid", 2, 3 + 5),
        ("--speed blitz --speed classical", 2, 4 + 2),
        ("--speed daily", 2, 6 + 1),
        ("--last 2", 2, 3 + 4),
        ("--until 2023 --last 2", 2, 2 + 6),
        ("--player ann --last 2", 2, 2 + 3),
        ("--time-from 500 --games 2", 2, 5 + 2),
    ] {
        let found = folder.json(&format!("entropy ann.pgn {flags}"));
        assert_eq!([&found["games"], &found["plies"]], [games, plies], "{flags}");
    }
    let prepared =
        folder.json("prepare ann.pgn --out data --keep all --speed daily,bullet --last 2");
    assert_eq!(prepared["skipped"], json!({ "other_speed": 3, "not_latest": 1 }));
    folder.refuses("faults ann.pgn --color white", "--color needs a --player");
    folder.refuses("faults ann.pgn --last 2000000", "at most 1000000");
}

#[test]
fn several_accounts_are_one_person() {
    let (folder, ann) = (folder(), "ann.pgn --player ann --player ann2");
    let review = folder.json(&format!("review {ann} --nodes 100 --elo 1500"));
    assert_eq!((&review["player"], &review["games"]), (&json!("Ann"), &json!(5)));
    let players = &folder.json(&format!("rate {ann}"))["players"];
    assert!(players.as_array().unwrap().len() == 1 && players[0]["games"] == 5, "{players}");
    let fitted = folder.json(&format!("fit {ann} --out ann"));
    assert_eq!((&fitted["name"], &fitted["games"]), (&json!("Ann"), &json!(5)));
    assert!(folder.list("ann").contains(&"calibration.json".into()));
}

#[test]
fn every_command_that_reads_games_has_all_the_flags() {
    let flags =
        "player color speed rated-from max-rating time-from since until games last encoding";
    for command in [
        "prepare",
        "entropy",
        "compare",
        "fit",
        "annotate",
        "review",
        "rate",
        "faults",
        "reveal",
        "book build",
        "calibrate",
        "levels",
        "tune evaluation",
        "tune ordering",
        "tune search",
    ] {
        let help = Folder::new().text(&format!("{command} --help"));
        assert!(flags.split(' ').all(|flag| help.contains(&format!("--{flag} <"))), "{help}");
    }
}

#[test]
fn text_in_another_encoding_is_read_when_named_and_never_rewritten_garbled() {
    let folder = Folder::new();
    folder.write(
        "old.pgn",
        b"[White \"\xC0\xED\xED\xE0\"]\n[Black \"Bo\"]\n\n1. e4 {\xE4\xE0} e5 *\n",
    );
    assert!(folder.notes("entropy old.pgn").contains("--encoding"));
    assert_eq!(folder.json("rate old.pgn")["players"][0]["name"], "");
    folder.refuses("annotate old.pgn", "old.pgn:1: cannot read: the text is not UTF-8");
    folder.refuses("rate old.pgn --player Анна", "--encoding");
    let annotated = folder.text("annotate old.pgn --nodes 0 --encoding windows-1251 --player Анна");
    assert!(annotated.contains("[White \"Анна\"]") && annotated.contains("да"), "{annotated}");
    folder.refuses("entropy old.pgn --encoding klingon", "no encoding");
    folder.write("t.csv", b"moves,note\ne4,caf\xE9\n");
    folder.refuses("predict --positions t.csv", "not UTF-8");
    assert!(folder.text("predict --positions t.csv --encoding latin1").contains("café"));
}
