//! Finds where a file that was cut short is joined to the next, in the middle of a line.

use super::lexer::{self, Lexer, Token};

/// A game's first tag is nearly always one of these.
pub const ROSTER: [&str; 8] = ["Event", "Site", "Date", "Round", "White", "Black", "Result", "FEN"];

/// The offset in `line[from..to]` of a game's first tag, which ends the line or has another after it.
fn header_in(
    line: &str,
    from: usize,
    to: usize,
    is_first: &impl Fn(&str) -> bool,
) -> Option<usize> {
    memchr::memchr_iter(b'[', &line.as_bytes()[from..to]).map(|at| from + at).find(|&at| {
        let name = line[at + 1..].split([' ', '[']).next().unwrap_or_default();
        is_first(name)
            && lexer::tag(&line[at..]).is_some_and(|(_, length)| {
                let rest = line[at + length..].trim_start();
                rest.is_empty() || lexer::tag(rest).is_some()
            })
    })
}

/// The offset at which another game's tags begin, inside a comment, a tag or a game's moves.
/// `first_tag` and `has_moves` are of the open game, if there is one.
pub fn joint(line: &str, in_comment: bool, mut has_moves: bool, first_tag: &str) -> Option<usize> {
    let bytes = line.as_bytes();
    memchr::memchr(b'[', bytes.get(1..)?).and(memchr::memchr(b'"', bytes))?;
    let is_first = |name: &str| {
        name == "Event"
            || if first_tag.is_empty() { ROSTER.contains(&name) } else { name == first_tag }
    };
    // A comment may quote tags. It has run into another game only if it stays open, or is closed by
    // a comment of that game.
    let in_comment_of = |from: usize, end: Option<usize>| {
        let is_first = |name: &str| is_first(name) || (end.is_some() && ROSTER.contains(&name));
        let found = header_in(line, from, end.unwrap_or(line.len()), &is_first)?;
        end.is_none_or(|end| line[found..end].contains('{')).then_some(found)
    };
    let mut offset = 0;
    if in_comment {
        let end = lexer::comment_end(line);
        if let Some(found) = in_comment_of(end.map_or(1, |end| end.min(1)), end) {
            return Some(found);
        }
        offset = end? + 1;
    }
    let (mut tokens, mut is_among_moves) = (Lexer::new(line, offset), in_comment && has_moves);
    while let Some((start, token)) = tokens.next() {
        let found = match token {
            Token::Tag { name, .. } if is_among_moves && is_first(name) => Some(start),
            Token::Tag { .. } => header_in(line, start + 1, tokens.offset(), &is_first),
            Token::UnclosedComment => in_comment_of(start, None),
            Token::Comment(_) if bytes[start] == b'{' => {
                in_comment_of(start, Some(tokens.offset()))
            }
            _ => None,
        };
        if found.is_some() {
            return found;
        }
        if !matches!(token, Token::Comment(_)) {
            has_moves = !matches!(token, Token::Tag { .. } | Token::Result(_));
        }
        is_among_moves = has_moves;
    }
    None
}
