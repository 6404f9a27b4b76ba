//! Finds where one game ends and the next begins.
//!
//! A game ends at its result, at the tags of the next game, or at a line that starts again from
//! move 1. Blank lines end nothing.

use anyhow::{Result, ensure};
use shakmaty::Chess;

use super::joints::{ROSTER, joint};
use super::lexer::{self, Lexer, Token};
use super::numbering::number_of;
use super::{Lines, letters, repairs};
use crate::chess::notation::WrittenMove;
use crate::data::remark::{Kind, Remark};

pub const MAX_GAME_BYTES: usize = 16 << 20;
const MOST_GAMES_ON_A_LINE: usize = 100_000;

/// The text of one game.
#[derive(Debug, Default)]
pub struct Frame {
    pub text: String,
    pub first_line: u64,
    /// Text of no game that stands before it, and after it.
    pub around: [String; 2],
    /// Of the tags that were repaired.
    pub remarks: Vec<Remark>,
    /// Another game's tags begin in the middle of it.
    pub is_cut: bool,
    /// The game before it ended with a `{` or `(` open.
    pub follows_open_bracket: bool,
    /// From a table, where `first_line` is the row's number.
    pub is_row: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Section {
    #[default]
    BetweenGames,
    Tags,
    Moves,
}

/// A line that starts again from move 1. The next number tells a new game from a mistyped 11.
struct Restart {
    offset: usize,
    line: u64,
    has_passed_its_number: bool,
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
    /// The name of the open game's first tag.
    first_tag: String,
    restart: Option<Restart>,
    /// That have ended on this line.
    games_on_line: usize,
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
        Some(word) => {
            WrittenMove::parse(word).is_some()
                || (numbered_one && letters::is_foreign_move(word))
                || repairs::word(word, &Chess::default())
                    .is_some_and(|(_, meant)| opens_with_move(&meant))
        }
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

#[inline]
fn ends_game(token: Token) -> bool {
    match token {
        Token::Word(word) => {
            word.len() > 3
                && word.contains(['-', '–'])
                && repairs::with_result_apart(word).is_some()
        }
        _ => matches!(token, Token::Result(_)),
    }
}

/// Whether a game may well begin on this line.
pub fn starts_game(line: &str) -> bool {
    lexer::tag(line.trim_ascii_start()).is_some() || opens_with_move(line)
}

/// The moves of the main line, as they are written.
pub fn written_moves(text: &str) -> impl Iterator<Item = WrittenMove> {
    let mut depth = 0usize;
    Lexer::new(text, 0).filter_map(move |(_, token)| {
        match token {
            Token::OpenVariation => depth += 1,
            Token::CloseVariation => depth = depth.saturating_sub(1),
            Token::Word(word) if depth == 0 => {
                return WrittenMove::parse(
                    lexer::without_move_number(word).trim_end_matches(lexer::is_sign),
                );
            }
            _ => {}
        }
        None
    })
}

impl Framer {
    /// Of a whole text.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let (mut lines, mut framer) = (Lines::new(bytes, Default::default()), Self::default());
        while let Some(line) = lines.next_line()? {
            framer.push_line(line.trim_end_matches('\x1A'))?;
        }
        framer.finish();
        Ok(framer)
    }

    pub fn push_line(&mut self, line: &str) -> Result<()> {
        (self.lines_read, self.games_on_line) = (self.lines_read + 1, 0);
        // Otherwise a comment or variation that is never closed would swallow the games after it.
        if (self.in_comment || self.variation_depth > 0) && self.opens_next_game(line.trim_ascii())
        {
            self.finish();
        }
        let repaired = self.repaired_tag(line.trim_ascii());
        let mut rest = repaired.as_deref().unwrap_or(line);
        while let Some(joint) =
            joint(rest, self.in_comment, self.section == Section::Moves, &self.first_tag)
        {
            self.take_cut(&rest[..joint])?;
            rest = &rest[joint..];
        }
        self.take(rest)?;
        self.current.remarks.extend(repaired.map(|_| Kind::BrokenTag.of(line.trim_ascii())));
        Ok(())
    }

    fn repaired_tag(&self, line: &str) -> Option<String> {
        let inside =
            line.strip_prefix('[').filter(|_| !self.in_comment && self.variation_depth == 0)?;
        let first_sign = memchr::memchr2(b'"', b']', inside.as_bytes());
        let value = first_sign.and_then(|at| inside[at..].strip_prefix('"')?.strip_suffix("\"]"));
        if value.is_some_and(|value| !value.contains(']')) {
            return None;
        }
        // Away from other tags, text in brackets is seldom one.
        let is_known = || ROSTER.contains(&inside.split(' ').next().unwrap_or_default());
        repairs::tag(line)
            .filter(|_| (self.section == Section::Tags && !self.after_break) || is_known())
    }

    /// The start of a line, on which another game follows.
    fn take_cut(&mut self, text: &str) -> Result<()> {
        if self.is_between_games() && text.starts_with('[') && lexer::tag(text).is_none() {
            self.current.text.clear();
            self.append(text);
            self.section = Section::Tags;
        } else {
            self.take(text)?;
        }
        self.split_at_restart();
        self.current.is_cut = true;
        self.finish();
        Ok(())
    }

