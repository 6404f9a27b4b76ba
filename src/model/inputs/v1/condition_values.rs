//! Ratings and time as numbers, so that near ratings give near predictions.

use shakmaty::Color;

use crate::model::Condition;

const CONDITION_WIDTH: usize = 16;

/// Rises from 0 to 1 between two values.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// What is not known is zero.
pub fn values(condition: &Condition, mover: Color) -> [f32; CONDITION_WIDTH] {
    let mut values = [0.0; CONDITION_WIDTH];
    let [own, other] = [mover, !mover].map(|side| condition.ratings[side].map(f32::from));
    let centred = |rating: f32| (rating.clamp(600.0, 2900.0) - 1700.0) / 400.0;
    if let Some(own) = own {
        values[..4].copy_from_slice(&[
            1.0,
            centred(own),
            ramp(own, 1400.0, 800.0),
            ramp(own, 2000.0, 2600.0),
        ]);
        values[4] = if condition.early { centred(own) } else { 0.0 };
    }
    if let Some(other) = other {
        values[5..8].copy_from_slice(&[
            1.0,
            centred(other),
            own.map_or(0.0, |own| ramp(own - other, -400.0, 400.0) - 0.5),
        ]);
    }
    if let Some(time) = condition.time_control {
        let seconds = time.base + 40.0 * time.increment;
        values[8..15].copy_from_slice(&[
            1.0,
            ramp(seconds, 60.0, 15.0),
            ramp(seconds, 180.0, 60.0),
            ramp(seconds, 600.0, 180.0),
            ramp(seconds, 600.0, 1500.0),
            ramp(seconds, 1500.0, 6000.0),
            ramp(time.increment, 0.0, 3.0),
        ]);
    }
    values[15] = f32::from(condition.early);
    values
}
