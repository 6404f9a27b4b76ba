//! From the text of one game to its record.

use std::borrow::Cow;
use std::num::NonZeroU32;

use anyhow::{Result, anyhow, ensure};
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position};

use super::lexer::{Lexer, Token};
use super::numbering::number_of;
use super::repairing::{Fault, RepairingReader, quoted, swallows_moves};
use super::tags::Tags;
use super::{Frame, Framer, well_formed};
use crate::chess::{GameRecord, Setup, read_fen};
use crate::data::remark::{Kind, Remark};
use crate::data::skip::{Reason, Skip};

pub struct Parsed {
    pub game: GameRecord,
    pub remarks: Vec<Remark>,
    /// The game's text, if its moves needed repairs.
    pub repaired: Option<String>,
}

pub fn parse_game(frame: &Frame) -> Result<Parsed, Skip> {
    if frame.is_cut {
        let detail = "it is cut off, and another game begins".into();
        return Err(Skip { reason: Reason::Truncated, line: frame.first_line, detail });
    }
    let mut reader = RepairingReader::new(&frame.text);
    read_game(frame, &mut reader).map_err(|(reason, offset, detail)| {
        let lines_before =
            if frame.is_row { 0 } else { reader.text[..offset].matches('\n').count() };
        Skip { reason, line: frame.first_line + lines_before as u64, detail }
    })
}

/// Text that holds exactly one game, with or without moves.
pub fn parse_only_game(text: &str) -> Result<(Parsed, Frame)> {
    let mut frames = Framer::of(text.as_bytes())?.frames;
    ensure!(frames.len() == 1, "the text holds {} games, and not one", frames.len());
    let game =
        parse_game(&frames[0]).map_err(|skip| anyhow!("line {}: {}", skip.line, skip.detail))?;
    Ok((game, frames.remove(0)))
}

/// Moves as a user types them: SAN or long algebraic, with or without numbers.
pub fn parse_moves(start: &Chess, text: &str) -> Result<Vec<Move>> {
    let text = text.replace(',', " ");
    let mut reader = RepairingReader { is_typed: true, ..RepairingReader::new(&text) };
    Ok(reader.read(0, start.clone()).map_err(|(_, _, detail)| anyhow!(detail))?.moves)
}

fn read_game<'a>(frame: &'a Frame, reader: &mut RepairingReader<'a>) -> Result<Parsed, Fault> {
    let (mut tags, setup, moves_start) = read_tags(&frame.text)?;
    let start = setup.clone().unwrap_or_default();
    reader.result_tag = tags.result;
    let movetext = match well_formed::read(&frame.text[moves_start..], &start) {
        Some(movetext) => movetext,
        None => reader.read(moves_start, start)?,
    };
    if frame.follows_open_bracket && reader.remarks.iter().any(|it| it.kind == Kind::StrayBracket) {
        return Err((
            Reason::Unbalanced,
            0,
            "it may be the rest of a comment or variation of the game before".into(),
        ));
    }
    let (mut info, plies) = (tags.info, movetext.moves.len());
    match (movetext.result, info.result) {
        // Where the tag and the moves disagree, the result is not known.
        (Some(result), tagged) => {
            info.result = result.filter(|&it| tagged.is_none_or(|tag| tag == it));
            let contradicted = tagged.filter(|&tag| result.is_some_and(|it| it != tag));
            tags.remarks.extend(contradicted.map(|tag| Kind::UnreadResult.of(tag.as_str())));
        }
        (None, Some(tagged)) if plies > 0 && !frame.is_row => {
            tags.remarks.push(Kind::MissingResult.of(tagged.as_str()))
        }
        (None, _) => {}
    }
    if let Some(time) = &mut info.time_control
        && !tags.is_daily
        && movetext.clocks.show_minutes(*time)
    {
        tags.remarks.push(Kind::TimeInMinutes.of(&time.to_string()));
        time.base *= 60.0;
    }
    let (clocks, is_unread) = match tags.is_daily {
        true => (vec![], false),
        false => movetext.clocks.resolve(info.time_control, plies),
    };
    tags.remarks.extend(is_unread.then(|| Kind::UnreadClocks.of("%clk")));
    let repaired = match std::mem::take(&mut reader.text) {
        Cow::Owned(text) => Some(text),
        Cow::Borrowed(_) => None,
    };
    Ok(Parsed {
        game: GameRecord { info, setup: setup.map(Box::new), moves: movetext.moves, clocks },
        remarks: [&frame.remarks[..], &reader.remarks, &tags.remarks].concat(),
        repaired,
    })
}

/// The tags, the position unless it is the usual one, and the offset at which the moves start.
pub fn read_tags(text: &str) -> Result<(Tags<'_>, Option<Chess>, usize), Fault> {
    let mut tags = Tags::default();
    let mut tokens = Lexer::new(text, 0);
    let (mut moves_start, mut first_number) = (0, None);
    while let Some((_, token)) = tokens.next() {
        match token {
            Token::Tag { name, value } => tags.read(name, value),
            Token::Comment(comment) if !swallows_moves(comment) => {}
            Token::Word(word) => {
                first_number = number_of(word);
                break;
            }
            _ => break,
        }
        moves_start = tokens.offset();
    }
    tags.finish();
    if let Some(variant) = tags.variant {
        return Err((Reason::Variant, 0, format!("{} is not standard chess", quoted(variant))));
    }
    let setup = tags
        .fen
        .map(read_fen)
        .transpose()
        .map_err(|error| (Reason::BadFen, 0, error.to_string()))?;
    let start = setup.map(|setup| numbered(setup, first_number, &mut tags));
    Ok((tags, start.filter(|start| *start != Chess::default()), moves_start))
}

/// A FEN without a move number takes that of the first move, unless that is only a 1.
fn numbered(setup: Setup, first_number: Option<usize>, tags: &mut Tags) -> Chess {
    tags.remarks.extend(setup.dropped.iter().map(|dropped| Kind::StaleFen.of(dropped)));
    if !setup.is_number_estimated || setup.position == Chess::default() {
        return setup.position;
    }
    let Some(fullmoves) =
        first_number.filter(|&number| number > 1).and_then(|it| NonZeroU32::new(it as u32))
    else {
        tags.remarks.push(Kind::NoMoveNumber.of(tags.fen.unwrap_or_default()));
        return setup.position;
    };
    let written = shakmaty::Setup { fullmoves, ..setup.position.to_setup(EnPassantMode::Legal) };
    written.position(CastlingMode::Standard).unwrap_or(setup.position)
}
