//! The clocks as a turn begins, and what each side spent on its last move.

use shakmaty::Position;

use crate::chess::Line;
use crate::model::Condition;

/// In seconds.
const OWN_CLOCK: [f32; 11] = [0.0, 3.0, 6.0, 10.0, 20.0, 40.0, 80.0, 160.0, 320.0, 640.0, 1800.0];
const OTHER_CLOCK: [f32; 6] = [0.0, 5.0, 15.0, 45.0, 150.0, 600.0];
const SPENT: [f32; 7] = [0.0, 1.0, 2.0, 4.0, 8.0, 20.0, 60.0];

/// Whether it is known, then a ramp from -½ to ½ between each two knots.
fn add_ramps(value: Option<f32>, knots: &[f32], values: &mut Vec<f32>) {
    values.push(value.is_some().into());
    values.extend(knots.windows(2).map(|pair| {
        value.map_or(0.0, |it| ((it - pair[0]) / (pair[1] - pair[0])).clamp(0.0, 1.0) - 0.5)
    }));
}

/// What is not known is zero. Training shows no clock without a time control, so none is read.
pub fn add(line: &Line, ply: usize, condition: &Condition, values: &mut Vec<f32>) {
    let mover = line.position_at(ply).turn();
    let clock = |turn| condition.time_control.and(line.clock(turn));
    let [own, other] = [ply, ply + 1].map(clock);
    add_ramps(own, &OWN_CLOCK, values);
    add_ramps(other, &OTHER_CLOCK, values);
    for (turn, side) in [(ply, mover), (ply + 1, !mover)] {
        let increment = condition.for_mover(side).time_control.map_or(0.0, |it| it.increment);
        let before = turn.checked_sub(2).and_then(clock);
        let spent = before.zip(clock(turn)).map(|(before, now)| before + increment - now);
        add_ramps(spent, &SPENT, values);
    }
    let share = |(part, whole): (f32, f32)| (part / whole.max(1.0)).clamp(0.0, 1.0) - 0.5;
    let base = condition.for_mover(mover).time_control.map(|it| it.base);
    let wholes = [own.zip(other).map(|(own, other)| own + other), base];
    values.extend(wholes.map(|whole| own.zip(whole).map_or(0.0, share)));
}
