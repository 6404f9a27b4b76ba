//! Finds where one game ends and the next begins.
//!
//! A game ends at its result, at the tags of the next game, or at a line that starts again from
//! move 1. Blank lines end nothing.

use anyhow::{Result, ensure};

use super::Lines;
use super::lexer::{self, Lexer, Token};
use crate::chess::notation::WrittenMove;

pub const MAX_GAME_BYTES: usize = 16 << 20;

/// The text of one game.
#[derive(Debug, Default)]
pub struct Frame {
    pub text: String,
    pub first_line: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Section {
    #[default]
    BetweenGames,
    Tags,
    Moves,
}

#[derive(Default)]
pub struct Framer {
    /// Finished games, for the caller to take.
    pub frames: Vec<Frame>,
    pub lines_read: u64,
    /// Lines of text outside any game: how many, and the number of the first.
    pub stray_lines: Option<(u64, u64)>,
    current: Frame,
    section: Section,
    in_comment: bool,
    variation_depth: usize,
    /// The last line was blank or ended like a game.
    after_break: bool,
    /// The last line that was not blank ended like a game.
    after_result: bool,
}

/// Whether the text opens with a move, numbered or not.
fn opens_with_move(text: &str) -> bool {
    let words = Lexer::new(text, 0).take(8).filter_map(|(_, token)| match token {
        Token::Word(word) => Some(word),
        _ => None,
    });
    let mut words = words.peekable();
    let numbered_one = words.peek().is_some_and(|first| first.starts_with("1."));
    match words.map(lexer::without_move_number).find(|word| !word.is_empty()) {
        Some(word) => WrittenMove::parse(word).is_some(),
        None => numbered_one,
    }
}

fn opens_with_whites_first_move(text: &str) -> bool {
    text.strip_prefix("1.").is_some_and(|rest| {
        !rest.trim_start().starts_with(['.', '…'])
            && !rest.trim().is_empty()
            && opens_with_move(text)
    })
}

impl Framer {
    /// Of a whole text.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let (mut lines, mut framer) = (Lines::new(bytes)?, Self::default());
        while let Some(line) = lines.next_line()? {
            framer.push_line(line.trim_end_matches('\x1A'))?;
        }
        framer.finish();
        Ok(framer)
    }

    pub fn push_line(&mut self, line: &str) -> Result<()> {
        self.lines_read += 1;
        let trimmed = line.trim_ascii();
        // Otherwise a comment or variation that is never closed would swallow the games after it.
        if (self.in_comment || self.variation_depth > 0) && self.opens_next_game(trimmed) {
            self.finish();
        }
        let mut offset = 0;
        if self.in_comment {
            offset = lexer::comment_end(line).map_or(line.len(), |end| end + 1);
            self.in_comment = !line[..offset].ends_with('}');
        } else if self.section == Section::Moves
            && self.variation_depth == 0
            && opens_with_whites_first_move(trimmed)
        {
            self.finish();
        }
        let unclaimed = self.scan(line, offset);
        if self.section != Section::BetweenGames || self.in_comment {
            self.append(&line[unclaimed..]);
            self.current.text.push('\n');
        }
        let last_word = trimmed.rsplit(' ').next().unwrap_or_default();
        if !trimmed.is_empty() {
            self.after_result = last_word == "*" || lexer::parse_result(last_word).is_some();
        }
        self.after_break = trimmed.is_empty() || self.after_result;
        ensure!(
            self.current.text.len() <= MAX_GAME_BYTES,
            "the game that starts on line {} is longer than {} MiB",
            self.current.first_line,
            MAX_GAME_BYTES >> 20
        );
        Ok(())
    }

    fn opens_next_game(&self, line: &str) -> bool {
        match lexer::tag(line) {
            Some((Token::Tag { name: "Event", .. }, length)) if length == line.len() => true,
            Some(_) => self.after_break,
            None => self.after_result && opens_with_whites_first_move(line),
        }
    }

    /// Whether a word among the tags, with the rest of its line, is a piece of a broken tag.
    fn is_in_broken_tag(&self, rest: &str) -> bool {
        let starts_moves =
            || rest.starts_with(|first: char| first.is_ascii_digit()) || opens_with_move(rest);
        rest.starts_with('[') || (!self.after_break && !starts_moves())
    }

    /// Returns the offset from which the line belongs to the game that is still open.
    fn scan(&mut self, line: &str, offset: usize) -> usize {
        let mut unclaimed = 0;
        let mut tokens = Lexer::new(line, offset);
        while let Some((start, token)) = tokens.next() {
            if self.section == Section::BetweenGames {
                unclaimed = start;
                self.current.text.clear();
                match token {
                    Token::Tag { .. } | Token::Comment(_) | Token::UnclosedComment => {}
                    Token::Word(_) if opens_with_move(&line[start..]) => {}
                    _ => {
                        self.stray_lines.get_or_insert((0, self.lines_read)).0 += 1;
                        return line.len();
                    }
                }
            }
            match token {
                Token::Tag { name, .. } => {
                    if self.section == Section::Moves || self.follows_game_of_tags_alone(name) {
                        self.append(&line[unclaimed..start]);
                        self.finish();
                        unclaimed = start;
                    }
                    self.section = Section::Tags;
                    self.after_break = false;
                }
                Token::Comment(_) => {}
                Token::UnclosedComment => self.in_comment = true,
                Token::OpenVariation => self.variation_depth += 1,
                Token::CloseVariation => {
                    self.variation_depth = self.variation_depth.saturating_sub(1);
                }
                Token::Result(_) if self.variation_depth == 0 => {
                    self.append(&line[unclaimed..tokens.offset()]);
                    self.finish();
                    unclaimed = tokens.offset();
                }
                // A broken tag stays with its game, which `parse` then refuses as one.
                Token::Word(_)
                    if self.section == Section::Tags && self.is_in_broken_tag(&line[start..]) =>
                {
                    break;
                }
                Token::Result(_) | Token::Word(_) => self.section = Section::Moves,
            }
        }
        unclaimed
    }

    fn follows_game_of_tags_alone(&self, name: &str) -> bool {
        let is_same = |(_, token)| matches!(token, Token::Tag { name: seen, .. } if seen == name);
        self.after_break && Lexer::new(&self.current.text, 0).take(256).any(is_same)
    }

    fn append(&mut self, text: &str) {
        if self.current.text.is_empty() {
            self.current.first_line = self.lines_read;
        }
        self.current.text.push_str(text);
    }

    /// Ends the open game. Call it at the end of the input too.
    pub fn finish(&mut self) {
        if self.section != Section::BetweenGames || self.in_comment {
            let Frame { text, first_line } = &self.current;
            self.frames.push(Frame { text: text.clone(), first_line: *first_line });
        }
        self.current.text.clear();
        self.section = Section::BetweenGames;
        self.in_comment = false;
        self.variation_depth = 0;
    }
}
