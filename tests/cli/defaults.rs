//! Answers that must be right without a flag.

use serde_json::json;

use super::Folder;

fn game(time: &str, rating: u16) -> String {
    let ratings = format!("[WhiteElo \"{rating}\"][BlackElo \"{rating}\"]");
    format!(
        "[White \"Ben\"][Black \"Ann\"][UTCTime \"{time}\"]{ratings} 1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n"
    )
}

#[test]
fn a_game_that_is_given_twice_counts_once() {
    let folder = Folder::new();
    folder.write("once.pgn", [game("10:00:00", 1200), game("11:00:00", 1200)].concat());
    folder.write("again.pgn", game("10:00:00", 1200));
    for job in ["review @ --player Ann", "rate @"] {
        let [once, twice] = ["once.pgn", "once.pgn again.pgn"].map(|files| job.replace('@', files));
        assert_eq!(folder.text(&twice).replace(" Skipped: 1 duplicate.", ""), folder.text(&once));
        assert!(folder.notes(&twice).contains("again.pgn:1: skipped (duplicate)"));
    }
    folder
        .write("t.csv", "white,date,moves\nAnn,2024-03-15 10:00:00,e4\nAnn,2024-03-15 11:00:00,e4");
    folder.write("u.pgn", "[White \"NN\"] 1. e4 1-0\n[White \"NN\"] 1. e4 0-1");
    assert_eq!(folder.json("book build t.csv u.pgn --out four.book")["kept"], 4);
    let built = folder.json("book build once.pgn again.pgn --keep all --out b.book");
    assert_eq!(built["skipped"], json!({ "duplicate": 1 }));
    assert!(
        folder.notes("entropy once.pgn again.pgn").contains("of an earlier one, counted again")
    );
}

#[test]
fn a_result_names_the_rating_that_was_used() {
    let folder = Folder::new();
    folder.write("low.pgn", game("10:00:00", 300));
    assert_eq!(folder.json("predict --elo 300")["white_elo_used"], 600);
    assert_eq!(folder.json("entropy low.pgn")["plies_with_limited_rating"], 7);
    assert_eq!(folder.json("review low.pgn --player Ann")["rating_used"], 600);
    assert!(!folder.text("review low.pgn --player Ann").contains("at 300"));
}

#[test]
fn a_rating_is_sampled_at_temperature_one_and_a_tier_by_t78s_schedule() {
    let folder = Folder::new();
    let sample = |flags: &str| folder.text(&format!("sample --games 2 --seed 1 {flags}"));
    assert_eq!(sample("--elo 1200"), sample("--elo 1200 --temperature 1"));
    assert_ne!(sample("--elo 1200"), sample("--elo 1200 --temperature t78"));
    assert_eq!(sample("--tier A"), sample("--tier A --temperature t78"));
}

#[test]
fn prepare_keeps_beginners_and_leaves_out_cheats() {
    let folder = Folder::new();
    folder.write(
        "in.pgn",
        format!("{}[Termination \"Rules infraction\"] 1. e4 *", game("10:00:00", 900)),
    );
    let figures = folder.json("prepare in.pgn --out data");
    assert_eq!((&figures["kept"], &figures["skipped"]), (&json!(1), &json!({ "cheating": 1 })));
}

#[test]
fn no_file_of_drills_has_more_chapters_than_a_study_takes() {
    let folder = Folder::new();
    folder.text(
        "review games.pgn --color white --elo 1500 --games 150 --nodes 100 --top 66 --drills d.pgn",
    );
    let chapters =
        |name| String::from_utf8(folder.read(name)).unwrap().matches("[ChapterName").count();
    assert_eq!(["d.pgn", "d-2.pgn"].map(chapters), [64, 2]);
}
