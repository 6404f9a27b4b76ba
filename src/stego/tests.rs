use std::ops::ControlFlow;

use anyhow::Result;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shakmaty::{Color, Move, Position};

use super::*;
use crate::base::random::stream;
use crate::chess::{GameRecord, GameResult, Line, after};
use crate::model::inputs::v1::net_gain;

impl Opponent for ChaCha8Rng {
    fn new_game(&mut self) -> Result<()> {
        Ok(())
    }

    fn reply(&mut self, line: &Line) -> Result<ControlFlow<GameResult, Move>> {
        Ok(ControlFlow::Continue(*line.position().legal_moves().choose(self).unwrap()))
    }
}

fn hidden(message: &[u8], key: &Key, mode: Mode, channel: Channel) -> Vec<GameRecord> {
    let mut hider = Hider::new(message, key, mode, channel).unwrap();
    let (mut games, mut game, mut opponent) = (vec![], Hidden::default(), stream(0, 0));
    while !hider.is_through() {
        hider.play(channel.side.map(|_| &mut opponent as _), &mut game).unwrap();
        assert!(game.result.is_some());
        games.push(GameRecord { moves: game.line.moves().to_vec(), ..GameRecord::default() });
    }
    games
}

#[test]
fn every_channel_and_mode_gives_the_message_back_and_keeps_its_margin() {
    let key = Key::new(b"key").unwrap();
    for (index, channel) in Channel::all().enumerate().step_by(2) {
        let message: Vec<u8> = (0..index as u8 / 2).collect();
        let mode = if index % 4 == 0 { Mode::Short } else { Mode::Full([index as u8; 32]) };
        let games = hidden(&message, &key, mode, channel);
        assert_eq!(reveal(&games, &key).unwrap(), Some(message), "{channel:?}");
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
    let games = hidden(&[7; 100], &key, Mode::Full([0; 32]), Channel::default());
    let saved_on_windows = Key::new(b"\xEF\xBB\xBFtwo\r\nlines\r\n").unwrap();
    assert_eq!(reveal(&games, &saved_on_windows).unwrap(), Some(vec![7; 100]));
    assert_eq!(reveal(&games, &Key::new(b"two").unwrap()).unwrap(), None);
    assert_eq!(reveal(&games[1..], &key).unwrap(), None);
    assert_eq!(reveal(&games[..games.len() - 1], &key).unwrap(), None);
    let mut changed = games.clone();
    let last = changed[0].moves.pop().unwrap();
    let before = changed[0].moves.iter().fold(Default::default(), |at, &it| after(&at, it));
    changed[0].moves.extend(before.legal_moves().into_iter().find(|&other| other != last));
    assert_eq!(reveal(&changed, &key).unwrap(), None);
}

#[test]
fn only_the_short_mode_repeats_itself() {
    let key = Key::new(b"key").unwrap();
    let channel = Channel { side: Some(Color::Black), margin: Some(1) };
    let games = |mode| hidden(b"help", &key, mode, channel);
    assert!(games(Mode::Short) == games(Mode::Short));
    assert!(games(Mode::Full([0; 32])) != games(Mode::Full([1; 32])));
    assert!(key.seal(&[0; 17], Mode::Short).is_err());
}

#[test]
fn first_moves_follow_the_model_whatever_the_message() {
    let (key, model) =
        (Key::new(b"key").unwrap(), crate::model::LoadedModel::open_for_codec(None).unwrap().0);
    let line = Line::new(Default::default(), &[]);
    let mut predictor = crate::model::Predictor::new(&model, Some(channel::CONDITION));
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
