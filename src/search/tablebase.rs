//! Syzygy endgame tables.

use std::ffi::OsStr;

use shakmaty::{Chess, Move, Position};
use shakmaty_syzygy::{AmbiguousWdl, Wdl};

use super::node::Node;
use super::score::TABLEBASE_WIN;
use crate::base::files;
use crate::chess;

#[derive(Default)]
pub struct Tablebase {
    tables: shakmaty_syzygy::Tablebase<Chess>,
}

impl Tablebase {
    /// Folders are separated as in `PATH`. Also returns a line about each.
    pub fn open(folders: &OsStr) -> (Self, Vec<String>) {
        // Each table stays open once probed, and a set of six pieces has 1,020.
        files::allow_many_open();
        let mut tables = shakmaty_syzygy::Tablebase::new();
        let notes = std::env::split_paths(folders)
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| match tables.add_directory(&folder) {
                Ok(count) => format!("{}: {count} Syzygy files", folder.display()),
                Err(error) => format!("{}: no Syzygy files: {error}", folder.display()),
            })
            .collect();
        (Self { tables }, notes)
    }

    #[inline]
    fn covers(&self, node: &Node) -> bool {
        let most = self.tables.max_pieces();
        most > 0 && node.board.occupied().count() <= most && node.castling.is_empty()
    }

    /// Known only just after a capture or a pawn move, where the fifty-move count is zero.
    #[inline]
    pub(super) fn score(&self, node: &Node, ply: usize) -> Option<i32> {
        if !self.covers(node) || node.halfmoves > 0 {
            return None;
        }
        Some(match self.tables.probe_wdl_after_zeroing(&node.position()?).ok()? {
            Wdl::Win => TABLEBASE_WIN - ply as i32,
            Wdl::Loss => ply as i32 - TABLEBASE_WIN,
            _ => 0,
        })
    }

    /// The moves that keep the best result, and its score. Of winning moves, only those that
    /// reach a capture, a pawn move or mate soonest, so that the win cannot be put off for ever.
    pub(super) fn best_moves(&self, position: &Chess, moves: &[Move]) -> Option<(Vec<Move>, i32)> {
        if !self.covers(&Node::new(position)) {
            return None;
        }
        let standing = |&played: &Move| {
            let after = chess::after(position, played);
            if after.is_checkmate() {
                return Some((AmbiguousWdl::Loss, -1));
            }
            let distance = self.tables.probe_dtz(&after).ok()?;
            let result = AmbiguousWdl::from_dtz_and_halfmoves(distance, after.halfmoves());
            let is_put_off = result < AmbiguousWdl::Draw && !played.is_zeroing();
            Some((result, if is_put_off { distance.ignore_rounding().0.abs() } else { 0 }))
        };
        let standings = moves.iter().map(standing).collect::<Option<Vec<_>>>()?;
        let best = *standings.iter().min()?;
        let kept = moves.iter().zip(standings).filter(|(_, standing)| *standing == best);
        let score = match best.0 {
            AmbiguousWdl::Loss => TABLEBASE_WIN,
            AmbiguousWdl::Win => -TABLEBASE_WIN,
            _ => 0,
        };
        Some((kept.map(|(&played, _)| played).collect(), score))
    }
}
