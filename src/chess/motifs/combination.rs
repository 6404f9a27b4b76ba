//! The motifs that win material, read from the positions along a line.

use itertools::Itertools;
use shakmaty::{Bitboard, Board, Chess, Move, Position, Role, Square, attacks};

use super::safety::{is_en_prise, is_loose, is_trapped, pinner, taken, worth, worth_at};
use super::{Motif, Sighting, mates};
use crate::chess::after;

/// Pawns that must be given up for a sacrifice.
const SACRIFICED: i32 = 2;

/// A line, seen from the side that makes its first move: the attacker, whose plies are even.
pub struct Combination<'a> {
    /// Before each move, and after the last.
    positions: Vec<Chess>,
    moves: &'a [Move],
    /// The defender's move before them all.
    lead_in: Option<Move>,
}

/// An attacker's move, the reply, and the attacker's next.
struct Exchange<'a> {
    first: Move,
    reply: Move,
    second: Move,
    /// Before each of the three, and after the last.
    positions: &'a [Chess],
}

fn origin(played: Move) -> Square {
    played.from().unwrap_or(played.to())
}

impl Exchange<'_> {
    fn board(&self, index: usize) -> &Board {
        self.positions[index].board()
    }

    /// The second move takes something that has stood still, along a line through this square.
    fn takes_through(&self, square: Square) -> bool {
        let (from, to) = (origin(self.second), self.second.to());
        self.second.is_capture()
            && self.reply.to() != to
            && attacks::between(from, to).contains(square)
    }

    fn is_skewer(&self) -> bool {
        self.takes_through(origin(self.reply))
            && worth(self.reply.role()) > taken(self.second)
            && is_en_prise(self.board(2), self.second.to())
            && !self.positions[3].is_checkmate()
    }

    fn is_discovery(&self) -> bool {
        let Self { first, second, .. } = self;
        self.takes_through(origin(*first))
            && ![origin(*second), second.to()].contains(&first.to())
            && !first.is_castle()
    }

    fn is_trapping(&self) -> bool {
        let Self { reply, second, .. } = *self;
        let stood = if reply.to() == second.to() { origin(reply) } else { second.to() };
        second.is_capture() && is_trapped(&self.positions[1], stood)
    }

    fn is_deflection(&self) -> bool {
        let Self { first, reply, second, .. } = *self;
        let (square, guarded) = (second.to(), self.board(1).attacks_from(origin(reply)));
        let has_blocked = second.is_promotion()
            && square.file() == origin(reply).file()
            && guarded.contains(origin(second));
        let is_forced = reply.to() == first.to() || self.positions[1].is_check();
        taken(second) > 0
            && second.capture().map_or(0, worth) <= worth(second.role())
            && (!first.is_capture() || taken(first) < worth(first.role()))
            && ![first.to(), reply.to()].contains(&square)
            && is_forced
            && (guarded.contains(square) || has_blocked)
            && !self.board(2).attacks_from(reply.to()).contains(square)
    }

    /// `next` is the attacker's move after these.
    fn is_attraction(&self, next: Option<&Move>) -> bool {
        let square = self.first.to();
        self.reply.to() == square
            && self.board(3).attacks_from(self.second.to()).contains(square)
            && match self.reply.role() {
                Role::King => true,
                Role::Queen | Role::Rook => next.is_some_and(|it| it.to() == square),
                _ => false,
            }
    }

    fn is_removal(&self) -> bool {
        let Self { first, reply, second, .. } = *self;
        let wins = second.capture().is_some_and(|it| worth(it) <= worth(second.role()))
            && second.role() != Role::King
            && reply.to() != second.to()
            && is_loose(self.board(2), second.to());
        first.is_capture()
            && self.board(0).attacks_from(first.to()).contains(second.to())
            && first.to() != origin(second)
            && !self.positions[0].is_check()
            && !self.positions[1].is_check()
            && (wins || self.positions[3].is_checkmate())
    }
}

impl<'a> Combination<'a> {
    /// The moves must be legal.
    pub fn new(position: &Chess, lead_in: Option<Move>, moves: &'a [Move]) -> Self {
        let mut positions = vec![position.clone()];
        for (ply, &played) in moves.iter().enumerate() {
            positions.push(after(&positions[ply], played));
        }
        Self { positions, moves, lead_in }
    }

    /// Before the move at `ply`.
    pub fn position(&self, ply: usize) -> &Chess {
        &self.positions[ply]
    }

    /// The pawns that the attacker has gained after so many plies.
    pub fn balance(&self, plies: usize) -> i32 {
        let signed = self.moves[..plies].iter().zip([1, -1].into_iter().cycle());
        signed.map(|(&played, sign)| sign * taken(played)).sum()
    }

    /// The first move takes back, and gets no more than was just lost.
    pub fn is_recapture(&self) -> bool {
        self.lead_in.zip(self.moves.first()).is_some_and(|(last, &first)| {
            last.to() == first.to() && last.is_capture() && taken(last) >= taken(first)
        })
    }

