//! Playing the games that carry a message.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result};
use derive_setters::Setters;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::channel::{CONDITION, MARGINS, Menu};
use super::seal::LONGEST_MESSAGE;
use super::{Channel, Key, Mode, Opponent, ending};
use crate::base::random::{index_at, stream};
use crate::base::{Error, ErrorKind, OrKind, require};
use crate::chess::{Game, GameRecord, GameResult, Side};
use crate::codec::{Decoder, Encoder, open_model};
use crate::model::{Predictor, Transformer};

/// Plays games whose moves carry an encrypted message. They are drawn just as a small model would draw them.
///
/// ```
/// use plywood::{Games, Hiding, Key, Monitor, reveal};
///
/// let (key, mut pgn) = (Key::new(b"a long password")?, String::new());
/// Hiding::default().short(true).run(b"at noon", &key, None, |game| Ok(pgn += &game.to_pgn()))?;
/// assert_eq!(reveal(&Games::from_pgn(pgn), &key, &Monitor::new())?.unwrap(), b"at noon");
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Default, Setters)]
#[setters(into)]
pub struct Hiding {
    /// For up to 16 bytes: no nonce, and a 32-bit tag.
    short: bool,
    /// Never play a move that loses more than so many pawns, up to 9.
    margin: Option<u8>,
    /// The same seed, key and message give the same games. By default it is random.
    seed: Option<u64>,
}

/// What it took to hide a message.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Hidden {
    /// Those that were played.
    pub games: usize,
    /// Of the message and its seal.
    pub bits: usize,
    /// Those that carried them.
    pub moves: u64,
    /// What one carried.
    pub bits_per_move: f64,
    /// Of our side, or of White.
    pub wins: u32,
    /// Likewise.
    pub draws: u32,
    /// Likewise.
    pub losses: u32,
}

impl Hiding {
    /// In bytes.
    pub const LONGEST_MESSAGE: usize = LONGEST_MESSAGE;

    /// Both sides' moves carry the message, or only the given side's against an opponent. `take` gets
    /// each game as it ends, and as far as it went if the opponent fails. That is an error only if the
    /// message is not through.
    pub fn run(
        &self,
        message: &[u8],
        key: &Key,
        against: Option<(Side, &mut dyn Opponent)>,
        mut take: impl FnMut(&Game) -> Result<(), Error>,
    ) -> Result<Hidden, Error> {
        require!(
            self.margin.is_none_or(|it| MARGINS.contains(&it)),
            InvalidInput,
            "a margin is from 0 to 9 pawns"
        );
        let chance = self.seed.map_or_else(rand::random, |seed| stream(seed, 0).random());
        let sealed = key.seal(message, if self.short { Mode::Short } else { Mode::Full(chance) });
        let (sealed, (side, mut opponent)) =
            (sealed.or_kind(ErrorKind::InvalidInput)?, against.unzip());
        let (side, filler) = (side.map(Side::color), key.filler(&sealed));
        let mut hider = Hider {
            model: open_model(None).or_kind(ErrorKind::Other)?.0,
            channel: Channel { side, margin: self.margin },
            random: ChaCha8Rng::from_seed(key.seed(&sealed)),
            sealed_bytes: sealed.len(),
            decoder: Decoder::new(Box::new(sealed.into_iter().chain(filler))),
            encoder: Encoder::default(),
            carrying_moves: 0,
        };
        let (mut games, mut results) = (0, [0; 3]);
        while !hider.is_through() {
            games += 1;
            let tags = [("Event", "Casual game".into()), ("Round", games.to_string())];
            let mut game =
                Game::of(GameRecord::default(), tags.map(|it| (it.0.into(), it.1)).into());
            let outcome = hider.play(opponent.as_deref_mut(), &mut game);
            take(&game)?;
            game.info
                .result
                .into_iter()
                .for_each(|it| results[it.index_for(side.unwrap_or(Color::White))] += 1);
            if !hider.is_through() {
                outcome.context("the message is not through").or_kind(ErrorKind::Other)?;
            }
        }
        let (bits, moves, [wins, draws, losses]) =
            (8 * hider.sealed_bytes, hider.carrying_moves, results);
        Ok(Hidden {
            games,
            bits,
            moves,
            bits_per_move: bits as f64 / moves as f64,
            wins,
            draws,
            losses,
        })
    }
}

struct Hider {
    model: Arc<Transformer>,
    channel: Channel,
    decoder: Decoder<Box<dyn Iterator<Item = u8>>>,
    /// Follows what a reader of the games would have so far.
    encoder: Encoder,
    sealed_bytes: usize,
    random: ChaCha8Rng,
    /// Moves made before the message was through.
    carrying_moves: u64,
}

impl Hider {
    fn is_through(&self) -> bool {
        self.encoder.settled().len() >= self.sealed_bytes
    }

    /// `game` keeps its moves if the opponent fails.
    fn play(
        &mut self,
        mut opponent: Option<&mut (dyn Opponent + '_)>,
        game: &mut Game,
    ) -> Result<()> {
        let mut predictor = Predictor::new(self.model.clone(), Some(CONDITION));
        opponent.as_mut().map(|it| it.new_game()).transpose()?;
        let result = loop {
            if let Some(result) = ending::result(&game.line) {
                break result;
            }
            if let Some(opponent) =
                opponent.as_mut().filter(|_| !self.channel.carries(game.line.position()))
            {
                match opponent.reply(game)? {
                    ControlFlow::Continue(reply) => game.play_uci(&reply.uci)?,
                    ControlFlow::Break(result) => break result,
                }
                continue;
            }
            let (line, is_through) = (&mut game.line, self.is_through());
            // A game's end carries nothing, since a result is easily lost from a copy of the moves.
            let prediction = predictor.predict(line)?;
            let drawn = index_at(prediction.results.map(f64::from), self.random.random());
            // Against an opponent we can only resign, and do not while there is more to say.
            let may_end = |result: &GameResult| {
                !line.moves().is_empty()
                    && (opponent.is_none()
                        || (is_through && *result == GameResult::won_by(!line.position().turn())))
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
        game.info.result = Some(result);
        opponent.into_iter().for_each(|it| it.game_over(game));
        Ok(())
    }
}
