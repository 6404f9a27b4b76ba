//! A position as the lookahead keeps it: without castling, en passant or under-promotions.

use shakmaty::{Bitboard, Chess, Color, Move, Position, Rank, Role, Square, attacks};

const FILE_A: u64 = 0x0101_0101_0101_0101;
const FILE_H: u64 = FILE_A << 7;

/// In centipawns.
#[inline(always)]
pub fn value(role: Role) -> i32 {
    [0, 100, 300, 300, 500, 900, 5000][role as usize]
}

#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    pub role: Role,
    pub from: Square,
    pub to: Square,
    pub victim: Option<Role>,
}

impl Step {
    /// `None` for a move that a board does not know.
    pub fn of(played: Move) -> Option<Self> {
        match played {
            Move::Normal { role, from, capture, to, promotion: None | Some(Role::Queen) } => {
                Some(Self { role, from, to, victim: capture })
            }
            _ => None,
        }
    }

    /// What stands on the new square afterwards.
    #[inline(always)]
    pub fn standing(self) -> Role {
        let promotes = self.role == Role::Pawn && Bitboard::BACKRANKS.contains(self.to);
        if promotes { Role::Queen } else { self.role }
    }

    #[inline(always)]
    pub fn material_won(self) -> i32 {
        self.victim.map_or(0, value) + value(self.standing()) - value(self.role)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Board {
    roles: [Bitboard; 6],
    sides: [Bitboard; 2],
    pub turn: Color,
}

#[inline(always)]
fn forward(squares: Bitboard, side: Color) -> Bitboard {
    Bitboard(side.fold_wb(squares.0 << 8, squares.0 >> 8))
}

/// What the sliders attack in one direction, by a Kogge-Stone fill.
#[inline(always)]
fn slide(mut sliders: u64, empty: u64, allowed: u64, moved: impl Fn(u64, u32) -> u64) -> u64 {
    let mut open = empty & allowed;
    for times in [1, 2, 4] {
        sliders |= open & moved(sliders, times);
        open &= moved(open, times);
    }
    moved(sliders, 1) & allowed
}

#[inline(always)]
pub fn reach(role: Role, side: Color, from: Square, occupied: Bitboard) -> Bitboard {
    match role {
        Role::Pawn => attacks::pawn_attacks(side, from),
        Role::Knight => attacks::knight_attacks(from),
        Role::Bishop => attacks::bishop_attacks(from, occupied),
        Role::Rook => attacks::rook_attacks(from, occupied),
        Role::Queen => attacks::queen_attacks(from, occupied),
        Role::King => attacks::king_attacks(from),
    }
}

impl Board {
    pub fn of(position: &Chess) -> Self {
        let board = position.board();
        let roles = Role::ALL.map(|role| board.by_role(role));
        Self { roles, sides: [board.black(), board.white()], turn: position.turn() }
    }

    #[inline(always)]
    pub fn all(&self, role: Role) -> Bitboard {
        self.roles[role as usize - 1]
    }

    #[inline(always)]
    pub fn side(&self, side: Color) -> Bitboard {
        self.sides[side as usize]
    }

    #[inline(always)]
    pub fn pieces(&self, side: Color, role: Role) -> Bitboard {
        self.side(side) & self.all(role)
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.sides[0] | self.sides[1]
    }

    #[inline(always)]
    pub fn king(&self, side: Color) -> Square {
        Square::new(self.pieces(side, Role::King).0.trailing_zeros() & 63)
    }

    #[inline(always)]
    pub fn cheapest(&self, squares: Bitboard) -> Option<(Role, Square)> {
        // Without branches, which would be guessed wrong.
        let mut kinds = 0u32;
        for (index, role) in self.roles.iter().enumerate() {
            kinds |= u32::from((*role & squares).any()) << index;
        }
        let index = kinds.trailing_zeros() as usize;
        Some((
            *Role::ALL.get(index)?,
            Square::new((self.roles[index] & squares).0.trailing_zeros() & 63),
        ))
    }

    #[inline(always)]
    pub fn dearest(&self, squares: Bitboard) -> Option<(Role, Square)> {
        let mut kinds = 0u32;
        for (index, role) in self.roles.iter().enumerate() {
            kinds |= u32::from((*role & squares).any()) << index;
        }
        let index = kinds.checked_ilog2()? as usize;
        Some((Role::ALL[index], Square::new((self.roles[index] & squares).0.trailing_zeros() & 63)))
    }

    /// Of both sides, among `occupied`.
    #[inline(always)]
    pub fn attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        let queens = self.all(Role::Queen);
        let pawns = attacks::pawn_attacks(Color::White, square) & self.side(Color::Black)
            | attacks::pawn_attacks(Color::Black, square) & self.side(Color::White);
        let all = attacks::rook_attacks(square, occupied) & (self.all(Role::Rook) | queens)
            | attacks::bishop_attacks(square, occupied) & (self.all(Role::Bishop) | queens)
            | attacks::knight_attacks(square) & self.all(Role::Knight)
            | attacks::king_attacks(square) & self.all(Role::King)
            | pawns & self.all(Role::Pawn);
        all & occupied
    }

    /// The pieces that attack this side's king.
    #[inline(always)]
    pub fn checkers(&self, side: Color) -> Bitboard {
        self.attackers(self.king(side), self.occupied()) & self.side(!side)
    }

    /// All that a side attacks.
    #[inline(always)]
    pub fn attacked_by(&self, side: Color) -> Bitboard {
        let own = |role| self.pieces(side, role).0;
        let beside = |squares: u64| squares >> 1 & !FILE_H | squares << 1 & !FILE_A;
        let (near, king) = (beside(own(Role::Knight)), own(Role::King));
        let far = own(Role::Knight) >> 2 & !(FILE_H | FILE_H >> 1)
            | own(Role::Knight) << 2 & !(FILE_A | FILE_A << 1);
        let row = king | beside(king);
        let mut all = beside(forward(self.pieces(side, Role::Pawn), side).0)
            | near << 16
            | near >> 16
            | far << 8
            | far >> 8
            | row << 8
            | row >> 8
            | beside(king);
        let empty = !self.occupied().0;
        let [straight, diagonal] =
            [Role::Rook, Role::Bishop].map(|role| own(role) | own(Role::Queen));
        for (sliders, shift, up, down) in [
            (straight, 1, !FILE_A, !FILE_H),
            (straight, 8, !0, !0),
            (diagonal, 7, !FILE_H, !FILE_A),
            (diagonal, 9, !FILE_A, !FILE_H),
        ] {
            all |= slide(sliders, empty, up, |it, times| it << (times * shift));
            all |= slide(sliders, empty, down, |it, times| it >> (times * shift));
        }
        Bitboard(all)
    }

    /// The squares on which a pawn can promote without a capture.
    #[inline(always)]
    pub fn promotions(&self) -> Bitboard {
        forward(self.pieces(self.turn, Role::Pawn), self.turn)
            & !self.occupied()
            & Bitboard::BACKRANKS
    }

    #[inline(always)]
    pub fn passed(&self) -> Self {
        Self { turn: !self.turn, ..*self }
    }

    /// `None` if it leaves the king attacked.
    #[inline(always)]
    pub fn after(&self, step: Step) -> Option<Self> {
        let (mut next, mover) = (self.passed(), self.turn);
        if let Some(victim) = step.victim {
            next.roles[victim as usize - 1].toggle(step.to);
            next.sides[!mover as usize].toggle(step.to);
        }
        next.roles[step.role as usize - 1].toggle(step.from);
        next.roles[step.standing() as usize - 1].toggle(step.to);
        next.sides[mover as usize] ^= Bitboard::from(step.from).with(step.to);
        next.checkers(mover).is_empty().then_some(next)
    }

    /// What the move takes, less what the exchange on its square gives back (SEE).
    #[inline]
    pub fn gain(&self, step: Step) -> i32 {
        let (mut standing, mut taker) = (step.standing(), !self.turn);
        let mut occupied = self.occupied().without(step.from);
        let mut won = step.material_won();
        let (mut least, mut most) = (i32::MIN, won);
        while let Some((role, from)) =
            self.cheapest(self.attackers(step.to, occupied) & self.side(taker))
        {
            if taker == self.turn {
                won += value(standing);
                most = most.min(won.max(least));
            } else {
                won -= value(standing);
                least = least.max(won.min(most));
            }
            (standing, taker, occupied) = (role, !taker, occupied.without(from));
            if least == most {
                break;
            }
        }
        if taker == self.turn { least } else { most }
    }

    /// The mover's pieces, cheapest first, that can take this victim or promote on this square.
    #[inline(always)]
    pub fn takers(&self, to: Square, victim: Option<Role>) -> impl Iterator<Item = Step> {
        let mut left = match victim {
            Some(_) => self.attackers(to, self.occupied()) & self.side(self.turn),
            None => forward(to.into(), !self.turn),
        };
        std::iter::from_fn(move || {
            let (role, from) = self.cheapest(left)?;
            left.toggle(from);
            Some(Step { role, from, to, victim })
        })
    }

    /// The squares of promotions, and then of the victims that are worth at least so much, dearest first.
    #[inline(always)]
    pub fn targets(&self, least: i32) -> impl Iterator<Item = (Square, Option<Role>)> {
        let mut prey = Bitboard::BACKRANKS & !self.all(Role::King);
        for role in [Role::Pawn, Role::Knight, Role::Bishop, Role::Rook, Role::Queen] {
            prey |= if value(role) >= least { self.all(role) } else { Bitboard::EMPTY };
        }
        let (mut left, mut promotions) =
            (prey & self.side(!self.turn) & self.attacked_by(self.turn), self.promotions());
        std::iter::from_fn(move || {
            if let Some(to) = promotions.pop_front() {
                return Some((to, None));
            }
            let (victim, to) = self.dearest(left)?;
            left.toggle(to);
            Some((to, Some(victim)))
        })
    }

    /// The other moves, to the squares that are `wanted` for each piece.
    #[inline(always)]
    pub fn for_each_quiet(
        &self,
        wanted: impl Fn(Role, Square) -> Bitboard,
        mut take: impl FnMut(Step),
    ) {
        let (us, empty) = (self.turn, !self.occupied());
        for role in Role::ALL {
            for from in self.pieces(us, role) {
                let targets = if role == Role::Pawn {
                    let ahead = forward(from.into(), us) & empty & !Bitboard::BACKRANKS;
                    ahead | forward(ahead, us) & us.relative_rank(Rank::Fourth)
                } else {
                    reach(role, us, from, !empty)
                };
                for to in targets & empty & wanted(role, from) {
                    take(Step { role, from, to, victim: None });
                }
            }
        }
    }
}
