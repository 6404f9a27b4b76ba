//! `review`

use serde_json::{Value, json};

use super::{Folder, number};

const MATED: &str = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0";
const SAFE: &str = "1. e4 e5 2. Bc4 Nc6 3. Qh5 g6 0-1";
/// Nobody else gives the queen away either.
const SLIP: &str = "1. d4 e6 2. Nf3 Qg5 3. Bxg5 1-0";

/// Ann has Black, against someone new in each game.
fn export(games: &[&str]) -> String {
    let game = |(number, moves)| {
        format!(
            "[Site \"https://lichess.org/game{number}\"]\n[White \"w{number}\"]\n[Black \"Ann\"]\n\
             [WhiteElo \"800\"]\n[BlackElo \"800\"]\n[TimeControl \"600+0\"]\n\n{moves}\n\n"
        )
    };
    (1..).zip(games).map(game).collect()
}

fn review(folder: &Folder, games: &[&str], flags: &str) -> Value {
    folder.write("ann.pgn", export(games));
    folder.json(&format!("review ann.pgn --nodes 500{flags}"))
}

#[test]
fn a_mistake_that_stronger_players_avoid_comes_first_and_once() {
    let folder = Folder::new();
    let found = review(&folder, &[SLIP, "1. e4 Ke3 *", MATED, SAFE, MATED], "");
    assert_eq!([&found["player"], &found["games"]], [&json!("Ann"), &json!(4)]);
    assert_eq!(found["skipped"], json!({ "illegal_move": 1 }));
    let [mate, slip] = &found["mistakes"].as_array().unwrap()[..] else { panic!("{found}") };
    let expected = json!({
        "game": 3, "games": [3, 5], "count": 2, "ply": 6, "played": "g8f6", "better": "g7g6",
        "kind": "allowed_mate", "punishment": ["h5f7"], "link": "https://lichess.org/game3",
        "fen": "r1bqkbnr/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR b KQkq - 3 3",
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&mate[key], value));
    assert!(mate["accepted"].as_array().unwrap().contains(&json!("d8e7")));
    assert!(number(&mate["by_rating"][0]["share"]) > 2.0 * number(&mate["by_rating"][8]["share"]));
    assert_eq!([&slip["played"], &slip["kind"]], ["d8g5", "hung_piece"]);
    assert!(number(&mate["worth"]) > 4.0 * number(&slip["worth"]));

    let misplayed = &found["misplayed"][0];
    assert_eq!([&misplayed["reached"], &misplayed["misplayed"]], [3, 2]);
    let first = &found["openings"]["black"][0];
    assert_eq!(
        (&first["uci"], &first["games"], &first["losses"]),
        (&json!("e2e4"), &json!(3), &json!(2))
    );
    assert!(first["score"].is_null() && found["peers"][0]["verdict"] == "too few games");
    assert_eq!(folder.json("review ann.pgn --nodes 500 --threads 1"), found);
    let text = folder.text("review ann.pgn --nodes 500");
    assert!(text.contains("1. Game 3, 3... Nf6: winning chances fall from "), "{text}");
    assert!(
        text.contains("3... Nf6 allows mate in 1: 4. Qxf7#. 3... g6 ") && !text.contains("point"),
        "{text}"
    );
    assert_eq!(
        [&mate["motif"], &slip["motif"], &found["findings"]],
        [&json!("mateIn1"), &json!("hangingPiece"), &json!([])]
    );
}

#[test]
fn a_weakness_is_named_by_its_kind() {
    let found = review(&Folder::new(), &[MATED; 10], " --top 1");
    let rows = found["peers"].as_array().unwrap().iter().filter(|it| it["verdict"] == "weakness");
    let names: Vec<_> = rows.map(|it| &it["name"]).collect();
    assert_eq!(names, ["all moves", "opening", "black", "allowed mate"]);
    assert_eq!(found["openings"]["black"][0]["score"], 0.0);
    assert_eq!(found["findings"][0]["claim"], "You allow too many mates in one.");
    assert_eq!(found["findings"][0]["games"][0], 10);
}

#[test]
fn without_a_count_or_a_date_the_latest_games_are_taken() {
    let (folder, game) = (Folder::new(), |year| {
        format!("[White \"Ann\"][WhiteElo \"900\"][Date \"{year}.01.02\"] 1. e4 *\n")
    });
    folder.write("ann.pgn", (1801..=2005).map(game).collect::<String>());
    let text = folder.text("review ann.pgn --nodes 10");
    assert!(
        text.starts_with(
            "Ann: the latest 200 of 205 games, from 1806.01.02 to 2005.01.02, at a rating of 900.\n"
        ),
        "{text}"
    );
    assert_eq!(folder.json("review ann.pgn --nodes 10 --since 1802")["games"], 204);
}

#[test]
fn each_game_leaves_the_repertoire_where_it_is_last_in_it() {
    let folder = Folder::new();
    folder.write("mine.pgn", "1. e4 e5 2. Nf3 (2. Bc4 Nf6 (2... Nc6? 3. Qh5)) Nc6 3. Bb5 a6 *");
    let games = [
        "1. e4 c5 *",
        "1. e4 e5 2. f4 *",
        "1. Nf3 Nc6 2. e4 e5 3. Bb5 a6 4. Ba4 *",
        SAFE,
        "1. e4 e5 *",
    ];
    let found = review(&folder, &games, " --repertoire mine.pgn");
    let left = |it: &Value| json!([it["ply"], it["left_by"], it["expected"]]);
    assert_eq!(
        found["repertoire"].as_array().unwrap().iter().map(left).collect::<Value>(),
        json!([
            [2, "player", ["e7e5"]],
            [3, "opponent", ["g1f3", "f1c4"]],
            [7, "nobody", []],
            [4, "player", ["g8f6"]],
            [3, "nobody", ["g1f3", "f1c4"]]
        ])
    );
    folder.write("white.pgn", "1. e4 e5 (1... c5) (1... e6) (1... c6) 2. Nf3 *");
    assert_eq!(review(&folder, &games, " --repertoire white.pgn")["repertoire"], json!([]));
    folder.write("bad.pgn", "1. e4 e5\n(1... Ke7) *");
    folder.refuses("review ann.pgn --repertoire bad.pgn", "bad.pgn:2");
    folder
        .refuses("review ann.pgn --repertoire mine.pgn --drills mine.pgn --overwrite", "an input");
}

#[test]
fn what_is_unclear_is_said() {
    let folder = Folder::new();
    folder.write("one.pgn", export(&[MATED]));
    folder.refuses("review one.pgn", "--player; the commonest names are \"Ann\" (1), \"w1\" (1)");
    folder.refuses("review one.pgn --player Bo", "\"Ann\" (1)");
    folder.refuses("review one.pgn --player ann --color white", "skipped 1 other_colour");
    folder.refuses("review one.pgn --html out --drills ./out", "the same file");
    folder.write("bare.pgn", "[FEN \"7k/8/6K1/8/8/8/8/5Q2 w - - 0 60\"]\n60. Qf7 *");
    folder.refuses("review bare.pgn", "--color");
    let text = folder.text("review bare.pgn --nodes 100 --color white");
    assert!(
        text.contains("as estimated from the moves") && text.contains("draws by stalemate"),
        "{text}"
    );
}
