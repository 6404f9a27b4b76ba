//! `plywood hide` and `plywood reveal`

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::games::GamesFlags;
use super::options::one_of;
use super::output::{self, Format};
use crate::base::files;
use crate::{
    EngineCommand, EngineOpponent, Error, ErrorKind, Game, GameResult, Hidden, Hiding, Key, Move,
    Opponent, Side, reveal,
};

const ONE_SIDED_MARGIN: u8 = 1;

#[derive(clap::Args)]
pub struct HideArgs {
    /// A password, or better, random bytes
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,
    /// The message [default: standard input]
    #[arg(long, value_name = "TEXT", group = "source")]
    message: Option<String>,
    /// A file with the message
    #[arg(long, value_name = "FILE", group = "source")]
    message_file: Option<PathBuf>,
    /// For up to 16 bytes: no nonce, and a 32-bit tag
    #[arg(long)]
    short: bool,
    /// Play this side only, against a person typing on standard input or against --engine
    #[arg(long, value_parser = one_of::<Side>())]
    side: Option<Side>,
    /// A UCI engine for the other side, with any arguments
    #[arg(long, value_name = "ENGINE", requires = "side")]
    engine: Option<String>,
    /// Its milliseconds for each move
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    movetime: u32,
    /// Never play a move that loses more pawns than this: 0 to 9, or none [default: 1 with --side, else none]
    #[arg(long, value_name = "PAWNS", value_parser = margin)]
    margin: Option<Margin>,
    /// The same seed, key and message give the same games [default: random]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy)]
struct Margin(Option<u8>);

fn margin(text: &str) -> Result<Margin> {
    let pawns = text.parse().ok().filter(|&pawns| pawns <= 9);
    ensure!(pawns.is_some() || text == "none", "write a number of pawns from 0 to 9, or none");
    Ok(Margin(pawns))
}

/// Our moves go to standard error, so that standard output has the games alone.
struct Person(Side);

impl Person {
    fn show_our_move(&self, game: &Game) {
        game.last_move().filter(|_| game.turn() == self.0).into_iter().for_each(output::note);
    }
}

impl Opponent for Person {
    fn new_game(&mut self) -> Result<(), Error> {
        output::note(format_args!(
            "A new game. Type each of {}'s moves; or resign, draw, 1-0 or 0-1.",
            self.0
        ));
        Ok(())
    }

    fn reply(&mut self, game: &Game) -> Result<ControlFlow<GameResult, Move>, Error> {
        self.show_our_move(game);
        loop {
            let mut typed = vec![];
            if io::BufRead::read_until(&mut io::stdin().lock().take(4096), b'\n', &mut typed)? == 0
            {
                return Err(ErrorKind::Io.because("the input has ended"));
            }
            let typed = String::from_utf8_lossy(files::without_bom(&typed));
            let result = match typed.trim().to_lowercase().as_str() {
                "resign" if self.0 == Side::White => Some(GameResult::BlackWins),
                "resign" => Some(GameResult::WhiteWins),
                "draw" => Some(GameResult::Draw),
                word => word.parse().ok(),
            };
            match result
                .map(ControlFlow::Break)
                .map_or_else(|| game.parse_move(typed.trim()).map(ControlFlow::Continue), Ok)
            {
                Ok(reply) => return Ok(reply),
                Err(error) => output::note(error),
            }
        }
    }

    fn game_over(&mut self, game: &Game) {
        if game.ending().is_some() {
            self.show_our_move(game);
        }
        output::note(format_args!("The game is over: {}", game.result().unwrap_or("*")));
    }
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    hidden: Hidden,
    pgn: String,
}

impl HideArgs {
    fn message(&self) -> Result<Vec<u8>> {
        let (source, name): (Box<dyn Read>, _) = match (&self.message, &self.message_file) {
            (Some(text), _) => return Ok(text.clone().into_bytes()),
            (_, Some(path)) => (
                Box::new(File::open(path).with_context(|| path.display().to_string())?),
                path.display().to_string(),
            ),
            _ => {
                ensure!(
                    self.side.is_none() || self.engine.is_some(),
                    "the opponent's moves come on standard input, so give --message or --message-file"
                );
                (Box::new(io::stdin().lock()), "standard input".into())
            }
        };
        let mut message = vec![];
        source.take(Hiding::LONGEST_MESSAGE as u64 + 1).read_to_end(&mut message).context(name)?;
        Ok(message)
    }

    fn opponent(&self, side: Side) -> Result<Box<dyn Opponent>> {
        let Some(command) = &self.engine else { return Ok(Box::new(Person(!side))) };
        let move_time = Duration::from_millis(self.movetime.into());
        Ok(Box::new(EngineOpponent::start(&EngineCommand::new(command), move_time)?))
    }

    pub fn run(self) -> Result<()> {
        let margin = self.margin.map_or(self.side.and(Some(ONE_SIDED_MARGIN)), |it| it.0);
        let job = Hiding::default().short(self.short).margin(margin).seed(self.seed);
        let (key, message, mut pgn) = (Key::open(&self.key_file)?, self.message()?, String::new());
        let mut opponent = self.side.map(|side| self.opponent(side)).transpose()?;
        let against = self.side.zip(opponent.as_deref_mut().map(|it| it as _));
        let hidden = job.run(&message, &key, against, |game| match self.format.is_json() {
            true => {
                pgn += &game.to_pgn();
                Ok(())
            }
            false => Ok(io::Write::write_all(&mut output::Printer, game.to_pgn().as_bytes())?),
        })?;
        if self.format.is_json() {
            return self.format.print(&Output { hidden, pgn }, String::new);
        }
        output::note(format_args!(
            "{} bits in {} moves; games: {}",
            hidden.bits, hidden.moves, hidden.games
        ));
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(mut_arg("paths", |it| it.required(false).default_value("-").help("The games, in their order")))]
pub struct RevealArgs {
    /// The file that `hide` had
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,
    #[command(flatten)]
    inputs: GamesFlags,
}

impl RevealArgs {
    pub fn run(self) -> Result<()> {
        let message =
            reveal(&self.inputs.open()?, &Key::open(&self.key_file)?, &output::monitor("games")?)?;
        output::print(message.context(
            "no message: the key is wrong or was saved in another encoding, a move that carried it has changed, or these are not its games in their order",
        )?)
    }
}
