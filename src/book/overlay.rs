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

/// From a comment such as `70%` or `play 70%`. In any other, a percentage is only prose.
fn share(comment: &str) -> Result<Option<f64>> {
    let comment = comment.to_lowercase();
    let Some((before, _)) = comment.split_once('%') else { return Ok(None) };
    let number = before.trim().trim_start_matches("play").trim().replace(',', ".");
    let Ok(percent) = number.parse::<f64>() else { return Ok(None) };
    ensure!((0.0..=100.0).contains(&percent), "a share is from 0% to 100%, not {percent}%");
    Ok(Some(percent / 100.0))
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
        let mark = signed.and(match share(&noted.comment)? {
            None => Mark::Plain,
            Some(0.0) => Mark::Never,
            Some(share) => Mark::Share(share),
        })?;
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
