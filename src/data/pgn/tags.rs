//! What a game's tags say.

use anyhow::{Result, ensure};
use shakmaty::Color;

use super::lexer::{self, Lexer, Token};
use super::values;
use crate::chess::{Date, GameInfo};
use crate::data::remark::{Kind, Remark};

const LONGEST_NAME: usize = 255;

#[derive(Default)]
pub struct Tags<'a> {
    pub info: GameInfo,
    pub fen: Option<&'a str>,
    /// A variant other than standard chess.
    pub variant: Option<&'a str>,
    /// As it is written.
    pub result: Option<&'a str>,
    /// Days for each move, where `%clk` is not the time left.
    pub is_daily: bool,
    /// Whose side of the board a study's chapter is seen from.
    pub orientation: Option<Color>,
    pub remarks: Vec<Remark>,
    termination: &'a str,
    site: &'a str,
}

impl<'a> Tags<'a> {
    fn doubt(&mut self, kind: Kind, value: &str) {
        if !values::is_placeholder(value) {
            self.remarks.push(kind.of(value));
        }
    }

    pub fn read(&mut self, name: &str, value: &'a str) {
        let value = value.trim();
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let sides = [
            (Color::White, "White", "WhiteElo", "WhiteTitle"),
            (Color::Black, "Black", "BlackElo", "BlackTitle"),
        ];
        for (color, name_tag, rating_tag, title_tag) in sides {
            let player = &mut self.info.players[color];
            if is(name_tag) {
                // Names whose letters were lost could not be told apart.
                let is_known = value != "?" && !value.contains(char::REPLACEMENT_CHARACTER);
                let kept = &value[..value.floor_char_boundary(LONGEST_NAME)];
                player.name = if is_known { unescape(kept) } else { String::new() };
                self.remarks.extend((kept != value).then(|| Kind::LongName.of(value)));
            } else if is(rating_tag) {
                player.rating = values::rating(value);
                if player.rating.is_none() {
                    self.doubt(Kind::UnreadRating, value);
                }
            } else if is(title_tag) {
                player.is_bot = value.eq_ignore_ascii_case("BOT");
            }
        }
        let info = &mut self.info;
        if is("Result") {
            (info.result, self.result) = (lexer::parse_result(value), Some(value));
            if info.result.is_none() && !lexer::is_forfeit(value) {
                self.doubt(Kind::UnreadResult, value);
            }
        } else if is("TimeControl") {
            info.time_control = unescape(value).parse().ok();
            self.is_daily =
                value.starts_with("1/") || value.contains("day") || value.contains("Day");
            if info.time_control.is_none() {
                self.doubt(Kind::UnreadTimeControl, value);
            }
        } else if is("UTCDate") || (is("Date") && info.date.year == 0) {
            let (date, is_whole) =
                values::date(value).unwrap_or((info.date, value.starts_with('?')));
            info.date = date;
            if !is_whole {
                self.doubt(Kind::UnreadDate, value);
            }
        } else if is("UTCTime") || ((is("Time") || is("StartTime")) && info.start_time == 0) {
            info.start_time =
                values::seconds(value).map_or(info.start_time, |seconds| seconds as u32);
        } else if is("Termination") {
            self.termination = value;
        } else if is("Orientation") {
            self.orientation = value.to_lowercase().parse().ok();
        } else if is("Site") {
            self.site = value;
        } else if is("FEN") && !matches!(value, "" | "?") {
            self.fen = Some(value);
        } else if is("Variant") {
            let standard = [
                "",
                "?",
                "standard",
                "chess",
                "normal",
                "regular",
                "from position",
                "fromPosition",
            ];
            let is_standard = standard.iter().any(|known| value.eq_ignore_ascii_case(known));
            self.variant = (!is_standard).then_some(value);
        }
    }

    /// Reads what depends on several tags, which may come in any order.
    pub fn finish(&mut self) {
        // Odds are only a start of their own.
        self.variant.take_if(|it| self.fen.is_some() && it.to_lowercase().starts_with("odds"));
        for player in self.info.players.iter_mut() {
            player.is_bot |= player.name.starts_with("lichess AI level");
        }
        if !self.termination.is_empty() {
            self.info.termination =
                values::termination(&unescape(self.termination), &self.info.players);
        }
        // A town stands for FIDE's scale, or a federation's.
        let is_lichess =
            self.site.as_bytes().windows(7).any(|it| it.eq_ignore_ascii_case(b"lichess"));
        if !is_lichess && self.info.ratings().iter().any(Option::is_some) {
            self.doubt(Kind::OtherScale, self.site);
        }
    }
}

/// The tags before a game's moves, by name.
pub fn all_tags(text: &str) -> Vec<(String, String)> {
    let tokens = Lexer::new(text, 0).map(|it| it.1).filter(|it| !matches!(it, Token::Comment(_)));
    let tag = |token| match token {
        Token::Tag { name, value } => Some((name.to_owned(), unescape(value))),
        _ => None,
    };
    tokens.map_while(tag).collect()
}

fn unescape(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    let mut letters = value.chars().peekable();
    while let Some(letter) = letters.next() {
        let escaped = letters.next_if(|next| letter == '\\' && matches!(next, '\\' | '"'));
        text.push(escaped.unwrap_or(letter));
    }
    text
}

fn escape(value: &str) -> String {
    value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
}

/// One line, on which the value stays text whatever it holds.
pub fn tag_line(name: &str, value: &str) -> String {
    format!("[{name} \"{}\"]\n", escape(value))
}

/// What is known of a game once it has these tags.
pub fn reread(info: GameInfo, all: &[(String, String)]) -> Result<GameInfo> {
    let values: Vec<_> = all.iter().map(|tag| escape(&tag.1)).collect();
    let mut tags = Tags { info: GameInfo { date: Date::default(), ..info }, ..Tags::default() };
    all.iter().zip(&values).for_each(|(tag, value)| tags.read(&tag.0, value));
    tags.finish();
    ensure!(tags.variant.is_none(), "only standard chess is played");
    Ok(tags.info)
}
