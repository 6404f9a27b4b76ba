//! What lets the search put off generating every move: stored moves, and captures alone.

use shakmaty::{Bitboard, CastlingSide, Chess, Move, Position, Role, Square, attacks};

use super::see::{see, value};
use super::threats::{forward, reach_of};

/// A move's squares and promotion. The default is no move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Packed(pub u16);

impl Packed {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn of(played: Move) -> Self {
        let promotion = played.promotion().map_or(0, |role| role as u16);
        Self(origin(played) as u16 | (played.to() as u16) << 6 | promotion << 12)
    }

    /// Any bits may come out of the table, so this checks all that makes a move legal.
    pub fn legal_in(self, position: &Chess) -> Option<Move> {
        let [from, to] = [0, 6].map(|shift| Square::new(u32::from(self.0) >> shift & 63));
        let (board, us) = (position.board(), position.turn());
        let role = board.role_at(from).filter(|_| position.us().contains(from))?;
        let is_this = |played: &Move| Self::of(*played) == self;
        if position.us().contains(to) {
            let side = CastlingSide::from_queen_side(to < from);
            return (role == Role::King)
                .then(|| position.castling_moves(side).into_iter().find(is_this))?;
        }
        let mut reach = reach_of(role.of(us), from, board.occupied());
        let mut promotion = None;
        if role == Role::Pawn {
            if position.maybe_ep_square() == Some(to) {
                return position.en_passant_moves().into_iter().find(is_this);
            }
            let step = forward(from.into(), us) & !board.occupied();
            let leap = forward(step, us) & !board.occupied() & us.fold_wb(0xFF << 24, 0xFF << 32);
            reach = reach & position.them() | step | leap;
            if Bitboard::BACKRANKS.contains(to) {
                let officers = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
                promotion = Some(*officers.get(usize::from(self.0 >> 12).wrapping_sub(2))?);
            }
        }
        let played = Move::Normal { role, from, capture: board.role_at(to), to, promotion };
        (reach.contains(to) && is_this(&played) && keeps_king_safe(position, played))
            .then_some(played)
    }
}

#[inline]
pub fn origin(played: Move) -> Square {
    played.from().unwrap_or(played.to())
}

/// Captures and promotions to a queen; under-promotions count as quiet.
#[inline]
pub fn is_noisy(played: Move) -> bool {
    played.promotion().map_or(played.is_capture(), |role| role == Role::Queen)
}

/// For moves from [`for_each_noisy`].
#[inline]
pub fn keeps_king_safe(position: &Chess, played: Move) -> bool {
    let Move::Normal { role, from, to, .. } = played else { return true };
    let board = position.board();
    let king = if role == Role::King { Some(to) } else { board.king_of(position.turn()) };
    let occupied = board.occupied().without(from).with(to);
    king.is_some_and(|king| {
        board.attacks_to(king, !position.turn(), occupied).without(to).is_empty()
    })
}

/// The noisy moves, some of which may leave the king attacked.
#[inline]
pub fn for_each_noisy(position: &Chess, mut take: impl FnMut(Move)) {
    let (board, us) = (position.board(), position.turn());
    let mut offer = |role, from, targets: Bitboard| {
        for to in targets {
            let promotes = role == Role::Pawn && Bitboard::BACKRANKS.contains(to);
            let promotion = promotes.then_some(Role::Queen);
            take(Move::Normal { role, from, capture: board.role_at(to), to, promotion });
        }
    };
    let pawn_targets = forward(position.them(), !us).0;
    let near_targets = pawn_targets << 1 | pawn_targets >> 1 | us.fold_wb(0xFF << 48, 0xFF << 8);
    for from in position.our(Role::Pawn) & near_targets {
        let promotion = forward(from.into(), us) & Bitboard::BACKRANKS & !board.occupied();
        offer(Role::Pawn, from, attacks::pawn_attacks(us, from) & position.them() | promotion);
    }
    for role in [Role::Knight, Role::Bishop, Role::Rook, Role::Queen, Role::King] {
        for from in position.our(role) {
            offer(role, from, reach_of(role.of(us), from, board.occupied()) & position.them());
        }
    }
    if position.maybe_ep_square().is_some() {
        position.en_passant_moves().into_iter().for_each(take);
    }
}

/// In pawns: what the move takes, less what the exchange on its square gives back.
#[inline]
pub fn see_gain(position: &Chess, played: Move) -> i32 {
    let Move::Normal { role, from, capture, to, promotion } = played else { return 0 };
    let (board, standing) = (position.board(), promotion.unwrap_or(role));
    let won = capture.map_or(0, value) + value(standing) - value(role);
    won - see(board, to, standing, !position.turn(), board.occupied().without(from))
}
