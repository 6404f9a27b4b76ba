//! A position with the hashes that the search keeps up move by move.

use shakmaty::{Board, ByColor, Chess, Color, Move, Piece, Position, Role, Square};

use super::handicap::scrambled;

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

pub const PLACEMENTS: usize = 768;

static PIECE_KEYS: [u64; PLACEMENTS] = keys(1);
/// By the side to move and the four castling rights.
static RIGHTS_KEYS: [u64; 32] = keys(2);
static EN_PASSANT_KEYS: [u64; 8] = keys(3);

/// Numbers each piece on each square.
#[inline]
pub fn placement(piece: Piece, square: Square) -> usize {
    (piece.color as usize * 6 + piece.role as usize - 1) * 64 + square as usize
}

/// Several times as fast as the board's own iterator.
#[inline(always)]
pub fn for_each_piece(board: &Board, mut take: impl FnMut((Piece, Square))) {
    for role in Role::ALL {
        for square in board.by_role(role) {
            take((role.of(Color::from_white(board.white().contains(square))), square));
        }
    }
}

/// The pieces that a move takes off their squares and puts on others.
pub struct Change {
    pub lifted: (Piece, Square),
    pub placed: (Piece, Square),
    /// A captured piece, or the castling rook.
    pub also_lifted: Option<(Piece, Square)>,
    pub also_placed: Option<(Piece, Square)>,
}

impl Change {
    #[inline]
    pub fn of(played: Move, mover: Color) -> Self {
        let (role, to) = (played.role(), played.to());
        let from = played.from().unwrap_or(to);
        let mut change = Self {
            lifted: (role.of(mover), from),
            placed: (played.promotion().unwrap_or(role).of(mover), to),
            also_lifted: played.capture().map(|victim| (victim.of(!mover), to)),
            also_placed: None,
        };
        if played.is_en_passant() {
            change.also_lifted =
                Some(((!mover).pawn(), Square::from_coords(to.file(), from.rank())));
        } else if let Some(side) = played.castling_side() {
            change.placed.1 = side.king_to(mover);
            change.also_lifted = Some((mover.rook(), to));
            change.also_placed = Some((mover.rook(), side.rook_to(mover)));
        }
        change
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub position: Chess,
    pub hash: u64,
    pub pawn_hash: u64,
    /// Of each side's other pieces.
    pub piece_hashes: ByColor<u64>,
    pub in_check: bool,
}

impl Node {
    pub fn new(position: Chess) -> Self {
        let mut node = Self {
            position,
            hash: 0,
            pawn_hash: 0,
            piece_hashes: ByColor::default(),
            in_check: false,
        };
        for_each_piece(&node.position.board().clone(), |piece| node.toggle(piece));
        node.finish();
        node
    }

    #[inline]
    pub fn play(&mut self, played: Move, change: &Change) {
        self.position.play_unchecked(played);
        self.toggle(change.lifted);
        self.toggle(change.placed);
        change.also_lifted.into_iter().for_each(|piece| self.toggle(piece));
        change.also_placed.into_iter().for_each(|piece| self.toggle(piece));
        self.finish();
    }

    /// With the other side to move. `None` in check.
    pub fn passed(&self) -> Option<Self> {
        let mut node = Self { position: self.position.clone().swap_turn().ok()?, ..*self };
        node.finish();
        Some(node)
    }

    #[inline]
    fn toggle(&mut self, (piece, square): (Piece, Square)) {
        let hash = match piece.role {
            Role::Pawn => &mut self.pawn_hash,
            _ => &mut self.piece_hashes[piece.color],
        };
        *hash ^= PIECE_KEYS[placement(piece, square)];
    }

    #[inline(always)]
    fn finish(&mut self) {
        let position = &self.position;
        let rooks = position.castles().castling_rights().0;
        let rights = (rooks & 1 | rooks >> 6 & 2 | rooks >> 54 & 4 | rooks >> 60 & 8) as usize;
        self.hash = self.pawn_hash
            ^ self.piece_hashes.white
            ^ self.piece_hashes.black
            ^ RIGHTS_KEYS[rights + 16 * position.turn() as usize];
        if let Some(square) = position.maybe_ep_square().and_then(|_| position.legal_ep_square()) {
            self.hash ^= EN_PASSANT_KEYS[square.file() as usize];
        }
        self.in_check = position.is_check();
    }
}
