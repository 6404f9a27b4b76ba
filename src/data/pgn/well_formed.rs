//! Movetext in the standard's export format, as nearly all of a database is, read by `pgn-reader`.
//!
//! That crate passes over what it does not know, and over move numbers. So a quick pass first finds
//! the words that it must give back, and any doubt leaves the game to the repairing reader.

use std::ops::ControlFlow::{self, Break, Continue};

use pgn_reader::{RawComment, Reader, SanPlus, Visitor};
use shakmaty::san::San;
use shakmaty::{Chess, Position, Role};

use super::lexer::parse_result;
use super::movetext::Movetext;
use crate::chess::{GameResult, MAX_PLIES, ply_number};

const IN_SAN: [bool; 256] = {
    let (mut table, symbols, mut index) = ([false; 256], b"abcdefgh12345678KQRBNOx=+#-", 0);
    while index < symbols.len() {
        table[symbols[index] as usize] = true;
        index += 1;
    }
    table
};

/// The length of each move's word, and the result. `None` unless the text is only such words, the
/// right move numbers, glyphs, comments, and a result at its end.
fn outline(text: &str, first_ply: usize) -> Option<(Vec<usize>, Option<GameResult>)> {
    let (mut rest, mut lengths) = (text.as_bytes(), Vec::with_capacity(128));
    let run =
        |bytes: &[u8], holds: fn(u8) -> bool| bytes.iter().take_while(|&&it| holds(it)).count();
    loop {
        let length = match *rest.first()? {
            b'{' => {
                let end = memchr::memchr2(b'{', b'}', &rest[1..])? + 1;
                (rest[end] == b'}' && rest[end - 1] != b'\\').then_some(end + 1)?
            }
            b'$' => Some(run(&rest[1..], |it| it.is_ascii_digit())).filter(|&it| it > 0)? + 1,
            b'0'..=b'9' | b'*' => {
                let digits = run(rest, |it| it.is_ascii_digit());
                if rest.get(digits) != Some(&b'.') {
                    let word = &text[text.len() - rest.len()..];
                    return Some((
                        lengths,
                        if word == "*" { None } else { Some(parse_result(word)?) },
                    ));
                }
                let number =
                    rest[..digits.min(9)].iter().fold(0, |n, it| 10 * n + usize::from(it - b'0'));
                if number != (first_ply + lengths.len()) / 2 + 1 || rest[0] == b'0' {
                    return None;
                }
                digits + run(&rest[digits..], |it| it == b'.')
            }
            _ => {
                let length = Some(run(rest, |it| IN_SAN[usize::from(it)])).filter(|&it| it > 0)?;
                lengths.push(length);
                length + run(&rest[length..], |it| matches!(it, b'!' | b'?'))
            }
        };
        let (b' ' | b'\n') = *rest.get(length)? else { return None };
        rest = &rest[length + 1..];
    }
}

/// As the standard spells it. `None` for a pawn's push that names its file, as `bb3` seems to.
fn written_length(SanPlus { san, suffix }: SanPlus) -> Option<usize> {
    let length = match san {
        San::Normal { role: Role::Pawn, file, capture, .. } if file.is_some() != capture => {
            return None;
        }
        San::Normal { role, file, rank, capture, promotion, .. } => {
            let parts = [role != Role::Pawn, file.is_some(), rank.is_some(), capture];
            2 + parts.into_iter().filter(|&part| part).count() + promotion.map_or(0, |_| 2)
        }
        San::Castle(side) => {
            if side.is_king_side() {
                3
            } else {
                5
            }
        }
        San::Put { .. } | San::Null => return None,
    };
    Some(length + usize::from(suffix.is_some()))
}

struct MainLine<'a> {
    position: Chess,
    lengths: &'a [usize],
    read: Movetext,
}

/// It breaks off at the first doubt.
impl Visitor for MainLine<'_> {
    type Tags = ();
    type Movetext = ();
    type Output = ();

    fn begin_tags(&mut self) -> ControlFlow<()> {
        Continue(())
    }

    fn begin_movetext(&mut self, (): ()) -> ControlFlow<()> {
        Continue(())
    }

    fn san(&mut self, (): &mut (), written: SanPlus) -> ControlFlow<()> {
        let due = self.lengths.get(self.read.moves.len()).copied();
        match written.san.to_move(&self.position) {
            Ok(played) if due.is_some() && due == written_length(written) => {
                self.position.play_unchecked(played);
                self.read.moves.push(played);
                Continue(())
            }
            _ => Break(()),
        }
    }

    fn comment(&mut self, (): &mut (), comment: RawComment<'_>) -> ControlFlow<()> {
        self.read.note(comment.as_bytes());
        Continue(())
    }

    fn partial_comment(&mut self, (): &mut (), _: RawComment<'_>) -> ControlFlow<()> {
        Break(())
    }

    fn outcome(&mut self, (): &mut (), _: pgn_reader::Outcome) -> ControlFlow<()> {
        self.read.result = Some(None);
        Continue(())
    }

    fn end_game(&mut self, (): ()) {}
}

pub fn read(text: &str, start: &Chess) -> Option<Movetext> {
    let text = text.trim_ascii();
    let (lengths, result) = outline(text, ply_number(start))?;
    let read = Movetext { moves: Vec::with_capacity(lengths.len()), ..Movetext::default() };
    let mut line = MainLine { position: start.clone(), lengths: &lengths, read };
    Reader::new(text.as_bytes()).read_game(&mut line).ok()??;
    let is_whole = line.read.result.is_some() && line.read.moves.len() == lengths.len();
    (is_whole && lengths.len() <= MAX_PLIES)
        .then_some(Movetext { result: Some(result), ..line.read })
}
