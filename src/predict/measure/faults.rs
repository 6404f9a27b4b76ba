//! Gross mistakes, counted by the rules alone, to set sampled games beside people's.

use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Position, Role};

use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::{Ending, GameRecord, Line};
use crate::data::{Games, Tally};

/// Gross mistakes in some games, counted by the rules alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Faults {
    /// Those that were read.
    pub games: u64,
    /// Of those games.
    pub plies: u64,
    /// A mate in one was there, and the move was not mate.
    pub missed_mates: u64,
    /// The move took at most a pawn, and left the queen to a capture that cannot be answered by one.
    pub hung_queens: u64,
    /// Games that reach the 75-move rule or have no result.
    pub dragged_games: u64,
}

impl Games {
    /// Their missed mates, hung queens and endless games, on all cores.
    pub fn faults(&self, monitor: &Monitor) -> Result<(Faults, Tally), Error> {
        let mut total = Faults::default();
        let tally = self.read(monitor, |batch| {
            let each: Vec<_> = batch.par_iter().map(Faults::of).collect();
            each.iter().for_each(|game| total.add(game));
            Ok(())
        });
        let tally = tally.or_kind(ErrorKind::InvalidData)?;
        if total.games == 0 { Err(tally.nothing_left("")) } else { Ok((total, tally)) }
    }
}

impl Faults {
    fn of(game: &GameRecord) -> Self {
        let line = Line::new(game.start(), &game.moves);
        let count = |holds: fn(&Line, usize) -> bool| {
            (0..game.moves.len()).filter(|&ply| holds(&line, ply)).count() as u64
        };
        let is_dragged =
            game.info.result.is_none() || line.ending() == Some(Ending::SeventyFiveMoves);
        Self {
            games: 1,
            plies: game.moves.len() as u64,
            missed_mates: count(misses_mate),
            hung_queens: count(hangs_queen),
            dragged_games: is_dragged.into(),
        }
    }

    fn add(&mut self, other: &Self) {
        self.games += other.games;
        self.plies += other.plies;
        self.missed_mates += other.missed_mates;
        self.hung_queens += other.hung_queens;
        self.dragged_games += other.dragged_games;
    }
}

fn misses_mate(line: &Line, ply: usize) -> bool {
    let mates = |&legal: &_| line.after(ply, legal).is_checkmate();
    !line.position_at(ply + 1).is_checkmate()
        && line.position_at(ply).legal_moves().iter().any(mates)
}

fn hangs_queen(line: &Line, ply: usize) -> bool {
    let played = line.moves()[ply];
    let takes_for_nothing =
        |reply: &shakmaty::Move| {
            reply.capture() == Some(Role::Queen)
                && !line.after(ply + 1, *reply).capture_moves().iter().any(|answer| {
                    answer.to() == reply.to() || answer.capture() == Some(Role::Queen)
                })
        };
    played.capture().is_none_or(|taken| taken == Role::Pawn)
        && !played.is_promotion()
        && line.position_at(ply + 1).capture_moves().iter().any(takes_for_nothing)
}

#[cfg(test)]
mod tests {
    use shakmaty::Chess;

    use super::*;
    use crate::data::pgn::parse_moves;

    #[test]
    fn each_fault_is_counted_where_it_happens() {
        let faults = |moves| {
            let game = GameRecord {
                moves: parse_moves(&Chess::default(), moves).unwrap(),
                ..GameRecord::default()
            };
            let Faults { missed_mates, hung_queens, .. } = Faults::of(&game);
            (missed_mates, hung_queens)
        };
        assert_eq!(faults("f3 e5 g4 Qh4#"), (0, 0));
        assert_eq!(faults("f3 e5 g4 a6"), (1, 0));
        assert_eq!(faults("e4 Nf6 Qh5"), (0, 1));
        assert_eq!(faults("d4 e5 dxe5 d6 exd6 Qxd6 Qxd6"), (0, 0));
    }
}
