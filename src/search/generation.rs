//! A node's moves, a kind at a time, so that the search can put off generating them all.

use shakmaty::{Bitboard, CastlingSide, Rank, Role, Square, attacks};

use super::board::{beside, for_roles, forward, reach_of};
use super::node::Node;
use super::step::{Packed, Step};

const UNDER_PROMOTIONS: [Role; 3] = [Role::Knight, Role::Rook, Role::Bishop];

/// The square that lies `offset` before another.
#[inline(always)]
fn back(square: Square, offset: i32) -> Square {
    Square::new((square as i32 - offset) as u32 & 63)
}

impl Node {
    /// For a move that its piece can make.
    #[inline(always)]
    pub fn keeps_king_safe(&self, step: Step) -> bool {
        let (board, from, to) = (&self.board, step.origin(), step.to());
        let king = board.king(self.turn);
        let may_be_pinned = attacks::ray(king, from).any();
        if !(may_be_pinned | self.in_check() | (from == king) | step.is_special()) {
            return true;
        }
        if step.is_castling() {
            return true;
        }
        let taken = step.victim_square();
        let occupied = board.occupied().without(from).without(taken).with(to);
        let king = if from == king { to } else { king };
        (board.attackers(king, occupied) & board.side(!self.turn).without(taken)).is_empty()
    }

    /// Where a piece other than the king may go, for all that a check cares.
    #[inline(always)]
    fn useful_squares(&self) -> Bitboard {
        match self.checkers.first() {
            None => Bitboard::FULL,
            Some(_) if self.checkers.more_than_one() => Bitboard::EMPTY,
            Some(checker) => attacks::between(self.board.king(self.turn), checker).with(checker),
        }
    }

    #[inline(always)]
    fn castling_with(&self, rook: Square) -> Option<Step> {
        let (board, king) = (&self.board, self.board.king(self.turn));
        if (attacks::between(king, rook) & board.occupied()).any() || self.in_check() {
            return None;
        }
        let side = CastlingSide::from_queen_side(rook < king);
        let is_safe = |square| {
            (board.attackers(square, board.occupied()) & board.side(!self.turn)).is_empty()
        };
        (is_safe(side.rook_to(self.turn)) && is_safe(side.king_to(self.turn)))
            .then_some(Step::castling(king, rook))
    }

    /// Calls `take` with the captures by pawns, and the pushes, that end on `targets`.
    #[inline(always)]
    fn for_each_pawn_move(&self, captures: Bitboard, pushes: Bitboard, mut take: impl FnMut(Step)) {
        let (board, us) = (&self.board, self.turn);
        let (ahead, up) = (forward(board.of(us, Role::Pawn), us), us.fold_wb(8, -8));
        let [left, right] = beside(ahead);
        let [left, right] = [left, right].map(|reach| reach & board.side(!us) & captures);
        for (targets, offset) in
            [(left, up - 1), (right, up + 1), (ahead & !board.occupied() & pushes, up)]
        {
            for to in targets {
                take(Step::new(Role::Pawn, back(to, offset), to, self.role_at(to)));
            }
        }
    }

    /// The noisy moves, some of which may leave the king attacked.
    #[inline(always)]
    pub fn for_each_noisy(&self, mut take: impl FnMut(Step)) {
        let (board, us, useful) = (&self.board, self.turn, self.useful_squares());
        self.for_each_pawn_move(useful, useful & Bitboard::BACKRANKS, |step| {
            take(if Bitboard::BACKRANKS.contains(step.to()) {
                step.promoting(Role::Queen)
            } else {
                step
            })
        });
        for_roles!(role in [Knight, Bishop, Rook, Queen, King] {
            let targets = board.side(!us) & if role == Role::King { Bitboard::FULL } else { useful };
            for from in board.of(us, role) {
                for to in reach_of(role.of(us), from, board.occupied()) & targets {
                    take(Step::new(role, from, to, self.role_at(to)));
                }
            }
        });
        if let Some(to) = self.en_passant {
            for from in attacks::pawn_attacks(!us, to) & board.of(us, Role::Pawn) {
                take(Step::en_passant(from, to));
            }
        }
    }

