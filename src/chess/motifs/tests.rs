use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position};

use super::*;
use crate::chess::Line;

#[test]
fn each_motif_is_told_from_the_others() {
    let cases = [
        ("6k1/5pp1/7p/3n4/8/2N4P/5PP1/6K1 w", "Nxd5", "hangingPiece"),
        ("6k1/5pp1/4p2p/3n4/8/2N4P/5PP1/6K1 w", "Nxd5 exd5", ""),
        ("2r3k1/5pp1/7p/3N4/8/7P/5PPK/8 w", "Ne7+ Kf8 Nxc8", "fork"),
        ("4k3/8/4q3/8/8/8/8/R4K2 w", "Re1 Qxe1+ Kxe1", "pin"),
        ("8/1q6/8/3k4/8/8/4B3/5K2 w", "Bf3+ Kd4 Bxb7", "skewer"),
        ("3q2k1/5pp1/8/8/8/3B4/5PPP/3R2K1 w", "Bh7+ Kxh7 Rxd8", "discoveredAttack"),
        ("4k3/8/8/8/4N3/8/8/4RK2 w", "Nf6+", "doubleCheck"),
        ("6k1/8/8/8/8/1P6/b1P5/2K5 w", "Kb2 Kf7 Kxa2", "trappedPiece"),
        ("3qk3/5p2/8/8/2B5/8/8/3QK3 w", "Bxf7+ Kxf7 Qxd8", "deflection"),
        (
            "6k1/5p2/3q4/6N1/8/8/8/6KR w",
            "Rh8+ Kxh8 Nxf7+ Kg7 Nxd6",
            "fork deflection attraction sacrifice",
        ),
        ("6k1/6p1/5n2/3b2B1/8/8/8/3R2K1 w", "Bxf6 gxf6 Rxd5", "capturingDefender"),
        ("8/P7/8/8/8/2k5/8/6K1 w", "a8=Q", "promotion"),
        ("3r2k1/5ppp/8/8/8/8/4R3/4R1K1 w", "Re8+ Rxe8 Rxe8#", "backRankMate mateIn2"),
        ("r6k/6pp/7N/8/8/1Q6/8/6K1 w", "Qg8+ Rxg8 Nf7#", "sacrifice smotheredMate mateIn2"),
    ];
    for (fen, moves, expected) in cases {
        let found = Game::from_fen(fen).unwrap().motifs(moves).unwrap();
        assert_eq!(itertools::join(found, " "), expected, "{fen}");
    }
}

#[test]
fn taking_back_is_no_hanging_piece() {
    let game = Game::from_moves("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6").unwrap();
    assert_eq!(game.motifs("dxc6").unwrap(), []);
    assert_eq!(Game::from_fen(&game.fen()).unwrap().motifs("dxc6").unwrap(), [Motif::HangingPiece]);
    assert!(game.motifs("Ke6").is_err());
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn the_other_colour_has_the_same_motifs(seed: u64, plies in 20..120usize) {
        let line = Line::random(plies, &mut ChaCha8Rng::seed_from_u64(seed)).tail(7);
        let start = line.position_at(0);
        let mirrored: Chess =
            start.to_setup(EnPassantMode::Legal).into_mirrored().position(CastlingMode::Standard).unwrap();
        let moves: Vec<Move> = line.moves().iter().map(|it| it.to_mirrored()).collect();
        prop_assert_eq!(
            Combination::new(start, None, line.moves()).motifs(),
            Combination::new(&mirrored, None, &moves).motifs()
        );
    }
}
