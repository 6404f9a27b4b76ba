//! How the moves are written: spacing, numbers, spelling, clocks and comments.
//!
//! Each ply has a *form*: the text since the last move up to the end of this one, with markers for
//! what the game itself supplies. A file repeats a few forms, which then cost next to nothing.

use std::io::Write;

use anyhow::{Context, Result};
use shakmaty::san::{San, SanPlus};
use shakmaty::{CastlingMode, Chess, Move, Position};

use super::header::Header;
use super::moves::Played;
use super::{Decoder, Encoder};

/// Ends a text in a stream of them.
pub const END: u8 = 0;
pub const NUMBER: u8 = 1;
/// Written `H:MM:SS`.
pub const CLOCK: u8 = 2;
pub const RESULT: u8 = 3;
/// SAN with and without its sign for a check, and UCI's.
pub const SPELLINGS: [u8; 3] = [4, 5, 6];
/// No text in a form has a byte below this.
pub const FIRST_PLAIN: u8 = 8;

const MOST_FORMS: usize = 255;
const LONGEST_KEPT_FORM: usize = 24;
/// Lines are wrapped near 80 columns, so the column foretells a line break.
const WRAP_COLUMNS: std::ops::RangeInclusive<usize> = 70..=85;
const COLUMNS: usize = 16;
/// Up to this many seconds spent on a move have a symbol each; more take the last, and the clock.
const SPENT_SYMBOLS: usize = 128;
const CLOCK_DIGITS: [u32; 200] = [1; 200];

pub fn spelled(spelling: u8, position: &Chess, played: Move) -> String {
    match spelling - SPELLINGS[0] {
        0 => SanPlus::from_move(position.clone(), played).to_string(),
        1 => San::from_move(position, played).to_string(),
        _ => played.to_uci(CastlingMode::Standard).to_string(),
    }
}

/// Adaptive weights. Symbols not yet seen have a weight of one.
#[derive(Clone, Default)]
struct Tallies(Vec<u32>);

impl Tallies {
    fn code(&mut self, symbols: usize, code: impl FnOnce(&[u32]) -> usize) -> usize {
        self.0.resize(symbols, 1);
        let symbol = code(&self.0);
        self.0[symbol] += 16;
        symbol
    }
}

/// One side of the coding. `symbol` is given what to write, and returns what was read.
pub trait Tape {
    fn symbol(&mut self, weights: &[u32], symbol: usize) -> usize;
    fn literal(&mut self, form: &[u8]) -> Result<Vec<u8>>;
    /// Of no meaning when reading.
    fn next_form(&mut self) -> Vec<u8>;
    fn next_clock(&mut self) -> u32;
}

#[derive(Default)]
pub struct Writer {
    pub encoder: Encoder,
    pub literals: Vec<u8>,
    pub forms: std::vec::IntoIter<Vec<u8>>,
    pub clocks: std::vec::IntoIter<u32>,
}

impl Tape for Writer {
    fn symbol(&mut self, weights: &[u32], symbol: usize) -> usize {
        self.encoder.encode(weights, symbol);
        symbol
    }

    fn literal(&mut self, form: &[u8]) -> Result<Vec<u8>> {
        self.literals.extend(form.iter().chain([&END]));
        Ok(form.to_vec())
    }

    fn next_form(&mut self) -> Vec<u8> {
        self.forms.next().unwrap_or_default()
    }

    fn next_clock(&mut self) -> u32 {
        self.clocks.next().unwrap_or_default()
    }
}

pub struct Reader<'a, Bytes> {
    pub decoder: Decoder<Bytes>,
    pub literals: &'a [u8],
}

pub fn take_text<'a>(texts: &mut &'a [u8]) -> Result<&'a [u8]> {
    let (text, rest) = texts.split_at(memchr::memchr(END, texts).context("a text is missing")?);
    *texts = &rest[1..];
    Ok(text)
}

impl<Bytes: Iterator<Item = u8>> Tape for Reader<'_, Bytes> {
    fn symbol(&mut self, weights: &[u32], _: usize) -> usize {
        self.decoder.decode(weights)
    }

    fn literal(&mut self, _: &[u8]) -> Result<Vec<u8>> {
        take_text(&mut self.literals).map(<[u8]>::to_vec)
    }

    fn next_form(&mut self) -> Vec<u8> {
        vec![]
    }

    fn next_clock(&mut self) -> u32 {
        0
    }
}

