//! Reading a message from games, by trying every channel and mode until a tag holds.

use anyhow::Result;
use rayon::prelude::*;

use super::channel::{CONDITION, Menu};
use super::{Channel, Key, ending};
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::{GameRecord, Line};
use crate::codec::{Encoder, open_model};
use crate::data::Games;
use crate::model::Predictor;

struct Reading {
    channel: Channel,
    encoder: Encoder,
    /// No move so far is one that the channel would not play.
    is_possible: bool,
}

/// The message that [`Hiding`](crate::Hiding) put in these games, which must be in their order. `None`
/// if the key opens nothing in them. The monitor hears of games that cannot be read.
pub fn reveal(games: &Games, key: &Key, monitor: &Monitor) -> Result<Option<Vec<u8>>, Error> {
    let (games, tally) = games.collect(monitor).or_kind(ErrorKind::InvalidData)?;
    tally.warnings.iter().for_each(|warning| monitor.note(warning));
    message_in(&games, key).or_kind(ErrorKind::Other)
}

pub(super) fn message_in(games: &[GameRecord], key: &Key) -> Result<Option<Vec<u8>>> {
    let model = open_model(None)?.0;
    let mut readings: Vec<_> = Channel::all()
        .map(|channel| Reading { channel, encoder: Encoder::default(), is_possible: true })
        .collect();
    for games in games.chunks(64) {
        let served = games.par_iter().map(|game| {
            // `hide` claims every draw, so what was played on after one carries nothing.
            let mut line = Line::new(game.start(), &[]);
            for &played in &game.moves {
                if ending::result(&line).is_some() {
                    break;
                }
                line.play(played);
            }
            let mut predictor = Predictor::new(&*model, Some(CONDITION));
            let plies = predictor.predict_all(&line)?.iter().zip(line.moves()).enumerate();
            let menus = plies.map(|(ply, (prediction, played))| {
                let position = line.position_at(ply).clone();
                let index = prediction.moves.iter().take_while(|legal| *legal != played).count();
                (Menu::new(&position, prediction), position, index)
            });
            anyhow::Ok(menus.collect::<Vec<_>>())
        });
        for (menu, position, index) in served.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            for reading in
                readings.iter_mut().filter(|it| it.is_possible && it.channel.carries(&position))
            {
                let weights = reading.channel.weights(&menu);
                reading.is_possible = weights[index] > 0;
                if reading.is_possible {
                    reading.encoder.encode(&weights, index);
                }
            }
        }
    }
    let bytes = || readings.iter().map(|reading| reading.encoder.settled());
    // The strong tag goes first.
    Ok(bytes()
        .find_map(|it| key.open_full(it))
        .or_else(|| bytes().find_map(|it| key.open_short(it))))
}
