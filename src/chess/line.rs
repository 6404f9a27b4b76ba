//! A start position and the moves played from it, with the clocks.

use std::ops::Range;

use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::zobrist::Zobrist64;
use shakmaty::{Chess, EnPassantMode, Move, Position};

use super::GameRecord;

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
    /// See [`Self::clock`]. At most two more than `moves`.
    clocks: Vec<Option<f32>>,
    is_number_unknown: bool,
}

pub fn hash(position: &Chess) -> Zobrist64 {
    position.zobrist_hash(EnPassantMode::Legal)
}

impl Line {
    /// The moves must be legal.
    pub fn new(start: Chess, moves: &[Move]) -> Self {
        let mut line = Self {
            hashes: vec![hash(&start)],
            positions: vec![start],
            moves: vec![],
            clocks: vec![],
            is_number_unknown: false,
        };
        moves.iter().for_each(|&played| line.play(played));
        line
    }

    /// With the game's clocks.
    pub fn of_game(game: &GameRecord) -> Self {
        let clocks = [None; 2].into_iter().chain(game.clocks.iter().copied()).collect();
        Self { clocks, ..Self::new(game.start(), &game.moves) }
    }

    /// The seconds that the mover has as the turn at `ply` begins. Their clock stands still until
    /// then, so this is known from `ply - 1` on.
    pub fn clock(&self, ply: usize) -> Option<f32> {
        self.clocks.get(ply).copied().flatten()
    }

    /// In the present position: the mover's, then the other side's.
    pub fn set_clocks(&mut self, clocks: [Option<f32>; 2]) {
        self.clocks.resize(self.moves.len(), None);
        self.clocks.extend(clocks);
    }

    /// The same, but one that is not given stays as it is.
    pub fn set_known_clocks(&mut self, clocks: [Option<f32>; 2]) {
        if clocks != [None; 2] {
            self.set_clocks(
                [0, 1].map(|side| clocks[side].or(self.clock(self.moves.len() + side))),
            );
        }
    }

    /// Where it has none of its own.
    pub fn fill_clocks_from(&mut self, other: &Self) {
        self.clocks.iter_mut().zip(&other.clocks).for_each(|(own, &other)| *own = own.or(other));
    }

    /// Forgets the clocks of all other plies.
    pub fn keep_clocks(&mut self, plies: Range<usize>) {
        self.clocks.truncate(plies.end);
        self.clocks.iter_mut().take(plies.start).for_each(|clock| *clock = None);
    }

    /// Whether the start's move number is only an estimate.
    pub fn is_number_unknown(&self) -> bool {
        self.is_number_unknown
    }

    pub fn set_number_unknown(&mut self, is_number_unknown: bool) {
        self.is_number_unknown = is_number_unknown;
    }

    /// At how many plies from the start all that is known is the same in both.
    pub fn plies_shared_with(&self, other: &Self) -> usize {
        // Positions that compare equal may differ in their move counters.
        let start =
            |it: &Self| (it.positions[0].to_setup(EnPassantMode::Legal), it.is_number_unknown);
        let moves = self.moves.iter().zip(&other.moves).take_while(|(a, b)| a == b).count();
        let clocks = (0..moves + 2).take_while(|&ply| self.clock(ply) == other.clock(ply)).count();
        if start(self) == start(other) { clocks.saturating_sub(1) } else { 0 }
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
        self.clocks.truncate(self.moves.len() + 2);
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

    /// These plies, from the position before them.
    pub fn part(&self, plies: Range<usize>) -> Self {
        Self {
            positions: self.positions[plies.start..=plies.end].into(),
            hashes: self.hashes[plies.start..=plies.end].into(),
            clocks: self.clocks.iter().take(plies.end + 2).skip(plies.start).copied().collect(),
            moves: self.moves[plies].into(),
            is_number_unknown: self.is_number_unknown,
        }
    }

    /// Up to `ply`, and only as far back as a search needs to see repetitions.
    pub fn for_search(&self, ply: usize) -> Self {
        let repeatable = self.positions[ply].halfmoves().min(100) as usize;
        self.part(ply.saturating_sub(repeatable)..ply)
    }

    /// The same for equal positions, whatever their move counters.
    pub fn hash_at(&self, ply: usize) -> Zobrist64 {
        self.hashes[ply]
    }

    pub fn tail(&self, plies: usize) -> Self {
        self.part(self.moves.len().saturating_sub(plies)..self.moves.len())
    }

    /// The same for the same start and moves, on every machine.
    pub fn fingerprint(&self) -> u64 {
        let bytes: Vec<u8> = self.hashes.iter().flat_map(|hash| hash.0.to_le_bytes()).collect();
        xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, self.positions[0].halfmoves().into())
    }
}
