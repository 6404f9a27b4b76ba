//! A position, its recent past and its legal moves, turned so that the mover is White.

use shakmaty::uci::UciMove;
use shakmaty::{
    Bitboard, Board, CastlingMode, Chess, Color, Move, Position, Role, Square, attacks,
};

use super::pawns::Structure;
use super::quiescence::{MATE, after};
use super::see::value;
use super::view::{US, View};
use crate::chess::Line;
use crate::vocab::{self, Token};

/// A move on the turned board. Castling is the king's move.
#[derive(Clone, Copy)]
pub struct Step {
    pub role: Role,
    pub from: Square,
    pub to: Square,
    pub capture: Option<Role>,
    pub promotion: Option<Role>,
}

impl Step {
    fn new(played: Move, mover: Color) -> Self {
        let UciMove::Normal { from, to, promotion } = played.to_uci(CastlingMode::Standard) else {
            unreachable!("standard chess has no drops or null moves")
        };
        let [from, to] = [from, to].map(|square| mover.fold_wb(square, square.flip_vertical()));
        Self { role: played.role(), from, to, capture: played.capture(), promotion }
    }

    pub fn token(self) -> Token {
        vocab::squares_token(self.from, self.to, self.promotion)
    }

    /// From 0 to 5.
    pub fn piece(self) -> usize {
        self.role as usize - 1
    }

    pub fn arriving(self) -> Role {
        self.promotion.unwrap_or(self.role)
    }

    pub fn material_won(self) -> i32 {
        self.capture.map_or(0, value) + self.promotion.map_or(0, |role| value(role) - 1)
    }
}

fn turned(position: &Chess, mover: Color) -> Board {
    let board = position.board().clone();
    if mover.is_white() { board } else { board.into_mirrored() }
}

pub struct LegalMove {
    pub played: Move,
    pub step: Step,
    pub after: View,
    /// What they can win in reply.
    pub their_gain: i32,
    /// The material that the move wins or loses in all.
    pub score: i32,
    pub is_mate: bool,
    pub is_stalemate: bool,
}

pub struct Scene<'a> {
    pub line: &'a Line,
    pub ply: usize,
    pub now: View,
    pub structure: Structure,
    /// In token order, as is `moves`.
    pub legal: Vec<Move>,
    pub moves: Vec<LegalMove>,
    pub their_last: Option<Step>,
    pub our_last: Option<Step>,
    /// When we last had the move.
    pub earlier: Option<View>,
    /// Our pieces that their last move put in danger.
    pub newly_threatened: Bitboard,
    /// See [`View::posts`].
    pub posts: [[Bitboard; 2]; 6],
    /// By square: our turns since a piece of ours arrived there, from 1; 0 if not lately.
    pub arrivals: [u8; 64],
    pub in_check: bool,
    /// What they would win if we passed.
    pub their_threat: i32,
    pub best_score: i32,
    /// How many moves reach `best_score`.
    pub best_moves: usize,
    pub material_lead: i32,
    /// Both sides' material without pawns and kings.
    pub officers: i32,
    pub their_safe_checks: Bitboard,
    pub they_can_fork: bool,
}

impl<'a> Scene<'a> {
    /// Reads nothing of the line after `ply`.
    pub fn new(line: &'a Line, ply: usize) -> Self {
        let position = line.position_at(ply);
        let mover = position.turn();
        let now = View::new(turned(position, mover));
        let legal = vocab::legal_moves(position);
        let moves: Vec<LegalMove> =
            legal.iter().map(|&played| LegalMove::new(line, ply, &now.board, played)).collect();
        let best_score = moves.iter().map(|legal| legal.score).max().unwrap_or(-MATE);
        let ago = |plies: usize| Some(Step::new(line.moves()[ply.checked_sub(plies)?], mover));
        let view_ago =
            |plies| Some(View::new(turned(line.position_at(ply.checked_sub(plies)?), mover)));
        let mut arrivals = [0; 64];
        for turns in (1..=12).rev() {
            if let Some(step) = ago(2 * turns) {
                arrivals[step.to as usize] = turns as u8;
            }
        }
        let board = &now.board;
        let material = |squares: Bitboard| -> i32 {
            Role::ALL[..5]
                .iter()
                .map(|&role| value(role) * (board.by_role(role) & squares).count() as i32)
                .sum()
        };
        let in_check = now.theirs.all.contains(now.our_king);
        Self {
            line,
            ply,
            structure: Structure::of(board),
            their_last: ago(1),
            our_last: ago(2),
            earlier: view_ago(2),
            newly_threatened: view_ago(1)
                .map_or(Bitboard::EMPTY, |then| now.our_threatened & !then.our_threatened),
            posts: now.posts(),
            arrivals,
            in_check,
            their_threat: if in_check { 0 } else { now.their_gain() },
            best_score,
            best_moves: moves.iter().filter(|legal| legal.score == best_score).count(),
            material_lead: material(board.white()) - material(board.black()),
            officers: material(!board.pawns()),
            their_safe_checks: now.their_safe_checks(),
            they_can_fork: now.they_can_fork(),
            legal,
            moves,
            now,
        }
    }

    pub fn position(&self) -> &Chess {
        self.line.position_at(self.ply)
    }

    /// How often a position has stood on the board up to now.
    pub fn times_seen(&self, position: &Chess) -> usize {
        let reversible = self.ply.saturating_sub(position.halfmoves() as usize)..=self.ply;
        reversible.filter(|&ply| self.line.position_at(ply) == position).count()
    }

    /// How often the position after a move has been seen.
    pub fn repetitions(&self, legal: &LegalMove) -> usize {
        let reversible = (self.position().halfmoves() as usize).min(self.ply).min(16);
        let occupied = legal.after.board.occupied();
        let occupied = self.position().turn().fold_wb(occupied, occupied.flip_vertical());
        let is_alike = |ago| self.line.position_at(self.ply - ago).board().occupied() == occupied;
        match (3..=reversible).step_by(2).any(is_alike) {
            true => self.times_seen(&after(self.position(), legal.played)),
            false => 0,
        }
    }
}

impl LegalMove {
    #[inline]
    fn new(line: &Line, ply: usize, before: &Board, played: Move) -> Self {
        let mover = line.position_at(ply).turn();
        let step = Step::new(played, mover);
        let mut board = before.clone();
        if let Move::Normal { .. } = played {
            board.discard_piece_at(step.from);
            board.set_piece_at(step.to, step.arriving().of(US));
        } else {
            board = turned(&after(line.position_at(ply), played), mover);
        }
        let view = View::new(board);
        let (board, in_check) = (&view.board, view.ours.all.contains(view.their_king));
        let king_is_stuck =
            (attacks::king_attacks(view.their_king) & !board.black() & !view.ours.all).is_empty();
        let few_pieces = !(board.black() & !board.pawns() & !board.kings()).more_than_one();
        let is_stalemate = !in_check
            && king_is_stuck
            && few_pieces
            && after(line.position_at(ply), played).is_stalemate();
        let their_gain = view.their_gain();
        let is_mate = their_gain == -MATE && after(line.position_at(ply), played).is_checkmate();
        let score = match their_gain.abs() {
            MATE => -their_gain + i32::from(is_mate),
            _ => (step.material_won() - their_gain).clamp(1 - MATE, MATE - 1),
        };
        Self { played, step, after: view, their_gain, score, is_mate, is_stalemate }
    }
}