    /// Whether a line's move numbered 1 is Black's, as in `1. e4`, then `1. d5`.
    fn answers_first_move(&self, line: &str) -> bool {
        let text = &self.current.text;
        let is_set_up =
            Lexer::new(text, 0).any(|it| matches!(it.1, Token::Tag { name: "FEN", .. }));
        let is_whites =
            written_moves(line).next().is_some_and(|it| it.resolve(&Chess::default()).is_ok());
        written_moves(text).take(2).count() <= 1 && (is_set_up || !is_whites)
    }

    /// Ends the game before the line that started again.
    fn split_at_restart(&mut self) {
        if let Some(Restart { offset, line, .. }) = self.restart.take() {
            let next = Frame {
                text: self.current.text.split_off(offset),
                first_line: line,
                ..Frame::default()
            };
            self.frames.push(std::mem::replace(&mut self.current, next));
            self.first_tag.clear();
        }
    }

    fn note_number(&mut self, word: &str) {
        let Some((restart, number)) = self.restart.as_mut().zip(number_of(word)) else { return };
        match std::mem::replace(&mut restart.has_passed_its_number, true) {
            true if number > 2 => self.restart = None,
            true => self.split_at_restart(),
            false => {}
        }
    }

    /// What has come since the last game, and is part of none.
    pub fn take_outside(&mut self) -> String {
        let outside = &mut self.current.around[0];
        let taken = if outside.trim().is_empty() { String::new() } else { outside.clone() };
        outside.clear();
        taken
    }

    /// Between games, the open text is the start of a comment at most.
    fn set_aside(&mut self, rest: &str) {
        let Frame { text, around: [outside, _], .. } = &mut self.current;
        if outside.len() <= MAX_GAME_BYTES {
            outside.extend([text, rest]);
        }
        text.clear();
    }

    fn take(&mut self, line: &str) -> Result<()> {
        let trimmed = line.trim_ascii();
        let mut offset = 0;
        if self.in_comment {
            offset = lexer::comment_end(line).map_or(line.len(), |end| end + 1);
            self.in_comment = !line[..offset].ends_with('}');
        } else if self.section == Section::Moves
            && self.variation_depth == 0
            && opens_with_whites_first_move(trimmed)
        {
            if self.restart.is_some() {
                self.split_at_restart();
            }
            if !self.answers_first_move(trimmed) {
                let offset = self.current.text.len();
                self.restart =
                    Some(Restart { offset, line: self.lines_read, has_passed_its_number: false });
                if self.after_break {
                    self.split_at_restart();
                }
            }
        }
        let unclaimed = self.scan(line, offset);
        ensure!(
            self.games_on_line <= MOST_GAMES_ON_A_LINE,
            "the line holds over {MOST_GAMES_ON_A_LINE} games"
        );
        if self.is_between_games() {
            self.set_aside(&line[unclaimed..]);
            self.set_aside("\n");
        } else {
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

    pub fn is_between_games(&self) -> bool {
        self.section == Section::BetweenGames && !self.in_comment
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
        while let Some((start, token)) = tokens.next()
            && self.games_on_line <= MOST_GAMES_ON_A_LINE
        {
            if self.section == Section::BetweenGames {
                self.set_aside(&line[unclaimed..start]);
                unclaimed = start;
                match token {
                    Token::Tag { .. } | Token::Comment(_) | Token::UnclosedComment => {}
                    Token::Word(_) if opens_with_move(&line[start..]) => {}
                    _ => {
                        self.stray_lines.get_or_insert((0, self.lines_read)).0 += 1;
                        return start;
                    }
                }
            }
            match token {
                Token::Tag { name, .. } => {
                    let is_cut = self.section == Section::Tags
                        && !self.after_break
                        && name == self.first_tag;
                    if self.section == Section::Moves
                        || is_cut
                        || self.follows_game_of_tags_alone(name)
                    {
                        self.append(&line[unclaimed..start]);
                        self.current.is_cut = is_cut;
                        self.finish();
                        unclaimed = start;
                    }
                    if self.section != Section::Tags {
                        self.first_tag.push_str(name);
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
                _ if self.variation_depth == 0 && ends_game(token) => {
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
                Token::Word(word) if self.restart.is_some() && self.variation_depth == 0 => {
                    self.note_number(word)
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
        // With no number after it, the line may be the last of a game that its tag says is decided.
        let is_decided =
            || ["[Result \"1", "[Result \"0"].iter().any(|tag| self.current.text.contains(tag));
        if self.restart.is_some() && !is_decided() {
            self.split_at_restart();
        }
        let is_open = self.in_comment || self.variation_depth > 0;
        let has_game = self.section != Section::BetweenGames || self.in_comment;
        let before = if has_game { self.take_outside() } else { String::new() };
        let Frame { text, first_line, remarks, is_cut, follows_open_bracket, .. } =
            &mut self.current;
        let (remarks, is_cut) = (std::mem::take(remarks), std::mem::take(is_cut));
        if has_game {
            self.games_on_line += 1;
            self.frames.push(Frame {
                text: text.clone(),
                first_line: *first_line,
                around: [before, String::new()],
                remarks,
                is_cut,
                follows_open_bracket: std::mem::replace(follows_open_bracket, is_open),
                is_row: false,
            });
        }
        text.clear();
        self.first_tag.clear();
        self.restart = None;
        self.section = Section::BetweenGames;
        self.in_comment = false;
        self.variation_depth = 0;
    }
}
