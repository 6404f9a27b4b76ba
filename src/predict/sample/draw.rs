//! Drawing one move.

use rand::Rng;
use shakmaty::Move;

use super::Temperatures;
use crate::base::random::index_at;
use crate::chess::{Line, ply_number};
use crate::model::Distribution;

/// The moves that may be drawn with their weights, and the likeliest of them.
fn weighed(
    temperatures: &Temperatures,
    prediction: &Distribution,
    line: &Line,
) -> (Vec<(Move, f64)>, Move) {
    let all = || {
        prediction.moves.iter().copied().zip(prediction.probabilities.iter().map(|&p| f64::from(p)))
    };
    let is_fresh = |&(legal, _): &(Move, f64)| {
        legal.is_zeroing() || line.occurrences_after(line.moves().len(), legal) < 3
    };
    let mut allowed: Vec<(Move, f64)> = all().filter(is_fresh).collect();
    if allowed.is_empty() {
        allowed = all().collect();
    }
    let likeliest =
        allowed.iter().fold(allowed[0], |best, &next| if next.1 > best.1 { next } else { best });
    let occurrences = line.occurrences_at(line.moves().len());
    let temperature = temperatures.at(ply_number(line.position()), occurrences);
    // libm's own `pow` is the same on every machine; the system's is not.
    let weigh =
        |(legal, probability)| (legal, libm::pow(probability / likeliest.1, 1.0 / temperature));
    (allowed.into_iter().map(weigh).collect(), likeliest.0)
}

/// The position must have a legal move.
pub fn draw_move(
    temperatures: &Temperatures,
    prediction: &Distribution,
    line: &Line,
    random: &mut impl Rng,
) -> Move {
    let (moves, likeliest) = weighed(temperatures, prediction, line);
    let weights = || moves.iter().map(|it| it.1);
    let target = random.random::<f64>() * weights().sum::<f64>();
    index_at(weights(), target).map_or(likeliest, |index| moves[index].0)
}

/// Of [`draw_move`] giving each move of the prediction.
pub fn move_chances(
    temperatures: &Temperatures,
    prediction: &Distribution,
    line: &Line,
) -> Vec<f64> {
    let (moves, _) = weighed(temperatures, prediction, line);
    let total: f64 = moves.iter().map(|it| it.1).sum();
    let chance =
        |legal: &Move| moves.iter().find(|it| it.0 == *legal).map_or(0.0, |it| it.1 / total);
    prediction.moves.iter().map(chance).collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;
    use shakmaty::Chess;

    use super::*;
    use crate::data::pgn::parse_moves;

    /// How often `Ng8` is chosen over `e5` when the model gives them 0.75 and 0.25.
    fn share_of_retreats(moves: &str, temperature: &str) -> f64 {
        let line = Line::new(Chess::default(), &parse_moves(&Chess::default(), moves).unwrap());
        let moves = ["Ng8", "e5"].map(|san| parse_moves(line.position(), san).unwrap()[0]).to_vec();
        let prediction = Distribution {
            moves,
            probabilities: vec![0.75, 0.25],
            results: [0.0; 3],
            outcome: None,
            thinking_time: None,
            legal_share: 1.0,
        };
        let temperatures = temperature.parse().unwrap();
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let retreats = (0..4000).filter(|_| {
            draw_move(&temperatures, &prediction, &line, &mut random) == prediction.moves[0]
        });
        retreats.count() as f64 / 4000.0
    }

    #[test]
    fn temperature_and_repetition_shape_the_choice() {
        let (first, again) = ("Nf3 Nf6 Ng1", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1");
        assert!((share_of_retreats(first, "1") - 0.75).abs() < 0.02);
        assert!((share_of_retreats(first, "0.5") - 0.9).abs() < 0.02);
        assert_eq!(share_of_retreats(first, "0"), 1.0);
        assert!((share_of_retreats(again, "0") - 0.9).abs() < 0.02);
        assert_eq!(share_of_retreats(&format!("{again} Ng8 Nf3 Nf6 Ng1"), "0"), 0.0);
    }
}
