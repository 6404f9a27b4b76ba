//! A move's key: the top 16 bits of the hash before it, and the low 48 of the hash after.

use shakmaty::zobrist::{Zobrist64, ZobristValue};
use shakmaty::{Chess, EnPassantMode, Move, Position, Role, attacks};

use crate::chess::after;

pub const CHILD_BITS: u32 = 48;
pub const CHILD_MASK: u64 = (1 << CHILD_BITS) - 1;

/// An en passant square counts only if the capture is legal, so that equal positions hash alike.
pub fn hash(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}

pub fn key(parent: u64, child: u64) -> u64 {
    parent & !CHILD_MASK | child & CHILD_MASK
}

/// The hash after a move, from the position's own.
#[inline]
pub fn child_hash(position: &Chess, own: u64, played: Move) -> u64 {
    let (mover, rights) = (position.turn(), position.castles().castling_rights());
    if let Move::Normal { role, from, capture, to, promotion } = played {
        let changes_rights = rights.contains(from)
            || rights.contains(to)
            || (role == Role::King && position.castles().has_color(mover));
        let may_be_taken_passing = role == Role::Pawn
            && from.distance(to) == 2
            && (attacks::king_attacks(to) & position.their(Role::Pawn)).intersects(to.rank());
        if !changes_rights && !may_be_taken_passing {
            let mut change = Zobrist64::zobrist_for_white_turn()
                ^ Zobrist64::zobrist_for_piece(from, role.of(mover))
                ^ Zobrist64::zobrist_for_piece(to, promotion.unwrap_or(role).of(mover));
            if let Some(victim) = capture {
                change ^= Zobrist64::zobrist_for_piece(to, victim.of(!mover));
            }
            if let Some(square) =
                position.maybe_ep_square().and_then(|_| position.legal_ep_square())
            {
                change ^= Zobrist64::zobrist_for_en_passant_file(square.file());
            }
            return own ^ change.0;
        }
    }
    hash(&after(position, played))
}
