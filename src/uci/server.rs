//! The engine's end. One thread reads, so that `stop` and `isready` are heard at once; another does
//! the work, in the order in which it was asked for.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Arc, Weak, mpsc};

use anyhow::{Context, Result, anyhow};

use super::{Command, Go, Info, OptionSpec, Value, read_line};
use crate::base::Monitor;

const MAX_NOTE_CHARS: usize = 500;

/// An error is told to the GUI, and the engine lives on.
pub trait Engine: Send {
    fn options(&self) -> Vec<OptionSpec>;
    /// `name` is spelled as in `options`.
    fn set_option(&mut self, name: &str, value: Value) -> Result<()>;
    fn new_game(&mut self);
    fn set_position(&mut self, fen: Option<&str>, moves: &[String]) -> Result<()>;
    /// The last word on each variation. The first begins with the move to play, if there is one.
    fn go(&mut self, go: &Go, monitor: &Monitor) -> Vec<Info>;
}

pub fn say(line: impl Display) {
    // A GUI that has stopped listening will close the input too.
    let _ = writeln!(io::stdout().lock(), "{line}");
}

/// Says `info string`, on one line whatever the text.
pub fn note(text: impl Display) {
    let text = text.to_string().replace(char::is_control, " ");
    say(format_args!("info string {text:.MAX_NOTE_CHARS$}"));
}

fn search(engine: &mut impl Engine, go: &Go, monitor: &Monitor) {
    let variations = engine.go(go, monitor);
    // The protocol forbids an answer before the GUI ends such a search.
    let must_wait = || (go.infinite || monitor.is_pondering()) && !monitor.is_cancelled();
    if must_wait() {
        variations.iter().for_each(say);
    }
    while must_wait() {
        std::thread::park();
    }
    monitor.cancel();
    variations.iter().for_each(say);
    match variations.first().map_or(&[][..], |best| &best.moves) {
        [] => say("bestmove 0000"),
        [best] => say(format_args!("bestmove {best}")),
        [best, reply, ..] => say(format_args!("bestmove {best} ponder {reply}")),
    }
}

fn obey(engine: &mut impl Engine, command: Command, monitor: &Monitor) -> Result<()> {
    match command {
        Command::Uci => {
            say(concat!("id name plywood ", env!("CARGO_PKG_VERSION")));
            say("id author the plywood project");
            engine.options().into_iter().for_each(say);
            say("uciok");
        }
        Command::IsReady => say("readyok"),
        Command::SetOption { name, value } => {
            let spec = engine.options().into_iter().find(|it| it.name.eq_ignore_ascii_case(&name));
            let spec = spec.with_context(|| format!("unknown option {name}"))?;
            engine.set_option(spec.name, spec.parse(&value).map_err(|cause| anyhow!(cause))?)?;
        }
        Command::NewGame => engine.new_game(),
        Command::Position { fen, moves } => engine.set_position(fen.as_deref(), &moves)?,
        Command::Go(go) => search(engine, &go, monitor),
        Command::Stop | Command::PonderHit | Command::Quit => {}
    }
    Ok(())
}

/// Talks on standard input and output until `quit` or the end of the input.
pub fn serve(mut engine: impl Engine + 'static, stack_bytes: usize) -> Result<()> {
    let (jobs, queue) = mpsc::channel::<(Command, Arc<Monitor>)>();
    let worker = std::thread::Builder::new().stack_size(stack_bytes).spawn(move || {
        for (command, monitor) in queue {
            if let Err(error) = obey(&mut engine, command, &monitor) {
                note(format_args!("{error:#}"));
            }
        }
    })?;
    // Only the worker keeps a search's monitor alive, so these are the unfinished searches.
    let mut searches: Vec<Weak<Monitor>> = vec![];
    let mut input = io::stdin().lock();
    loop {
        let line = read_line(&mut input);
        let command = match line.as_deref().map_or(Ok(Some(Command::Quit)), Command::parse) {
            Ok(Some(command)) => command,
            Ok(None) => continue,
            Err(cause) => {
                note(cause);
                continue;
            }
        };
        searches.retain(|monitor| monitor.strong_count() > 0);
        let mut unfinished = searches.iter().filter_map(Weak::upgrade);
        match command {
            Command::Stop | Command::Quit => unfinished.for_each(|it| it.cancel()),
            Command::PonderHit => unfinished.for_each(|it| it.set_pondering(false)),
            // After a search that is ending anyway, it waits for the work that is queued.
            Command::IsReady if unfinished.any(|it| !it.is_cancelled()) => say("readyok"),
            _ => {
                let monitor = Arc::new(Monitor::default());
                if let Command::Go(go) = &command {
                    monitor.set_pondering(go.ponder);
                    searches.push(Arc::downgrade(&monitor));
                }
                jobs.send((command, monitor)).context("the engine's thread has failed")?;
                continue;
            }
        }
        worker.thread().unpark();
        if command == Command::Quit {
            drop(jobs);
            return worker.join().map_err(|_| anyhow!("the engine's thread has failed"));
        }
    }
}
