//! The traditional ways of making a search weaker.

use shakmaty::Role;

use super::step::Step;
use super::worker::Worker;

/// The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Handicap {
    /// The evaluation errs by up to this many centipawns, either way.
    pub noise: u32,
    /// Zero for no cap. With one, there is only one thread.
    pub nodes_per_second: u32,
    /// Percent taken off reductions. Above a half, there is no null move either.
    pub plodding: u32,
    pub oversight: Oversight,
    /// Decides each position's noise and oversights.
    pub seed: u64,
}

/// Moves inside the tree that the search does not see.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Oversight {
    pub percent: u32,
    /// Plies after the root's move in which every move is seen.
    pub clear_plies: usize,
    pub sees_evasions: bool,
    pub sees_recaptures: bool,
    pub sees_queening: bool,
    pub sees_pawn_captures: bool,
    pub sees_short_captures: bool,
}

/// SplitMix64's finish: every bit of the result depends on every bit of the key.
pub(super) const fn scrambled(mut key: u64) -> u64 {
    key = (key ^ key >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    key = (key ^ key >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    key ^ key >> 31
}

impl Handicap {
    /// Mixed into table keys, so that a clear search never trusts a handicapped one's scores.
    pub(super) fn salt(&self) -> u64 {
        let faults = u64::from(self.noise) << 8 | u64::from(self.oversight.percent);
        if faults == 0 { 0 } else { scrambled(scrambled(faults) ^ self.seed) }
    }

    #[inline]
    pub(super) fn noise_at(&self, hash: u64) -> i32 {
        if self.noise == 0 {
            return 0;
        }
        (scrambled(hash ^ self.seed) % u64::from(2 * self.noise + 1)) as i32 - self.noise as i32
    }
}

impl Oversight {
    fn always_sees(&self, played: Step, last: Option<Step>, in_check: bool) -> bool {
        let takes = played.victim().is_some();
        let takes_back =
            last.is_some_and(|last| last.victim().is_some() && last.to() == played.to());
        (self.sees_evasions && in_check)
            || (self.sees_recaptures && takes_back)
            || (self.sees_queening && played.promotion() == Some(Role::Queen))
            || (self.sees_pawn_captures && takes && played.role() == Role::Pawn)
            || (self.sees_short_captures && takes && played.origin().distance(played.to()) <= 2)
    }
}

impl Worker<'_> {
    /// The same answer whenever the position comes up, or deepening would find the move in the end.
    #[inline]
    pub(super) fn overlooks(&self, ply: usize, played: Step) -> bool {
        let Handicap { oversight, seed, .. } = &self.handicap;
        let frame = &self.memory.frames[ply];
        oversight.percent > 0
            && ply > oversight.clear_plies
            && scrambled(frame.node.hash ^ seed ^ u64::from(played.packed().0) << 32) % 100
                < oversight.percent.into()
            && !oversight.always_sees(played, frame.hints.last, frame.node.in_check())
    }
}
