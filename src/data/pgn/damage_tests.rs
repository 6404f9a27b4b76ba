//! Whatever the damage, each game comes back as it was or is counted, and is never another game.

use proptest::prelude::*;

use super::tests::read;
use super::write_game;
use crate::chess::GameRecord;
use crate::testing::{any_game, seeded};

/// Replaces one of the places where `from` stands.
fn replaced(text: &str, at: usize, from: &str, to: &str) -> String {
    let places: Vec<_> = text.match_indices(from).map(|it| it.0).collect();
    let Some(&place) = places.get(at % places.len().max(1)) else { return text.into() };
    format!("{}{to}{}", &text[..place], &text[place + from.len()..])
}

/// Changes one of the words of the moves that `is_fit` holds for.
fn reworded(
    text: &str,
    at: usize,
    is_fit: fn(&str) -> bool,
    change: impl Fn(&str) -> String,
) -> String {
    let (tags, moves) = text.split_once("\n\n").unwrap_or(("", text));
    let mut words: Vec<String> = moves.split_inclusive([' ', '\n']).map(Into::into).collect();
    let fit: Vec<_> = (0..words.len()).filter(|&index| is_fit(words[index].trim_end())).collect();
    if let Some(&index) = fit.get(at % fit.len().max(1)) {
        let word = words[index].trim_end();
        words[index] = change(word) + &words[index][word.len()..];
    }
    format!("{tags}\n\n{}", words.concat())
}

fn is_move(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && !word.contains('}')
}

fn is_number(word: &str) -> bool {
    word.ends_with('.')
}

const KINDS: usize = 14;
/// The kinds from here on lose something, or leave two readings.
const FIRST_LOSS: usize = 10;

fn damaged(text: &str, kind: usize, at: usize) -> String {
    let is_quiet = |word: &str| word.starts_with(['N', 'R', 'Q', 'K']) && !word.contains('x');
    match kind {
        0 => text.replace("... ", ". "),
        1 => ["1-0", "0-1", "1/2-1/2"].iter().fold(text.into(), |text, result| {
            text.replace(&format!(" {result}\n"), &format!("{result}\n"))
        }),
        2 => replaced(text, at, "\"]\n", "]\n"),
        3 => text.replacen("\"180+0.5\"", "180+0.5", 1),
        4 => replaced(text, at, "\"]\n", "\"]]\n"),
        5 => {
            reworded(text, at, is_move, |word| format!("{word}{}", [" )", " }", "]", "}"][at % 4]))
        }
        6 => reworded(text, at, is_move, |word| format!("{word}!?±→")),
        7 => reworded(text, at, is_quiet, |word| {
            let square = word.trim_end_matches(['+', '#']).len() - 2;
            format!("{}x{}", &word[..square], &word[square..])
        }),
        8 => text.replace("... ", ". ").replace("} ", "}\n"),
        9 => text.replace('\n', "\r\n"),
        10 => reworded(text, at, is_number, |word| {
            format!("{}{}", at / 7 % 40, word.trim_start_matches(char::is_numeric))
        }),
        11 => replaced(text, at, "}", ""),
        // A line of moves is lost, though not the first or the last, which may leave no trace.
        12 => {
            let mut lines: Vec<_> = text.split_inclusive('\n').collect();
            let first = lines.iter().position(|&line| line == "\n").unwrap_or(0) + 2;
            if lines.len() > first + 3 {
                lines.remove(first + at % (lines.len() - first - 3));
            }
            lines.concat()
        }
        // It is cut anywhere but at the end of a line, where it would look like a game without a result.
        _ => {
            text[..text.floor_char_boundary(1 + at % (text.trim_end().len() - 8))].trim_end().into()
        }
    }
}

fn with_clocks(mut game: GameRecord, has_clocks: bool) -> (String, GameRecord) {
    game.info.players.iter_mut().for_each(|player| player.name.retain(char::is_alphabetic));
    let comments = vec!["[%clk 0:02:00]".to_owned(); if has_clocks { game.moves.len() } else { 0 }];
    game.clocks = vec![Some(120.0); comments.len()];
    (write_game(&game, "Club", 1, &[], &comments), game)
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_damaged_game_is_itself_or_a_counted_skip(game in any_game(), next in any_game(), has_clocks: bool, at in 0..1usize << 40) {
        let [(text, game), (next_text, next)] = [game, next].map(|game| with_clocks(game, has_clocks));
        for (kind, at) in (0..KINDS).flat_map(|kind| [(kind, at), (kind, at / 1000), (kind, at / 1_000_000)]) {
            let file = damaged(&text, kind, at) + &next_text;
            let games = read(file.as_bytes());
            prop_assert!(games.len() == 2 && games[1].as_ref() == Ok(&next), "{} {}", games.len(), file);
            match &games[0] {
                // A comment that runs on to the next one loses only a clock.
                Ok(read) => prop_assert!(*read == game || (kind == 11 && read.moves == game.moves), "{}", file),
                Err(skip) => prop_assert!(kind >= FIRST_LOSS, "{:?} {}", skip, file),
            }
        }
    }
}
