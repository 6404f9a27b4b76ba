//! `plywood-uci`: the player, behind the protocol.

mod options;
mod server;
mod spec;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use self::server::{note, say_lines, serve};
use crate::play::uci::Go;
use crate::{Analysis, Book, Concession, Game, Limits, Model, Monitor, Player, Progress, Side};

/// For a `go` that is garbled or has one clock only, where nobody knows how long is too long.
const HURRIED: Duration = Duration::from_millis(50);

/// A chess engine that speaks UCI on standard input and output.
#[derive(clap::Parser)]
#[command(name = "plywood-uci", version)]
struct Args {
    /// Play like a person of this Lichess rapid rating, from 600 to 2600 [default: full strength, or a fitted model's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(*Player::RATINGS.start())..=i64::from(*Player::RATINGS.end())))]
    elo: Option<u16>,
    /// A model folder, or built-in [default: built-in]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

/// Runs the UCI engine on standard input and output.
pub fn main() -> ExitCode {
    run(std::env::args_os().collect()).into()
}

/// The same with these arguments, of which the first is the program. Returns the exit status.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let Err(error) = <Args as clap::Parser>::parse_from(arguments).run() else { return 0 };
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
    1
}

fn open_model(folder: Option<&Path>) -> Result<Model> {
    Ok(folder.map_or_else(Model::built_in, Model::open)?)
}

impl Args {
    fn run(self) -> Result<()> {
        let mut player = Player::with_model(&open_model(self.model.as_deref())?)?;
        self.elo.map(|elo| player.set_rating(elo)).transpose()?;
        let session = Session {
            player,
            limits_strength: self.elo.is_some(),
            matches_opponent: false,
            adapts: false,
            flags: self,
            book: Book::built_in()?,
            uses_book: false,
            game: Game::default(),
            variations: 1,
            overhead: Duration::from_millis(options::OVERHEAD_MILLISECONDS.into()),
            shows_wdl: false,
            announced: None,
            refusal: None,
        };
        serve(session)
    }
}

struct Session {
    player: Player,
    /// They set the options' defaults.
    flags: Args,
    limits_strength: bool,
    matches_opponent: bool,
    adapts: bool,
    book: Book,
    uses_book: bool,
    game: Game,
    variations: usize,
    overhead: Duration,
    shows_wdl: bool,
    /// The level that has been reported in this game.
    announced: Option<u16>,
    /// Why the last `position` was refused. Any move might then be illegal on the GUI's board.
    refusal: Option<String>,
}

impl Session {
    fn limits(&self, go: &Go) -> Limits {
        let limits = Limits::new().among(&go.search_moves).variations(self.variations);
        if go.infinite {
            return limits;
        }
        let small = |number: u64| number.try_into().unwrap_or(u32::MAX);
        let side = usize::from(self.game.turn() == Side::Black);
        let remaining = go.times[side].map(Duration::from_millis);
        let has_limit = remaining.is_some() || go.depth.or(go.nodes).or(go.mate).is_some();
        let is_unclear =
            go.times[0].is_some() != go.times[1].is_some() || (!go.faults.is_empty() && !has_limit);
        limits
            .depth(go.depth.map(small))
            .nodes(go.nodes)
            .mate(go.mate.map(small))
            .move_time(go.move_time.map(Duration::from_millis).or(is_unclear.then_some(HURRIED)))
            .clock(remaining, Duration::from_millis(go.increments[side].unwrap_or(0)))
            .moves_to_go(go.moves_to_go.map(small))
            .overhead(self.overhead)
    }

    fn end_game(&mut self) {
        self.player.end_game(None).unwrap_or_else(note);
    }

    fn new_game(&mut self) {
        self.end_game();
        self.player.new_game();
        self.announced = None;
    }

    fn set_position(&mut self, fen: Option<&str>, moves: &[String]) -> Result<()> {
        self.game = fen.map(Game::from_fen).transpose()?.unwrap_or_default();
        self.game.warnings().iter().for_each(note);
        Ok(moves.iter().try_for_each(|word| self.game.play_uci(word))?)
    }

    fn go(&mut self, go: &Go, monitor: &Monitor) -> Analysis {
        go.faults.iter().take(5).for_each(|fault| note(format_args!("go: {fault}")));
        let monitor = monitor.clone().on_progress(|progress| {
            if let Progress::Note(text) = progress {
                note(text);
            }
        });
        let (limits, shows_wdl, search) = (self.limits(go), self.shows_wdl, self.player.search());
        search.on_iteration(move |so_far| say_lines(so_far, shows_wdl));
        if go.infinite || go.mate.is_some() {
            return search.analyse(&self.game, &limits, &monitor);
        }
        if let [Some(white), Some(black)] = go.times.map(|time| time.map(Duration::from_millis)) {
            self.game.set_clocks(white, black);
        }
        let decision = self.player.decide(&self.game, &limits, &monitor);
        let matched = decision.level.filter(|_| self.matches_opponent || self.adapts);
        if let Some(level) = matched.filter(|_| matched != self.announced) {
            note(format_args!(
                "{}: playing at {level}",
                if self.adapts { "Adaptive" } else { "MatchOpponent" }
            ));
        }
        self.announced = matched;
        if let Some(fault) = decision.fault {
            note(format_args!("{fault}; playing by search alone"));
        }
        if decision.is_from_book {
            note("book move");
        }
        // The position that is pondered on may never come.
        match decision.concession.filter(|_| !go.ponder) {
            Some(Concession::Resign) => note("a person would resign here"),
            Some(Concession::Draw) => note("a person would take a draw here"),
            None => {}
        }
        decision.analysis
    }
}
