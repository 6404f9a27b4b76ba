//! What a game's tags say.

use shakmaty::Color;

use super::lexer::{self, Lexer, Token};
use crate::chess::{Date, GameInfo, RATINGS, Termination};

#[derive(Default)]
pub struct Tags<'a> {
    pub info: GameInfo,
    pub fen: Option<&'a str>,
    /// A variant other than standard chess.
    pub variant: Option<&'a str>,
}

impl<'a> Tags<'a> {
    pub fn read(&mut self, name: &str, value: &'a str) {
        let value = value.trim();
        let info = &mut self.info;
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let sides = [
            (Color::White, "White", "WhiteElo", "WhiteTitle"),
            (Color::Black, "Black", "BlackElo", "BlackTitle"),
        ];
        for (color, name_tag, rating_tag, title_tag) in sides {
            let player = &mut info.players[color];
            if is(name_tag) && value != "?" {
                player.name = unescape(value);
            } else if is(rating_tag) {
                // Lichess marks a provisional rating as `1500?`.
                let rating = value.trim_end_matches('?').parse().ok();
                player.rating = rating.filter(|rating| RATINGS.contains(rating));
            } else if is(title_tag) {
                player.is_bot = value.eq_ignore_ascii_case("BOT");
            }
        }
        if is("Result") {
            info.result = lexer::parse_result(value);
        } else if is("TimeControl") {
            info.time_control = value.parse().ok();
        } else if is("UTCDate") || (is("Date") && info.date.year == 0) {
            info.date = date(value).unwrap_or(info.date);
        } else if is("UTCTime") || ((is("Time") || is("StartTime")) && info.start_time == 0) {
            info.start_time = seconds(value).map_or(info.start_time, |seconds| seconds as u32);
        } else if is("Termination") {
            info.termination = termination(value);
        } else if is("FEN") && !matches!(value, "" | "?") {
            self.fen = Some(value);
        } else if is("Variant") {
            let standard = ["", "?", "standard", "chess", "normal", "regular", "from position"];
            let is_standard = standard.iter().any(|known| value.eq_ignore_ascii_case(known));
            self.variant = (!is_standard).then_some(value);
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

/// From `1:02:03.4` or a shorter form.
pub fn seconds(time: &str) -> Option<f32> {
    let mut parts = time.trim().split(':');
    let seconds = parts.try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f32>().ok()?))?;
    (0.0..1e9).contains(&seconds).then_some(seconds)
}

fn date(value: &str) -> Option<Date> {
    let mut parts = value.split(['.', '-', '/']).map(|part| part.parse::<u16>().ok());
    let year = parts.next()?.filter(|year| (1000..=9999).contains(year))?;
    let mut up_to = |limit| parts.next().flatten().filter(|&part| part <= limit).unwrap_or(0) as u8;
    Some(Date { year, month: up_to(12), day: up_to(31) })
}

fn termination(value: &str) -> Termination {
    let value = value.to_ascii_lowercase();
    // Chess.com writes "NAME won on time", and a name may hold any word.
    let cause = value.rsplit(" won ").next().unwrap_or(&value);
    let mentions = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    if mentions(&["infraction", "cheat", "fair play"]) {
        Termination::Cheating
    } else if mentions(&["time"]) {
        Termination::Time
    } else if mentions(&["abandon"]) {
        Termination::Abandoned
    } else if mentions(&["normal", "resign", "mate", "drawn"]) {
        Termination::Normal
    } else {
        Termination::Unknown
    }
}
