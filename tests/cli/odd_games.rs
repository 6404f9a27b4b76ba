//! Tags and clocks that mean something other than they seem to, and the flags that choose games.

use super::Folder;

fn game(tags: &[(&str, &str)], moves: &str) -> String {
    let tags: String = tags.iter().map(|(name, value)| format!("[{name} \"{value}\"]\n")).collect();
    format!("{tags}\n{moves} *\n\n")
}

fn bits(folder: &Folder, pgn: &str, flags: &str) -> f64 {
    folder.write("one.pgn", pgn);
    super::number(&folder.json(&format!("entropy one.pgn{flags}"))["bits_per_ply"])
}

#[test]
fn a_berserk_player_is_told_half_the_time_and_daily_clocks_are_none() {
    let folder = Folder::new();
    let timed = |time, [white, black]: [&str; 2]| {
        let tags =
            [("White", "Ann"), ("WhiteElo", "1700"), ("BlackElo", "1700"), ("TimeControl", time)];
        game(&tags, &format!("1. b3 {{[%clk {white}]}} e5 {{[%clk {black}]}} 2. Bb2 Nc6 3. e3"))
    };
    let anns = |time, clocks| bits(&folder, &timed(time, clocks), " --player Ann");
    let whole = anns("180+2", ["0:03:00"; 2]);
    assert_eq!(anns("180+2", ["0:01:30"; 2]), anns("90+0", ["0:01:30"; 2]));
    assert_ne!(anns("180+2", ["0:01:30", "0:03:00"]), whole);

    for (time, clock, hurried) in
        [("1/86400", "0:00:07", 0), ("5400+30", "1:29", 0), ("120+0", "1:29", 2)]
    {
        folder.write("one.pgn", timed(time, [clock; 2]));
        let figures =
            folder.json("prepare one.pgn --keep all --min-clock 100 --out data --overwrite");
        assert_eq!(figures["unscored_plies"], hurried, "{time}");
    }
}

#[test]
fn ratings_of_another_site_are_named_once_and_can_be_shifted() {
    let folder = Folder::new();
    let rated = |site, rating| {
        game(&[("Site", site), ("WhiteElo", rating), ("BlackElo", rating)], "1. e4 c5")
    };
    let lichess = bits(&folder, &rated("https://lichess.org/abc", "1500"), "");
    assert!(!folder.notes("entropy one.pgn").contains("--rating-offset"));
    assert_eq!(bits(&folder, &rated("Chess.com", "1200"), " --rating-offset 300"), lichess);
    folder.write("one.pgn", rated("Chess.com", "1200").repeat(2));
    assert!(!folder.notes("entropy one.pgn --rating-offset 0").contains("--rating-offset"));
    assert_eq!(folder.notes("entropy one.pgn").matches("--rating-offset").count(), 1);
    folder.write("one.pgn", rated("?", "about 1500").repeat(3));
    assert!(folder.notes("entropy one.pgn").contains("3 games with a rating that cannot be read"));
}

#[test]
fn games_are_chosen_by_date_rating_and_name_in_every_command() {
    let folder = Folder::new();
    let games = [
        ("2019.12.31", "1400"),
        ("2020.01.01", "1500"),
        ("2020.06.30", "1501"),
        ("2020.07.01", "1400"),
        ("????.??.??", "1400"),
    ];
    let of = |(date, rating)| {
        game(
            &[("White", "Zoe\u{308}"), ("Date", date), ("WhiteElo", rating), ("BlackElo", "900")],
            "1. e4",
        )
    };
    folder.write("dated.pgn", games.map(of).concat());
    let flags = "dated.pgn --since 2020 --until 2020-06 --max-rating 1500 --player ZOË";
    for command in ["prepare --out data", "book build --out book"] {
        assert_eq!(
            folder.json(&format!("{command} {flags}"))["skipped"].to_string(),
            r#"{"high_rating":1,"no_date":1,"too_early":1,"too_late":1}"#
        );
    }
    folder.refuses(&format!("fit --out model {flags}"), "has 1 games");
    for command in ["prepare --out d", "book build --out b", "entropy", "fit --out m", "rate"] {
        folder.refuses(&format!("{command} dated.pgn --player Zoey"), "commonest names are \"Zo");
    }
    folder.refuses("entropy dated.pgn --since 2020-13", "--since");
}
