//! What an archive takes from the text before a game's moves.
//!
//! The PGN reader is not used for this, since it grows more lenient and an archive's meaning must
//! not move with it.

use shakmaty::fen::Fen;
use shakmaty::{ByColor, CastlingMode, Chess};

use crate::chess::TimeControl;
use crate::model::Condition;

/// Bytes before the first move in which tags count.
const REACH: usize = 4096;

pub struct Header {
    pub start: Chess,
    ratings: ByColor<Option<u16>>,
    /// The base and the increment, in seconds.
    pub clock: Option<[u16; 2]>,
    is_untimed: bool,
    is_early: bool,
}

/// From the last such tag.
fn value<'a>(text: &'a [u8], name: &str) -> Option<&'a str> {
    let opening = format!("[{name} \"");
    let rest = &text[memchr::memmem::rfind(text, opening.as_bytes())? + opening.len()..];
    std::str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
}

fn leading_number(text: &str) -> Option<u16> {
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

impl Header {
    /// From the last block of tags. Earlier ones belong to games that could not be coded.
    pub fn read(head: &[u8]) -> Self {
        let near = &head[head.len().saturating_sub(REACH)..];
        let starts = [&b"\n\n["[..], b"\n\r\n["].map(|it| memchr::memmem::rfind(near, it));
        let text = &near[starts.into_iter().flatten().max().unwrap_or(0)..];
        let number = |name| value(text, name).and_then(leading_number);
        let time = value(text, "TimeControl").unwrap_or_default();
        let period =
            time.split(':').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        let increment = period.split_once('+').and_then(|it| leading_number(it.1));
        let setup = value(text, "FEN").and_then(|fen| fen.parse::<Fen>().ok());
        Self {
            start: setup
                .and_then(|fen| fen.into_position(CastlingMode::Standard).ok())
                .unwrap_or_default(),
            ratings: ByColor { white: "WhiteElo", black: "BlackElo" }
                .map(|name| number(name).filter(|rating| (1..=4000).contains(rating))),
            clock: leading_number(period).map(|base| [base, increment.unwrap_or(0)]),
            is_untimed: time == "-",
            is_early: number("UTCDate")
                .or(number("Date"))
                .is_some_and(|year| (1000..2016).contains(&year)),
        }
    }

    pub fn condition(&self) -> Condition {
        let seconds = if self.is_untimed {
            Some([f32::INFINITY, 0.0])
        } else {
            self.clock.map(|it| it.map(f32::from))
        };
        let time_control = seconds.map(|[base, increment]| TimeControl { base, increment });
        Condition::literal(self.ratings, time_control, self.is_early)
    }
}
