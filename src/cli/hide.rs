//! `plywood hide` and `plywood reveal`

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rand::Rng;
use serde_json::json;
use shakmaty::{Color, Move, Position};

use super::output::{self, Format};
use crate::arena::{Contestant, Entrant};
use crate::base::files;
use crate::base::random::stream;
use crate::chess::notation::numbered;
use crate::chess::{GameInfo, GameRecord, GameResult, Line};
use crate::data::pgn::{parse_moves, write_game};
use crate::data::{GameReader, Source};
use crate::stego::{Channel, Hidden, Hider, Key, LONGEST_MESSAGE, MARGINS, Mode, Opponent, reveal};
use crate::uci::Go;

const PATIENCE: Duration = Duration::from_secs(30);
const ONE_SIDED_MARGIN: u8 = 1;

#[derive(clap::Args)]
struct KeyFlag {
    /// A password, or better, random bytes
    #[arg(long, value_name = "FILE")]
    key_file: PathBuf,
}

impl KeyFlag {
    /// With what to add to the message if it opens nothing.
    fn open(&self, derive: fn(&[u8]) -> Result<Key>) -> Result<(Key, String)> {
        let (file, name) = (files::read_small(&self.key_file)?, self.key_file.display());
        let hint = Key::suspicion(&file).map(|cause| format!(". {name} {cause}"));
        Ok((derive(&file).with_context(|| name.to_string())?, hint.unwrap_or_default()))
    }
}

#[derive(clap::Args)]
pub struct HideArgs {
    #[command(flatten)]
    key: KeyFlag,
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
    #[arg(long, value_name = "white|black")]
    side: Option<Color>,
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
    let pawns = text.parse().ok().filter(|pawns| MARGINS.contains(pawns));
    ensure!(pawns.is_some() || text == "none", "write a number of pawns from 0 to 9, or none");
    Ok(Margin(pawns))
}

struct Engine {
    contestant: Contestant,
    milliseconds: u64,
}

impl Opponent for Engine {
    fn new_game(&mut self) -> Result<()> {
        self.contestant.new_game(PATIENCE).map_err(|it| anyhow!("the engine {}", it.describe()))
    }

    fn reply(&mut self, line: &Line) -> Result<ControlFlow<GameResult, Move>> {
        let go = Go { move_time: Some(self.milliseconds), ..Go::default() };
        let allowed = PATIENCE + Duration::from_millis(self.milliseconds);
        let answer = self.contestant.ask(line, go, allowed, &|| false);
        Ok(ControlFlow::Continue(
            answer.map_err(|it| anyhow!("the engine {}", it.describe()))?.played,
        ))
    }
}

/// Our moves go to standard error, so that standard output has the games alone.
struct Person(Color);

impl Person {
    fn show_our_move(&self, line: &Line) {
        if let Some(&played) = line.moves().last().filter(|_| line.position().turn() == self.0) {
            let before = line.position_at(line.moves().len() - 1);
            output::note(numbered(before, played));
        }
    }
}

impl Opponent for Person {
    fn new_game(&mut self) -> Result<()> {
        output::note(format_args!(
            "A new game. Type each of {}'s moves; or resign, draw, 1-0 or 0-1.",
            self.0
        ));
        Ok(())
    }

    fn reply(&mut self, line: &Line) -> Result<ControlFlow<GameResult, Move>> {
        self.show_our_move(line);
        loop {
            let mut typed = vec![];
            ensure!(
                io::BufRead::read_until(&mut io::stdin().lock().take(4096), b'\n', &mut typed)? > 0,
                "the input has ended"
            );
            let typed = String::from_utf8_lossy(files::without_bom(&typed));
            let result = match typed.trim().to_lowercase().as_str() {
                "resign" => Some(GameResult::won_by(!self.0)),
                "draw" => Some(GameResult::Draw),
                word => GameResult::ALL.into_iter().find(|result| result.as_str() == word),
            };
            if let Some(result) = result {
                return Ok(ControlFlow::Break(result));
            }
            match parse_moves(line.position(), &typed).as_deref() {
                Ok([played]) => return Ok(ControlFlow::Continue(*played)),
                Ok(_) => output::note("type one move"),
                Err(error) => output::note(error),
            }
        }
    }

