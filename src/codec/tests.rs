use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::base::{Error, Monitor};
use crate::data::pgn::write_game;
use crate::testing::{any_game, seeded};

fn packed(bytes: &[u8]) -> (Vec<u8>, Sizes) {
    let mut archive = vec![];
    let sizes = Codec::default().compress(&mut &*bytes, &mut archive, &Monitor::new()).unwrap();
    (archive, sizes)
}

fn unpacked(archive: &[u8]) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![];
    Codec::default().decompress(&mut &*archive, &mut bytes, &Monitor::new()).map(|_| bytes)
}

fn round_trip(bytes: &[u8]) -> Sizes {
    let (archive, sizes) = packed(bytes);
    assert!(unpacked(&archive).unwrap() == bytes, "{}", bytes.escape_ascii());
    assert_eq!(sizes.output_bytes, archive.len() as u64);
    sizes
}

#[test]
fn moves_are_modelled_however_they_are_written() {
    for (text, plies) in [
        (&b""[..], 0),
        (b"\0\x01\x02\xFF e4", 1),
        (b"1. f3 e5 2. g4 Qh4# 0-1", 4),
        (b"1.f3 e5?! 2.g4 $4 Qh4 *", 4),
        (
            b"\xEF\xBB\xBF[White \"\xE9\"]\r\n\r\ne2e4 e7-e5 (1... c5 2. Nf3) 2. Ng1f3 ;x\rNc6 1/2",
            4,
        ),
        (b"1. e4 { [%clk 9:59:59] } 1... e5 {[%clk 0:00:00.5]} 2. Nf3 { [%clk 0:61:00] } 1-0", 3),
        (b"[FEN \"k7/8/8/8/8/8/8/K6R b - - 0 90\"]\n90... Kb7 91. Rh8 1/2-1/2", 2),
        (b"1. e4 {never closed\n[Event \"\"]\n1. d4 Ke3 d5 1-0 1. c4 \x03 e5", 3),
        (b"[FEN \"k7/8/8/8/8/8/8/K7 w - - 0 1\"]\n\n1. e4 *\n\n[A \"\"]\n\n1. e4 *", 1),
    ] {
        assert_eq!(round_trip(text).plies, plies, "{}", text.escape_ascii());
    }
}

#[test]
fn an_input_of_several_segments_is_cut_between_games() {
    let game = format!("[Event \"{}\"]\n\n1. e4 e5 *\n\n", "x".repeat(1 << 20));
    assert_eq!(round_trip(game.repeat(9).as_bytes()).plies, 18);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let archive = packed(b"1. e4 e5 1-0").0;
    for at in 0..archive.len() {
        let mut changed = archive.clone();
        changed[at] ^= 0x10;
        assert!(unpacked(&changed).is_err() && unpacked(&archive[..at]).is_err(), "{at}");
    }
    assert!(unpacked(&archive.repeat(2)).is_err());
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn damaged_games_come_back_as_they_were(
        games in vec(any_game(), 1..3),
        edits in vec((any::<usize>(), prop_oneof![0..9u8, any::<u8>(), prop::sample::select(&b"{}()[;.\n1"[..])]), 0..6),
    ) {
        let comments = vec!["[%clk 0:03:00]".to_owned(); 3];
        let text: String = games.iter().map(|game| write_game(game, "?", 1, &[], &comments)).collect();
        let mut bytes = text.into_bytes();
        for &(at, byte) in &edits {
            bytes.insert(at % bytes.len(), byte);
        }
        let plies: usize = games.iter().map(|game| game.moves.len()).sum();
        prop_assert!(round_trip(&bytes).plies == plies as u64 || !edits.is_empty());
    }
}
