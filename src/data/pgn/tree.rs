//! A small PGN file read whole: every move of every variation, with what is said of it. Unlike a
//! file of games, it is refused at its first fault.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use shakmaty::{Chess, Color, Move, Position};

use super::letters::translations;
use super::lexer::{Lexer, Token, without_move_number};
use super::parse::read_tags;
use super::repairing::read_word;
use super::{Frame, Framer};
use crate::base::files;
use crate::chess::notation::WrittenMove;
use crate::data::Reason;

const DEEPEST_VARIATION: usize = 1000;
const MOST_MOVES: usize = 500_000;
/// The signs of `$1` to `$6`.
const GLYPHS: [&str; 6] = ["!", "?", "!!", "??", "!?", "?!"];

pub struct NotedMove {
    pub position: Chess,
    pub played: Move,
    /// The index of the move before it.
    pub parent: Option<usize>,
    /// Such as `!` or `?!`, however it was written. Empty for none.
    pub sign: &'static str,
    pub comments: Vec<String>,
    /// How many of those stand before it.
    pub prefaces: usize,
    pub line: u64,
    /// The side for which its chapter of a study is.
    pub orientation: Option<Color>,
}

/// One game of the file.
pub struct Chapter {
    pub start: Chess,
    pub line: u64,
    /// Those before its first move.
    pub comments: Vec<String>,
}

pub(super) fn sign_of(word: &str) -> Option<&'static str> {
    if let Some(number) = word.strip_prefix('$') {
        return GLYPHS
            .get(number.trim_end_matches(['.', ',']).parse::<usize>().ok()?.checked_sub(1)?)
            .copied();
    }
    let spelled = word.replace('‼', "!!").replace('⁇', "??").replace('⁉', "!?").replace('⁈', "?!");
    let signs: String = spelled.matches(['!', '?']).collect();
    GLYPHS.into_iter().find(|&glyph| glyph == signs)
}

/// Where the reading of one variation stands.
#[derive(Default)]
struct Branch {
    position: Chess,
    /// The index of the move that led here.
    parent: Option<usize>,
    /// That of the move to which signs and comments belong.
    last: Option<usize>,
    /// The position and the parent before the last move, from which a variation starts.
    fork: Option<(Chess, Option<usize>)>,
    /// After a null move, which shows a threat and no game.
    is_passed_over: bool,
}

/// `line` follows the reading, so that an error can be placed.
fn read_game(text: &str, moves: &mut Vec<NotedMove>, line: &mut u64) -> Result<Chapter> {
    let (tags, setup, start) = read_tags(text).map_err(|(_, _, detail)| anyhow!(detail))?;
    let mut at = Branch { position: setup.unwrap_or_default(), ..Branch::default() };
    let head = Lexer::new(text, 0).map(|it| it.1).filter(|it| !matches!(it, Token::Tag { .. }));
    let comments =
        head.map_while(|it| if let Token::Comment(text) = it { Some(text.into()) } else { None });
    let chapter = Chapter { start: at.position.clone(), line: *line, comments: comments.collect() };
    // Comments before a variation's first move are about that move.
    let (mut outer, mut leading, mut counted) = (vec![], vec![], 0);
    for (offset, token) in Lexer::new(text, start) {
        *line += text[counted..offset].matches('\n').count() as u64;
        counted = offset;
        match token {
            Token::UnclosedComment => bail!("a {{ is never closed"),
            Token::Tag { .. } => bail!("a tag among the moves"),
            Token::Result(_) => {}
            Token::OpenVariation => {
                ensure!(
                    outer.len() < DEEPEST_VARIATION,
                    "variations nest over {DEEPEST_VARIATION} deep"
                );
                ensure!(
                    at.fork.is_some() || at.is_passed_over,
                    "a variation comes before any move"
                );
                let (position, parent) = at.fork.clone().unwrap_or_default();
                let inner = Branch {
                    position,
                    parent,
                    is_passed_over: at.fork.is_none(),
                    ..Branch::default()
                };
                outer.push(std::mem::replace(&mut at, inner));
            }
            Token::CloseVariation => at = outer.pop().context("a ) closes nothing")?,
            Token::Word(word) if at.is_passed_over => {
                at.fork.take_if(|_| WrittenMove::parse(without_move_number(word)).is_some());
            }
            Token::Comment(_) if at.is_passed_over => {}
            Token::Comment(text) => {
                at.last.map_or(&mut leading, |it| &mut moves[it].comments).push(text.into())
            }
            Token::Word(word) => {
                match read_word(word, &at.position) {
                    Ok(None) => {}
                    Ok(Some(played)) => {
                        ensure!(moves.len() < MOST_MOVES, "there are over {MOST_MOVES} moves");
                        (at.fork, at.last) =
                            (Some((at.position.clone(), at.parent)), Some(moves.len()));
                        moves.push(NotedMove {
                            position: at.position.clone(),
                            played,
                            parent: std::mem::replace(&mut at.parent, at.last),
                            sign: "",
                            prefaces: leading.len(),
                            comments: std::mem::take(&mut leading),
                            line: *line,
                            orientation: tags.orientation,
                        });
                        at.position.play_unchecked(played);
                    }
                    Err((Reason::NullMove, _)) => {
                        let fork = Some((at.position, at.parent));
                        at = Branch { fork, is_passed_over: true, ..Branch::default() };
                        leading.clear();
                    }
                    Err((_, verdict)) => bail!("\"{word:.40}\" {verdict}"),
                }
                if let Some((index, sign)) = at.last.zip(sign_of(word)) {
                    moves[index].sign = sign;
                }
            }
        }
    }
    ensure!(outer.is_empty(), "a ( is never closed");
    Ok(chapter)
}

pub fn read_tree(path: &Path) -> Result<Vec<NotedMove>> {
    parse_tree(&path.display().to_string(), &files::read_small(path)?)
}

pub fn parse_tree(name: &str, bytes: &[u8]) -> Result<Vec<NotedMove>> {
    Ok(parse_chapters(name, bytes)?.1)
}

pub fn parse_chapters(name: &str, bytes: &[u8]) -> Result<(Vec<Chapter>, Vec<NotedMove>)> {
    let framer = Framer::of(bytes).with_context(|| name.to_owned())?;
    if let Some((_, line)) = framer.stray_lines {
        bail!("{name}:{line}: this is neither a tag, a move nor a comment");
    }
    let (mut chapters, mut moves) = (vec![], vec![]);
    for Frame { text, first_line, .. } in framer.frames {
        let (earlier, mut fault) = (moves.len(), None);
        let mut readings = translations(&text, 0).into_iter().map(|it| it.1).chain([text]);
        let chapter = readings.find_map(|text| {
            moves.truncate(earlier);
            let mut line = first_line;
            let read = read_game(&text, &mut moves, &mut line);
            read.map_err(|error| _ = fault.get_or_insert(error.context(format!("{name}:{line}"))))
                .ok()
        });
        fault.filter(|_| chapter.is_none()).map_or(Ok(()), Err)?;
        chapters.extend(chapter);
    }
    Ok((chapters, moves))
}
