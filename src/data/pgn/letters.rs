//! Piece letters of other languages. A game's language is told by all its letters together.

use itertools::Itertools;

use super::lexer::{Lexer, Token, without_move_number};
use crate::chess::notation::WrittenMove;

const ENGLISH: [&str; 6] = ["K", "Q", "R", "B", "N", "P"];
/// King, queen, rook, bishop and knight. The commonest come first.
const LANGUAGES: [(&str, [&str; 5]); 9] = [
    ("German or Nordic", ["K", "D", "T", "L", "S"]),
    ("Spanish or Italian", ["R", "D", "T", "A", "C"]),
    ("French", ["R", "D", "T", "F", "C"]),
    ("Dutch", ["K", "D", "T", "L", "P"]),
    ("Portuguese", ["R", "D", "T", "B", "C"]),
    ("Russian", ["Кр", "Ф", "Л", "С", "К"]),
    ("Polish", ["K", "H", "W", "G", "S"]),
    ("Czech", ["K", "D", "V", "S", "J"]),
    ("Hungarian", ["K", "V", "B", "F", "H"]),
];

/// With their offsets in the word. `None` unless the word has the form of a piece's or a pawn's move.
fn letters_in(word: &str) -> Option<Vec<(usize, &str)>> {
    let capitals = word.match_indices(char::is_uppercase).take(3);
    let whole = |(at, letter)| (at, if word[at..].starts_with("Кр") { "Кр" } else { letter });
    let letters = capitals.map(whole).collect_vec();
    let queens = replaced(word, letters.iter().copied(), |_| "Q");
    let written = WrittenMove::parse(without_move_number(&queens))?;
    matches!(written, WrittenMove::Normal { .. }).then_some(letters)
}

fn replaced<'a>(
    text: &str,
    letters: impl Iterator<Item = (usize, &'a str)>,
    english: impl Fn(&str) -> &'static str,
) -> String {
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, letter) in letters {
        out.extend([&text[copied..at], english(letter)]);
        copied = at + letter.len();
    }
    out + &text[copied..]
}

pub fn is_foreign_move(word: &str) -> bool {
    let is_known = |letter| LANGUAGES.iter().any(|language| language.1.contains(&letter));
    letters_in(word).is_some_and(|letters| letters.iter().all(|it| is_known(it.1)))
}

/// The text in English letters from `offset` on, for each language that it may be in. None if it is English.
pub fn translations(text: &str, offset: usize) -> Vec<(&'static str, String)> {
    let (mut letters, mut has_bare_pawn) = (vec![], false);
    for (start, token) in Lexer::new(text, offset) {
        let Token::Word(word) = token else { continue };
        let Some(mut own) = letters_in(word) else { continue };
        has_bare_pawn |= own.is_empty();
        // After its square, a move of any language may have an English promotion, or N for a novelty.
        let square = word.rfind(|it: char| it.is_ascii_digit());
        own.retain(|it| Some(it.0) < square || !matches!(it.1, "N" | "Q"));
        if own.iter().any(|it| matches!(it.1, "N" | "Q")) {
            return vec![];
        }
        letters.extend(own.into_iter().map(|(at, letter)| (start + at, letter)));
    }
    // Who writes `Pe4` for a pawn never writes `e4`.
    let is_english = |letter| ENGLISH.contains(&letter) && !(letter == "P" && has_bare_pawn);
    if letters.iter().all(|it| is_english(it.1)) {
        return vec![];
    }
    let fitting = LANGUAGES.iter().filter(|(_, own)| letters.iter().all(|it| own.contains(&it.1)));
    let translate = |&(language, own): &(&'static str, [&str; 5])| {
        let english = |letter: &str| ENGLISH[own.iter().take_while(|&&it| it != letter).count()];
        (language, replaced(text, letters.iter().copied(), english))
    };
    fitting.map(translate).unique_by(|it| it.1.clone()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chess::notation::numbered_line;
    use crate::data::pgn::parse_only_game;
    use crate::testing::{random_line, seeded};

    proptest! {
        #![proptest_config(seeded(90))]

        #[test]
        fn a_game_is_the_same_in_every_language(seed: u64, language in 0..LANGUAGES.len()) {
            let line = random_line(seed, 150);
            let own = |symbol: char| match "KQRBN".find(symbol) {
                Some(index) => LANGUAGES[language].1[index].to_owned(),
                None => symbol.into(),
            };
            let text: String = numbered_line(line.position_at(0), line.moves()).chars().map(own).collect();
            prop_assert_eq!(parse_only_game(&text).unwrap().0.game.moves, line.moves());
        }
    }
}
