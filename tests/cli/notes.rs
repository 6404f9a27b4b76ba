//! Rows for each ply, the usual protocol, annotation and estimated ratings.

use super::{EXAMPLE, Folder, number};

#[test]
fn the_rows_add_up_to_the_figures() {
    let folder = Folder::new();
    folder.write("small/config.json", include_bytes!("../../models/codec/config.json"));
    folder.write("small/model.safetensors", include_bytes!("../../models/codec/model.safetensors"));
    let bits = |flags: &str| {
        number(&folder.json(&format!("entropy games.pgn --games 5 {flags}"))["bits_per_ply"])
    };
    let [own, other] = ["--csv plies.csv --against small", "--model small"].map(bits);
    assert!((own - other).abs() > 0.01 && bits("--model built-in") == own);
    let table = String::from_utf8(folder.read("plies.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split(',').collect()).collect();
    for (name, expected) in [("bits", own), ("against_bits", other)] {
        let column = rows[0].iter().position(|&head| head == name).unwrap();
        let bits: f64 = rows[1..].iter().map(|row| row[column].parse::<f64>().unwrap()).sum();
        assert!((bits / (rows.len() - 1) as f64 - expected).abs() < 1e-5, "{name}");
    }
    folder.refuses("entropy games.pgn --csv new --html ./new", "the same file");
    folder.refuses("entropy games.pgn --csv plies.csv", "--overwrite");
    folder.refuses("entropy games.pgn --html games.pgn --overwrite", "replace an input");
}

#[test]
fn the_usual_protocol_stops_for_good_at_the_first_low_clock() {
    let folder = Folder::new();
    let opening = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7";
    let clocked = "6. Re1 {[%clk 0:00:30]} b5 {[%clk 0:00:29]} 7. Bb3 {[%clk 0:00:45]} d6 {[%clk 0:00:45]} 8. c3 O-O";
    folder.write("two.pgn", format!("{opening} {clocked} *\n{opening} 6. d3 *\n"));
    let figures = folder.json("entropy two.pgn --usual-protocol");
    assert_eq!(
        ["games", "games_with_clocks", "plies"].map(|key| number(&figures[key])),
        [2.0, 1.0, 4.0]
    );
}

#[test]
fn annotation_names_a_blunder_keeps_an_unreadable_game_and_can_be_run_again() {
    let folder = Folder::new();
    let broken = "[Event \"broken\"]\n\n1. e4 Ke3 *";
    folder.write(
        "two.pgn",
        format!("{broken}\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 {{oops}} 4. Qxf7# 1-0"),
    );
    let text = folder.text("annotate two.pgn");
    assert!(
        text.starts_with(broken) && text.contains("Blunder: #1, where") && text.contains("{oops}"),
        "{text}"
    );
    assert_eq!((text.matches("{p=").count(), text.matches("EloEstimate").count()), (7, 2));
    folder.write("once.pgn", &text);
    assert_eq!(folder.text("annotate once.pgn"), text);
}

#[test]
fn annotation_writes_what_a_gui_shows_and_spares_a_decided_game() {
    let folder = Folder::new();
    let won = "[FEN \"6k1/8/8/8/8/8/1RR5/K6R w - - 0 60\"]\n60. Rh8+ Kxh8 *";
    folder.write(
        "two.pgn",
        format!("[White \"Ann\"]\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n\n{won}"),
    );
    let text = folder.text("annotate two.pgn --nodes 2000");
    assert!(text.contains("Nf6 $4 {p=") && text.contains("[%eval #1]}\n(3... "), "{text}");
    assert_eq!(["$", "[%eval"].map(|it| text.matches(it).count()), [1, 8], "{text}");
    let game = folder.json("annotate two.pgn --nodes 2000")["games"][0].clone();
    assert_eq!([&game["white_name"], &game["black_name"]], ["Ann", ""]);
    assert_eq!(
        game["moves"][1]["fen"],
        "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
    );
}

#[test]
fn the_chance_of_a_blunder_knows_the_rating_and_not_the_move() {
    let folder = Folder::new();
    let chance = |elo: u16, rest: &str| {
        let tags = format!("[WhiteElo \"{elo}\"]\n[BlackElo \"{elo}\"]\n");
        folder.write("one.pgn", format!("{tags}1. e4 e5 2. Bc4 Nc6 3. Qh5 {rest}"));
        number(
            &folder.json("annotate one.pgn --nodes 2000")["games"][0]["moves"][5]["blunder_chance"],
        )
    };
    assert_eq!(chance(700, "g6 *"), chance(700, "a5 4. Qxf7# 1-0"));
    assert!(chance(700, "g6 *") > 2.0 * chance(2000, "g6 *"));
}

#[test]
fn text_outside_the_games_stays_where_it_was() {
    let folder = Folder::new();
    let parts =
        ["Club night\n; round 1\n\n", " {agreed}\n\n{two\nlines}\nRound two", "\n\nThe end\n\n"];
    let [before, between, after] = parts;
    folder.write("two.pgn", format!("{before}[A \"b\"]\n1. e4 *{between}\n\n1. d4 1-0{after}"));
    let text = folder.text("annotate two.pgn --nodes 0");
    assert!(text.starts_with(before) && text.ends_with(after), "{text}");
    assert!(text.contains(&format!("*{between}\n\n[")), "{text}");
    folder.write("once.pgn", &text);
    assert_eq!(folder.text("annotate once.pgn --nodes 0"), text);
}

#[test]
fn an_estimate_follows_the_moves_and_not_the_tags() {
    let folder = Folder::new();
    let estimates = |pgn: &str| {
        folder.write("rated.pgn", pgn);
        let figures = folder.json("rate rated.pgn --games 10 --every 1");
        figures["players"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| number(&it["rating"]))
            .collect::<Vec<_>>()
    };
    let untagged: String =
        EXAMPLE.split_inclusive('\n').filter(|line| !line.contains("Elo ")).collect();
    assert!(untagged.len() < EXAMPLE.len() && estimates(EXAMPLE) == estimates(&untagged));
    let [weak, strong] = [900, 2300].map(|elo| {
        estimates(&folder.text(&format!("sample --games 10 --seed 1 --temperature 1 --elo {elo}")))
            .iter()
            .sum::<f64>()
            / 20.0
    });
    assert!(weak + 500.0 < strong, "{weak} {strong}");
}

#[test]
fn predict_by_rating_agrees_with_predict_at_each() {
    let folder = Folder::new();
    let levels = folder.json("predict --moves e4 --by-rating")["by_rating"].clone();
    assert_eq!((number(&levels[0]["elo"]), number(&levels[8]["elo"])), (800.0, 2400.0));
    assert_eq!(levels[2]["moves"], folder.json("predict --moves e4 --elo 1200")["moves"]);
}
