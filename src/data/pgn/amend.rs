//! Adding to a game's text without disturbing what is there.

use std::borrow::Cow;

use super::lexer::{self, Lexer, Token};
use crate::chess::notation::WrittenMove;

/// All of this text is the caller's own, and is not escaped.
pub struct Amendments {
    /// Each replaces a tag of its name.
    pub tags: Vec<(&'static str, String)>,
    /// One for each move of the main line.
    pub comments: Vec<String>,
    /// What to keep of a comment in the main line that starts with a stale one.
    pub after_stale: fn(&str) -> Option<&str>,
}

/// The text must be of a game that was read without fault. Each commented move gets a line.
pub fn amended(text: &str, amendments: &Amendments) -> String {
    let (mut out, mut comments) = (String::new(), amendments.comments.iter());
    let mut tags =
        Some(amendments.tags.iter().map(|(name, value)| format!("[{name} \"{value}\"]\n")));
    let (mut tokens, mut copied, mut depth) = (Lexer::new(text, 0), 0, 0usize);
    // A move's comment waits for the signs that belong to the move.
    let mut waiting = None;
    let last_tag =
        Lexer::new(text, 0).filter(|it| matches!(it.1, Token::Tag { .. })).last().map(|it| it.0);
    let mut is_line_full = false;
    while let Some((start, token)) = tokens.next() {
        let (space, mut written) = (&text[copied..start], Cow::from(&text[start..tokens.offset()]));
        copied = tokens.offset();
        let word =
            if let Token::Word(word) = token { lexer::without_move_number(word) } else { "" };
        // A last `0-0` may be a forfeit, and then no comment is left for it.
        let is_move = depth == 0 && WrittenMove::parse(word).is_some();
        if let Some(comment) = waiting.take_if(|_| is_move || word.is_empty()) {
            out += &format!(" {{{comment}}}");
            is_line_full = true;
        }
        if let Some(tags) = tags.take_if(|_| last_tag.is_none_or(|last| start > last)) {
            out.extend((!out.is_empty()).then_some('\n'));
            out.extend(tags);
            out.push('\n');
        }
        match token {
            Token::Tag { name, .. } if amendments.tags.iter().any(|tag| tag.0 == name) => continue,
            Token::Comment(comment) if depth == 0 && written.starts_with('{') => {
                match (amendments.after_stale)(comment).map(str::trim) {
                    Some("") => continue,
                    Some(rest) => written = format!("{{{rest}}}").into(),
                    None => {}
                }
            }
            Token::OpenVariation => depth += 1,
            Token::CloseVariation => depth = depth.saturating_sub(1),
            _ if is_move => waiting = comments.next(),
            _ => {}
        }
        if is_line_full && !matches!(token, Token::Comment(_)) {
            is_line_full = false;
            out.push('\n');
        } else if !out.is_empty() && !out.ends_with('\n') {
            out += space;
        }
        out += &written;
    }
    out.extend(waiting.map(|comment| format!(" {{{comment}}}")));
    terminated(&out)
}

/// Ends a game's text with a result, without which other programs would run it into the next.
pub fn terminated(text: &str) -> String {
    let has_result = matches!(Lexer::new(text, 0).last(), Some((_, Token::Result(_))));
    format!("{}{}\n\n", text.trim_end(), if has_result { "" } else { "\n*" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_follow_the_main_lines_moves_and_a_second_run_changes_nothing() {
        let amendments = Amendments {
            tags: vec![("Guess", "1".into())],
            comments: ["p1", "p2", "p3"].map(String::from).to_vec(),
            after_stale: |comment| comment.strip_prefix('p').map(|rest| &rest[1..]),
        };
        for (text, expected) in [
            ("1.e4 e5 2.Nf3", "[Guess \"1\"]\n\n1.e4 {p1}\ne5 {p2}\n2.Nf3 {p3}\n*\n\n"),
            (
                "[A \"b\"]\n{hi} 1. e4! $14 {p9 own} (1. d4 {pawn}) e5 ;rest\n2. Nf3 1-0",
                "[A \"b\"]\n[Guess \"1\"]\n\n{hi} 1. e4! $14 {p1} {own}\n(1. d4 {pawn}) e5 {p2} ;rest\n2. Nf3 {p3}\n1-0\n\n",
            ),
        ] {
            assert_eq!(amended(text, &amendments), expected);
            assert_eq!(amended(expected, &amendments), expected);
        }
    }
}
