//! The reader for movetext that is not well formed. It mends the text as it goes.

use std::borrow::Cow;
use std::ops::Range;

use shakmaty::{Chess, Move, Position};

use super::lexer::{self, Lexer, Token};
use super::movetext::Movetext;
use super::numbering::{Numbering, Verdict, number_of};
use super::{frames, letters, repairs};
use crate::chess::MAX_PLIES;
use crate::chess::notation::{MoveError, WrittenMove};
use crate::data::remark::{Kind, Remark};
use crate::data::skip::Reason;

/// Each moves the rest of the text.
const MOST_REPAIRS: usize = 1000;

/// A reason, the offset of the cause, and its description.
pub type Fault = (Reason, usize, String);

pub fn quoted(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(40)])
}

/// `None` for a move number or an annotation.
pub fn read_word(word: &str, position: &Chess) -> Result<Option<Move>, (Reason, &'static str)> {
    let word = lexer::without_move_number(word);
    if word.is_empty() {
        return Ok(None);
    }
    match WrittenMove::parse(word).map(|written| written.resolve(position)) {
        Some(Ok(played)) => Ok(Some(played)),
        Some(Err(MoveError::Illegal)) => Err((Reason::IllegalMove, "is illegal")),
        Some(Err(MoveError::Ambiguous)) => Err((Reason::AmbiguousMove, "is ambiguous")),
        Some(Err(MoveError::Null)) => Err((Reason::NullMove, "is a null move")),
        None if lexer::is_annotation(word) => Ok(None),
        None => Err((Reason::UnknownToken, "is not a move")),
    }
}

/// A comment that lost its `}` runs on to the end of the next, over the moves between them.
pub fn swallows_moves(comment: &str) -> bool {
    let last_word =
        comment.split_once('{').and_then(|(before, _)| before.split_whitespace().next_back());
    last_word.is_some_and(|word| {
        WrittenMove::parse(lexer::without_move_number(word)).is_some() || word.starts_with('$')
    })
}

enum Step {
    Next,
    Mend(Kind, Range<usize>, String),
}

pub struct RepairingReader<'a> {
    /// With the repairs so far, none of which adds or removes a line.
    pub text: Cow<'a, str>,
    pub remarks: Vec<Remark>,
    /// A user's typing is refused and not repaired, and its last `0-0` is always castling.
    pub is_typed: bool,
    /// As it is written.
    pub result_tag: Option<&'a str>,
}

struct State {
    position: Chess,
    numbering: Numbering,
    read: Movetext,
    /// The offsets of the open variations.
    open: Vec<usize>,
    /// The plies before the last move number.
    numbered_at: Option<usize>,
    castles_with_letters: bool,
}

