use std::ops::ControlFlow;

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shakmaty::{Color, Position};

use super::reveal::message_in;
use super::*;
use crate::base::Error;
use crate::base::random::stream;
use crate::chess::{Game, GameRecord, GameResult, Line, Move, Side, after};
use crate::model::inputs::v1::net_gain;

impl Opponent for ChaCha8Rng {
    fn new_game(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn reply(&mut self, game: &Game) -> Result<ControlFlow<GameResult, Move>, Error> {
        Ok(ControlFlow::Continue(game.legal_moves().choose(self).unwrap().clone()))
    }
}

/// Without a seed, in the short mode.
fn hidden(message: &[u8], key: &Key, seed: Option<u64>, channel: Channel) -> Vec<GameRecord> {
    let (mut games, mut opponent) = (vec![], stream(0, 0));
    let against = channel.side.map(|side| (Side::of(side), &mut opponent as _));
    let hiding = Hiding::default().short(seed.is_none()).seed(seed).margin(channel.margin);
    let take = |game: &Game| {
        games.push(game.record());
        Ok(())
    };
    hiding.run(message, key, against, take).unwrap();
    assert!(games.iter().all(|game| game.info.result.is_some()));
    games
}

#[test]
fn every_channel_and_mode_gives_the_message_back_and_keeps_its_margin() {
    let key = Key::new(b"key").unwrap();
    for (index, channel) in Channel::all().enumerate().step_by(2) {
        let message: Vec<u8> = (0..index as u8 / 2).collect();
        let mode = (index % 4 != 0).then_some(index as u64);
        let games = hidden(&message, &key, mode, channel);
        assert_eq!(message_in(&games, &key).unwrap(), Some(message), "{channel:?}");
        let Some(margin) = channel.margin else { continue };
        let line = Line::new(Default::default(), &games[0].moves);
        for (ply, &played) in line.moves().iter().enumerate() {
            let position = line.position_at(ply);
            let best =
                position.legal_moves().iter().map(|&it| net_gain(position, it)).max().unwrap();
            assert!(
                !channel.carries(position) || best - net_gain(position, played) <= margin.into()
            );
        }
    }
}

#[test]
fn a_wrong_key_a_changed_move_or_a_lost_game_gives_nothing() {
    let key = Key::new(b"two\nlines").unwrap();
    let games = hidden(&[7; 100], &key, Some(0), Channel::default());
    let saved_on_windows = Key::new(b"\xEF\xBB\xBFtwo\r\nlines\r\n").unwrap();
    assert_eq!(message_in(&games, &saved_on_windows).unwrap(), Some(vec![7; 100]));
    assert_eq!(message_in(&games, &Key::new(b"two").unwrap()).unwrap(), None);
    assert_eq!(message_in(&games[1..], &key).unwrap(), None);
    assert_eq!(message_in(&games[..games.len() - 1], &key).unwrap(), None);
    let mut changed = games.clone();
    let last = changed[0].moves.pop().unwrap();
    let before = changed[0].moves.iter().fold(Default::default(), |at, &it| after(&at, it));
    changed[0].moves.extend(before.legal_moves().into_iter().find(|&other| other != last));
    assert_eq!(message_in(&changed, &key).unwrap(), None);
}

#[test]
fn only_the_short_mode_repeats_itself() {
    let key = Key::new(b"key").unwrap();
    let channel = Channel { side: Some(Color::Black), margin: Some(1) };
    let games = |mode| hidden(b"help", &key, mode, channel);
    assert!(games(None) == games(None));
    assert!(games(Some(0)) != games(Some(1)));
    assert!(key.seal(&[0; 17], Mode::Short).is_err());
}

#[test]
fn first_moves_follow_the_model_whatever_the_message() {
    let (key, model) = (Key::new(b"key").unwrap(), crate::codec::open_model(None).unwrap().0);
    let line = Line::new(Default::default(), &[]);
    let mut predictor = crate::model::Predictor::new(&*model, Some(channel::CONDITION));
    let prediction = predictor.predict(&line).unwrap();
    let weights = Channel::default().weights(&channel::Menu::new(line.position(), prediction));
    let mut counts = vec![0.0; weights.len()];
    for number in 0..4000u32 {
        let sealed = key.seal(&number.to_le_bytes(), Mode::Short).unwrap();
        counts[crate::codec::Decoder::new(sealed.into_iter()).decode(&weights)] += 1.0;
    }
    for (count, probability) in counts.iter().zip(&prediction.probabilities) {
        assert!((count / 4000.0 - probability).abs() < 0.025);
    }
}
