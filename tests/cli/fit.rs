use super::{Folder, number};

/// Games of a player who always opens oddly, newest first as exports are.
fn export(folder: &Folder) -> Vec<String> {
    let sampled = folder.text(
        "sample --games 15 --seed 2 --elo 1400 --time-control 60+1 --moves a4_e5_Ra3 --max-plies 16 --temperature 1",
    );
    let games = sampled.split_inclusive("[Event").skip(1).zip((1..=15).rev()).map(|(game, day)| {
        format!("[Event{}", game.trim_end_matches("[Event"))
            .replace("????.??.??", &format!("2024.03.{day:02}"))
            .replace("[White \"plywood\"]", "[White \"Odd Opener\"]")
            .replace("WhiteElo \"1400", &format!("WhiteElo \"{}", 1400 + day))
    });
    games.collect()
}

#[test]
fn fitting_learns_a_habit_and_writes_a_model_that_commands_take() {
    let folder = Folder::new();
    let games = export(&folder);
    folder.write("mine.pgn", games.concat() + &games[7]);
    let report = folder.json("fit mine.pgn games.pgn --player odd_OPENER --out me");
    assert_eq!(
        ["games", "duplicates", "held_out_games", "rating"].map(|key| report[key].clone()),
        [15, 1, 3, 1408]
    );
    assert_eq!(report["name"], "Odd Opener");
    assert!(number(&report["bits_after"]) < number(&report["bits_before"]) - 0.3, "{report}");

    folder.write("latest.pgn", games[..3].concat());
    let figures =
        folder.json("entropy latest.pgn --player odd_opener --model me --against built-in");
    let [before, after] = ["bits_before", "bits_after"].map(|key| number(&report[key]));
    let (against, interval) = (&figures["against"], &figures["against"]["gain_interval"]);
    // The held-out games were learned after the report's figures were measured.
    assert!(number(&figures["bits_per_ply"]) < after);
    assert!((number(&against["bits_per_ply"]) - before).abs() < 1e-9);
    assert!((number(&interval[0])..number(&interval[1])).contains(&number(&against["gain"])));
    let same = folder.json("entropy latest.pgn --model me --against me");
    assert_eq!(same["against"]["gain_interval"], serde_json::json!([0.0, 0.0]));
    let sampled = folder.text("sample --model me --max-plies 2");
    assert!(sampled.contains("[WhiteElo \"1408\"]") && sampled.contains("[TimeControl \"60+1\"]"));
    folder.refuses("fit mine.pgn --player odd_opener --out me", "--overwrite");
    folder
        .refuses("fit mine.pgn --player odd_opener --out me --model me --overwrite", "must differ");
    let own = plywood::Model::open(folder.path("me")).unwrap().predict(&Default::default(), None);
    let told = folder.json("predict --model me --elo 1408 --time-control 60+1");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&serde_json::to_string(&own.unwrap()).unwrap())
            .unwrap(),
        told["moves"]
    );
    folder.text("fit mine.pgn --player odd_opener --out me --overwrite --seed 1 --model built-in");
    assert_eq!(
        folder.list("me"),
        [
            "calibration.json",
            "config.json",
            "model.safetensors",
            "think.safetensors",
            "tokenizer.json"
        ]
    );
    folder.refuses("fit mine.pgn --player nobody --out other", "\"Odd Opener\" (16)");
}

#[test]
fn a_fit_keeps_the_chances_of_winning() {
    let folder = Folder::new();
    folder.write("mine.pgn", export(&folder).concat());
    assert!(number(&folder.json("fit mine.pgn --player odd_opener --out me")["passes"]) > 0.0);
    for moves in ["_", "a4_e5", "a4_e5_Ra3"] {
        let [own, base] = ["me", "built-in"].map(|model| {
            let told = format!("--model {model} --moves {moves} --elo 1400 --time-control 60+1");
            number(&folder.json(&format!("predict {told}"))["outcome"]["1-0"])
        });
        assert!((own - base).abs() < 0.03, "{moves}: {own} {base}");
    }
}

#[test]
fn a_fit_that_does_not_help_leaves_the_weights_alone() {
    let folder = Folder::new();
    // One day's games, newest first. In the very latest the player never moved.
    let game = |hour: u32| {
        let side = if hour == 11 { "Black" } else { "White" };
        let first_move = if hour == 10 { "e4" } else { "a4" };
        format!(
            "[{side} \"me\"][Date \"2024.01.01\"][UTCTime \"{hour}:00:00\"] 1. {first_move} *\n"
        )
    };
    folder.write("mine.pgn", (2..=11).rev().map(game).collect::<String>());
    let report = folder.json("fit mine.pgn --player me --out me");
    assert_eq!((&report["passes"], &report["bits_after"]), (&0.into(), &report["bits_before"]));
    assert_eq!(folder.text("predict --model me"), folder.text("predict"));
}

#[test]
fn a_fitted_model_plays_what_its_player_plays_now() {
    let folder = Folder::new();
    let game = |year: u32| {
        let moves = if year > 2024 { "c5 2. Nf3 d6" } else { "c6 2. d4 d5" };
        // One game before the held-out ones shows the change.
        format!("[Black \"me\"][Date \"{year}.01.01\"] 1. e4 {moves} *\n")
    };
    folder.write("mine.pgn", (1990..2035).map(game).collect::<String>());
    assert_eq!(folder.json("fit mine.pgn --player me --out me")["held_out_games"], 9);
    let moves = &folder.json("predict --model me --moves e4")["moves"];
    assert!(moves[0]["san"] == "c5" && number(&moves[0]["probability"]) > 0.6, "{moves}");
}
