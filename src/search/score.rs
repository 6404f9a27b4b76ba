//! Scores: centipawns for the side to move, with the ends of the range kept for proven results.

pub const MAX_PLY: usize = 120;
pub const MATE: i32 = 32_000;
pub const INFINITE: i32 = MATE + 1;
pub const TABLEBASE_WIN: i32 = 20_000;
/// Every proven win scores at least this, and no evaluation does.
pub const PROVEN: i32 = TABLEBASE_WIN - MAX_PLY as i32;

pub fn is_proven(score: i32) -> bool {
    score.abs() >= PROVEN
}

/// A proven result is worth what it is, whichever move leads to it.
pub fn with_bonus(score: i32, bonus: i32) -> i32 {
    if is_proven(score) { score } else { (score + bonus).clamp(1 - PROVEN, PROVEN - 1) }
}

/// What a search's result says of the true score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Upper = 1,
    Lower = 2,
    Exact = 3,
}

impl Bound {
    pub(super) fn of(score: i32, alpha: i32, beta: i32) -> Self {
        match (score <= alpha, score >= beta) {
            (true, _) => Self::Upper,
            (_, true) => Self::Lower,
            _ => Self::Exact,
        }
    }

    /// Whether a score with this bound is nearer to the truth than `guess`.
    pub(super) fn improves_on(self, score: i32, guess: i32) -> bool {
        self != if score >= guess { Self::Upper } else { Self::Lower }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RawScore(pub i32);

impl RawScore {
    pub const MATED: Self = Self(-MATE);

    /// For the side whose move led here.
    pub fn one_ply_up(self) -> Self {
        Self(-self.0 + if self.mate_in().is_some() { self.0.signum() } else { 0 })
    }

    /// From 0 to 100, by the curve that Lichess fitted to its players' games.
    pub fn winning_chances(self) -> f64 {
        100.0 / (1.0 + libm::exp(-0.00368 * f64::from(self.0)))
    }

    /// In moves, and negative when the side to move is the one mated.
    pub fn mate_in(self) -> Option<i32> {
        let plies = MATE - self.0.abs();
        (plies <= MAX_PLY as i32).then(|| self.0.signum() * ((plies + 1) / 2))
    }
}