    fn game_over(&mut self, line: &Line, result: GameResult) {
        if line.claimed_ending().is_some() {
            self.show_our_move(line);
        }
        output::note(format_args!("The game is over: {}", result.as_str()));
    }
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
        source.take(LONGEST_MESSAGE as u64 + 1).read_to_end(&mut message).context(name)?;
        Ok(message)
    }

    fn opponent(&self) -> Result<Option<Box<dyn Opponent>>> {
        Ok(match (&self.engine, self.side) {
            (Some(command), _) => {
                let contestant =
                    Entrant { command: command.clone(), options: vec![] }.start(PATIENCE)?;
                Some(Box::new(Engine { contestant, milliseconds: self.movetime.into() }))
            }
            (None, Some(side)) => Some(Box::new(Person(!side))),
            (None, None) => None,
        })
    }

    pub fn run(self) -> Result<()> {
        let chance = self.seed.map_or_else(rand::random, |seed| stream(seed, 0).random());
        let mode = if self.short { Mode::Short } else { Mode::Full(chance) };
        let margin = self.margin.map_or(self.side.and(Some(ONE_SIDED_MARGIN)), |it| it.0);
        let (key, _) = self.key.open(Key::for_hiding)?;
        let mut hider =
            Hider::new(&self.message()?, &key, mode, Channel { side: self.side, margin })?;
        let (mut opponent, mut game) = (self.opponent()?, Hidden::default());
        let (mut games, mut kept, mut results) = (0, String::new(), [0u32; 3]);
        while !hider.is_through() {
            let outcome = hider.play(opponent.as_deref_mut(), &mut game);
            games += 1;
            let info = GameInfo { result: game.result, ..GameInfo::default() };
            let record =
                GameRecord { info, moves: game.line.moves().to_vec(), ..GameRecord::default() };
            let pgn = write_game(&record, "Casual game", games, &[], &[]);
            if self.format.is_json() {
                kept += &pgn
            } else {
                output::print(&pgn)?
            }
            if let Some(result) = game.result {
                results[result.index_for(self.side.unwrap_or(Color::White))] += 1;
            }
            match outcome {
                Err(error) if hider.is_through() => {
                    output::note(format_args!("{error:#}; the message was through"))
                }
                outcome => outcome.context("the message is not through")?,
            }
        }
        let (bits, moves, [wins, draws, losses]) = (hider.bits(), hider.carrying_moves, results);
        if !self.format.is_json() {
            output::note(format_args!("{bits} bits in {moves} moves; games: {games}"));
            return Ok(());
        }
        let figures = json!({
            "games": games, "bits": bits, "moves": moves, "bits_per_move": bits as f64 / moves as f64,
            "wins": wins, "draws": draws, "losses": losses, "pgn": kept,
        });
        self.format.print(&figures, String::new)
    }
}

#[derive(clap::Args)]
pub struct RevealArgs {
    #[command(flatten)]
    key: KeyFlag,
    /// The games, in their order
    #[arg(value_name = "GAMES", default_value = "-")]
    paths: Vec<PathBuf>,
}

impl RevealArgs {
    pub fn run(self) -> Result<()> {
        let (key, hint) = self.key.open(Key::new)?;
        let (games, tally) = GameReader::new(Source::find(&self.paths)?).collect()?;
        output::warn_of_skips(&tally);
        let message = reveal(&games, &key)?;
        output::print(message.with_context(|| format!(
            "no message: the key is wrong, a move that carried it has changed, or these are not its games in their order{hint}",
        ))?)
    }
}
