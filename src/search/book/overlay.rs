//! A hand-edited PGN that overrules the book.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use shakmaty::san::San;
use shakmaty::{Chess, Move};

use super::key::hash;
use crate::data::pgn::{NotedMove, read_tree};

/// Lets three thirds be written as 33.4% each.
const ROUNDING: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Plain,
    Always,
    Never,
    /// From 0 to 1.
    Share(f64),
}

#[derive(Default)]
pub struct Overlay(HashMap<u64, Vec<(Move, Mark)>>);

/// From a comment such as `70%` or `play 70%`, which may also hold commands such as `[%eval 0.2]`.
fn share(comment: &str) -> Result<Mark> {
    let mut pieces = comment.split("[%");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    text.extend(pieces.filter_map(|piece| Some(piece.split_once(']')?.1)));
    let text = text.trim().to_lowercase().replace(',', ".");
    if !text.contains('%') {
        return Ok(Mark::Plain);
    }
    let number = text.trim_start_matches("play").strip_suffix('%');
    let percent = number.and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.context("a share must stand alone in its comment, as in {70%}")?;
    ensure!((0.0..=100.0).contains(&percent), "a share is from 0% to 100%, not {percent}%");
    Ok(if percent == 0.0 { Mark::Never } else { Mark::Share(percent / 100.0) })
}

impl Mark {
    fn and(self, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            (mark, Self::Plain) | (Self::Plain, mark) => mark,
            (Self::Always, share @ Self::Share(_)) | (share @ Self::Share(_), Self::Always) => {
                share
            }
            _ if self == other => self,
            _ => bail!("its marks contradict each other"),
        })
    }
}

impl Overlay {
    pub fn open(path: &Path) -> Result<Self> {
        let mut overlay = Self::default();
        for noted in read_tree(path)? {
            let san = || San::from_move(&noted.position, noted.played);
            overlay
                .add(&noted)
                .with_context(|| format!("{}:{}: {}", path.display(), noted.line, san()))?;
        }
        Ok(overlay)
    }

    fn add(&mut self, noted: &NotedMove) -> Result<()> {
        let signed = match noted.sign {
            "!" | "!!" => Mark::Always,
            "?" | "??" => Mark::Never,
            _ => Mark::Plain,
        };
        let mark = noted.comments.iter().try_fold(signed, |mark, text| mark.and(share(text)?))?;
        // It only shows the way to a marked move, and may well be a bad one.
        if mark == Mark::Plain {
            return Ok(());
        }
        let marks = self.0.entry(hash(&noted.position)).or_default();
        match marks.iter_mut().find(|(played, _)| *played == noted.played) {
            Some((_, known)) => *known = known.and(mark)?,
            None => marks.push((noted.played, mark)),
        }
        let shares =
            marks.iter().map(|(_, mark)| if let Mark::Share(share) = mark { *share } else { 0.0 });
        ensure!(
            shares.sum::<f64>() <= 1.0 + ROUNDING,
            "the shares of this position add up to over 100%"
        );
        Ok(())
    }

    pub(super) fn marks(&self, position: &Chess) -> &[(Move, Mark)] {
        self.0.get(&hash(position)).map_or(&[], Vec::as_slice)
    }
}
