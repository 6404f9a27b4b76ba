//! A position, with the hashes that the search keeps up move by move.

use shakmaty::{
    Bitboard, CastlingMode, CastlingSide, Chess, Color, Piece, Position, PositionError, Role,
    Setup, Square, attacks,
};

use super::board::{Board, PLACEMENTS, placement};
use super::handicap::scrambled;
use super::step::Step;

const fn keys<const N: usize>(stream: u64) -> [u64; N] {
    let mut keys = [0; N];
    let mut index = 0;
    while index < N {
        keys[index] =
            scrambled(((stream << 32) + index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        index += 1;
    }
    keys
}

static PIECE_KEYS: [u64; PLACEMENTS] = keys(1);
/// By the side to move and the four castling rights.
static RIGHTS_KEYS: [u64; 32] = keys(2);
static EN_PASSANT_KEYS: [u64; 8] = keys(3);

/// The pieces that a move takes off their squares and puts on others.
pub struct Change {
    pub lifted: (Piece, Square),
    pub placed: (Piece, Square),
    /// A captured piece, or the castling rook.
    pub also_lifted: Option<(Piece, Square)>,
    pub also_placed: Option<(Piece, Square)>,
}

impl Change {
    #[inline(always)]
    pub fn of(step: Step, mover: Color) -> Self {
        let (from, to) = (step.origin(), step.to());
        let mut change = Self {
            lifted: (step.role().of(mover), from),
            placed: (step.standing().of(mover), to),
            also_lifted: step.victim().map(|victim| (victim.of(!mover), step.victim_square())),
            also_placed: None,
        };
        if step.is_castling() {
            let side = CastlingSide::from_queen_side(to < from);
            change.placed.1 = side.king_to(mover);
            change.also_lifted = Some((mover.rook(), to));
            change.also_placed = Some((mover.rook(), side.rook_to(mover)));
        }
        change
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub board: Board,
    roles: [Option<Role>; 64],
    pub turn: Color,
    /// The rooks that may still castle.
    pub castling: Bitboard,
    /// Only where the capture is legal.
    pub en_passant: Option<Square>,
    /// Plies since a capture or a pawn move.
    pub halfmoves: u32,
    pub checkers: Bitboard,
    pub hash: u64,
    pub pawn_hash: u64,
    /// Of each side's other pieces, by `Color as usize`.
    pub piece_hashes: [u64; 2],
}

impl Node {
    pub fn new(position: &Chess) -> Self {
        let mut node = Self {
            board: Board::default(),
            roles: [None; 64],
            turn: position.turn(),
            castling: position.castles().castling_rights(),
            en_passant: position.legal_ep_square(),
            halfmoves: position.halfmoves(),
            checkers: position.checkers(),
            hash: 0,
            pawn_hash: 0,
            piece_hashes: [0; 2],
        };
        Board::new(position.board())
            .for_each_not_in(&Board::default(), |piece, square| node.place((piece, square)));
        node.rehash();
        node
    }

    /// With the move number lost.
    pub fn position(&self) -> Option<Chess> {
        let mut setup = Setup {
            turn: self.turn,
            castling_rights: self.castling,
            ep_square: self.en_passant,
            halfmoves: self.halfmoves,
            ..Setup::empty()
        };
        self.board.for_each_not_in(&Board::default(), |piece, square| {
            setup.board.set_piece_at(square, piece)
        });
        setup.position(CastlingMode::Standard).or_else(PositionError::ignore_impossible_check).ok()
    }

    #[inline(always)]
    pub fn role_at(&self, square: Square) -> Option<Role> {
        self.roles[square as usize]
    }

    #[inline(always)]
    pub fn in_check(&self) -> bool {
        self.checkers.any()
    }

    #[inline(always)]
    pub fn mover_has_pieces(&self) -> bool {
        self.board.has_pieces(self.turn)
    }

    /// The move must be legal.
    #[inline(always)]
    pub fn play(&mut self, step: Step) {
        let (mover, from, to) = (self.turn, step.origin(), step.to());
        let change = Change::of(step, mover);
        self.lift(change.lifted);
        self.halfmoves = self.halfmoves.saturating_add(1);
        if let Some(lifted) = change.also_lifted {
            self.lift(lifted);
            if let Some(rook) = change.also_placed {
                self.place(rook);
            } else {
                self.halfmoves = 0;
            }
        }
        self.place(change.placed);
        let home =
            if step.role() == Role::King { mover.backrank().into() } else { Bitboard::EMPTY };
        self.castling &= !home.with(from).with(to);
        (self.turn, self.en_passant) = (!mover, None);
        let board = &self.board;
        self.checkers = board.attackers(board.king(!mover), board.occupied()) & board.side(mover);
        let is_pawn = step.role() == Role::Pawn;
        self.halfmoves *= u32::from(!is_pawn);
        if is_pawn & (from as u32 ^ to as u32 == 16) {
            let passed = Square::new((from as u32 + to as u32) / 2);
            let takers = attacks::pawn_attacks(mover, passed) & board.of(!mover, Role::Pawn);
            let can_take = |taker| self.keeps_king_safe(Step::en_passant(taker, passed));
            self.en_passant = takers.into_iter().any(can_take).then_some(passed);
        }
        self.rehash();
    }

    /// A null move. The mover must not be in check.
    #[inline]
    pub fn pass(&mut self) {
        (self.turn, self.en_passant) = (!self.turn, None);
        self.rehash();
    }

    #[inline(always)]
    fn lift(&mut self, (piece, square): (Piece, Square)) {
        self.toggle(piece, square);
        self.roles[square as usize] = None;
    }

    #[inline(always)]
    fn place(&mut self, (piece, square): (Piece, Square)) {
        self.toggle(piece, square);
        self.roles[square as usize] = Some(piece.role);
    }

    #[inline(always)]
    fn toggle(&mut self, piece: Piece, square: Square) {
        self.board.toggle(piece, square);
        let key = PIECE_KEYS[placement(piece, square)];
        let of_pawn = if piece.role == Role::Pawn { key } else { 0 };
        self.pawn_hash ^= of_pawn;
        self.piece_hashes[piece.color as usize] ^= key ^ of_pawn;
    }

    #[inline(always)]
    fn rehash(&mut self) {
        let rooks = self.castling.0;
        let rights = (rooks & 1 | rooks >> 6 & 2 | rooks >> 54 & 4 | rooks >> 60 & 8) as usize;
        self.hash = self.pawn_hash
            ^ self.piece_hashes[0]
            ^ self.piece_hashes[1]
            ^ RIGHTS_KEYS[rights + 16 * self.turn as usize]
            ^ self.en_passant.map_or(0, |square| EN_PASSANT_KEYS[square.file() as usize]);
    }
}
