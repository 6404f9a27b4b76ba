use crate::chess::Line;
use crate::chess::notation::{parse_fen, uci};
use crate::model::{Condition, Distribution, Predictor};
use crate::predict::Model;
use crate::testing::{line_of, timed_line};

fn corrected(line: &Line, ply: usize, rating: u16) -> [Distribution; 2] {
    let model = Model::built_in().unwrap();
    let mut predictor = Predictor::new(&*model.transformer, Some(Condition::new().rating(rating)));
    let plain = predictor.predict_all(line).unwrap()[ply].clone();
    [
        model
            .correction
            .as_ref()
            .unwrap()
            .applied((line, ply), &predictor.condition(), &plain)
            .unwrap(),
        plain,
    ]
}

#[test]
fn a_correction_reads_nothing_after_its_ply_and_remembers_no_other() {
    let line = timed_line(4, 60);
    for ply in [0, 7, 31, 59] {
        let [whole, plain] = corrected(&line, ply, 1900);
        assert_ne!(whole, plain);
        assert_eq!(whole, corrected(&line.part(0..ply), ply, 1900)[0]);
        assert!((whole.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_position_without_a_choice_stays_as_it_is() {
    for line in ["f3 e5 g4 Qh4", "e4 f5 Qh5"].map(line_of) {
        let [corrected, plain] = corrected(&line, line.moves().len(), 1500);
        assert_eq!(corrected, plain);
    }
}

#[test]
fn strong_people_see_more_of_what_the_search_sees() {
    // A quiet move offers the queen, and mate follows.
    let fen = "2rr3k/pp3pp1/1nnqbN1p/3pN3/2pP4/2P3Q1/PPB4P/R4RK1 w - - 0 25";
    let line = Line::new(parse_fen(fen).unwrap(), &[]);
    let [weak, strong] = [800, 2300].map(|rating| {
        corrected(&line, 0, rating)
            .map(|it| it.probability_of(*it.moves.iter().find(|&&it| uci(it) == "g3g6").unwrap()))
    });
    assert!(strong[0] > 2.0 * strong[1] && strong[0] > 3.0 * weak[0], "{weak:?} {strong:?}");
}
