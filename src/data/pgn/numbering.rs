//! What a game's move numbers show: that moves are lost, or only that a number is mistyped.

use shakmaty::{Chess, Position};

use super::lexer::{self, Lexer, Token};
use crate::chess::ply_number;

pub enum Verdict {
    Fits,
    /// With the number that was meant.
    Mistyped(usize),
    /// With the number that is due.
    Lost(usize),
}

pub struct Numbering {
    /// The plies before the first move: by the position, and by the first number that is written. A
    /// set-up position's counter often differs from the numbers after it.
    before: [Option<usize>; 2],
    is_black_first: bool,
    /// Each ply has a number of its own.
    by_ply: bool,
}

/// From `12.`, `12...` or `12.e4`.
pub fn number_of(word: &str) -> Option<usize> {
    let digits = word.bytes().take_while(u8::is_ascii_digit).count();
    let is_number =
        digits > 0 && word[digits..].starts_with(['.', '…']) && lexer::parse_result(word).is_none();
    is_number.then(|| word[..digits].parse().unwrap_or(usize::MAX).min(1 << 30))
}

/// The next number of the main line, and how many moves come before it.
fn next_number(text: &str) -> (Option<usize>, usize) {
    let (mut depth, mut moves) = (0usize, 0);
    for (index, (_, token)) in Lexer::new(text, 0).enumerate() {
        match token {
            Token::OpenVariation => depth += 1,
            Token::CloseVariation => depth = depth.saturating_sub(1),
            Token::Word(word) if depth == 0 => {
                if index > 0
                    && let Some(number) = number_of(word)
                {
                    return (Some(number), moves);
                }
                let written = lexer::without_move_number(word).trim_start_matches('}');
                let is_move =
                    written.contains(char::is_alphanumeric) && !lexer::is_annotation(written);
                moves += usize::from(is_move);
            }
            _ => {}
        }
    }
    (None, moves)
}

impl Numbering {
    pub fn new(start: &Chess) -> Self {
        let own = Some(ply_number(start));
        let written = (*start == Chess::default()).then_some(0);
        Self { before: [own, written], is_black_first: start.turn().is_black(), by_ply: false }
    }

    fn fits(&self, number: usize, plies: usize) -> bool {
        self.before.iter().flatten().any(|before| number == (before + plies) / 2 + 1)
            || (self.by_ply && number == plies + 1)
    }

    /// Of a number that follows this many moves. `text` begins with it.
    pub fn check(&mut self, number: usize, plies: usize, text: &str) -> Verdict {
        let own = usize::from(self.is_black_first);
        let written = (2 * number.saturating_sub(1) + (own + plies) % 2).saturating_sub(plies);
        let due = (*self.before[1].get_or_insert(written) + plies) / 2 + 1;
        if self.fits(number, plies) {
            return Verdict::Fits;
        }
        let (next, between) = next_number(text);
        if (plies, number, between) == (1, 2, 1) && next.is_none_or(|next| next == 3) {
            self.by_ply = true;
            return Verdict::Fits;
        }
        let is_alone = match next {
            Some(next) => self.fits(next, plies + between),
            None => between == 0,
        };
        // A number that was used twice puts all the later ones one behind. From 1 on, it may
        // instead be another game.
        let has_slipped = number > 1 && number < due && (number + 1 == due || next.is_none());
        if is_alone || has_slipped || (number == 0 && due == 1) {
            Verdict::Mistyped(due)
        } else {
            Verdict::Lost(due)
        }
    }
}
