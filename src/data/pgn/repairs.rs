//! Every repair of a game's text. Each gives the text as it was meant, or nothing if the fault is
//! another or two readings are possible. `numbering.rs` decides when a number is only mistyped.

use shakmaty::{Chess, Position};

use super::lexer::{self, Token};
use super::tags::tag_line;
use crate::chess::notation::{MoveError, WrittenMove};
use crate::data::remark::Kind;

type Mend = fn(&str, &Chess) -> Option<String>;

/// For a word of the main line that cannot be read. What one leaves is read again, so they combine.
const OF_WORDS: [(Kind, Mend); 6] = [
    (Kind::StrayBracket, |word, _| without_brackets(word)),
    (Kind::GluedResult, |word, _| with_result_apart(word)),
    (Kind::GluedGlyphs, |word, _| without_glyphs(word)),
    (Kind::GluedGlyphs, without_novelty),
    (Kind::MistypedNumber, with_number_apart),
    (Kind::NeedlessCapture, without_capture),
];

/// For what follows the name on a tag's line: the value.
const OF_TAGS: [fn(&str) -> Option<&str>; 6] = [
    // [White "Ann"]] and [White "Ann"
    |rest| rest.strip_prefix('"')?.trim_end_matches([']', ')', '}']).trim_end().strip_suffix('"'),
    // [White "Ann]
    |rest| rest.strip_prefix('"')?.strip_suffix(']').filter(|value| !value.contains('"')),
    // [White "Ann
    |rest| rest.strip_prefix('"').filter(|value| !value.contains(['"', '[', ']'])),
    // [White Ann"]
    |rest| rest.strip_suffix("\"]").filter(|value| !value.contains('"')),
    // [White “Ann”] and [White 'Ann']
    |rest| {
        rest.strip_prefix(['“', '„', '”', '\'', '‘'])?
            .strip_suffix(']')?
            .strip_suffix(['”', '“', '\'', '’'])
    },
    // [White Ann]
    |rest| rest.strip_suffix(']').filter(|value| !value.contains(['"', '[', ']'])),
];

pub fn word(word: &str, position: &Chess) -> Option<(Kind, String)> {
    OF_WORDS.iter().find_map(|(kind, mend)| Some((*kind, mend(word, position)?)))
}

/// A line that begins with `[`, and is not one whole tag.
pub fn tag(line: &str) -> Option<String> {
    let line = line.trim_ascii();
    if let Some((Token::Tag { value, .. }, _)) = lexer::tag(line)
        && let Some(end) = value.find(']')
        && value[end + 1..].trim_start().starts_with('[')
    {
        // [White "Ann] [Black "Ben"]
        let end = line.find('"')? + 1 + end;
        return lexer::tag(line[end + 1..].trim_start())
            .map(|_| format!("{}\"{}", &line[..end], &line[end..]));
    }
    if lexer::tag(line).is_some_and(|(_, length)| !line[length..].starts_with([']', ')', '}'])) {
        return None;
    }
    let (name, rest) = line.strip_prefix('[')?.trim_start().split_once([' ', '\t'])?;
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let value = OF_TAGS.iter().find_map(|mend| mend(rest.trim_start())).filter(|_| is_name)?;
    // Two tags, one cut short, are no value.
    (!value.contains('[') || !value.contains('"'))
        .then(|| tag_line(name, &value.replace("\\\"", "\"")).trim_end().into())
}

fn without_brackets(word: &str) -> Option<String> {
    let is_stray = !word.contains('[') && word.contains(['}', ']']);
    is_stray.then(|| word.replace(['}', ']'], " "))
}

/// `Qxf7#1-0`, and `1-0.`
pub fn with_result_apart(word: &str) -> Option<String> {
    let bare = word.trim_end_matches(['.', ',', '!']);
    if lexer::parse_result(bare).is_some() {
        return Some(bare.into());
    }
    let apart = |result: &str| {
        let before = bare.strip_suffix(result)?;
        let written = lexer::without_move_number(before).trim_end_matches(lexer::is_sign);
        let stands_alone = written.is_empty()
            || WrittenMove::parse(written).is_some()
            || lexer::is_annotation(written);
        stands_alone.then(|| format!("{before} {result}"))
    };
    ["1/2-1/2", "½-½", "1-0", "0-1", "1–0", "0–1"].into_iter().find_map(apart)
}

/// `e4!?±→`
fn without_glyphs(word: &str) -> Option<String> {
    let bare =
        word.trim_end_matches(|symbol| lexer::is_sign(symbol) || matches!(symbol, ',' | '.'));
    let kept: String =
        word[bare.len()..].chars().take_while(|sign| "+#!?".contains(*sign)).collect();
    let is_move = WrittenMove::parse(lexer::without_move_number(bare)).is_some();
    (is_move && bare.len() + kept.len() < word.len()).then(|| format!("{bare}{kept}"))
}

/// `Nf3N`, for a novelty.
fn without_novelty(word: &str, position: &Chess) -> Option<String> {
    let bare = word.trim_end_matches(['!', '?']).strip_suffix('N')?;
    let bare = bare.strip_suffix('T').unwrap_or(bare);
    WrittenMove::parse(lexer::without_move_number(bare))?
        .resolve(position)
        .ok()
        .map(|_| bare.into())
}

/// `2,` and `Nc63.Bc4`
fn with_number_apart(word: &str, position: &Chess) -> Option<String> {
    if word.strip_suffix(',').and_then(|it| it.parse().ok()) == Some(position.fullmoves())
        && *position != Chess::default()
    {
        return Some(word.replace(',', "."));
    }
    let number =
        format!("{}.", position.fullmoves().saturating_add(position.turn().is_black().into()));
    let (before, after) = word.split_at(word.rfind(&number)?);
    WrittenMove::parse(lexer::without_move_number(before)).map(|_| format!("{before} {after}"))
}

/// `Nxf3` on an empty square.
fn without_capture(word: &str, position: &Chess) -> Option<String> {
    let resolve =
        |word: &str| Some(WrittenMove::parse(lexer::without_move_number(word))?.resolve(position));
    let quiet = word.replacen(['x', '×', ':'], "", 1);
    let played =
        resolve(&quiet)?.ok().filter(|_| resolve(word) == Some(Err(MoveError::Illegal)))?;
    // `Bxc6` may be the b-pawn's capture in passing.
    let is_pawns =
        word.contains('B') && resolve(&word.replacen('B', "b", 1)).is_some_and(|it| it.is_ok());
    (!is_pawns && !position.board().occupied().contains(played.to())).then_some(quiet)
}
