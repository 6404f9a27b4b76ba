//! Setting the player's levels beside people: fitting a calibration, and reporting on one.

mod errors;
mod fit;
mod judge;
mod positions;
mod report;

pub use errors::Errors;
pub use fit::{NodeBudget, fit};
pub use judge::Judge;
pub use positions::{Band, bands};
pub use report::{Players, Row, report};

/// Of the file that a fit is saved as.
pub const MARK: crate::base::Mark = crate::predict::Calibration::MARK;
