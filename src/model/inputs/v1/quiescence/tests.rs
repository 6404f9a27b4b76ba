use super::*;
use crate::model::kernels::words::{Job, on_widest};
use crate::testing::random_line;

/// For White, with each board in a lane of its own.
struct Gains<'a>(&'a [shakmaty::Board]);

impl Job for Gains<'_> {
    type Output = Vec<i32>;

    fn run<W: Words>(self) -> Vec<i32> {
        let root = |boards: &[shakmaty::Board]| {
            let wanted = Wide::<W>::first_lanes(boards.len());
            let word =
                |lane, index: usize| Board::<u64>::of(&boards[lane], Color::White).words()[index];
            let words = std::array::from_fn(|index| wanted.ask(|lane| word(lane, index).lane(0)));
            let board = Board::from_words(words);
            Root { board, wanted, in_check: board.checkers(Color::White).any() }
        };
        let roots: Vec<_> = self.0.chunks(W::COUNT).map(root).collect();
        best_gains(&roots, Color::White)[..self.0.len()].iter().map(|&gain| gain as i32).collect()
    }
}

#[test]
fn forks_mates_and_pins_are_seen() {
    let (fens, gains): (Vec<_>, Vec<_>) = [
        ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR", 0),
        ("r3k3/8/8/1N6/8/8/8/4K3", 5),
        ("6k1/5ppp/8/8/8/8/8/R3K3", MATE),
        ("4r1k1/8/8/8/8/2p5/4N3/4K3", 0),
        ("7k/P7/8/8/8/8/8/4K3", 8),
        ("4k3/8/8/8/8/8/5PPP/r5K1", -MATE),
    ]
    .into_iter()
    .map(|(fen, gain)| (fen.parse().unwrap(), gain))
    .unzip();
    assert_eq!(on_widest(Gains(&fens)), gains);
}

#[test]
fn a_board_among_thousands_gets_the_answer_that_it_gets_alone_and_mate_is_seen() {
    let mut positions = vec![];
    for line in (0..40).map(|seed| random_line(seed, 150)) {
        for position in (1..150).step_by(2).map(|ply| line.position_at(ply)) {
            positions.extend(position.legal_moves().iter().map(|&legal| after(position, legal)));
        }
    }
    let boards: Vec<_> = positions.iter().map(|position| position.board().clone()).collect();
    for (position, gain) in positions.iter().zip(on_widest(Gains(&boards))) {
        assert_eq!([gain], Gains(&[position.board().clone()]).run::<u64>()[..], "{position:?}");
        assert!(gain == -MATE || !position.is_checkmate(), "{position:?}");
    }
    assert!(positions.iter().filter(|position| position.is_checkmate()).count() > 5);
}