impl<'a> RepairingReader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.into(), remarks: vec![], is_typed: false, result_tag: None }
    }

    /// In the first language that makes a game of it. The fault is that of the one which came furthest.
    pub fn read(&mut self, offset: usize, start: Chess) -> Result<Movetext, Fault> {
        // One move does not tell its language.
        let is_alone = self.is_typed && !self.text.trim().contains(char::is_whitespace);
        let foreign = if is_alone { vec![] } else { letters::translations(&self.text, offset) };
        let mut furthest: Option<(Fault, Self)> = None;
        for (language, text) in foreign {
            let remarks = vec![Kind::PieceLetters.of(language)];
            let mut reader = Self { text: text.into(), remarks, ..*self };
            match reader.read_english(offset, start.clone()) {
                Ok(read) => {
                    *self = reader;
                    return Ok(read);
                }
                Err(fault) if furthest.as_ref().is_none_or(|it| fault.1 > it.0.1) => {
                    furthest = Some((fault, reader))
                }
                Err(_) => {}
            }
        }
        self.read_english(offset, start).map_err(|own| match furthest {
            Some((fault, reader)) if fault.1 > own.1 => {
                *self = reader;
                fault
            }
            _ => own,
        })
    }

    fn read_english(&mut self, mut offset: usize, start: Chess) -> Result<Movetext, Fault> {
        let mut state = State {
            numbering: Numbering::new(&start),
            position: start,
            read: Movetext::default(),
            open: vec![],
            numbered_at: None,
            castles_with_letters: false,
        };
        loop {
            let mut tokens = Lexer::new(&self.text, offset);
            let Some((start, token)) = tokens.next() else { break };
            match self.step(&mut state, token, start..tokens.offset()) {
                Ok(Step::Next) => offset = tokens.offset(),
                Ok(Step::Mend(..)) if self.remarks.len() == MOST_REPAIRS => {
                    return Err((
                        Reason::UnknownToken,
                        start,
                        format!("it needs over {MOST_REPAIRS} repairs"),
                    ));
                }
                Ok(Step::Mend(kind, range, meant)) => {
                    self.remarks.push(kind.of(&self.text[range.clone()]));
                    self.text.to_mut().replace_range(range, &meant);
                }
                Err((reason, detail)) => return Err((reason, start, detail)),
            }
        }
        if let Some(&start) = state.open.first() {
            return Err((Reason::Unbalanced, start, "a ( is never closed".into()));
        }
        let has = |kind| self.remarks.iter().any(|remark| remark.kind == kind);
        if has(Kind::StrayBracket) && has(Kind::MistypedNumber) {
            let detail =
                "a bracket closes nothing, and a number is wrong, as if its opening were lost";
            return Err((Reason::Unbalanced, offset, detail.into()));
        }
        Ok(state.read)
    }

    fn step(
        &self,
        state: &mut State,
        token: Token,
        span: Range<usize>,
    ) -> Result<Step, (Reason, String)> {
        let fault = |reason, detail: &str| Err((reason, detail.to_owned()));
        match token {
            Token::Comment(_) if state.read.result.is_some() && !self.is_typed => {}
            _ if state.read.result.is_some() => {
                return fault(Reason::UnknownToken, "text follows the result");
            }
            Token::UnclosedComment => return fault(Reason::Unbalanced, "a { is never closed"),
            Token::Tag { .. } => return fault(Reason::UnknownToken, "a tag among the moves"),
            Token::OpenVariation => state.open.push(span.start),
            Token::CloseVariation if state.open.pop().is_some() => {}
            Token::CloseVariation if self.is_typed => {
                return fault(Reason::Unbalanced, "a ) closes nothing");
            }
            Token::CloseVariation => return Ok(Step::Mend(Kind::StrayBracket, span, " ".into())),
            _ if !state.open.is_empty() => {}
            Token::Comment(comment)
                if self.text[span.start..].starts_with('{') && swallows_moves(comment) =>
            {
                return fault(Reason::Unbalanced, "a { is not closed before the next one");
            }
            Token::Comment(comment) => state.read.note(comment.as_bytes()),
            Token::Result(result) => state.read.result = Some(result),
            Token::Word(word) => return self.word(state, word, span),
        }
        Ok(Step::Next)
    }

    /// A last `0-0` may be a double forfeit. It is castling only if nothing speaks against that.
    fn is_forfeit(&self, state: &State, word: &str, end: usize) -> bool {
        let is_last =
            || Lexer::new(&self.text, end).all(|(_, token)| matches!(token, Token::Comment(_)));
        if self.is_typed || !lexer::is_forfeit(word) || !is_last() {
            return false;
        }
        let (plies, position) = (state.read.moves.len(), &state.position);
        match (read_word(word, position), self.result_tag.filter(|&tag| tag != "*")) {
            (Ok(Some(_)), _) if state.numbered_at == Some(plies) => false,
            (Ok(Some(_)), Some(tag)) => lexer::is_forfeit(tag),
            (Ok(Some(_)), None) => {
                state.castles_with_letters
                    || (position.turn().is_white() && state.numbered_at.is_some())
            }
            // A sign such as `+-` judges the position, unless the tag has it too.
            (Ok(None), tag) => tag == Some(word),
            (Err(_), _) => true,
        }
    }

    fn word(
        &self,
        state: &mut State,
        word: &str,
        span: Range<usize>,
    ) -> Result<Step, (Reason, String)> {
        let plies = state.read.moves.len();
        if let Some(number) = number_of(word).filter(|_| repairs::with_result_apart(word).is_none())
        {
            state.numbered_at = Some(plies);
            match state.numbering.check(number, plies, &self.text[span.start..]) {
                Verdict::Mistyped(due) if !self.is_typed => {
                    let digits = word.bytes().take_while(u8::is_ascii_digit).count();
                    return Ok(Step::Mend(
                        Kind::MistypedNumber,
                        span,
                        format!("{due}{}", &word[digits..]),
                    ));
                }
                Verdict::Lost(due)
                    if !self.is_typed
                        || (number > due
                            && plies > 0
                            && plies.is_multiple_of(2)
                            && number != plies + 1) =>
                {
                    return Err((
                        Reason::MissingMoves,
                        format!("{} stands where move {due} is due", quoted(word)),
                    ));
                }
                _ => {}
            }
        }
        if self.is_forfeit(state, word, span.end) {
            state.read.result = Some(None);
            return Ok(Step::Next);
        }
        match read_word(word, &state.position) {
            Ok(None) => {}
            Ok(Some(_)) if plies == MAX_PLIES => {
                return Err((Reason::TooLong, format!("more than {MAX_PLIES} plies")));
            }
            Ok(Some(played)) => {
                state.castles_with_letters |= played.is_castle() && word.contains('O');
                state.position.play_unchecked(played);
                state.read.moves.push(played);
            }
            Err((Reason::NullMove, _))
                if !self.is_typed
                    && frames::written_moves(&self.text[span.end..]).next().is_none() =>
            {
                return Ok(Step::Mend(Kind::LastNullMove, span, " ".into()));
            }
            Err((reason, verdict)) => {
                let repair = repairs::word(word, &state.position).filter(|_| !self.is_typed);
                let (side, number) = (state.position.turn(), state.position.fullmoves());
                let refusal =
                    || (reason, format!("{} {verdict} at {side}'s move {number}", quoted(word)));
                return repair
                    .map(|(kind, meant)| Step::Mend(kind, span, meant))
                    .ok_or_else(refusal);
            }
        }
        Ok(Step::Next)
    }
}
