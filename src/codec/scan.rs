//! Finds the games in any bytes. What it takes for a game affects the size and nothing else.

use shakmaty::{Chess, Position};

use super::header::Header;
use super::layout::{CLOCK, FIRST_PLAIN, NUMBER, RESULT, SPELLINGS, spelled};
use super::moves::{MAX_PLIES, Played};
use crate::chess::notation::WrittenMove;
use crate::data::pgn::{Lexer, Token, read_word, without_move_number};

pub struct Found<'a> {
    /// All since the last game, up to the first move.
    pub head: &'a [u8],
    pub header: Header,
    pub played: Played,
    /// One for each move, and one for the result.
    pub forms: Vec<Vec<u8>>,
    pub clocks: Vec<u32>,
    position: Chess,
}

fn seconds(text: &[u8]) -> Option<u32> {
    let &[hours, b':', m10 @ b'0'..=b'5', m1, b':', s10 @ b'0'..=b'5', s1] = text else {
        return None;
    };
    let digits = [(hours, 3600), (m10, 600), (m1, 60), (s10, 10), (s1, 1)];
    digits.into_iter().map(|(digit, unit)| Some(char::from(digit).to_digit(10)? * unit)).sum()
}

impl Found<'_> {
    /// Starts the next form with the text before a move or a result.
    fn form(&mut self, gap: &[u8]) -> Vec<u8> {
        let mut form = gap.to_vec();
        if let Some(at) = memchr::memmem::find(&form, b"%clk ").map(|at| at + 5)
            && let Some(seconds) = form.get(at..at + 7).and_then(seconds)
        {
            self.clocks.push(seconds);
            form.splice(at..at + 7, [CLOCK]);
        }
        let number = format!("{}.", self.position.fullmoves());
        if let Some(at) = memchr::memmem::rfind(&form, number.as_bytes()) {
            form.splice(at..at + number.len() - 1, [NUMBER]);
        }
        form
    }
}

/// The same offsets as the bytes, in text that the lexer can read.
fn ascii_view(bytes: &[u8]) -> String {
    let last_close = memchr::memrchr(b'}', bytes).unwrap_or(0);
    let view = bytes.iter().enumerate().map(|(at, &byte)| match byte {
        b'\r' => '\n',
        // An unclosed comment would hide the games after it.
        b'{' if at >= last_close => '?',
        0x80.. => ' ',
        _ => char::from(byte),
    });
    view.collect()
}

/// The games, and the bytes after the last.
pub fn scan(bytes: &[u8]) -> (Vec<Found<'_>>, &[u8]) {
    let view = ascii_view(bytes);
    let (mut games, mut open) = (vec![], None::<Found>);
    // All before `cut` is accounted for. After a fault, no word starts a game until a tag or a result.
    let (mut cut, mut depth, mut may_start) = (0, 0usize, true);
    for (at, token) in Lexer::new(&view, 0) {
        let is_plain = |gap: &[u8]| gap.iter().all(|&byte| byte >= FIRST_PLAIN);
        match token {
            Token::Tag { .. } => {
                games.extend(open.take());
                (depth, may_start) = (0, true);
            }
            Token::OpenVariation => depth += usize::from(open.is_some()),
            Token::CloseVariation => depth = depth.saturating_sub(1),
            Token::Result(result) if depth == 0 => {
                let result = result.filter(|it| view[at..].starts_with(it.as_str()));
                if let Some((game, result)) =
                    open.as_mut().zip(result).filter(|_| is_plain(&bytes[cut..at]))
                {
                    let form = [game.form(&bytes[cut..at]), vec![RESULT]].concat();
                    game.forms.push(form);
                    game.played.result = Some(result);
                    cut = at + result.as_str().len();
                }
                games.extend(open.take());
                may_start = true;
            }
            Token::Word(whole) if depth == 0 && (open.is_some() || may_start) => {
                let word = without_move_number(whole);
                let at = at + whole.len() - word.len();
                if WrittenMove::parse(word).is_none() {
                    continue;
                }
                let is_first = open.is_none();
                let mut game = open.take().unwrap_or_else(|| {
                    let (head, header) = (&bytes[cut..at], Header::read(&bytes[cut..at]));
                    Found {
                        head,
                        position: header.start.clone(),
                        header,
                        played: Played::default(),
                        forms: vec![],
                        clocks: vec![],
                    }
                });
                let gap = if is_first { &[] } else { &bytes[cut..at] };
                let played = read_word(word, &game.position).ok().flatten();
                let Some(played) = played.filter(|_| is_plain(gap) && game.forms.len() < MAX_PLIES)
                else {
                    games.extend((!is_first).then_some(game));
                    may_start = false;
                    continue;
                };
                let mut form = game.form(gap);
                let mut spellings =
                    SPELLINGS.into_iter().map(|it| (it, spelled(it, &game.position, played)));
                match spellings.find(|(_, text)| word.starts_with(text)) {
                    Some((spelling, text)) => {
                        form.push(spelling);
                        cut = at + text.len();
                    }
                    None => {
                        form.extend(&bytes[at..at + word.len()]);
                        cut = at + word.len();
                    }
                }
                game.forms.push(form);
                game.played.moves.push(played);
                game.position.play_unchecked(played);
                open = Some(game);
            }
            _ => {}
        }
    }
    games.extend(open);
    (games, &bytes[cut..])
}
