//! Which selective techniques the search uses.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum Technique {
    Aspiration,
    NullMove,
    LateMoveReductions,
    /// Less depth for a node that the table knows no move for
    InternalReductions,
    /// Of whole nodes and of single moves, by the evaluation and a margin
    Futility,
    LateMovePruning,
    ExchangePruning,
    CheckExtensions,
    SingularExtensions,
    /// A cutoff by a shallow search of a capture
    Probcut,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    switched_off: u16,
}

impl Settings {
    pub const FULL_WIDTH: Self = Self { switched_off: u16::MAX };

    pub fn without(self, technique: Technique) -> Self {
        Self { switched_off: self.switched_off | 1 << technique as u16 }
    }

    pub(super) fn uses(self, technique: Technique) -> bool {
        self.switched_off & 1 << technique as u16 == 0
    }

    /// Mixed into table keys, so that no search trusts what a more selective one left there.
    pub(super) fn salt(self) -> u64 {
        u64::from(self.switched_off).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}
