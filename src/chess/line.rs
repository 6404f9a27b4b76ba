//! A start position and the moves played from it.

use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{Chess, EnPassantMode, Move, Position};

/// Plies since the start of the game, by the position's move counter.
pub fn ply_number(position: &Chess) -> usize {
    (position.fullmoves().get() as usize - 1) * 2 + usize::from(position.turn().is_black())
}

/// The move must be legal.
pub fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

#[derive(Clone, Debug)]
pub struct Line {
    /// One more than `moves`: the position before each move, then the current one.
    positions: Vec<Chess>,
    hashes: Vec<Zobrist64>,
    moves: Vec<Move>,
}

fn hash(position: &Chess) -> Zobrist64 {
    position.zobrist_hash(EnPassantMode::Legal)
}

impl Line {
    /// The moves must be legal.
    pub fn new(start: Chess, moves: &[Move]) -> Self {
        let mut line = Self { hashes: vec![hash(&start)], positions: vec![start], moves: vec![] };
        moves.iter().for_each(|&played| line.play(played));
        line
    }

    /// Uniformly random legal moves from the standard start, for benchmarks and tests.
    pub fn random(plies: usize, random: &mut impl Rng) -> Self {
        let mut line = Self::new(Chess::default(), &[]);
        while line.moves.len() < plies {
            match line.position().legal_moves().choose(random) {
                Some(&played) => line.play(played),
                None => line = Self::new(Chess::default(), &[]),
            }
        }
        line
    }

    /// The move must be legal.
    pub fn play(&mut self, played: Move) {
        let next = self.after(self.moves.len(), played);
        self.hashes.push(hash(&next));
        self.positions.push(next);
        self.moves.push(played);
    }

    pub fn undo(&mut self) -> Option<Move> {
        let played = self.moves.pop()?;
        self.positions.pop();
        self.hashes.pop();
        Some(played)
    }

    /// The position if `played` had been the move at `ply`.
    pub fn after(&self, ply: usize, played: Move) -> Chess {
        after(&self.positions[ply], played)
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub fn position(&self) -> &Chess {
        self.position_at(self.moves.len())
    }

    pub fn position_at(&self, ply: usize) -> &Chess {
        &self.positions[ply]
    }

    /// How often the position at `ply` has stood on the board up to then, that time included.
    pub fn occurrences_at(&self, ply: usize) -> usize {
        self.count(self.hashes[ply], ply, self.positions[ply].halfmoves())
    }

    /// How often the position that a move at `ply` would bring about had already stood on the board.
    pub fn occurrences_after(&self, ply: usize, played: Move) -> usize {
        let next = self.after(ply, played);
        self.count(hash(&next), ply, next.halfmoves())
    }

    fn count(&self, wanted: Zobrist64, last: usize, reversible_plies: u32) -> usize {
        let first = last.saturating_sub(reversible_plies as usize);
        self.hashes[first..=last].iter().filter(|&&seen| seen == wanted).count()
    }

    /// The last plies, from the position before them.
    pub fn tail(&self, plies: usize) -> Self {
        let first = self.moves.len().saturating_sub(plies);
        Self::new(self.positions[first].clone(), &self.moves[first..])
    }

    /// The same for the same start and moves, on every machine.
    pub fn fingerprint(&self) -> u64 {
        let bytes: Vec<u8> = self.hashes.iter().flat_map(|hash| hash.0.to_le_bytes()).collect();
        xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, self.positions[0].halfmoves().into())
    }
}