    fn hanging(&self) -> Option<Square> {
        let first = self.moves[0];
        let is_kept = self.moves.len() < 3 || self.balance(3) >= self.balance(1);
        let is_piece = first.capture().is_some_and(|it| it != Role::Pawn);
        (is_piece
            && is_loose(self.position(0).board(), first.to())
            && !self.is_recapture()
            && is_kept)
            .then_some(first.to())
    }

    fn forked(&self, ply: usize) -> Bitboard {
        let (played, position) = (self.moves[ply], self.position(ply + 1));
        let (board, square) = (position.board(), played.to());
        let is_threatened = |&target: &Square| {
            worth_at(board, target) > worth(played.role())
                || (is_loose(board, target) && !board.attacks_from(target).contains(square))
        };
        let pieces = board.attacks_from(square) & position.us() & !board.pawns();
        let targets: Bitboard = pieces.into_iter().filter(is_threatened).collect();
        let is_fork = targets.more_than_one()
            && played.role() != Role::King
            && ply + 2 < self.moves.len()
            && !is_en_prise(board, square);
        if is_fork { targets } else { Bitboard::EMPTY }
    }

    /// The pieces whose pins keep them from taking or from fleeing.
    fn pinned(&self, ply: usize) -> Bitboard {
        let position = self.position(ply + 1);
        let board = position.board();
        let matters = |&square: &Square| {
            let Some(pinner) = pinner(board, square) else { return false };
            let (own, reach) = (worth_at(board, square), board.attacks_from(square));
            let off_line = reach & !attacks::ray(pinner, square);
            let would_take = (off_line & position.them())
                .into_iter()
                .any(|it| worth_at(board, it) > own || is_loose(board, it));
            let flights = match board.role_at(square) {
                Some(Role::Pawn) => {
                    let ahead = square.offset(position.turn().fold_wb(8, -8));
                    Bitboard::from_iter(ahead) & !board.occupied() & !attacks::ray(pinner, square)
                        | off_line & position.them()
                }
                _ => off_line & !position.us(),
            };
            let would_flee = is_loose(board, square) && !reach.contains(pinner) && flights.any();
            would_take || would_flee || own > worth_at(board, pinner)
        };
        position.us().into_iter().filter(matters).collect()
    }

    fn is_sacrifice(&self, ply: usize) -> bool {
        let defender_promotes = self.moves.iter().skip(1).step_by(2).any(|it| it.is_promotion());
        ply > 0 && self.balance(ply + 1) <= -SACRIFICED && !defender_promotes
    }

    fn sightings_at(&self, ply: usize) -> impl Iterator<Item = Sighting> {
        let (played, next) = (self.moves[ply], self.position(ply + 1));
        let checkers = next.checkers();
        let is_unmasked = checkers.any() && !checkers.contains(played.to()) && !played.is_castle();
        let on = |holds: bool, square: Square| Bitboard::from_iter(holds.then_some(square));
        let king =
            |holds| next.board().king_of(next.turn()).map_or(Bitboard::EMPTY, |it| on(holds, it));
        let victim = |holds| on(holds, played.to());
        let mut all = vec![
            (Motif::HangingPiece, victim(ply == 0 && self.hanging().is_some())),
            (Motif::Fork, self.forked(ply)),
            (Motif::Pin, self.pinned(ply)),
            (Motif::DiscoveredAttack, king(is_unmasked)),
            (Motif::DoubleCheck, king(checkers.more_than_one())),
            (Motif::Sacrifice, victim(self.is_sacrifice(ply))),
            (Motif::Promotion, victim(played.is_promotion())),
        ];
        if let Some(start) = ply.checked_sub(2) {
            let (first, reply) = (self.moves[start], self.moves[start + 1]);
            let it = Exchange { first, reply, second: played, positions: &self.positions[start..] };
            all.extend([
                (Motif::Skewer, victim(it.is_skewer())),
                (Motif::DiscoveredAttack, victim(it.is_discovery())),
                (Motif::TrappedPiece, victim(it.is_trapping())),
                (Motif::Deflection, victim(it.is_deflection())),
                (Motif::Attraction, on(it.is_attraction(self.moves.get(ply + 2)), reply.to())),
                (Motif::CapturingDefender, victim(it.is_removal())),
            ]);
        }
        all.extend(mates::of(next, ply / 2 + 1).into_iter().map(|it| (it, king(true))));
        let seen = all.into_iter().filter(|it| it.1.any());
        seen.map(move |(motif, targets)| Sighting { motif, ply, targets })
    }

    /// The earliest first.
    pub fn sightings(&self) -> impl Iterator<Item = Sighting> {
        (0..self.moves.len()).step_by(2).flat_map(|ply| self.sightings_at(ply))
    }

    /// Each once, in the order of [`Motif`].
    pub fn motifs(&self) -> Vec<Motif> {
        self.sightings().map(|it| it.motif).sorted().dedup().collect()
    }
}