/// What has been learned of a file. Writing and reading take the same steps through it.
pub struct Layout {
    forms: Vec<Vec<u8>>,
    /// By the kind of ply, then the column.
    form_counts: Vec<Tallies>,
    /// By the logarithm of the time left.
    spent_counts: Vec<Tallies>,
}

impl Layout {
    pub fn new() -> Self {
        Self {
            forms: vec![],
            form_counts: vec![Tallies::default(); 4 * COLUMNS],
            spent_counts: vec![Tallies::default(); 20],
        }
    }

    /// Symbol zero stands for a form that is spelled out.
    fn form(&mut self, tape: &mut impl Tape, context: usize) -> Result<Vec<u8>> {
        let wanted = tape.next_form();
        let known = self.forms.iter().position(|form| *form == wanted).map_or(0, |index| index + 1);
        let symbol = self.form_counts[context]
            .code(self.forms.len() + 1, |weights| tape.symbol(weights, known));
        if symbol > 0 {
            return Ok(self.forms[symbol - 1].clone());
        }
        let form = tape.literal(&wanted)?;
        let may_return = form.len() <= LONGEST_KEPT_FORM && !form.iter().any(u8::is_ascii_digit);
        if may_return && self.forms.len() < MOST_FORMS {
            self.forms.push(form.clone());
        }
        Ok(form)
    }

    /// `most` is what the clock would show after a move that took no time.
    fn clock(&mut self, tape: &mut impl Tape, most: u32) -> u32 {
        let (wanted, other) = (tape.next_clock(), SPENT_SYMBOLS - 1);
        let spent = most.checked_sub(wanted).map_or(other, |spent| other.min(spent as usize));
        let counts = &mut self.spent_counts[(most + 1).ilog2().min(19) as usize];
        match counts.code(SPENT_SYMBOLS, |weights| tape.symbol(weights, spent)) {
            spent if spent < other => most.saturating_sub(spent as u32),
            _ => {
                let base = CLOCK_DIGITS.len();
                let [high, low] = [wanted as usize / base, wanted as usize % base]
                    .map(|digit| tape.symbol(&CLOCK_DIGITS, digit));
                (high * base + low) as u32
            }
        }
    }

    /// Writes a game's moves to `out`, and its result if it has one.
    pub fn write(
        &mut self,
        tape: &mut impl Tape,
        header: &Header,
        played: &Played,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut position = header.start.clone();
        let [base, increment] = header.clock.unwrap_or_default().map(u32::from);
        let mut clocks = [base; 2];
        for ply in 0..played.moves.len() + usize::from(played.result.is_some()) {
            let next = played.moves.get(ply).copied();
            let (number, is_white) = (position.fullmoves(), position.turn().is_white());
            let san = next.map_or(String::new(), |it| spelled(SPELLINGS[0], &position, it));
            let column = out.iter().rev().take(100).take_while(|&&byte| byte != b'\n').count();
            let end = column + san.len() + if is_white { number.ilog10() as usize + 3 } else { 0 };
            let near_wrap =
                end.clamp(*WRAP_COLUMNS.start(), *WRAP_COLUMNS.end()) - WRAP_COLUMNS.start();
            let kind = if ply == 0 { 2 } else { next.map_or(3, |_| usize::from(is_white)) };
            for byte in self.form(tape, kind * COLUMNS + near_wrap)? {
                match byte {
                    NUMBER => write!(out, "{number}")?,
                    CLOCK => {
                        let left = self.clock(tape, clocks[ply % 2] + increment);
                        clocks[ply % 2] = left;
                        write!(out, "{}:{:02}:{:02}", left / 3600, left / 60 % 60, left % 60)?;
                    }
                    RESULT => {
                        out.extend(played.result.context("a result is missing")?.as_str().bytes())
                    }
                    _ if SPELLINGS.contains(&byte) => out.extend(
                        spelled(byte, &position, next.context("a move is missing")?).bytes(),
                    ),
                    _ => out.push(byte),
                }
            }
            next.into_iter().for_each(|it| position.play_unchecked(it));
        }
        Ok(())
    }
}
