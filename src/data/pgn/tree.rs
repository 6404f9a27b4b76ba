//! A small PGN file read whole: every move of every variation, with what is said of it. Unlike a
//! file of games, it is refused at its first fault.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use shakmaty::{Chess, Move, Position};

use super::lexer::{Lexer, Token};
use super::parse::read_tags;
use super::repairing::read_word;
use super::{Frame, Framer};
use crate::base::files;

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
    pub line: u64,
}

pub(super) fn sign_of(word: &str) -> Option<&'static str> {
    if let Some(number) = word.strip_prefix('$') {
        return GLYPHS.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied();
    }
    let spelled = word.replace('‼', "!!").replace('⁇', "??").replace('⁉', "!?").replace('⁈', "?!");
    let signs: String = spelled.matches(['!', '?']).collect();
    GLYPHS.into_iter().find(|&glyph| glyph == signs)
}

/// `line` follows the reading, so that an error can be placed.
fn read_frame(frame: &Frame, moves: &mut Vec<NotedMove>, line: &mut u64) -> Result<()> {
    *line = frame.first_line;
    let (_, setup, start) = read_tags(&frame.text).map_err(|(_, _, detail)| anyhow!(detail))?;
    let (mut position, mut last, mut counted) = (setup.unwrap_or_default(), None::<usize>, 0);
    // Comments before a variation's first move are about that move.
    let (mut outer, mut leading, mut parent) = (vec![], vec![], None);
    for (offset, token) in Lexer::new(&frame.text, start) {
        *line += frame.text[counted..offset].matches('\n').count() as u64;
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
                let replaced = last.take().context("a variation comes before any move")?;
                parent = moves[replaced].parent;
                outer.push((
                    std::mem::replace(&mut position, moves[replaced].position.clone()),
                    Some(replaced),
                ));
            }
            Token::CloseVariation => {
                (position, last) = outer.pop().context("a ) closes nothing")?;
                parent = last;
            }
            Token::Comment(text) => {
                last.map_or(&mut leading, |it| &mut moves[it].comments).push(text.into())
            }
            Token::Word(word) => {
                let played = read_word(word, &position);
                if let Some(played) =
                    played.map_err(|(_, verdict)| anyhow!("\"{word:.40}\" {verdict}"))?
                {
                    ensure!(moves.len() < MOST_MOVES, "there are over {MOST_MOVES} moves");
                    last = Some(moves.len());
                    let (before, comments) = (position.clone(), std::mem::take(&mut leading));
                    moves.push(NotedMove {
                        position: before,
                        played,
                        parent: std::mem::replace(&mut parent, last),
                        sign: "",
                        comments,
                        line: *line,
                    });
                    position.play_unchecked(played);
                }
                if let Some((index, sign)) = last.zip(sign_of(word)) {
                    moves[index].sign = sign;
                }
            }
        }
    }
    ensure!(outer.is_empty(), "a ( is never closed");
    Ok(())
}

pub fn read_tree(path: &Path) -> Result<Vec<NotedMove>> {
    parse_tree(&path.display().to_string(), &files::read_small(path)?)
}

pub fn parse_tree(name: &str, bytes: &[u8]) -> Result<Vec<NotedMove>> {
    let framer = Framer::of(bytes).with_context(|| name.to_owned())?;
    if let Some((_, line)) = framer.stray_lines {
        bail!("{name}:{line}: this is neither a tag, a move nor a comment");
    }
    let (mut moves, mut line) = (vec![], 0);
    for frame in &framer.frames {
        read_frame(frame, &mut moves, &mut line).with_context(|| format!("{name}:{line}"))?;
    }
    Ok(moves)
}
