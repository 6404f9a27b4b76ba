//! From the text of one game to its moves.

use anyhow::{Result, anyhow, ensure};
use shakmaty::{Chess, Move, Position};

use super::lexer::{self, Lexer, Token};
use super::movetext::Movetext;
use super::tags::Tags;
use super::{Frame, Framer, well_formed};
use crate::chess::notation::{self, MoveError, WrittenMove};
use crate::chess::{GameRecord, MAX_PLIES};
use crate::data::skip::{Reason, Skip};

/// A reason, the offset of the cause, and its description.
type Fault = (Reason, usize, String);

pub fn parse_game(frame: &Frame) -> Result<GameRecord, Skip> {
    read_game(&frame.text).map_err(|(reason, offset, detail)| {
        let lines_before = frame.text[..offset].matches('\n').count() as u64;
        Skip { reason, line: frame.first_line + lines_before, detail }
    })
}

/// Text that holds exactly one game, with or without moves.
pub fn parse_only_game(text: &str) -> Result<(GameRecord, Frame)> {
    let mut frames = Framer::of(text.as_bytes())?.frames;
    ensure!(frames.len() == 1, "the text holds {} games, and not one", frames.len());
    let game =
        parse_game(&frames[0]).map_err(|skip| anyhow!("line {}: {}", skip.line, skip.detail))?;
    Ok((game, frames.remove(0)))
}

/// Moves as a user types them: SAN or long algebraic, with or without numbers.
pub fn parse_moves(start: &Chess, text: &str) -> Result<Vec<Move>> {
    let text = text.replace(',', " ");
    let mut tokens = Lexer::new(&text, 0);
    let game = read_moves(&mut tokens, start.clone()).map_err(|(_, _, detail)| anyhow!(detail))?;
    ensure!(tokens.next().is_none(), "text follows the result");
    Ok(game.moves)
}

fn read_game(text: &str) -> Result<GameRecord, Fault> {
    let (game, moves_start) = read_tags(text)?;
    let movetext = match well_formed::read(&text[moves_start..], &game.start()) {
        Some(movetext) => movetext,
        None => read_moves(&mut Lexer::new(text, moves_start), game.start())?,
    };
    Ok(movetext.into_game(game))
}

/// The game without its moves, and the offset at which they start.
pub fn read_tags(text: &str) -> Result<(GameRecord, usize), Fault> {
    let mut tags = Tags::default();
    let mut tokens = Lexer::new(text, 0);
    let mut moves_start = 0;
    while let Some((_, token)) = tokens.next() {
        match token {
            Token::Tag { name, value } => tags.read(name, value),
            Token::Comment(_) => {}
            _ => break,
        }
        moves_start = tokens.offset();
    }
    if let Some(variant) = tags.variant {
        return Err((Reason::Variant, 0, format!("{} is not standard chess", quoted(variant))));
    }
    let start = tags.fen.map(|fen| notation::parse_fen(shortened(fen, 120))).transpose();
    let start = start.map_err(|error| (Reason::BadFen, 0, error.to_string()))?;
    let setup = start.filter(|start| *start != Chess::default()).map(Box::new);
    Ok((GameRecord { info: tags.info, setup, ..GameRecord::default() }, moves_start))
}

pub fn read_moves(tokens: &mut Lexer, mut position: Chess) -> Result<Movetext, Fault> {
    let mut game = Movetext::default();
    // A set-up position's counter often differs from the numbers written after it.
    let from_start = position == Chess::default();
    let mut depth = 0usize;
    let mut variation_start = 0;
    for (offset, token) in tokens {
        let fault = |reason, detail: &str| Err((reason, offset, detail.to_owned()));
        match token {
            Token::UnclosedComment => return fault(Reason::Unbalanced, "a { is never closed"),
            Token::Tag { .. } => return fault(Reason::UnknownToken, "a tag among the moves"),
            Token::OpenVariation => {
                variation_start = if depth == 0 { offset } else { variation_start };
                depth += 1;
            }
            Token::CloseVariation if depth == 0 => {
                return fault(Reason::Unbalanced, "a ) closes nothing");
            }
            Token::CloseVariation => depth -= 1,
            _ if depth > 0 => {}
            Token::Comment(comment) => game.note(comment.as_bytes()),
            Token::Result(result) => {
                game.result = Some(result);
                break;
            }
            Token::Word(word) if from_start && skips_ahead(word, game.moves.len()) => {
                let (word, due) = (quoted(word), position.fullmoves());
                return fault(
                    Reason::MissingMoves,
                    &format!("{word} stands where move {due} is due"),
                );
            }
            Token::Word(word) => match read_word(word, &position) {
                Ok(None) => {}
                Ok(Some(_)) if game.moves.len() == MAX_PLIES => {
                    return fault(Reason::TooLong, &format!("more than {MAX_PLIES} plies"));
                }
                Ok(Some(played)) => {
                    position.play_unchecked(played);
                    game.moves.push(played);
                }
                Err((reason, verdict)) => {
                    let (side, number) = (position.turn(), position.fullmoves());
                    let word = quoted(word);
                    return fault(reason, &format!("{word} {verdict} at {side}'s move {number}"));
                }
            },
        }
    }
    if depth > 0 {
        return Err((Reason::Unbalanced, variation_start, "a ( is never closed".into()));
    }
    Ok(game)
}

/// Whether the word is a move number that shows moves to be lost. Numbering every ply is no loss.
fn skips_ahead(word: &str, plies: usize) -> bool {
    if !word.as_bytes()[0].is_ascii_digit() {
        return false;
    }
    let number = word.split_once('.').and_then(|(number, _)| number.parse::<usize>().ok());
    number.is_some_and(|number| {
        plies.is_multiple_of(2) && number > plies / 2 + 1 && number != plies + 1
    })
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

fn shortened(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text, 40))
}
