//! PGN text as tokens. Every byte that is not white space ends up in one.

use crate::chess::GameResult;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// The value still has its escapes.
    Tag {
        name: &'a str,
        value: &'a str,
    },
    Comment(&'a str),
    UnclosedComment,
    OpenVariation,
    CloseVariation,
    /// `None` for `*`.
    Result(Option<GameResult>),
    /// Anything else: a move, a move number, an annotation, or junk.
    Word(&'a str),
}

pub struct Lexer<'a> {
    text: &'a str,
    offset: usize,
}

const MAX_QUOTES_IN_TAG: usize = 256;

const ENDS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] =
            matches!(byte as u8, 0..=b' ' | b'{' | b'}' | b'(' | b')' | b'[' | b';' | b'*' | b'$');
        byte += 1;
    }
    table
};

pub fn parse_result(word: &str) -> Option<GameResult> {
    match word {
        "1-0" | "1–0" | "1:0" => Some(GameResult::WhiteWins),
        "0-1" | "0–1" | "0:1" => Some(GameResult::BlackWins),
        "1/2-1/2" | "1/2–1/2" | "1/2" | "½-½" | "½–½" | "½:½" | "1/2:1/2" | "0.5-0.5" => {
            Some(GameResult::Draw)
        }
        _ => None,
    }
}

/// A result that says nothing about the play.
pub fn is_forfeit(word: &str) -> bool {
    let scores =
        ["0-0", "0–0", "0:0", "1-1", "1/2-0", "0-1/2", "½-0", "0-½", "1F-0F", "0F-1F", "0F-0F"];
    scores.contains(&word)
        || ["+/-", "-/+", "-/-", "+-", "-+", "+--", "--+", "+:-", "-:+", "-:-"].contains(&word)
}

/// The offset of the `}` that ends a comment.
pub fn comment_end(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut end = memchr::memchr(b'}', bytes)?;
    // Some programs escape a brace. That is believed only if another follows to close the comment.
    while bytes[..end].ends_with(b"\\") {
        match memchr::memchr3(b'}', b'{', b'\n', &bytes[end + 1..]) {
            Some(next) if bytes[end + 1 + next] == b'}' => end += 1 + next,
            _ => break,
        }
    }
    Some(end)
}

/// The tag at the start of `text`, and its length. The value ends at the first quote before a `]`,
/// since many programs leave quotes and backslashes unescaped.
pub fn tag(text: &str) -> Option<(Token<'_>, usize)> {
    let inside = text.strip_prefix('[')?.trim_ascii_start();
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+#=:.".contains(byte);
    let (name, rest) = inside.split_at(inside.bytes().take_while(is_name).count());
    let rest =
        rest.trim_start_matches([' ', '\t']).strip_prefix('"').filter(|_| !name.is_empty())?;
    let mut escaped_end = None;
    // The limit keeps a long line of broken tags from taking quadratic time.
    for quote in memchr::memchr2_iter(b'"', b'\n', rest.as_bytes()).take(MAX_QUOTES_IN_TAG) {
        let (value, after) = (&rest[..quote], &rest[quote + 1..]);
        let is_escaped = value.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        let after = after.trim_start_matches([' ', '\t']).strip_prefix(']');
        let found = after.map(|after| (Token::Tag { name, value }, text.len() - after.len()));
        match found {
            _ if rest.as_bytes()[quote] == b'\n' => break,
            Some(_) if !is_escaped => return found,
            Some(_) => escaped_end = found,
            // This quote opens the next tag's value, so the backslash was no escape.
            None if !is_escaped && escaped_end.is_some() => break,
            None => {}
        }
    }
    escaped_end
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
    }

    /// Where the last token ended.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl<'a> Iterator for Lexer<'a> {
    /// A token and the offset at which it starts.
    type Item = (usize, Token<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let bytes = self.text.as_bytes();
        while *bytes.get(self.offset)? <= b' ' {
            self.offset += 1;
        }
        let start = self.offset;
        let rest = &self.text[start..];
        let line_comment = || {
            let length = rest.find('\n').unwrap_or(rest.len());
            (Token::Comment(&rest[1..length]), length)
        };
        let word = || {
            let tail = |from| rest.bytes().skip(from).take_while(|&it| !ENDS_WORD[usize::from(it)]);
            let mut length = 1 + tail(1).count();
            // `bxa8(Q)` opens no variation.
            if let [b'1' | b'8', b'(', b'A'..=b'Z', b')', ..] = rest.as_bytes()[length - 1..] {
                length += 3 + tail(length + 3).count();
            }
            let word = &rest[..length];
            let result = parse_result(word).map(|result| Token::Result(Some(result)));
            (result.unwrap_or(Token::Word(word)), word.len())
        };
        let (token, length) = match bytes[start] {
            b'{' => match comment_end(rest) {
                Some(end) => (Token::Comment(&rest[1..end]), end + 1),
                None => (Token::UnclosedComment, rest.len()),
            },
            b';' => line_comment(),
            b'%' if start == 0 || bytes[start - 1] == b'\n' => line_comment(),
            b'(' => (Token::OpenVariation, 1),
            b')' => (Token::CloseVariation, 1),
            b'*' => (Token::Result(None), 1),
            b'[' => tag(rest).unwrap_or_else(word),
            _ => word(),
        };
        self.offset += length;
        Some((start, token))
    }
}

/// What follows a move number such as `12.` or `12...`: nothing, or a move written against it.
pub fn without_move_number(word: &str) -> &str {
    let rest = &word[word.bytes().take_while(u8::is_ascii_digit).count()..];
    match rest.as_bytes().first() {
        None if word != "0000" => rest,
        Some(b'.' | 0xE2) if rest.starts_with(['.', '…']) => rest.trim_start_matches(['.', '…']),
        _ => word,
    }
}

pub fn is_sign(symbol: char) -> bool {
    "!?+-=/#~<>±∓⩲⩱∞□−–→↑⇆⇄⇈⇔⇗⨀⊙⊕⊥○⟳∆Δ⌓‼⁇⁉⁈«»⟪⟫".contains(symbol)
}

/// A numeric annotation glyph, or one of the signs that stand for them.
pub fn is_annotation(word: &str) -> bool {
    match word.strip_prefix('$').map(|number| number.trim_end_matches(['.', ','])) {
        Some(number) => !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()),
        None => {
            matches!(word, "N" | "TN" | "RR" | "D" | "inf" | "e.p." | "ep" | "mate")
                || word.chars().all(is_sign)
        }
    }
}
