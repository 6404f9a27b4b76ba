//! Playing the games that carry a message.

use std::ops::ControlFlow;

use anyhow::Result;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakmaty::{Chess, Move, Position};

use super::channel::{CONDITION, Menu};
use super::ending;
use super::{Channel, Key, Mode};
use crate::base::random::index_at;
use crate::chess::{GameResult, Line};
use crate::codec::{Decoder, Encoder};
use crate::model::{LoadedModel, Predictor};

/// Plays the side that carries nothing.
pub trait Opponent {
    fn new_game(&mut self) -> Result<()>;
    /// A move, or the end of the game.
    fn reply(&mut self, line: &Line) -> Result<ControlFlow<GameResult, Move>>;
    fn game_over(&mut self, _line: &Line, _result: GameResult) {}
}

pub struct Hider {
    model: LoadedModel,
    channel: Channel,
    decoder: Decoder<Box<dyn Iterator<Item = u8>>>,
    /// Follows what a reader of the games would have so far.
    encoder: Encoder,
    sealed_bytes: usize,
    random: ChaCha8Rng,
    /// Moves made before the message was through.
    pub carrying_moves: u64,
}

pub struct Hidden {
    pub line: Line,
    /// `None` if the opponent failed.
    pub result: Option<GameResult>,
}

impl Hider {
    pub fn new(message: &[u8], key: &Key, mode: Mode, channel: Channel) -> Result<Self> {
        let sealed = key.seal(message, mode)?;
        let (filler, random) = (key.filler(&sealed), ChaCha8Rng::from_seed(key.seed(&sealed)));
        Ok(Self {
            model: LoadedModel::open_for_codec(None)?.0,
            channel,
            sealed_bytes: sealed.len(),
            decoder: Decoder::new(Box::new(sealed.into_iter().chain(filler))),
            encoder: Encoder::default(),
            random,
            carrying_moves: 0,
        })
    }

    pub fn bits(&self) -> usize {
        8 * self.sealed_bytes
    }

    pub fn is_through(&self) -> bool {
        self.encoder.settled().len() >= self.sealed_bytes
    }

    /// Plays the next game into `game`, which keeps its moves if the opponent fails. A channel of
    /// one side needs an opponent.
    pub fn play(
        &mut self,
        mut opponent: Option<&mut (dyn Opponent + '_)>,
        game: &mut Hidden,
    ) -> Result<()> {
        *game = Hidden::default();
        let line = &mut game.line;
        let mut predictor = Predictor::new(&self.model, Some(CONDITION));
        opponent.as_mut().map(|it| it.new_game()).transpose()?;
        let result = loop {
            if let Some(result) = ending::result(line) {
                break result;
            }
            let mover = line.position().turn();
            if let Some(opponent) =
                opponent.as_mut().filter(|_| !self.channel.carries(line.position()))
            {
                match opponent.reply(line)? {
                    ControlFlow::Continue(reply) => line.play(reply),
                    ControlFlow::Break(result) => break result,
                }
                continue;
            }
            // A game's end carries nothing, since a result is easily lost from a copy of the moves.
            let prediction = predictor.predict(line)?;
            let drawn = index_at(prediction.results.map(f64::from), self.random.random());
            let is_through = self.encoder.settled().len() >= self.sealed_bytes;
            // Against an opponent we can only resign, and do not while there is more to say.
            let may_end = |result: &GameResult| {
                !line.moves().is_empty()
                    && (opponent.is_none() || (is_through && *result == GameResult::won_by(!mover)))
            };
            if let Some(result) = drawn.map(|index| GameResult::ALL[index]).filter(may_end) {
                break result;
            }
            let weights = self.channel.weights(&Menu::new(line.position(), prediction));
            let index = self.decoder.decode(&weights);
            self.encoder.encode(&weights, index);
            self.carrying_moves += u64::from(!is_through);
            line.play(prediction.moves[index]);
        };
        opponent.into_iter().for_each(|it| it.game_over(line, result));
        game.result = Some(result);
        Ok(())
    }
}

impl Default for Hidden {
    fn default() -> Self {
        Self { line: Line::new(Chess::default(), &[]), result: None }
    }
}
