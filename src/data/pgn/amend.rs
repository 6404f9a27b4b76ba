//! Adding to a game's text without disturbing what is there.

use std::borrow::Cow;

use super::lexer::{self, Lexer, Token};
use super::tree::sign_of;
use crate::chess::notation::WrittenMove;

/// What to add to one move. What it has already stands: its own sign, its own `%eval`, and a variation
/// with the same first move.
pub struct Note {
    pub glyph: Option<&'static str>,
    pub comment: String,
    pub eval: Option<String>,
    pub variation: Option<String>,
}

/// For a comment that starts with a stale note: what to keep of it, and the glyph that the note had.
type AfterStale = fn(&str) -> Option<(&str, Option<&'static str>)>;

/// All of this text is the caller's own, and is not escaped.
pub struct Amendments {
    /// Each replaces a tag of its name.
    pub tags: Vec<(&'static str, String)>,
    /// One for each move of the main line.
    pub notes: Vec<Note>,
    pub after_stale: AfterStale,
}

/// A last `0-0` may be a forfeit, and then no note is left for it.
fn written_move(token: Token) -> Option<WrittenMove> {
    let Token::Word(word) = token else { return None };
    WrittenMove::parse(lexer::without_move_number(word))
}

/// What the text says of one move of the main line.
#[derive(Default)]
struct Said {
    /// Each with its offset.
    signs: Vec<(usize, &'static str)>,
    has_eval: bool,
    alternatives: Vec<WrittenMove>,
    /// Of a glyph that belongs to a stale note.
    stale_offset: Option<usize>,
}

fn said_of_each_move(text: &str, after_stale: AfterStale) -> Vec<Said> {
    let (mut all, mut depth, mut opens) = (Vec::<Said>::new(), 0usize, false);
    for (start, token) in Lexer::new(text, 0) {
        let played = written_move(token);
        all.extend((depth == 0 && played.is_some()).then(Said::default));
        let Some(said) = all.last_mut() else { continue };
        match token {
            Token::OpenVariation => (depth, opens) = (depth + 1, depth == 0),
            Token::CloseVariation => depth = depth.saturating_sub(1),
            Token::Word(word) if depth == 0 => {
                said.signs.extend(sign_of(word).map(|it| (start, it)))
            }
            Token::Word(_) => {
                said.alternatives.extend(played.filter(|_| std::mem::take(&mut opens)))
            }
            Token::Comment(comment) if depth == 0 => {
                let (rest, glyph) = after_stale(comment).unwrap_or((comment, None));
                said.has_eval |= rest.contains("[%eval");
                let is_stale = |sign: &mut (usize, _)| {
                    glyph.is_some_and(|it| {
                        text[sign.0..].starts_with(it) && sign_of(it) == Some(sign.1)
                    })
                };
                said.stale_offset =
                    said.signs.pop_if(is_stale).map(|it| it.0).or(said.stale_offset);
            }
            _ => {}
        }
    }
    all
}

impl Note {
    /// What follows the move's signs, and what follows its comments.
    fn texts(&self, said: &Said) -> [String; 2] {
        let glyph = self.glyph.filter(|_| said.signs.is_empty()).map(|it| format!(" {it}"));
        let eval = self.eval.as_ref().filter(|_| !said.has_eval).map(|it| format!(" [%eval {it}]"));
        let is_new = |line: &&String| {
            let first = Lexer::new(line, 0).find_map(|it| written_move(it.1));
            first.is_some_and(|first| !said.alternatives.contains(&first))
        };
        let variation = self.variation.as_ref().filter(is_new).map(|it| format!("\n({it})"));
        let [glyph, eval, variation] = [glyph, eval, variation].map(Option::unwrap_or_default);
        [format!("{glyph} {{{}{eval}}}", self.comment), variation]
    }
}

/// The text must be of a game that was read without fault. Each commented move gets a line.
pub fn amended(text: &str, amendments: &Amendments) -> String {
    let all_said = said_of_each_move(text, amendments.after_stale);
    let (mut out, mut notes) = (String::new(), amendments.notes.iter().zip(&all_said));
    let mut tags =
        Some(amendments.tags.iter().map(|(name, value)| format!("[{name} \"{value}\"]\n")));
    let (mut tokens, mut copied, mut depth) = (Lexer::new(text, 0), 0, 0usize);
    // A move's comment waits for the signs that belong to the move, and its variation for the comments.
    let (mut comment, mut variation, mut stale_offset) = (None, None::<String>, None);
    let last_tag =
        Lexer::new(text, 0).filter(|it| matches!(it.1, Token::Tag { .. })).last().map(|it| it.0);
    let mut is_line_full = false;
    while let Some((start, token)) = tokens.next() {
        let (space, mut written) = (&text[copied..start], Cow::from(&text[start..tokens.offset()]));
        copied = tokens.offset();
        let is_move = depth == 0 && written_move(token).is_some();
        let is_sign = !is_move
            && matches!(token, Token::Word(it) if !lexer::without_move_number(it).is_empty());
        if let Some(comment) = comment.take_if(|_| !is_sign) {
            out.extend([comment]);
            is_line_full = true;
        }
        out.extend(variation.take_if(|_| !is_sign && !matches!(token, Token::Comment(_))));
        if let Some(tags) = tags.take_if(|_| last_tag.is_none_or(|last| start > last)) {
            out.extend((!out.is_empty()).then_some('\n'));
            out.extend(tags);
            out.push('\n');
        }
        match token {
            Token::Tag { name, .. } if amendments.tags.iter().any(|tag| tag.0 == name) => continue,
            Token::Comment(comment) if depth == 0 && written.starts_with('{') => {
                match (amendments.after_stale)(comment).map(|it| it.0.trim()) {
                    Some("") => continue,
                    Some(rest) => written = format!("{{{rest}}}").into(),
                    None => {}
                }
            }
            Token::OpenVariation => depth += 1,
            Token::CloseVariation => depth = depth.saturating_sub(1),
            _ if stale_offset == Some(start) => continue,
            _ if is_move => {
                if let Some((note, said)) = notes.next() {
                    [comment, variation] = note.texts(said).map(Some);
                    stale_offset = said.stale_offset;
                }
            }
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
    out.extend(comment.into_iter().chain(variation));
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

    /// A comment that starts with `p` is stale, and one that starts with `p!` had a glyph.
    fn amendments(objects: bool) -> Amendments {
        let note = |(comment, objects): (&str, bool)| Note {
            glyph: objects.then_some("$2"),
            comment: if objects { "p!" } else { comment }.into(),
            eval: objects.then(|| "1".into()),
            variation: objects.then(|| "1... c5 2. c3".into()),
        };
        Amendments {
            tags: vec![("Guess", "1".into())],
            notes: [("p1", false), ("p2", objects), ("p3", false)].map(note).into(),
            after_stale: |comment| {
                let rest = comment.strip_prefix('p')?;
                Some((
                    rest[1..].trim_start_matches(" [%eval 1]"),
                    rest.starts_with('!').then_some("$2"),
                ))
            },
        }
    }

    #[test]
    fn comments_follow_the_main_lines_moves_and_a_second_run_changes_nothing() {
        let amendments = amendments(false);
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

    #[test]
    fn a_glyph_an_eval_and_a_line_are_added_only_where_the_move_has_none() {
        let between =
            |text: &str| text.split_once("{p1}\n").unwrap().1.replace("\n2.Nf3 {p3}\n*\n\n", "");
        for (text, expected) in [
            ("e5", "e5 $2 {p! [%eval 1]}\n(1... c5 2. c3)"),
            ("e5!? {[%eval 0]} (1... c5)", "e5!? {p!} {[%eval 0]}\n(1... c5)"),
            (
                "e5 $4 (1... e6 (1... d6) 2. d4 c5)",
                "e5 $4 {p! [%eval 1]}\n(1... c5 2. c3)\n(1... e6 (1... d6) 2. d4 c5)",
            ),
        ] {
            let once = amended(&format!("1.e4 {text}\n2.Nf3"), &amendments(true));
            assert_eq!(between(&once), expected);
            assert_eq!(amended(&once, &amendments(true)), once);
        }
        let withdrawn = amended(&amended("1.e4 e5 2.Nf3", &amendments(true)), &amendments(false));
        assert_eq!(between(&withdrawn), "e5 {p2}\n(1... c5 2. c3)");
    }
}
