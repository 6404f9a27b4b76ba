//! The reader from bytes to games.

use proptest::prelude::*;

use super::*;
use crate::chess::{Date, GameRecord, GameResult, Termination};
use crate::data::Reason;
use crate::testing::{any_game, seeded};

pub fn read(bytes: &[u8]) -> Vec<Result<GameRecord, (Reason, u64)>> {
    Framer::of(bytes)
        .unwrap()
        .frames
        .iter()
        .map(|frame| {
            parse_game(frame).map(|parsed| parsed.game).map_err(|skip| (skip.reason, skip.line))
        })
        .collect()
}

fn plies(text: &str) -> Vec<Result<usize, (Reason, u64)>> {
    read(text.as_bytes()).into_iter().map(|game| game.map(|game| game.moves.len())).collect()
}

fn only(text: &str) -> GameRecord {
    let [game] = &read(text.as_bytes())[..] else { panic!("not one game: {text}") };
    game.clone().unwrap()
}

const CLEAN: &str = "[White \"José\"]\n[Result \"1-0\"]\n\n1. e4 e5 2. Nf3 Nc6\n3. Bc4 Bc5 4. O-O 1-0\n\n[White \"b\"]\n\n1. d4 *\n";

#[test]
fn files_as_people_save_them_equal_the_clean_one() {
    let expected = read(CLEAN.as_bytes());
    assert_eq!(plies(CLEAN), [Ok(7), Ok(1)]);
    let wide = |text: &str, order: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let marked = format!("\u{FEFF}{CLEAN}");
    let mut forms = vec![
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        marked.into_bytes(),
        format!("1. Round one (2024)\n\n{CLEAN}Page 1\n\x1A").into_bytes(),
    ];
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n\n", "\n"),
        ("\n", "\n\n\n"),
        ("\n", " "),
        ("\n", " \t\n  "),
        (". ", "."),
        (" e5", "\u{A0}1... e5"),
        (" e5", " 1. ... e5"),
        (" e5", "\n1. ... e5"),
        ("[White \"b", "\u{FEFF}[white \"b"),
        ("O-O", "0-0!? $14 +/="),
        ("Nf3", "g1f3"),
        ("Nf3", "Ng1-f3$1"),
        ("e5", "e5 { 1-0 (\n\n1. d4\n[Event \"x\"] } ; 0-1 {\n% 1/2-1/2\n"),
        ("e5", "e5 (\n1. d4 (1. c4 -- 0-1) {)} d5)"),
        (" 1-0\n", "\n"),
        (" 1-0\n", " 1-0 {White won}\n"),
        ("[Result \"1-0\"]\n", ""),
        (" e5", "\n1. e5"),
        (" e5", " 1. e5"),
        ("\n3.", "\n1."),
        ("2. Nf3", "22. Nf3"),
        ("3. Bc4 Bc5 4.", "2. Bc4 Bc5 3."),
        (" 1-0\n", "1-0\n"),
        (" 1-0\n", " 1-0.\n"),
        ("é\"]", "é]"),
        ("é\"]\n", "é] "),
        ("\"José\"", "José"),
        ("\"José\"", "“José”"),
        ("\"]\n[R", "\"]]\n[R"),
        ("\"]\n[R", "\"\n[R"),
        ("e5", "e5 ) {a}} ]"),
        ("Nf3", "Nxf3!?±→"),
        ("1. d4", "1. d4!?±→"),
    ] {
        forms.push(CLEAN.replace(from, to).into_bytes());
    }
    for form in forms {
        assert_eq!(read(&form), expected, "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn games_without_tags_or_moves_are_told_apart() {
    assert_eq!(plies("1. e4 e5\n\n1. d4\n1.c4 c5 1-0 e4 e5 Nf3 *"), [Ok(2), Ok(1), Ok(2), Ok(3)]);
    assert_eq!(plies("[White \"a\"]\n\n[White \"b\"]\n\n1. e4"), [Ok(0), Ok(1)]);
    assert_eq!(plies("{ first }\n1.\ne4"), [Ok(1)]);
    assert_eq!(plies("Dear diary,\n2024 was a good year\n"), []);
}

#[test]
fn a_fault_costs_its_own_game_and_names_its_line() {
    for (text, reason, line) in [
        ("[White \"a\"]\n\n1. e4 e5\n2. Ke3 1-0", Reason::IllegalMove, 4),
        ("1. e4 -- 2. d4 *", Reason::NullMove, 1),
        ("1. e4 e5 2. Sf3 Nc6 *", Reason::UnknownToken, 1),
        ("1. Nf3 a6 2. d3 a5 3. Nd2 *", Reason::AmbiguousMove, 1),
        ("1. e4\n{ never closed 1-0", Reason::Unbalanced, 2),
        ("1. e4\n(1. d4 1-0", Reason::Unbalanced, 2),
        ("1. e4 e5\n5. d3 d6 1-0", Reason::MissingMoves, 2),
        ("1. Xf3 d5 2. g3 c5\n3. e4 e5 1-0", Reason::MissingMoves, 2),
        ("[White \"a\"]\n[Site \"two\nlines\"]\n[Black \"b\"]\n\n1. e4 *", Reason::UnknownToken, 3),
        ("1. e4 e5 2. Nf3 Nc6 9. Bb5 *", Reason::MissingMoves, 1),
        ("1. e4 e5 2. Nf3 Nc6 1. d4 d5 2. c4 *", Reason::MissingMoves, 1),
        ("1. g3 g6 2. Bg2 Bg7 3. Nf3 Nf6 4. d3 5. O-O *", Reason::MissingMoves, 1),
        ("1. e4 {good e5 2. Nf3 {fine} Nc6 *", Reason::Unbalanced, 1),
        ("1. Nf3 a6 2. d3 a5 3. Nxd2 *", Reason::IllegalMove, 1),
        ("1. b4 a6 2. b5 h6 3. g3 h5 4. Bg2 c5 5. Bxc6 *", Reason::IllegalMove, 1),
        ("[Variant \"Atomic\"]\n1. e4 *", Reason::Variant, 1),
        ("[FEN \"8/8/8/8/8/8/8/8 w - - 0 1\"]\n*", Reason::BadFen, 1),
    ] {
        assert_eq!(
            plies(&format!("{text}\n\n{CLEAN}")),
            [Err((reason, line)), Ok(7), Ok(1)],
            "{text}"
        );
    }
}

#[test]
fn an_open_bracket_does_not_swallow_the_next_game() {
    for text in [
        "1. e4 {oops e5 1-0\n\n1. d4 {fine} d5 2. c4 1-0",
        "1. e4 (1. d4 1-0\n1. d4 d5 2. c4 1-0",
        "1. e4 {oops e5\n[Event \"b\"]\n\n1. d4 {fine} d5 2. c4 1-0",
    ] {
        assert_eq!(plies(text), [Err((Reason::Unbalanced, 1)), Ok(3)], "{text}");
    }
}

#[test]
fn tags_and_clocks_are_read() {
    let game = only(
        "[Date \"2020.01.02\"][UTCDate \"2020.01.03\"][WhiteElo \"?\"][BlackElo \"1500?\"]\n\
         [White \"a \"b\" \\\"]\n[BlackTitle \"BOT\"][Termination \"cheater won on time\"]\n\
         1. e4 {[%eval 0.1] [%clk 1:02:03.5]} e5 2. d4 (2. c4 {[%clk 0:00:01]}) {[%clk\n0:00:09]} d5 *",
    );
    assert_eq!(game.info.date, Date { year: 2020, month: 1, day: 3 });
    assert_eq!((game.info.ratings().white, game.info.ratings().black), (None, Some(1500)));
    assert_eq!(game.info.players.white.name, "a \"b\" \\");
    assert!(game.info.players.black.is_bot);
    assert_eq!((game.info.termination, game.info.result), (Termination::Time, None));
    assert_eq!(game.clocks, [Some(3723.5), None, Some(9.0), None]);
    assert_eq!(only("1. e4 ½-½").info.result, Some(GameResult::Draw));
    assert_eq!(only("[Result \"1/2-1/2\"] 1. e4 *").info.result, None);
    assert_eq!(only("1. e4 2. e5 3. Nf3 *").moves.len(), 3);
    assert_eq!(only("[Site \"c:\\\"][UTCTime \"01:02:03\"] 1. e4 *").info.start_time, 3723);
}

#[test]
fn a_last_0_0_is_a_forfeit_unless_it_reads_as_castling() {
    let moves = "1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5";
    for (tag, end, expected) in [
        ("0-0", "0-0", 6),
        ("*", "0-0 {neither came back}", 6),
        ("0-0", "4. d3 0-0", 7),
        ("*", "4. O-O 0-0", 7),
        ("0-0", "4. 0-0 0-0 0-0", 8),
        ("*", "4. 0-0 0-0", 8),
        ("0-0", "4. 0-0", 7),
        ("1/2-0", "1/2-0", 6),
    ] {
        let game = only(&format!("[Result \"{tag}\"] {moves} {end}"));
        assert_eq!((game.moves.len(), game.info.result), (expected, None), "{tag} {end}");
    }
}

#[test]
fn a_clock_is_read_in_the_light_of_the_time_control() {
    let clocks = |time: &str, [first, second]: [&str; 2]| {
        only(&format!(
            "[TimeControl \"{time}\"] 1. e4 {{[%clk {first}]}} e5 2. d4 {{[%clk {second}]}} *"
        ))
        .clocks
    };
    let both = |first, second| [Some(first), None, Some(second)];
    assert_eq!(clocks("5400+30", ["1:30", "1:28"]), both(5400.0, 5280.0));
    assert_eq!(clocks("5400+30", ["90:00", "88:00"]), both(5400.0, 5280.0));
    assert_eq!(clocks("90+0", ["1:30", "1:28"]), both(90.0, 88.0));
    assert_eq!(clocks("?", ["1:00:05", "59:10"]), both(3605.0, 3550.0));
    assert_eq!(clocks("?", ["1:30", "1:28:10"]), both(5400.0, 5290.0));
    assert_eq!(clocks("?", ["1:30", "1:28"]), []);
    assert_eq!(clocks("1/86400", ["0:00:12", "0:04:00"]), []);
}

#[test]
fn the_clocks_show_a_time_control_in_minutes() {
    for (clock, base) in [("1:30:20", 5400.0), ("0:01:30", 90.0), ("0:02:00", 90.0)] {
        let game = only(&format!("[TimeControl \"90+30\"] 1. e4 {{[%clk {clock}]}} *"));
        assert_eq!(game.info.time_control.unwrap().base, base, "{clock}");
    }
}

#[test]
fn novelties_glued_numbers_and_half_tags_are_repaired() {
    for (from, to) in
        [("Nf3", "Nf3N"), ("e5", "e5N!"), ("2.", "2,"), ("Nc6\n3. ", "Nc63."), ("José\"]", "José")]
    {
        assert_eq!(read(CLEAN.replace(from, to).as_bytes()), read(CLEAN.as_bytes()), "{to}");
    }
}

#[test]
fn a_game_quoted_in_a_comment_is_never_taken_for_one() {
    let games = plies("[Event \"a\"]\n\n1. e4 e5 {see\n[Event \"b\"]\n1. d4 d5} 2. Nf3 Nc6 1-0");
    assert!(games.iter().all(Result::is_err), "{games:?}");
}

#[test]
fn oversized_lines_and_games_are_refused() {
    let error = Lines::new(std::io::repeat(b'a'), Default::default()).next_line().unwrap_err();
    assert!(error.to_string().contains("longer than 16 MiB"));
    let (mut framer, line) = (Framer::default(), "a".repeat(1 << 20));
    framer.push_line("1. e4 {").unwrap();
    let error = (0..17).find_map(|_| framer.push_line(&line).err()).unwrap();
    assert!(error.to_string().contains("starts on line 1 is longer than 16 MiB"));
    assert_eq!(plies(&"Nf3 Nf6 Ng1 Ng8 ".repeat(5001)), [Err((Reason::TooLong, 1))]);
}

const EDITS: &str =
    r"(|[a-h1-8KQRBNOx=+#!?$.*{}()\\;% \n-]|e4|bb3|Nf3| 0-0 | 1-0 | 9\. |\n\n|\n\[| \$2 |--)";

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn written_games_are_read_back(games in proptest::collection::vec(any_game(), 1..3)) {
        let text: String = games.iter().map(|game| write_game(game, "\"]\n[", 1, &[], &["} 1-0 {\n\n[a".into()])).collect();
        prop_assert_eq!(read(text.as_bytes()), games.into_iter().map(Ok).collect::<Vec<_>>());
    }

    #[test]
    fn pgn_reader_and_the_repairing_reader_agree(
        game in any_game(),
        comments in proptest::collection::vec("(\\[%clk 0:0[0-9]:[0-5][0-9]\\]|[a-c ;(1.\\[]{1,9})?", 0..9),
        edits in proptest::collection::vec((any::<usize>(), 0..4usize, EDITS), 0..3),
    ) {
        let written = write_game(&game, "?", 1, &[], &comments);
        let mut text = written.split_once("\n\n").unwrap().1.to_owned();
        prop_assert!(well_formed::read(&text, &game.start()).is_some());
        let whole = text.clone();
        // Most damage only sends a game to the repairing reader, so each edit is tried in many places.
        for shift in 0..40 {
            for (at, removed, inserted) in &edits {
                let at = at.wrapping_add(7 * shift) % text.len().max(1);
                text.replace_range(at..text.len().min(at + removed), inserted);
            }
            if let Some(quick) = well_formed::read(&text, &game.start()) {
                let repaired = repairing::RepairingReader::new(&text).read(0, game.start());
                prop_assert_eq!(Ok(quick), repaired, "{}", text);
            }
            text.clone_from(&whole);
        }
    }

    #[test]
    fn junk_never_panics_or_harms_the_next_game(junk in r#"(e4|1\.|1-0|\[A "|"\]|[\[\]{}();%*$\\ \n\ré…♘]){0,40}"#) {
        let games = plies(&format!("{junk}\n\n[White \"x\"]\n\n1. a3 *\n\n{CLEAN}"));
        prop_assert!(games.ends_with(&[Ok(7), Ok(1)]), "{games:?}");
    }
}
