//! `scout`

use serde_json::{Value, json};

use super::{Folder, number};

/// Bo has Black. He mostly answers 1. e4 with 1... e5, and always falls for the same mate.
fn with_games() -> Folder {
    let lines = [
        "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0",
        "1. e4 e5 2. Nf3 Nc6 0-1",
        "1. e4 c6 2. d4 d5 0-1",
        "1. d4 d5 1/2-1/2",
    ];
    let game = |day: usize| {
        let tags = format!(
            "[White \"w{day}\"][Black \"<Bo>\"][BlackElo \"900\"][Date \"2024.01.{day:02}\"]"
        );
        format!("{tags}\n{}\n\n", lines[day % 4])
    };
    let folder = Folder::new();
    folder.write("bo.pgn", (1..=24).map(game).collect::<String>());
    folder
}

const SCOUT: &str = "scout bo.pgn --color black --nodes 100 --positions 16";

/// Each move, with the chance of the position before it.
fn walk(first: &Value, before: f64) -> Vec<(&Value, f64)> {
    let all = first.as_array().unwrap().iter();
    all.flat_map(|it| [(it, before)].into_iter().chain(walk(&it["replies"], number(&it["chance"]))))
        .collect()
}

#[test]
fn the_tree_has_their_games_and_stays_within_its_size() {
    let folder = with_games();
    let found = folder.json(SCOUT);
    let all = walk(&found["tree"], 1.0);
    assert!((15..=16).contains(&all.len()));
    for (it, before) in &all {
        assert!((number(&it["chance"]) - before * number(&it["probability"])).abs() < 1e-9);
    }
    let reply = &found["tree"][0]["replies"][0];
    let expected = json!({ "moves": "1. e4 e5", "games": 12, "score": 0.5, "last_played": "2024.01.24", "is_theirs": true, "basis": "games" });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&reply[key], value));
    assert_eq!(reply["opening"]["name"], "King's Pawn Game");
    assert!((0.5..0.8).contains(&number(&reply["probability"])));
    assert_eq!(
        [&found["misplayed"][0]["mistake"]["played"], &found["misplayed"][0]["misplayed"]],
        [&json!("g8f6"), &json!(6)]
    );
}

#[test]
fn a_repertoire_has_holes_and_its_losing_move_is_not_recommended() {
    let folder = with_games();
    folder.write("mine.pgn", "1. e4 e5 2. Ba6 bxa6 3. Nf3 *");
    let command = format!("{SCOUT} --repertoire mine.pgn --out prep.pgn --html prep.html");
    let found = folder.json(&command);
    let hole =
        found["holes"].as_array().unwrap().iter().find(|it| it["moves"] == "1. e4 c6").unwrap();
    assert!(
        hole["games"] == 6
            && number(&hole["chance"]) > 0.15
            && number(&hole["recommendation"]["objective"]) > 0.45
    );
    assert!(found["holes"].as_array().unwrap().iter().map(|it| -number(&it["chance"])).is_sorted());
    assert_eq!(found["tree"][0]["replies"][0]["replies"][0]["san"], "2. Ba6");
    let (first, second) = (&found["plan"][0], &found["plan"][0]["replies"][0]["replies"][0]);
    assert_eq!([&first["basis"], &second["basis"]], ["repertoire", "recommended"]);
    assert!(
        number(&second["recommendation"]["practical"])
            > number(&second["recommendation"]["objective"])
    );

    assert_eq!(second["recommendation"]["replaces"], json!(["2. Ba6"]));

    let page = String::from_utf8(folder.read("prep.html")).unwrap();
    assert!(page.contains("Holes in your repertoire") && !page.contains("<Bo>"));
    assert!(page.contains("After 1. e4 e5, 2. Ba6 gives too much away; play 2. "));
    // What it writes is a repertoire in turn.
    folder.text("review bo.pgn --nodes 10 --repertoire prep.pgn");
    folder.refuses(&command, "--overwrite");
    assert!(
        folder.text(&format!("{command} --overwrite")).contains("1. e4 c6 (Caro-Kann Defense)")
    );
}

#[test]
fn what_cannot_be_scouted_is_said() {
    let folder = with_games();
    folder.refuses("scout bo.pgn", "--color");
    folder.refuses(&format!("{SCOUT} --last 3"), "has 3 with black");
    let crowd = (0..9).map(|it| format!("[White \"w{it}\"][Black \"b{it}\"] 1. e4 e5 *\n"));
    folder.write("club.pgn", crowd.collect::<String>());
    folder.refuses("scout club.pgn --color black", "with --player");
    folder.refuses("scout bo.pgn --color white --player <Bo>", "other_colour");
    folder.refuses("scout bo.pgn --color black --positions 5000", "3000");
    folder.write("black.pgn", "[Orientation \"black\"]\n\n1. e4 c5 *");
    folder.refuses(&format!("{SCOUT} --repertoire black.pgn"), "no line for white");
}

#[test]
fn the_count_is_of_their_games_with_that_colour_and_a_hole_counts_every_way_to_it() {
    let game = |day: usize| {
        let sides = ["[White \"Bo\"][Black \"b{}\"]", "[White \"w{}\"][Black \"Bo\"]"];
        let moves = ["1. d4 e6 2. c4 Nf6", "1. d4 Nf6 2. c4 e6"][day / 2 % 2];
        let tags = sides[day % 2].replace("{}", &day.to_string());
        format!("{tags}[Date \"2024.01.{day:02}\"] {moves} *\n")
    };
    let folder = Folder::new();
    folder.write("bo.pgn", (1..=24).map(game).collect::<String>());
    folder.write("mine.pgn", "1. d4 e6 (1... Nf6 2. c4) 2. c4 *");
    let found = folder.json(&format!("{SCOUT} --last 8 --repertoire mine.pgn"));
    assert_eq!([&found["games"], &found["earlier_games"], &found["holes"][0]["games"]], [8, 4, 8]);
}