    /// The quiet moves that end on the squares `wanted` for their role, likewise. Castling and
    /// under-promotions come only when every pawn move is wanted.
    #[inline(always)]
    pub fn for_each_quiet(&self, wanted: [Bitboard; 6], mut take: impl FnMut(Step)) {
        let (board, us, useful) = (&self.board, self.turn, self.useful_squares());
        let (empty, up) = (!board.occupied(), us.fold_wb(8, -8));
        let steps = forward(board.of(us, Role::Pawn), us) & empty & !Bitboard::BACKRANKS;
        let leaps = forward(steps, us) & empty & us.relative_rank(Rank::Fourth);
        for to in (steps | leaps) & useful & wanted[0] {
            take(Step::new(Role::Pawn, back(to, up << u32::from(leaps.contains(to))), to, None));
        }
        for_roles!(role in [Knight, Bishop, Rook, Queen, King] {
            let allowed = if role == Role::King { empty } else { empty & useful };
            let targets = allowed & wanted[role as usize - 1];
            for from in board.of(us, role) {
                for to in reach_of(role.of(us), from, board.occupied()) & targets {
                    take(Step::new(role, from, to, None));
                }
            }
        });
        let rooks = self.castling & board.side(us);
        let may_promote = (board.of(us, Role::Pawn) & us.relative_rank(Rank::Seventh)).any();
        if wanted[0] == Bitboard::FULL && (rooks.any() || may_promote) {
            self.rare_moves().into_iter().for_each(take);
        }
    }

    /// Castling and under-promotions.
    fn rare_moves(&self) -> arrayvec::ArrayVec<Step, 68> {
        let rooks = self.castling & self.board.side(self.turn);
        let mut moves: arrayvec::ArrayVec<_, _> =
            rooks.into_iter().filter_map(|rook| self.castling_with(rook)).collect();
        self.for_each_pawn_move(Bitboard::BACKRANKS, Bitboard::BACKRANKS, |step| {
            moves.extend(UNDER_PROMOTIONS.map(|role| step.promoting(role)));
        });
        moves
    }

    pub fn legal_moves(&self) -> Vec<Step> {
        let mut moves = Vec::with_capacity(64);
        self.for_each_noisy(|step| moves.push(step));
        self.for_each_quiet([Bitboard::FULL; 6], |step| moves.push(step));
        moves.retain(|&step| self.keeps_king_safe(step));
        moves
    }

    pub fn is_stalemate(&self) -> bool {
        let mut escapes =
            attacks::king_attacks(self.board.king(self.turn)) & !self.board.occupied();
        let can_step = escapes.pop_front().is_some_and(|to| {
            self.keeps_king_safe(Step::new(Role::King, self.board.king(self.turn), to, None))
        });
        !self.in_check() && !can_step && self.legal_moves().is_empty()
    }

    /// Any bits may come out of the table, so this checks all that makes a move legal.
    #[inline]
    pub fn legal(&self, packed: Packed) -> Option<Step> {
        let (board, us, named) = (&self.board, self.turn, Step(packed.0.into()));
        let (from, to) = (named.origin(), named.to());
        let role = self.role_at(from).filter(|_| board.side(us).contains(from))?;
        let mut reach = reach_of(role.of(us), from, board.occupied()) & !board.side(us);
        let mut step = Step::new(role, from, to, self.role_at(to));
        if role == Role::King && (self.castling & board.side(us)).contains(to) {
            (step, reach) = (self.castling_with(to)?, Bitboard::FULL);
        } else if role == Role::Pawn && self.en_passant == Some(to) {
            step = Step::en_passant(from, to);
        } else if role == Role::Pawn {
            let ahead = forward(from.into(), us) & !board.occupied();
            let leap = forward(ahead, us) & !board.occupied() & us.relative_rank(Rank::Fourth);
            reach = reach & board.side(!us) | ahead | leap;
            if Bitboard::BACKRANKS.contains(to) {
                let is_officer = |role: &Role| (Role::Knight..=Role::Queen).contains(role);
                step = step.promoting(named.promotion().filter(is_officer)?);
            }
        }
        (reach.contains(to) && step.packed() == packed && self.keeps_king_safe(step))
            .then_some(step)
    }
}
